import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from astropy.io import fits, votable
from astropy.io.votable.ucd import check_ucd
from astropy.table import MaskedColumn, Table

from radioclf import Classifier, ColumnChoice, RadioclfError
from radioclf.schema import TOTAL
from radioclf.system.output import Output
from radioclf.tables import fits_out, write
from radioclf.tables.read import read_table
from radioclf.tables.regions_out import write_regions
from radioclf.tables.write import check_writable, neutralise, write_table
from tests.helpers import COLUMNS, read_csv, written

TYPED = [".ecsv", ".fits", ".vot", ".parquet"]


@pytest.fixture
def classifier(demo):
    return Classifier(images=demo.field)


@pytest.mark.parametrize("suffix", TYPED)
def test_typed_formats_carry_values_units_and_provenance(classifier, demo, suffix):
    on_source = read_csv(demo.catalogue)[0]
    path = written(
        f"id,ra,dec,z,Größe\n007,{on_source['ra']},{on_source['dec']},0.10,=é\n008,x,1,,b\n"
    )
    results = classifier.classify_catalogue(path, f"out{suffix}")
    table = Table.read(f"out{suffix}", **({"use_names_over_ids": True} if suffix == ".vot" else {}))
    assert table.colnames[5:] == [*COLUMNS, *TOTAL]
    assert list(table["id"]) == ["007", "008"]
    assert (table["z"][0], table.columns[4][0]) == (0.1, "=é")
    assert list(table["status"]) == ["ok", "bad_input"]
    assert table["p_compact"][0] == results.table["p_compact"][0]
    assert (table["ra_deg"].unit, table["peak_mjy"].unit) == ("deg", "mJy/beam")
    meta = {key.lower(): value for key, value in table.meta.items()}
    if suffix == ".vot":
        meta = {info.name: info.value for info in votable.parse("out.vot").infos}
    assert meta["sha256"] == classifier.model.card.sha256


@pytest.mark.parametrize("suffix", [".csv", ".tsv", *TYPED])
@pytest.mark.parametrize("rows", [0, 2])
def test_results_can_be_classified_again(classifier, suffix, rows):
    given = Table({"ra": [180.0, 181.0], "dec": [30.0, -0.5], "Label": ["a", "b"]})[:rows]
    first = classifier.classify_catalogue(given, f"out{suffix}").table
    again = classifier.classify_catalogue(f"out{suffix}").table
    assert list(again["input_Label"]) == ["a", "b"][:rows]
    assert list(again["input_status"]) == list(again["status"]) == list(first["status"])
    assert list(again["dec_deg"]) == [30.0, -0.5][:rows]


def test_typed_columns_come_through_unchanged(classifier):
    given = Table({"ra": [1.0, 2.0], "dec": [0.0, 0.0], "id": [1237648720693755918, 999999]})
    given["flux"] = MaskedColumn([0.1, 2], mask=[False, True], dtype="f4", unit="mJy")
    given["count"] = MaskedColumn([999999, 0], mask=[False, True], fill_value=-1)
    given["bands"] = np.arange(12).reshape(2, 2, 3)
    given["seen"] = [True, False]
    given.write("in.fits")
    results = classifier.classify_catalogue("in.fits", "out.fits")
    table = Table.read("out.fits")
    for name in given.colnames:
        assert table[name].tolist() == given[name].tolist()
        assert (table[name].unit, table[name].dtype.kind) == (
            given[name].unit,
            given[name].dtype.kind,
        )
    results.write("out.csv")
    assert [(r["id"], r["flux"]) for r in read_csv("out.csv")] == [
        ("1237648720693755918", "0.1"),
        ("999999", ""),
    ]


@pytest.mark.parametrize(
    "cell", ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", " =1", "-A1"]
)
def test_formulas_are_neutralised(cell):
    assert neutralise(cell) == f"'{cell}"


@pytest.mark.parametrize(
    "cell", ["-0.5", "+30.1", "-1e-5", "-0,5", "-00:30:00", "+02 15 00", "-", "a=b"]
)
def test_numbers_and_coordinates_are_left_alone(cell):
    assert neutralise(cell) == cell


