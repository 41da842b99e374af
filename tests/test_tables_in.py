import csv
import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Column, Table
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from radioclf import ColumnChoice, Position, RadioclfError
from radioclf.cli.inputs import with_position_as_options
from radioclf.errors import UsageError
from radioclf.sky.positions import parse_j_name
from radioclf.system.output import Output
from radioclf.tables.catalogue import Catalogue
from radioclf.tables.write import write_table
from tests.helpers import written

RA = [150.125, 10.5]
DEC = [2.25, -0.5]
CLEAN = "id,ra,dec\n007,150.125,2.25\nb,10.5,-0.5\n"
NAMES = ["J100030.0+021500", "J004200.0-003000"]


def load(source, **choice):
    return Catalogue.load(source, ColumnChoice(**choice))


def assert_positions(catalogue):
    assert not catalogue.problems
    np.testing.assert_allclose(catalogue.coordinates, np.transpose([RA, DEC]), atol=2e-5)


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted decimal commas": 'id,ra,dec\n007,"150,125","2,25"\nb,"10,5","-0,5"\n',
    "spaces after commas": CLEAN.replace(",", ", "),
    "title": "My sources,,\n,,\n" + CLEAN,
    "title that names the columns": "Sources by RA and Dec\n\n" + CLEAN,
    "comments": "# columns: id, ra, dec\n# made today\n" + CLEAN + "# the end\n",
    "commented header": "# " + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "index column": ",id,ra,dec\n0,007,150.125,2.25\n1,b,10.5,-0.5\n",
    "capitals": CLEAN.replace("ra,dec", "RA,Dec"),
    "Unicode minus": CLEAN.replace("-", "−"),
    "colons": "id,ra,dec\n007,10:00:30,+02:15:00\nb,00:42:00,-00:30:00\n",
    "blanks": "id,RAJ2000,DEJ2000\n007,10 00 30,+02 15 00\nb,00 42 00,−00 30 00\n",
    "blanks, spaced": "id RA Dec\n007 10 00 30 +02 15 00\nb 00 42 00 -00 30 00\n",
    "hours by name": "id,RAh,DEdeg\n007,10.0083333,2.25\nb,0.7,-0.5\n",
    "hours by unit": "id,RA (hours),Dec [deg]\n007,10.0083333,2.25\nb,0.7,-0.5\n",
    "split": "id,RAh,RAm,RAs,DE-,DEd,DEm,DEs\n007,10,0,30,+,2,15,0\nb,0,42,0,-,0,30,0\n",
    "split, signed": "id,ra_h,ra_m,ra_s,dec_d,dec_m,dec_s\n007,10,0,30,2,15,0\nb,0,42,0,-00,30,0\n",
    "J-names": f"id,source\n007,{NAMES[0]}\nb,FIRST {NAMES[1]}\n",
    "J-names under a title": f"Sources\nid;source\n007;{NAMES[0]}\nb;{NAMES[1]}\n",
    "VizieR's TSV": "#RESOURCE=x\n\nid\t_RAJ2000\t_DEJ2000\n \tdeg\tdeg\n--\t----\t----\n"
    "007\t150.125\t+2.25\nb\t010.5\t-0.5\n",
    "look-alikes beside": "id,rad,dE,alpha,ra,dec\n007,1,1,1,150.125,2.25\nb,1,1,1,10.5,-0.5\n",
    "J-names with a note": f"id,name,note\n007,{NAMES[0]},check RA and Dec\nb,{NAMES[1]},\n",
    "L and B beside": f"id,name,L,B\n007,{NAMES[0]},1,1\nb,{NAMES[1]},1,1\n",
    "SExtractor": CLEAN.replace("ra,dec", "ALPHA_J2000,DELTA_J2000"),
    "no header but a sky model's": "format = " + CLEAN,
    "header after a label": "#format: " + CLEAN.replace(",", " "),
    "Markdown": "| id | ra | dec |\n|:--|--:|---|\n| 007 | 150.125 | 2.25 |\n| b | 10.5 | -0.5 |",
    "ruled round": "+---+---+\n|id|ra|dec|\n+===+===+\n|007|150.125|2.25|\n|b|10.5|-0.5|\n+---+",
    "header again": CLEAN.replace("b,", "\nid,ra,dec\nb,"),
    "units with blanks": "id,ra,dec,S\n,,,mJy\n007,150.125,2.25,1\nb,10.5,-0.5,1\n",
    "units of one axis": "id,ra,dec\n,hours,\n007,10.0083333,2.25\nb,0.7,-0.5\n",
    "units, spaced": "id ra dec\n   (h) (deg)\n007 10.0083333 2.25\nb 0.7 -0.5\n",
    "units in a comment": "# id ra dec\n# -- [h] [deg]\n007 10.0083333 2.25\nb 0.7 -0.5\n",
    "units over J-names": f"id\tname\tS\n\t\tK\n---\t---\t-\n007\t{NAMES[0]}\t1\nb\t{NAMES[1]}\t1",
    "a paper's subheadings": "id\tR.A.\tDecl.\n\t(J2000)\t(J2000)\n\t(h m s)\t(° ′ ″)\n"
    "(1)\t(2)\t(3)\n007\t10 00 30\t+02 15 00\nb\t00 42 00\t−00 30 00\n",
    "flags like units": "id,ra,dec,q,r\n007,150.125,2.25,H,H\nb,10.5,-0.5,H,L\n",
    "flags beside J-names": f"id,name,q,r\n007,{NAMES[0]},h,deg\nb,{NAMES[1]},H,L\n",
    "spaced headings": "id RA (J2000) Dec (J2000) S (mJy)\n007 10 00 30 +02 15 00 4\n"
    "b 00 42 00 -00 30 00 3\n",
    "spaces within cells": "id   Source name  RA       Dec\n007  3C 1         150.125  2.25\n"
    "b    Cyg          10.5     -0.5\n",
    "spaces that happen to fit": "id  Name  RA  Dec  Peak flux\n007  3C 1  150.125  2.25  1\n"
    "b  3C 2  10.5  -0.5  1\n",
    "J-names, spaced": f"id name S\n007 {NAMES[0]} 4.5\nb {NAMES[1]} 3\n",
    "names with no J": f"id,FIRST\n007,{NAMES[0][1:]}\nb,{NAMES[1][1:]}\n",
    "dotted Dec": "id,ra,dec\n007,10:00:30,+02.15.00.0\nb,00:42:00,-00.30.00\n",
    "split, by equinox": "id,RA2000h,RA2000m,RA2000s,DE2000-,DE2000d,DE2000m,DE2000s\n"
    "007,10,0,30,+,2,15,0\nb,0,42,0,-,0,30,0\n",
    "split, beside RA": "id,RA,RAm,RAs,Dec,DEm,DEs\n007,10,0,30,2,15,0\nb,0,42,0,-0,30,0\n",
    "split, short": "id,RA,m,s,sign,Dec,m,s\n007,10,0,30,,2,15,0\nb,0,42,0,-,0,30,0\n",
    "split, merged cells": "id,RA,,,Dec,,\n007,10,0,30,2,15,0\nb,0,42,0,-0,30,0\n",
    "split, spaced": "id RAh RAm RAs DEd DEm DEs\n007 10 0 30 +2 15 0\nb 0 42 0 -0 30 0\n",
    "split, in tenths": "id,RAh,RAdm,DEd,DEm,DEds\n007,10,5,2,14,600\nb,0,420,-0,30,0\n",
    "split, of a host": "id,host_ra_h,host_ra_m,host_dec_d,host_dec_m\n007,10,0.5,2,15\n"
    "b,0,42,-0,30\n",
    "sign beside degrees": "id,RAdeg,DE-,DEdeg\n007,150.125,+,2.25\nb,10.5,-,0.5\n",
    "limits beside": "id,ra,ra_min,dec,dec_min\n007,150.125,3,2.25,1\nb,10.5,3,-0.5,1\n",
    "one cell for both": "#|id|coord1 (ICRS,J2000/2000)\n1|007|10 00 30.0 +02 15 00\n"
    "2|b|00 42 00.0 -00 30 00\n",
    "one cell, in degrees": 'id,"RA, Dec"\n007,"150.125, 2.25"\nb,10.5 -0.5\n',
    "two forms": "id,ra_hms_x,dec_dms_x,ra_deg_x,dec_deg_x\n007,10:00:30,2:15:01,150.125,2.25\n"
    "b,0:42:00,-0:30:00,10.5,-0.5\n",
    "a match": "id,RA_1,DEC_1,RA_2,DEC_2\n007,150.125,2.25,150.1251,2.25\nb,10.5,-0.5,,\n",
    "camel case": "id,raMean,raMeanErr,decMean\n007,150.125,1,2.25\nb,10.5,1,-0.5\n",
    "J-names under prose": f"Sources by RA and Dec\nid,name\n007,X {NAMES[0]}\nb,X {NAMES[1]}\n",
    "J-names and a rank": f"id,name,position\n007,{NAMES[0]},1\nb,{NAMES[1]},2\n",
    "split, by any name": "id,RA,RA,RA,Dec,x,y\n007,10,0,30,2,15,0\nb,0,42,0,-0,30,0\n",
    "wrapped headings": CLEAN.replace("ra,dec", '"RA\n(J2000)","Dec\n(J2000)"'),
    "dashes for units": CLEAN.replace("dec\n", "dec\n-,,\n"),
    "apostrophes from a spreadsheet": CLEAN.replace("-", "'-"),
    "Greek": CLEAN.replace("ra,dec", "α (J2000),δ (J2000)"),
    "errors beside": "id,ra_err,host_ra,e_dec,host_dec\n007,1,150.125,1,2.25\nb,1,10.5,1,-0.5\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_text_as_people_save_it(form):
    catalogue = load(written(SAVED_AS[form]))
    assert_positions(catalogue)
    assert catalogue.table["id"].to_pylist() == ["007", "b"]


