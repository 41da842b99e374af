"""Whatever table radioclf writes, other people's readers get the same values from it.

Debian's STILTS reads CSV, FITS, VOTable and the CDS's format. It has no reader of TSV, ECSV or
Parquet, so the second reader of those is pandas or pyarrow.
"""

import json
import math
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.table import Table
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from radioclf import ColumnChoice
from radioclf.system.output import Output
from radioclf.tables.cds.write import FrontMatter, write_dat, write_mrt
from radioclf.tables.read import read_table
from radioclf.tables.write import as_typed, write_table

SUFFIXES = (".csv", ".tsv", ".ecsv", ".fits", ".vot", ".parquet", ".mrt", ".dat")
STILTS_FORMATS = {".csv": "csv", ".fits": "fits", ".vot": "votable", ".mrt": "mrt", ".dat": "mrt"}
# It takes CSV and FITS to be ASCII, and prints ¿¿ for a character that Java holds as two.
UNREAD_BY_STILTS = {".csv": "[^\0-~]", ".fits": "[^\0-~]", ".vot": "¿¿|[^\0-\uffff]"}
FRONT = FrontMatter("Title", "Caption", "A note of 3 lines. " * 12)

ODD_NAMES = ["DEd", "DE-", "RAh", "RAs", "ra", "RA", "p(S)", "my note", "a,b", 'a"b', "it's", "#n"]
ODD_NAMES += ["Größe", "α", "=h", "1", "[Fe/H]", "?", "a" * 70, "null", "a: b", "a\\b", "<b>&"]
ODD_CELLS = ["model, uncertain", "α Test 1157−30", "007", "=1+1", "#1", "Note (1): x", "a\\", '"']
ODD_CELLS += [r"\u00e9", r"é\u00e9", "𝛼 中文", "1e5", "a  b", "a\tb", "a|b", "<b>&amp;", "x\ny"]
ODD_CELLS += [json.dumps([{"by": 'Zoë "Z"', "at": [1.5, None]}] * 60, separators=(",", ":"))]