def test_csv_keeps_text_as_text_in_cells_and_headings(classifier):
    classifier.classify_catalogue(
        written('=h,ra,dec,note\n=1+1,1.50,-00:30:00,"a\r=b"\n'), "out.csv"
    )
    (row,) = read_csv("out.csv")
    assert list(row.items())[:4] == [
        ("'=h", "'=1+1"),
        ("ra", "1.50"),
        ("dec", "-00:30:00"),
        ("note", "a\r=b"),
    ]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", *TYPED])
def test_awkward_text_survives_every_format(classifier, suffix, monkeypatch):
    monkeypatch.setattr(write, "BATCH_ROWS", 4)
    ids = ["#1", 'a "b", c', "x\ny", "<b>&amp;", "é;\\", ""]
    given = Table({"id": ids, "ra": [1.0] * 6, "dec": [0.0] * 6})
    classifier.classify_catalogue(given, f"out{suffix}")
    assert list(classifier.classify_catalogue(f"out{suffix}").table["id"]) == ids


EXTREMES = {
    "int8": pa.array([0, 2, -128], pa.int8()),
    "int8_null": pa.array([-128, 127, None], pa.int8()),
    "byte": pa.array([0, 255, 1], pa.uint8()),
    "byte_null": pa.array([0, 255, None], pa.uint8()),
    "short_null": pa.array([-32768, -32767, None], pa.int16()),
    "unsigned": pa.array([0, 65535, 1], pa.uint16()),
    "unsigned_null": pa.array([0, 2**32 - 1, None], pa.uint32()),
    "long": pa.array([0, 1237648720693755918, 1], pa.uint64()),
    "long_null": pa.array([-(2**63), 2**63 - 1, None], pa.int64()),
    "flag": pa.array([True, False, False]),
    "flag_null": pa.array([True, False, None]),
    "half": pa.array(np.array([0.5, 2, -1], "f2")),
    "double": pa.array([0.1 + 0.2, 1e-300, None]),
    "bytes": pa.array([[1, -2], [0, 3], [5, 6]], pa.list_(pa.int8(), 2)),
}


@pytest.mark.parametrize("suffix", TYPED)
def test_extreme_values_and_nulls_survive(suffix):
    path = Path(f"out{suffix}")
    write_table(pa.table(EXTREMES), Output(path), {"creator": "radioclf 1"})
    sheet = read_table(path, ColumnChoice())
    assert sheet.table.to_pydict() == pa.table(EXTREMES).to_pydict()
    assert sheet.meta["creator"] == "radioclf 1"


@pytest.mark.parametrize("rows", [0, 3])
def test_a_fits_table_is_the_same_however_it_is_sliced(monkeypatch, rows):
    uneven = {
        "text": ["", "é" * 9, None],
        "pair": pa.array([[1.5, 2], None, [3, 4]], pa.list_(pa.float64(), 2)),
        "gaps": pa.array([[1, -(2**31)], [None, 2], [3, 4]], pa.list_(pa.int32(), 2)),
        "list": [[1], [], [2, 3]],
    }
    table = pa.table(EXTREMES | uneven).slice(0, rows)
    write_table(table, Output(Path("whole.fits")), {})
    monkeypatch.setattr(fits_out, "_SLICE_CELLS", table.num_columns)
    write_table(table, Output(Path("sliced.fits")), {})
    assert Path("sliced.fits").read_bytes() == Path("whole.fits").read_bytes()
    assert len(Table.read("sliced.fits")) == rows


@pytest.mark.parametrize("suffix", TYPED)
def test_an_id_past_the_signed_range_keeps_its_digits(suffix):
    path = Path(f"out{suffix}")
    write_table(
        pa.table({"id": pa.array([2**64 - 1, None], pa.uint64()), "n": [1, 2]}), Output(path), {}
    )
    first, second = read_table(path, ColumnChoice()).table["id"].to_pylist()
    assert (str(first), second or None) == (str(2**64 - 1), None)


