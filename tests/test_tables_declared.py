"""Files that declare their format."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

from radioclf import RadioclfError
from tests.helpers import written
from tests.test_tables_in import DEC, RA, assert_positions, load

RULE = "-" * 80
VIZIER = (
    "#RESOURCE=a\n#Table\tone:\n#Column\tx\t(F7.3)\tRight ascension\t[ucd=pos.eq.ra;meta.main]\n"
    "#Column\ty\t(F5.2)\tDeclination\t[ucd=pos.eq.dec;meta.main]\n"
    "id\tx\ty\tS\n \tdeg\tdeg\t10-3K\n---\t---\t---\t-\n"
    "007\t150.125\t+2.25\t1\nb\t010.5\t-0.5\t\n\n"
)
IPAC = "|  id|     ra|  dec|\n|char| double|double|\n".replace("  dec", "   dec")
DECLARED = {
    "IPAC": "\\fixlen = T\n" + IPAC + "  007 150.125   2.25\n    b    10.5   -0.5\n",
    "SExtractor": "#   1 id\n#   2 ALPHA_J2000 Right ascension [deg]\n#   3 DELTA_J2000 Dec [deg]\n"
    "#   4 FLUX_APER Flux\n007 150.125 +2.25 1 2\nb 10.5 -0.5 1 2\n",
    "numbered comments over a header": "# 1 id of ours\n# 2 ra in degrees\nid,ra,dec\n"
    "007,150.125,2.25\nb,10.5,-0.5\n",
    "LaTeX": "\\begin{table}\n\\begin{tabular}{lcc}\n\\hline\nid & $\\alpha$ & $\\delta$ \\\\\n"
    " & (J2000) & (J2000) \\\\\n\\hline\n007 & 10$^{\\rm h}$00$^{\\rm m}$30\\fs0 & "
    "$+$02$^\\circ$15$'$00\\farcs0 \\\\\nb & 00~42~00 & --00\\,30\\,00 \\\\\n\\end{tabular}\n",
    "AASTeX": "\\begin{deluxetable}{lcc}\n\\tablehead{\\colhead{id} & \\colhead{R.A.} & "
    "\\colhead{Decl.}}\n\\startdata\n007 & 150.125 & \\phs2.25 \\\\\nb & 10.5 & $-0.5$\n"
    "\\enddata\n\\end{deluxetable}\n",
    "AASTeX over many lines": "\\begin{deluxetable*}{lcc}\n\\tablecaption{Ours}\n\\tablehead{\n"
    "\\colhead{id} &\n\\multicolumn{2}{c}{RA} & \\colhead{Dec} \\\\ % note\n"
    "\\colhead{} & \\colhead{(h)} & \\colhead{(m)} & \\colhead{(deg)}\n}\n\\startdata\n"
    "007 & 10 & 0.5 &\n2.25 \\\\[2pt]\n\\cutinhead{South} \\\\\nb & 0 & 42 & $-$0.5\n\\enddata\n",
    "VizieR": VIZIER,
    "VizieR with semicolons": VIZIER.replace("id\tx\ty\tS", "id;x;y;S").partition("\n \t")[0]
    + "\n;deg;deg;K\n---;---;---;-\n007;150.125;2.25;1\nb;10.5;-0.5;1\n",
    "VizieR with an empty table": VIZIER + "#Table\ttwo:\na\tb\n \tm\n---\t---\n",
}


@pytest.mark.parametrize("form", DECLARED)
def test_text_formats(form):
    catalogue = load(written(DECLARED[form], "t.txt"))
    assert_positions(catalogue)
    assert catalogue.table["id"].to_pylist() == ["007", "b"]


@pytest.mark.parametrize("form", ["fits", "votable", "parquet", "ascii.ecsv", "ascii.ipac"])
def test_a_format_is_known_whatever_the_suffix(form):
    Table({"ra": RA, "dec": DEC}).write("t.cat", format=form)
    assert_positions(load("t.cat"))
    Path("t.gz").write_bytes(gzip.compress(Path("t.cat").read_bytes()))
    assert_positions(load("t.gz"))


@pytest.mark.parametrize("form", ["rst", "ascii.fixed_width_two_line", "rdb", "html", "csv"])
def test_any_format_of_astropy_s_can_be_named(form):
    table = Table({"id": ["007", "3C 1"], "ra": RA, "dec": DEC})
    table.write("t.txt", format="ascii." + form.removeprefix("ascii."))
    catalogue = load("t.txt", format=form)
    assert_positions(catalogue)
    assert catalogue.table["id"].to_pylist() == ["007", "3C 1"]


def test_fetch_takes_a_format(cli):
    outcome = cli("fetch", written("ra,dec\n1,2\n"), "--format", "nonsense")
    assert (outcome.code, "choose from aastex" in outcome.err) == (2, True)


def description(title, *columns):
    return "\n".join(
        [f"Byte-by-byte Description of file: {title}", RULE, " Bytes", RULE, *columns, RULE, ""]
    )


@pytest.mark.parametrize("title", ["t1.dat", "*.dat", "t[12].dat", "a.dat, b.dat,\n    t1.dat"])
def test_a_readme_with_wildcards_single_bytes_and_tenths(title):
    columns = [
        "   1-  2  I2  h      RAh",
        "   3-  4  I2  min    RAm",
        "   5-  7  I3  0.1s   RAds  Tenths of",
        "                           10 seconds",
        "       8  A1  ---    DE-",
        "       9  I1  deg    DEd",
        "  10- 13  I4  10-2arcmin DEm",
        "  15- 17  I3  ---    z     ?=-99 Redshift",
    ]
    written(description("at1.dat", "   1-  2  I2  ---  n") + description(title, *columns), "ReadMe")
    catalogue = load(written("1000300+21500   2\n0042000-03000 -99\n", "t1.dat"))
    assert_positions(catalogue)
    np.testing.assert_equal(catalogue.numbers("z"), [2, np.nan])


def test_ds9_regions():
    catalogue = load(
        written(
            'global color=green font="helvetica 10"\nicrs\n'
            'ellipse(150.125,2.25,20",8",45) # text={J100030.0+021500 FRII; #2} color=green\n'
            "# a remark\nfk5; circle 0:42:00 -0:30:00 3'\n",
            "t.reg",
        )
    )
    assert_positions(catalogue)
    assert catalogue.table["name"].to_pylist() == ["J100030.0+021500 FRII; #2", ""]
    shapes = "fk5\npolygon(1,2,3,4,5,6)\n-box(1,2,3,4)\npoint(1d,2d) # point=x\n"
    assert list(load(written(shapes, "t.reg")).problems) == [0, 1]


def test_a_null_logical_in_fits_is_not_false():
    Table({"ra": RA, "dec": DEC, "agn": [True, False]}).write("t.fits")
    with fits.open("t.fits") as hdus:
        end = hdus.fileinfo(1)["datLoc"] + 2 * 17
    content = Path("t.fits").read_bytes()
    Path("t.fits").write_bytes(content[: end - 1] + b"\0" + content[end:])
    assert load("t.fits").table["agn"].to_pylist() == [True, None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (VIZIER + VIZIER, "holds 2 tables"),
        (DECLARED["LaTeX"] * 2, "holds 2 tables"),
        (IPAC + "    b    10.5-0.5000\n", "line 3 does not fit between the bars"),
        ("# 0 RA\n# 1 DEC\n1.5 2.5\n", "not from 1"),
        ("# 1 RA\n# 2 DEC\n10 00 30 02 15 00\n", "6 cells, but its header numbers 2"),
        ("# Region file format: DS9\nimage\ncircle(20,30,4)\n", "in image coordinates"),
    ],
    ids=range(6),
)
def test_cells_that_do_not_fit_are_refused(text, cause):
    with pytest.raises(RadioclfError, match=cause):
        load(written(text, "t.txt"))


def test_regions_are_read_as_ds9_saves_them(cli):
    lines = [
        "# Region file format: DS9 version 4.1",
        "# text (a remark)",
        "tile 1;fk5;point(150.1,20.1) # point=x",
        "# text(150.2,20.2) color=red text={my #1; or so}",
        '# vector(150.3,20.3,10.0",45) vector=1',
    ]
    rows = cli("classify", written("\n".join(lines), "saved.reg"), "--offline", "--json").rows
    assert [row["ra_deg"] for row in rows] == [pytest.approx(150.1), pytest.approx(150.2), None]
    assert [row["name"] for row in rows] == ["", "my #1; or so", ""]
    assert rows[2]["message"] == "a vector region has no centre"


def test_a_negative_ra_in_hours_counts_back_from_24(cli):
    model = written("name,ra,dec\na,-08:30:00,+20.30.00\nb,-00h02m00s,+01.00.00\nc,-12:00:01,1\n")
    rows = cli("classify", model, "--offline", "--json").rows
    assert [row["ra_deg"] for row in rows] == [232.5, 359.5, None]