@pytest.mark.parametrize(
    "text",
    ["150.125 2.25\n10.5 -0.5", "150.125, 2.25\n10.5, -0.5", "150,125;2,25\n10,5;-0,5",
     "# my two best sources\nA 150.125 2.25\nB 10.5 -0.5", "10 00 30 +02 15 00\n0 42 0 -0 30 0",
     "# RA and Dec of ours\n150.125 2.25\n10.5 -0.5", "# Coordinates\n150.125 2.25\n10.5 -0.5",
     "1 10:00:30 2:15:00 4.5\n2 0:42:00 -0:30:00 3", "10 00 30\t2 15 0\n0 42 0\t-0 30 0"],
)  # fmt: skip
def test_a_bare_list_of_coordinates(text):
    assert_positions(load(written(text)))


def test_the_columns_of_a_list_with_no_header_can_be_chosen():
    assert_positions(load(written("1 2.25 150.125\n2 -0.5 10.5"), ra="column_3", dec="column_2"))


@pytest.mark.parametrize("separator", [",", " "])
def test_ids_may_start_with_a_hash(separator):
    text = "id,ra,dec\n#1,150.125,2.25\n# a remark\n#2,10.5,-0.5\n".replace(",", separator)
    assert_positions(load(written(text)))


def test_a_negative_ra_is_counted_back_from_360():
    catalogue = load(written("ra,dec\n-12.5,1\n-999,1\n-1,-1\n"))
    assert (catalogue.target(0).position, sorted(catalogue.problems)) == ((347.5, 1), [1, 2])


