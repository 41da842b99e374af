"""A position in any supported form and frame is read back within 0.1", or refused."""

from math import radians

import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import Column, Table
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from radioclf import Classifier, ColumnChoice, RadioclfError
from radioclf.sky.frames import Frame, stated_frames
from radioclf.sky.matching import arcsec_between
from tests.helpers import written
from tests.test_tables_declared import description
from tests.test_tables_in import load

EQUINOXES = {"J2000": "fk5", "B1950": "fk4", "B1900": "fk4", "J1975": "fk5"}


def sexagesimal(value, separator, signed=False):
    seconds = round(abs(value) * 3600, 4)
    plus = "+" if signed else ""
    sign = "-" if value < 0 else plus
    parts = f"{seconds // 3600:02.0f}", f"{seconds % 3600 // 60:02.0f}", f"{seconds % 60:07.4f}"
    return sign + separator.join(parts)


def both(ra, dec, within, between=","):
    return sexagesimal(ra / 15, within) + between + sexagesimal(dec, within, signed=True)


def marked(ra, dec):
    hours, degrees = both(ra, dec, "{}").split(",")
    return f"{hours.format('h', 'm')}s,{degrees.format('°', '′')}″"


FORMS = {
    "degrees": ("RA,Dec", lambda ra, dec: f"{ra:.7f},{dec:.7f}"),
    "from -180": ("RA,Dec", lambda ra, dec: f"{(ra + 180) % 360 - 180:.7f},{dec:.8f}1"),
    "hours": ("RAh,DEdeg", lambda ra, dec: f"{ra / 15:.8f},{dec:.7f}"),
    "radians": ("ra_rad,dec_rad", lambda ra, dec: f"{radians(ra):.10e},{radians(dec):.10e}"),
    "colons": ("RA,Dec", lambda ra, dec: both(ra, dec, ":")),
    "blanks": ("RA,Dec", lambda ra, dec: both(ra, dec, " ")),
    "marks": ("RA,Dec", marked),
    "dots": ("RA,Dec", lambda ra, dec: f"{sexagesimal(ra / 15, ':')},{sexagesimal(dec, '.')}"),
    "parts": ("RAh,RAm,RAs,DEd,DEm,DEs", lambda ra, dec: both(ra, dec, ",")),
    "one cell": ("coordinates", lambda ra, dec: both(ra, dec, " ", " ")),
    "name": ("name", lambda ra, dec: both(ra, dec, "", "")),
}


def in_fits(ra, dec, keywords, comment=None):
    hdu = fits.table_to_hdu(Table({"RA": [ra], "DEC": [dec]}))
    hdu.header.update(keywords)
    hdu.header.comments["TTYPE1"] = comment or ""
    hdu.writeto("t.fits", overwrite=True)
    return "t.fits"


def in_votable(ra, dec, system, ref='ref="s"'):
    fields = "".join(f'<FIELD name="{n}" datatype="double" {ref}/>' for n in ("ra", "dec"))
    return written(
        f'<VOTABLE version="1.3"><RESOURCE><COOSYS ID="s" {system}/><TABLE>{fields}<DATA>'
        f"<TABLEDATA><TR><TD>{ra}</TD><TD>{dec}</TD></TR></TABLEDATA></DATA></TABLE></RESOURCE>"
        "</VOTABLE>",
        "t.vot",
    )


def in_cds(ra, dec, text, note=""):
    columns = f"  1- 12 F12.7 deg RAdeg {text}", " 13- 24 F12.7 deg DEdeg Declination"
    return written(description("t", *columns) + note + f"{ra:12.7f}{dec:12.7f}\n", "t.txt")


def in_parquet(ra, dec, equinox):
    sky = SkyCoord([ra], [dec], unit="deg", frame=EQUINOXES[equinox], equinox=equinox)
    Table({"where": sky}).write("t.parquet", overwrite=True)
    return "t.parquet"


def coosys(equinox):
    return f'system="eq_{EQUINOXES[equinox].upper()}" equinox="{equinox}"'


STATED_IN = {
    "heading": lambda a, d, e: written(f"RA{e},DE{e}\n{a},{d}"),
    "heading, bracketed": lambda a, d, e: written(f"RA ({e}.0) Dec ({e}.0)\n{a} {d}"),
    "second heading": lambda a, d, e: written(f"RA,Dec\n({e}),({e})\n{a},{d}"),
    "cell of a bare list": lambda a, d, e: written(f"A {a:.7f} {d:.7f} {e}"),
    "title": lambda a, d, e: written(f"1900 sources, positions in {e}\n\nRA,Dec\n{a},{d}"),
    "FITS keywords": lambda a, d, e: in_fits(
        a, d, {"EQUINOX": float(e[1:]), "RADESYS": EQUINOXES[e].upper()}
    ),
    "FITS column keywords": lambda a, d, e: in_fits(
        a, d, {"EQUINOX": 2000.0, "EQUI1": float(e[1:]), "RADE1": EQUINOXES[e].upper()}
    ),
    "FITS comment": lambda a, d, e: in_fits(a, d, {}, f"Right ascension ({e})"),
    "COOSYS": lambda a, d, e: in_votable(a, d, coosys(e)),
    "COOSYS that nothing points to": lambda a, d, e: in_votable(a, d, coosys(e), ""),
    "CDS description": lambda a, d, e: in_cds(a, d, f"[0/360] RA\n{' ' * 24}({e}, Ep=1979.9)"),
    "CDS note": lambda a, d, e: in_cds(a, d, "RA (1)", f"Note (1): For {e}.\n{'-' * 80}\n"),
    "VizieR's Coosys": lambda a, d, e: written(
        f"#RESOURCE=x\n#Coosys\t{e}_1979.9:\teq_{EQUINOXES[e].upper()} {e}\nRA\tDE\n{a}\t{d}"
    ),
    "VizieR's Column": lambda a, d, e: written(
        f"#RESOURCE=x\n#Coosys\tJ2000:\teq_FK5 J2000\n#Column\tRA\t(F9.5)\tRA ({e})\n"
        f"RA\tDE\n{a}\t{d}"
    ),
    "IPAC keyword": lambda a, d, e: written(
        f"\\EQUINOX = '{e}'\n|{'ra':>12}|{'dec':>12}|\n {a:12.7f} {d:12.7f}"
    ),
    "SkyCoord in Parquet": in_parquet,
    "table's meta": lambda a, d, e: Table({"ra": [a], "dec": [d]}, meta={"equinox": e}),
    "column's description": lambda a, d, e: Table(
        {"ra": Column([a], description=f"RA, equinox {e}"), "dec": [d]}
    ),
}