@pytest.mark.parametrize(
    ("columns", "suffixes", "cause"),
    [
        ({"id": ["a", "a\vb"]}, ".vot .ecsv", "row 2 of the column id holds a control character"),
        ({"hash": pa.array([b"\xff\x01"], pa.binary(2))}, ".csv .fits .vot .ecsv", "holds bytes"),
        ({f"c{n}": [1] for n in range(992)}, ".fits", "1,012 columns, and FITS holds 999"),
        ({"note": ["x" * 9000] + [""] * 100_000}, ".fits .vot", "has 9,000 characters"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_beforehand(columns, suffixes, cause):
    table = pa.table(columns)
    for suffix in suffixes.split():
        with pytest.raises(RadioclfError, match=cause):
            check_writable(table, Path(f"out{suffix}"), extra_columns=20)
    assert not list(Path().iterdir())
    write_table(table, Output(Path("out.parquet")), {})
    assert read_table(Path("out.parquet"), ColumnChoice()).table.equals(table)


@pytest.mark.parametrize("suffix", ["fits", "vot", "ecsv", "parquet"])
def test_each_column_is_written_as_the_schema_declares_it(cli, demo, suffix):
    cli("classify", demo.catalogue, "--images", demo.field, "-o", path := f"out.{suffix}")
    table = Table.read(path)
    for name, column in COLUMNS.items():
        assert table[name].unit == (column.unit or None)
        if suffix != "fits":
            assert (table[name].description, table[name].meta["ucd"]) == (
                column.meaning,
                column.ucd,
            )
    if suffix == "fits":
        header = fits.getheader(path, 1)
        number = table.colnames.index("source_ra_deg") + 1
        stated = [
            header[key] for key in ("RADESYS", f"RADE{number}", f"TUCD{number}", f"TCOMM{number}")
        ]
        assert stated == ["ICRS", "ICRS", *COLUMNS["source_ra_deg"][2:]]
    if suffix == "vot":
        document = votable.parse(path, verify="exception")
        assert (
            document.get_coosys_by_id(document.get_field_by_id("source_dec_deg").ref).system
            == "ICRS"
        )
        assert all(check_ucd(column.ucd, True) for column in COLUMNS.values())
    again = cli("classify", path, "--images", demo.field, "--json").rows
    assert [row["ra_deg"] for row in again] == list(table["ra_deg"])


def test_an_ellipse_is_on_its_sources_centre(demo):
    rows = Classifier(images=demo.field).classify_catalogue(demo.catalogue, "out.reg").table[:12]
    drawn = re.findall(r"ellipse\(([\d.]+),([\d.]+),", Path("out.reg").read_text())
    centres = rows["source_ra_deg", "source_dec_deg"].as_array().tolist()
    np.testing.assert_allclose(np.array(drawn, float), centres, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("flags", "final_label", "colour", "shown"),
    [
        ("", "Bent", "green", "Bent"),
        ("", "", "green", "Compact"),
        ("", "artefact", "red", "artefact"),
        ("artefact", "FRII", "green", "FRII"),
        ("artefact", "", "red", "artefact"),
    ],
)
def test_a_region_shows_the_final_label(flags, final_label, colour, shown):
    row = {"ra_deg": 1.0, "dec_deg": 2.0, "group_id": 1, "size_arcsec": 9.0, "source_name": "J1"}
    row |= {"status": "ok", "label": "Compact", "flags": flags, "final_label": final_label}
    write_regions(pa.Table.from_pylist([row]), Output(Path("out.reg")), {"creator": "radioclf"})
    assert Path("out.reg").read_text().endswith(f"color={colour} text={{J1 {shown}}}\n")


@pytest.mark.parametrize("form", ["0A", "0D"])
def test_a_fits_column_of_no_width_is_empty(form):
    """TOPCAT and STILTS save a column so if it holds no text."""
    ids = np.arange(-500, 0)
    fits.BinTableHDU(Table({"ra": ids / -7, "id": ids})).writeto("in.fits")
    stored = Path("in.fits").read_bytes()
    header = fits.getheader("in.fits", 1)
    before = header.tostring().encode()
    header.update(TFIELDS=3, TTYPE2="note", TFORM2=form, TTYPE3="id", TFORM3="K")
    Path("in.fits").write_bytes(stored.replace(before, header.tostring().encode()))
    table = read_table(Path("in.fits"), ColumnChoice()).table
    assert (table["note"].to_pylist(), table["id"].to_pylist()) == ([""] * 500, ids.tolist())