names = st.sampled_from(ODD_NAMES) | st.from_regex(r"[A-Za-z][A-Za-z0-9_]{0,8}", fullmatch=True)
# Readers trim a cell, and the CDS's convention is that dashes stand for no value.
texts = st.sampled_from(ODD_CELLS) | st.text("abZ019 ,;.'\"\\{}[]#-+_%é−", max_size=12).map(
    lambda text: text.strip("- ")
)
magnitudes = st.builds(
    lambda digits, power: float(f"{digits}e{power}"),
    st.integers(-(10**9), 10**9),
    st.integers(-16, 20),
)
KINDS = [
    (pa.float64(), magnitudes),
    (pa.float64(), st.floats(allow_infinity=False)),
    (pa.float64(), st.floats(-90, 360)),
    (pa.float32(), st.floats(width=32, allow_infinity=False)),
    (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
    (pa.int16(), st.integers(-90, 90)),
    (pa.bool_(), st.booleans()),
    (pa.string(), texts),
    (pa.string(), texts),
]


@st.composite
def tables(draw):
    """As in any table of results, one column is full, and it need not be the first."""
    rows = draw(st.integers(1, 5))
    columns = {}
    for name in draw(st.lists(names, min_size=1, max_size=7, unique=True)):
        kind, values = draw(st.sampled_from(KINDS))
        cells = draw(st.sampled_from([values, values | st.none(), values | st.none(), st.none()]))
        columns[name] = pa.array(draw(st.lists(cells, min_size=rows, max_size=rows)), kind)
    place = draw(st.integers(0, len(columns)))
    return pa.table(columns).add_column(place, "row_number", [np.arange(rows)])


EVERY_ODDITY = pa.table(
    {"first": ODD_CELLS[5:] + ODD_CELLS[:5], "row_number": np.arange(len(ODD_CELLS))}
    | {f"no_{kind}": pa.nulls(len(ODD_CELLS), kind) for kind, _ in KINDS}
    | {"flag": np.resize([True, False], len(ODD_CELLS))}
    | {"letter": np.resize(["C", "", "S"], len(ODD_CELLS))}
    | {"widest": np.resize(["𝛼𝛼", "ab"], len(ODD_CELLS))}
    | {"long_id": pa.array([2**63 - 1] + [None] * (len(ODD_CELLS) - 1))}
    | {"power": np.resize([3.12e18, 5e24], len(ODD_CELLS))}
    | {name: np.resize([1e-5, 23.4567895, -1234.5678, 0], len(ODD_CELLS)) for name in ODD_NAMES}
)


def write(table, path):
    if path.suffix == ".mrt":
        write_mrt(table, Output(path), FRONT)
    elif path.suffix == ".dat":
        write_dat(table, Output(path), Output(path.with_name("ReadMe")), FRONT)
    else:
        write_table(table, Output(path), {"creator": "radioclf"})
    return path


def as_given(cell, kind):
    """Bring what a reader found to the column's type. Readers differ in how they show no value."""
    if isinstance(cell, bytes):
        cell = cell.decode()
    if cell is None or cell == "" or (isinstance(cell, float) and math.isnan(cell)):
        return None
    if pa.types.is_string(kind):
        return cell
    if pa.types.is_boolean(kind):
        return {"t": True, "1": True, "f": False, "0": False}[str(cell)[0].lower()]
    if pa.types.is_integer(kind):
        return int(cell)
    number = float(kind.to_pandas_dtype()(cell))
    return None if math.isnan(number) else number


def without_escapes(cell):
    """As the file's description tells its reader to."""
    return re.sub(r"(\\u[0-9a-f]{4})+", lambda found: json.loads(f'"{found[0]}"'), cell)


def assert_same(table, path, columns, explanations=None, unread=None):
    """`columns` are lists of cells, and `explanations` those of a table in the CDS's format.

    `unread` is a pattern of the characters that the reader cannot show in this format.
    """
    assert len(columns) == table.num_columns, path
    for index, (field, cells) in enumerate(zip(table.schema, columns, strict=True)):
        if explanations and "escapes" in explanations[index]:
            cells = [cell and without_escapes(cell) for cell in cells]
        if path.suffix in (".csv", ".tsv"):
            cells = [as_typed(cell) if isinstance(cell, str) else cell for cell in cells]
        written = table[index].to_pylist()
        if unread and pa.types.is_string(field.type):
            cells = [re.sub(unread, "", cell or "") for cell in cells]
            written = [re.sub(unread, "", cell or "") for cell in written]
        expected = [as_given(cell, field.type) for cell in written]
        assert [as_given(cell, field.type) for cell in cells] == expected, (path, field.name)


def gapped_integers(table):
    return [
        index
        for index, column in enumerate(table.columns)
        if pa.types.is_integer(column.type) and column.null_count
    ]


def as_read(table, indices, kind="float64"):
    """Give some columns the less exact type that a reader chose for them."""
    for index in indices:
        table = table.set_column(index, str(index), table[index].cast(kind, safe=False))
    return table


def by_astropy(path):
    # Text states no types, so the reader is told to guess none.
    as_text = {"converters": {"*": str}, "guess": False, "fast_reader": False, "encoding": "utf-8"}
    options = {
        ".csv": {"format": "ascii.csv", **as_text},
        ".tsv": {"format": "ascii.tab", **as_text},
        ".vot": {"use_names_over_ids": True},
        ".mrt": {"format": "ascii.mrt"},
        ".dat": {"format": "ascii.cds", "readme": str(path.with_name("ReadMe"))},
    }
    return Table.read(path, **options.get(path.suffix, {}))


def by_another_reader(path):
    if path.suffix == ".parquet":
        return [column.to_pylist() for column in parquet.read_table(path).columns]
    lines = path.read_text("utf-8").split("\n")
    header = next(number for number, line in enumerate(lines) if not line.startswith("#"))
    layout = {"sep": " ", "skiprows": header} if path.suffix == ".ecsv" else {"sep": "\t"}
    frame = pd.read_csv(path, dtype=str, keep_default_na=False, **layout)
    return [column.tolist() for _, column in frame.items()]


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(tables())
@example(EVERY_ODDITY)
@example(pa.table({"a": ["", "b"], "b": ["#1", "2"]}))
def test_astropy_pandas_and_pyarrow_read_the_same_values(table):
    with tempfile.TemporaryDirectory() as folder:
        for suffix in SUFFIXES:
            path = write(table, Path(folder, f"table{suffix}"))
            found = by_astropy(path)
            is_cds = suffix in (".mrt", ".dat")
            explanations = [one.description for one in found.itercols()] if is_cds else None
            # astropy has no nulls in Parquet, and reads integers among them as floats.
            expected = as_read(table, gapped_integers(table) if suffix == ".parquet" else [])
            assert_same(expected, path, [one.tolist() for one in found.itercols()], explanations)
            if suffix in (".ecsv", ".vot", ".parquet"):
                assert found.colnames == table.column_names
            if suffix not in STILTS_FORMATS:
                assert_same(table, path, by_another_reader(path))
            if suffix not in (".csv", ".tsv"):  # Those are read only if they name a position.
                ours = read_table(path, ColumnChoice()).table
                assert_same(table, path, [one.to_pylist() for one in ours.columns])


def by_stilts(paths):
    """Yield each file's columns and their FIELD elements. Java starts once for them all."""
    arguments = [f"nin={len(paths)}", "ofmt=votable(format=TABLEDATA)", "out=stilts.xml"]
    for number, path in enumerate(paths, 1):
        arguments += [f"in{number}={path}", f"ifmt{number}={STILTS_FORMATS[path.suffix]}"]
    done = subprocess.run(["stilts", "tmultin", *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    for table in ElementTree.parse("stilts.xml").iterfind(".//{*}TABLE"):
        rows = [[cell.text for cell in row] for row in table.iterfind(".//{*}TR")]
        yield list(zip(*rows, strict=True)), table.findall("{*}FIELD")


def under_its_description(path):
    """STILTS does not look for a ReadMe, so it is given the file's part of that above the rows."""
    readme = path.with_name("ReadMe").read_text()
    title = f"Byte-by-byte Description of file: {path.name}\n"
    section = title + readme.partition(title)[2].partition("\n\n")[0]
    joined = path.with_name(f"joined_{path.name}")
    joined.write_text(f"Title: joined\n{section}\n{path.read_text()}")
    return joined


@pytest.mark.skipif(not shutil.which("stilts"), reason="needs STILTS")
def test_stilts_reads_the_same_values():
    drawn = [EVERY_ODDITY]
    settings(max_examples=30, suppress_health_check=list(HealthCheck))(
        given(tables())(lambda table: drawn.append(table))
    )()
    cases = {}
    for number, table in enumerate(drawn):
        for suffix in STILTS_FORMATS:
            path = write(table, Path(f"table{number}{suffix}"))
            cases[under_its_description(path) if suffix == ".dat" else path] = table
    for (path, table), (columns, fields) in zip(cases.items(), by_stilts(list(cases)), strict=True):
        explanations = [field.findtext("{*}DESCRIPTION", "") for field in fields]
        if path.suffix == ".csv":
            # CSV states no types, and STILTS takes numbers of few digits for single precision.
            singles = [n for n, field in enumerate(fields) if field.get("datatype") == "float"]
            table = as_read(table, singles, "float32")
        assert_same(table, path, columns, explanations, UNREAD_BY_STILTS.get(path.suffix))