positions = given(st.floats(0.001, 359.999), st.floats(-89, 89), st.sampled_from(list(EQUINOXES)))


def quick(examples):
    return settings(
        max_examples=examples, suppress_health_check=[HealthCheck.function_scoped_fixture]
    )


def assert_at(catalogue, ra, dec, equinox):
    frame = {"frame": EQUINOXES[equinox], "equinox": equinox} if equinox else {"frame": "galactic"}
    sky = SkyCoord(ra, dec, unit="deg", **frame).icrs
    assert arcsec_between(catalogue.target(0).position, (sky.ra.deg, sky.dec.deg)) < 0.1


@pytest.mark.parametrize("form", FORMS)
@quick(15)
@positions
def test_every_form_in_every_frame(form, ra, dec, equinox):
    header, cells = FORMS[form]
    text = f"{header},equinox\n{cells(ra, dec)},{equinox}\n"
    assert_at(load(written(text)), ra, dec, equinox)


@pytest.mark.parametrize("place", STATED_IN)
@quick(8)
@positions
def test_an_equinox_wherever_it_is_stated(place, ra, dec, equinox):
    assert_at(load(STATED_IN[place](round(ra, 7), round(dec, 7), equinox)), ra, dec, equinox)


@quick(10)
@given(st.floats(0.001, 359.999), st.floats(-89, 89))
def test_galactic_coordinates(ra, dec):
    assert_at(load(written(f"GLON,GLAT\n{sexagesimal(ra, ':')},{dec:.7f}")), ra, dec, None)
    assert_at(load(in_votable(ra, dec, 'system="galactic"')), ra, dec, None)
    region = f"galactic\npoint({sexagesimal(ra, ':')},{dec:.7f})\nfk5\npoint(1,2)"
    assert_at(load(written(region, "t.reg")), ra, dec, None)


@pytest.mark.parametrize(
    ("text", "frame"),
    [
        ("Right ascension (1950)", "FK4 B1950"),
        ("Right ascension, epoch 1950.0", "FK4 B1950"),
        ("Right ascension (FK5, Equinox=J2000.0) at Epoch=B1950", "ICRS"),
        ("Right ascension J2000, precessed from B1950", "ICRS"),
        ("Right ascension (ICRS) at Ep=2016.0", "ICRS"),
        ("RA (B1950) of Douglas et al. 2000", "FK4 B1950"),
        ("FK5 equinox 1950", "FK5 J1950"),
        ("Right ascension (J1991.25)", ""),
        ("Offset from PSR B1937+21 in 1975", ""),
    ],
)
def test_statements(text, frame):
    assert "".join(map(str, stated_frames(text))) == frame


@pytest.mark.parametrize("name", ["B101230.0+213045", "7C 101230.0+213045"])
def test_names_from_b1950_positions(name):
    assert_at(load(written(f"name\n{name}")), 153.125, 21.5125, "B1950")


@pytest.mark.parametrize("header", ["n,RA(50),Dec(50)\na", "name,RA,Dec\nJ101515.4+211548"])
def test_b1950_by_its_short_form_or_as_the_j_names_show(header):
    assert_at(load(written(f"{header},153.125,21.5125")), 153.125, 21.5125, "B1950")


def test_each_row_may_have_its_own_equinox():
    catalogue = load(written("ra,dec,Equinox\n150,2,1950\n150,2,2000.0\n150,2,\n"))
    assert_at(catalogue, 150, 2, "B1950")
    assert (catalogue.target(1).position, list(catalogue.problems)) == ((150, 2), [2])


@pytest.mark.parametrize(
    "text",
    ["ra,dec,epoch\n150,2,1993.4", "ra,dec,frame\n150,2,1950",
     "RAJ2000,DEJ2000,equinox\n150,2,1950",
     "# 1950 sources, with positions near the ecliptic\nra,dec\n150,2",
     "# The names are B1950\nra,dec\n150,2"],
)  # fmt: skip
def test_what_only_looks_like_an_equinox(text):
    assert load(written(text)).target(0).position == (150, 2)


def test_a_doubtful_frame_is_refused_until_it_is_chosen():
    path = written("RAB1950,DEJ2000\n150,2\n")
    with pytest.raises(RadioclfError, match="both stated"):
        load(path)
    assert_at(load(path, frame="B1900"), 150, 2, "B1900")
    with pytest.raises(RadioclfError, match="neither equatorial nor galactic"):
        load(in_votable(150, 2, 'system="ecl_FK5"'))
    assert Frame.parse("FK4") == Frame.parse("1950")


def test_results_remember_the_frame_of_their_input(demo):
    classifier = Classifier(images=demo.field)
    given = written("ra,dec\n150,2\n")
    classifier.classify_catalogue(given, "out.csv", ColumnChoice(frame="fk4"))
    assert_at(load("out.csv"), 150, 2, "B1950")