def test_a_first_row_with_another_kind_of_name_is_no_header():
    catalogue = load(written(f"3C 194,FRII\n{NAMES[0]},FRI\n{NAMES[1]},FRI\n"))
    assert (len(catalogue), list(catalogue.problems)) == (3, [0])


def test_pandas_and_pyarrow_tables():
    frame = pd.DataFrame({"ra": RA, "dec": DEC, "mixed": [1, "a"], 5: pd.Categorical(["x", None])})
    frame.index = pd.Index(["007", "b"], name="id")
    catalogue = load(frame)
    assert_positions(catalogue)
    assert catalogue.table.drop(["ra", "dec"]).to_pydict() == {
        "id": ["007", "b"],
        "mixed": ["1", "a"],
        "5": ["x", None],
    }
    assert_positions(load(pa.table({"name": pa.array(NAMES, pa.large_string())})))


@pytest.mark.parametrize("source", [None, 5, [1, 2], b"t.csv", {"ra": [1], "dec": [1, 2]}, "\0"])
def test_what_is_no_table_raises_our_own_error(source):
    with pytest.raises(RadioclfError):
        load(source)


@pytest.mark.parametrize("choice", [{"frame": "ecliptic"}, {"ra_unit": "rod"}, {"ra": 1}])
def test_a_choice_that_makes_no_sense(choice):
    with pytest.raises(UsageError):
        ColumnChoice(**choice)


