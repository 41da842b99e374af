from contextlib import suppress

import pyarrow as pa
import pytest
from astropy.coordinates import SkyCoord
from hypothesis import given
from hypothesis import strategies as st

from radioclf.sky.angles import RaUnit, angle_in, parse_size
from radioclf.sky.positions import Position, parse_dec, parse_j_name, parse_ra
from radioclf.tables.columns import Axis, PositionColumns
from radioclf.tables.coordinates import read_angles

ras = st.floats(0, 359.999)
decs = st.floats(-89.9, 89.9)


@pytest.mark.parametrize(
    "text",
    ["0.878", "0,878", "0.878d", "0.878 deg", "0.878°", "8.78e-1", "0.0585333h", "00:03:30.72",
     "00 03 30.72", "0h3m30.72s", "00h 03m 30.72s", "00:03.512", "0d52m40.8s", " 00:03:30,72 "],
)  # fmt: skip
def test_ra_spellings(text):
    assert parse_ra(text) == pytest.approx(0.878, abs=1e-6)


@pytest.mark.parametrize(
    "text",
    ["-0.5", "−0.5", "–0.5", "-.5", "-00:30:00", "-0 30 0", "- 00 30 00", "-0d30m", "−00°30′00″",
     "-00°30'00\"", -0.5],
)  # fmt: skip
def test_a_dec_just_south_of_the_equator_keeps_its_sign(text):
    assert parse_dec(text) == -0.5


@pytest.mark.parametrize(
    ("ra", "dec", "cause"),
    [
        ("361", "0", "outside 0 to 360"),
        ("-1", "0", "outside 0 to 360"),
        ("25:00:00", "0", "outside 0 to 24 hours"),
        ("10:61:00", "0", "cannot read"),
        ("1", "91", "outside -90"),
        ("1", "2h", "outside -90"),
        ("1e999", "0", "outside"),
        ("1,234.5", "0", "cannot read"),
        ("", "0", "RA is missing"),
        ("1", "nan", "Dec is missing"),
    ],
)
def test_nonsense_is_refused_with_its_cause(ra, dec, cause):
    with pytest.raises(ValueError, match=cause):
        Position.parse(ra, dec)


def test_a_unit_in_the_text_outranks_the_option():
    assert parse_ra("2", RaUnit.HOURS) == 30
    assert parse_ra("2d", RaUnit.HOURS) == 2
    assert parse_ra("30:00:00", RaUnit.DEGREES) == 30


@given(ras, decs, st.sampled_from([":", " ", None]))
def test_sexagesimal_agrees_with_astropy(ra, dec, separator):
    sky = SkyCoord(ra, dec, unit="deg")
    written = (
        sky.ra.to_string("hour", sep=separator or "hms", precision=4),
        sky.dec.to_string(sep=separator or "dms", precision=3),
    )
    assert Position.parse(*written).arcsec_to(Position(ra, dec)) < 0.01


@given(ras, decs)
def test_j_names_agree_with_astropy(ra, dec):
    digits = SkyCoord(ra, dec, unit="deg").to_string("hmsdms", sep="", precision=2)
    assert parse_j_name(f"SDSS J{digits.replace(' ', '')}").arcsec_to(Position(ra, dec)) < 0.1


def test_j_names_without_points_or_seconds():
    assert parse_j_name("2MASX J00033073+0027561") == parse_j_name("J000330.73+002756.1")
    assert parse_j_name("J1553+1401") is None


@given(st.text("0123456789 +-.,:hmsde°'\"J−²", max_size=20))
def test_any_text_gives_a_position_on_the_sky_or_a_value_error(text):
    with suppress(ValueError):
        position = parse_j_name(text) or Position.parse(text, text)
        assert 0 <= position.ra_deg < 360
        assert abs(position.dec_deg) <= 90


@given(ras, decs)
def test_a_position_s_name_is_cut_off_and_not_rounded(ra, dec):
    named = parse_j_name(Position(ra, dec).j_name)
    assert -1e-3 < (ra - named.ra_deg) * 2400 < 1
    assert -1e-3 < (abs(dec) - abs(named.dec_deg)) * 3600 < 1


@pytest.mark.parametrize("name", ["J101230.1+213046", "J235959.9-000001", "J000000.0+900000"])
def test_a_name_s_position_has_that_name(name):
    assert parse_j_name(name).j_name == name


@pytest.mark.parametrize(
    "text",
    ["0.1", "0,1", "0.1 deg", "6arcmin", "6 Arcminutes", "6'", "6′", "6m", "360arcsec", '360"',
     "0d6m", "0:06:00", "0.001745329rad"],
)  # fmt: skip
def test_size_spellings(text):
    assert parse_size(text) == pytest.approx(0.1)


CELLS = st.from_regex(
    r"[+−-]? ?[0-7]?[0-9][: hd°][0-6]?[0-9](\.5|[: m'][0-6]?[0-9](\.[0-9]{0,3})?[s\"]?)?m?",
    fullmatch=True,
)


@given(st.lists(CELLS, min_size=1, max_size=20))
def test_a_column_is_read_as_each_of_its_cells_is(cells):
    table = pa.table({"ra": cells, "dec": ["1"] * len(cells)})
    column, _ = read_angles(table, PositionColumns(Axis("ra"), Axis("dec")))
    for row, angle in enumerate(map(angle_in, cells)):
        if angle:
            marked = angle.unit.degrees if angle.unit else 0
            assert (column.values[row], column.marked[row]) == (angle.value, marked)
        else:
            assert "cannot read" in column.problems[row]