@pytest.mark.parametrize(("name", "is_one"), [("p(S)", 1), ("p_S_", 1), ("SIDEPROB", 1), ("PS", 0)])
def test_only_a_sidelobe_probability_flags_sidelobes(name, is_one):
    assert len(load(Table({"ra": RA, "dec": DEC, name: [0.9, 0.1]})).flags) == is_one


def test_a_column_as_numbers():
    catalogue = load(written("ra;dec;Z\n1;2;0,25\n1;2;\n1;2;?\n1;2; −1e-2\n1;2;inf\n"))
    np.testing.assert_equal(catalogue.numbers("z"), [0.25, np.nan, np.nan, -0.01, np.nan])
    with pytest.raises(UsageError, match="no column 'redshift'"):
        catalogue.numbers("redshift")


def test_usual_columns_are_not_parsed_cell_by_cell(monkeypatch):
    monkeypatch.setattr("radioclf.tables.coordinates.parse_angle", None)
    assert_positions(load(Table({"ra": RA, "dec": DEC})))
    assert_positions(load(Table({"ra": ["150,125", "10.5"], "dec": ["+02:15:00", "−0 30 0"]})))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("10 -1.35", "--ra|10|--dec|-1.35"),
        ("--workers 2 10, -1:21:00 --json", "--ra|10|--dec|-1:21:00|--workers|2|--json"),
        ("0 40 0 -0 30 0", "--ra|0 40 0|--dec|-0 30 0"),
        ("a.csv --workers 2 --workers 3", "a.csv|--workers|2|--workers|3"),
        ("7 8", "7|8"),
    ],
)
def test_a_position_typed_with_no_options(typed, meant):
    written("", "7")
    assert with_position_as_options(typed.split(), {"--workers"}) == meant.split("|")


def test_rows_above_the_first_j_name_are_kept():
    catalogue = load(written(f"id,source\na,3C 1\nb,{NAMES[0]}\nc,{NAMES[1]}\n"))
    assert (len(catalogue), list(catalogue.problems)) == (3, [0])


@pytest.mark.parametrize("header", ["", "Name\n", "# my list\n"])
def test_a_list_of_j_names(header):
    assert_positions(load(written(header + "\n".join(NAMES))))


@pytest.mark.parametrize(
    ("name", "form"),
    [("t.ecsv", None), ("t.fits", None), ("t.fits.gz", None), ("t.vot", "votable"),
     ("t.parquet", None), ("t.mrt", "ascii.mrt")],
)  # fmt: skip
def test_typed_formats_keep_their_units(name, form):
    ra = Column(np.divide(RA, 15), unit="h")
    Table({"id": ["007", "b"], "ra": ra, "dec": Column(DEC, unit="deg")}).write(name, format=form)
    catalogue = load(name)
    assert_positions(catalogue)
    assert catalogue.table["id"].to_pylist() == ["007", "b"]


def test_pandas_parquet_and_gzipped_csv():
    pd.DataFrame({"RA": RA, "DEC": DEC}).to_parquet("t.parquet")
    assert_positions(load("t.parquet"))
    Path("t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert_positions(load("t.csv.gz"))


def test_a_cds_table_is_read_by_its_readme():
    rule = "-" * 80
    written(
        f"Byte-by-byte Description of file: table1.dat\n{rule}\n Bytes Format Units Label\n{rule}\n"
        f"   1-  7  F7.3  deg  RAdeg  Right ascension\n   9- 13  F5.2  deg  DEdeg  Dec\n{rule}\n",
        "ReadMe",
    )
    assert_positions(load(written("150.125  2.25\n 10.500 -0.50\n", "table1.dat")))


def test_ucds_outrank_names():
    table = Table({"ra": [1, 1], "dec": [1, 1], "x": RA, "y": DEC})
    table["x"].meta["ucd"] = "pos.eq.ra;meta.main"
    table["y"].meta["ucd"] = "pos.eq.dec;meta.main"
    table.write("t.vot", format="votable")
    assert_positions(load("t.vot"))


def test_other_frames_and_units():
    sky = SkyCoord(RA, DEC, unit="deg")
    assert_positions(load(Table({"GLON": sky.galactic.l, "GLAT": sky.galactic.b})))
    assert_positions(load(Table({"RAB1950": sky.fk4.ra, "DEB1950": sky.fk4.dec})))
    assert_positions(load(Table({"ra": sky.ra.to("rad"), "dec": sky.dec.to("rad")})))
    assert_positions(load(Table({"where": sky})))
    table = Table({"x": sky.galactic.l.deg, "y": sky.galactic.b.deg})
    assert_positions(load(table, ra="x", dec="Y", frame="galactic"))


def test_chosen_columns_find_their_header():
    path = written("A title\nx;y\n10.0083333;2.25\n0.7;-0.5\n")
    assert_positions(load(path, ra="x", dec="y", ra_unit="hour"))


def test_j_names_overrule_a_wrong_heading_and_say_so(caplog):
    """Table 4 of Becker et al. 2021."""
    catalogue = load(
        written(
            "Source Name,Right Ascension (degrees),Declination (degrees),Classification\n"
            "J000330.73+002756.1,0.05854,0.46558,Bent-tailed\n"
            "J001247.57+004715.8,0.21321,0.78772,FRII\n"
            "J002107.62-005531.4,0.35212,-0.92539,FRII\n"
            "J002900.98-011341.7,0.48361,-1.22825,Compact\n"
            "J003930.52-103218.6,0.65848,-10.5385,FRI\n"
        )
    )
    for row, name in enumerate(catalogue.table["Source Name"].to_pylist()):
        assert catalogue.target(row).position.arcsec_to(parse_j_name(name)) < 1
    assert "is in hours" in caplog.text


def test_names_of_something_else_do_not_move_positions():
    catalogue = load(Table({"cluster": ["J120000.0+300000"] * 2, "ra": RA, "dec": DEC}))
    assert_positions(catalogue)
    assert not catalogue.flags


def test_bare_ras_under_24_are_degrees_with_a_warning(caplog):
    assert load(written("ra,dec\n10,2\n11,3\n")).target(0).position == Position(10, 2)
    assert "--ra-unit hour" in caplog.text


def test_unusable_rows_get_their_cause_and_the_rest_go_on():
    catalogue = load(written("id,ra,dec\na,,1\nb,ten,1\nc,1,95\nd,1,2,3\ne,1\n#6,150,2\n"))
    causes = ["RA is missing", "cannot read 'ten'", "outside -90", "has 4 cells", "Dec is missing"]
    assert all(cause in catalogue.problems[row] for row, cause in enumerate(causes))
    assert catalogue.table["dec"][3].as_py() == "2,3"
    assert catalogue.target(5).position == Position(150, 2)


def test_a_sign_lost_in_an_integer_column_is_not_guessed():
    table = Table(rows=[(1, 2, 3.0, 0, 30, 0.0)], names=["RAh", "RAm", "RAs", "DEd", "DEm", "DEs"])
    with pytest.raises(RadioclfError, match="sign is unknown"):
        load(table)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"a,b\n1,2\n", "no positions among the columns a, b"),
        (b"1,150.1,2.2\n2,10.5,3\n", "needs a header"),
        (b"# Dec and RA of ours\n2.2 15.1\n", "2 cells, but the header has 5"),
        (b"# lon lat\n150.1 2.2\n", "--frame galactic"),
        (b"# Galactic coordinates of ours\n150.1 2.2\n", "--frame galactic"),
        (b"ra_host,dec_host,ra_radio,dec_radio\n1,2,3,4\n", "could each be the RA"),
        (b"RA,Dec,RAJ2000,DEJ2000\n150,2,150.6,1.8\n", "could each be the RA"),
        (b"ra,dec\nx,1\n,\n400,2\n", "no row has a usable position. In the first, cannot read 'x'"),
        (b"ra,dec\n1,2\n\ndec,ra\n3,4\n", "line 4 starts a second table"),
        (b"ra,dec\n1,2\n\nflux,z\n3,4\n", "line 4 starts a second table"),
        (b"# ra dec\n1 2\n# dec ra\n3 4\n", "line 3 starts a second table"),
        (b"name ra dec z\nA 1 30 40\nB 2 30 40 1\nC 3 30 40 1\n", "2 of its 3 rows do not fit"),
        (b"Source name RA Dec Peak flux z\nA 10 12 30 +21 30 45\n", "no row has a usable"),
        (b"RA (deg),Dec\n10:00:30,2:15:00\n", "written like hours"),
        (b"RA,Dec\n10:00:30,2\n150:00:00,2\n151:00:00,2\n", "values are over 24"),
        (b"RA,Dec\n10.12.30.0,2.15.00\n", "cannot read '10.12.30.0'"),
        (b"run\n201231-101530\n", "no positions"),
        (CLEAN.replace("b", "é").encode("latin-1"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("007", '"007').encode(), "line 2: a quotation mark"),
        (CLEAN.replace("b", "b" * 10_001).encode(), "line 3: a cell is over the limit"),
        (b"x" * 2_000_000, "a line is over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_gets_its_cause(content, cause):
    Path("t.csv").write_bytes(content)
    with pytest.raises(RadioclfError, match=cause):
        load("t.csv")


@pytest.mark.parametrize("name", ["t.fits", "t.vot", "t.parquet", "t.xlsx", "t.csv.gz"])
def test_a_file_that_is_not_what_its_suffix_says(name):
    with pytest.raises(RadioclfError, match="cannot read"):
        load(written("nonsense", name))


cells = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_no_text_in_other_columns_loses_or_moves_a_row(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [("id", "ra", "dec", "note"), *((a, 150 + n, -0.5, b) for n, (a, b) in enumerate(rows))]
    )
    catalogue = load(written(text.getvalue()))
    assert catalogue.coordinates.tolist() == [[150 + n, -0.5] for n in range(len(rows))]
    assert catalogue.table["note"].to_pylist() == [note.strip() for _, note in rows]


@pytest.mark.parametrize(
    ("name", "rows", "contradictions"),
    [("mrt-table3.txt", 1442, 6), ("mrt-table4.txt", 14245, 9), ("LRG_manifest.csv", 1328, 0),
     ("unLRG_manifest.csv", 14093, 0)],
)  # fmt: skip
def test_published_catalogues(data, name, rows, contradictions):
    path = data / "catalogs" / name
    catalogue = load(path)
    assert (len(catalogue), len(catalogue.flags), catalogue.problems) == (
        rows,
        contradictions,
        {},
    )

    lines = [line for line in path.read_text().splitlines() if line.startswith("J")]
    for row, (line, cells) in enumerate(zip(lines, catalogue.table.to_pylist(), strict=True)):
        assert catalogue.target(row).position.arcsec_to(parse_j_name(cells["Name"])) < 1
        assert [cell for cell in cells.values() if cell] == line.replace(",", " ").split()
    if name == "mrt-table3.txt":
        assert (catalogue.table["z"][1].as_py(), catalogue.table["Catalog"][1].as_py()) == ("", "5")


@pytest.mark.parametrize("suffix", [".ecsv", ".fits", ".vot", ".parquet"])
def test_units_that_no_standard_knows_do_not_stop_a_table(suffix):
    text = "ra;dec;S;P\n(h m s);(° ′ ″);(µJy);[log W/Hz]\n10 00 30;+02 15 00;1.5;24\n"
    table = load(written(text)).table
    write_table(table, Output(path := Path(f"out{suffix}"), overwrite=True), {})
    assert load(path).table["S"].to_pylist() == [1.5]
