"""Writing a table in any format, with its units and provenance where the format has room."""

import csv
import json
import re
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from radioclf.errors import RadioclfError
from radioclf.sky.angles import angle_in
from radioclf.system.output import Output
from radioclf.tables.arrow import (
    BATCH_ROWS,
    as_text,
    each_distinct,
    to_astropy,
    with_numbers,
    with_whole_arrays,
)
from radioclf.tables.formats import Format, output_format
from radioclf.tables.jsonl import without_nan, write_jsonl
from radioclf.tables.limits import obstacle

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_INERT = re.compile(r"-+|[+-]|-inf(inity)?|[+-][\d.,]+%?", re.IGNORECASE)
_ALWAYS_WIDENED = {pa.int8(): pa.int16(), pa.float16(): pa.float32()}
_WIDENED = {
    pa.bool_(): pa.int16(),
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.int64(),
}


def write_table(table: pa.Table, output: Output, provenance: dict[str, str]) -> None:
    """The format follows the suffix. The file appears whole or not at all."""
    _refuse_obstacle(table, output.path)
    with output.writing() as temporary:
        _write(table, temporary, output.path, provenance)


def check_writable(table: pa.Table, path: Path, extra_columns: int = 0) -> None:
    """Refuse, before any work is done, a table that `write_table` would refuse after it.

    `extra_columns` is how many the work will add.
    """
    _refuse_obstacle(table, path, extra_columns)
    # The libraries object to some names, units and types, and a few rows bring that out.
    # Trouble with the temporary folder says nothing of the table.
    with suppress(OSError), tempfile.TemporaryDirectory() as folder:
        _write(table.slice(0, 3), Path(folder, "trial"), path, {})


def _refuse_obstacle(table: pa.Table, path: Path, extra_columns: int = 0) -> None:
    if cause := obstacle(table, output_format(path), extra_columns):
        raise RadioclfError(f"cannot write {path}: {cause}. Parquet (.parquet) can hold it")


def _write(table: pa.Table, temporary: Path, path: Path, provenance: dict[str, str]) -> None:
    form = output_format(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            if form in _TYPED_WRITERS:
                _TYPED_WRITERS[form](with_numbers(table), temporary, provenance)
                return
            with temporary.open("w", encoding="utf-8", newline="") as text:
                if form is Format.JSONL:
                    write_jsonl(table, text)
                else:
                    write_csv(table, text, "\t" if form is Format.TSV else ",")
    except OSError:
        raise
    except Exception as error:
        raise RadioclfError(f"cannot write this table as {path.suffix}: {error}") from error


def write_csv(table: pa.Table, text: IO[str], delimiter: str = ",") -> None:
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    quoting = csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)

    def write_with_care(row: Sequence[str]) -> None:
        # csv would leave a lone \r bare, which splits the row, and a leading # makes a comment.
        joined = "".join(row)
        needs_quotes = "\r" in joined or joined.lstrip().startswith("#")
        (quoting if needs_quotes else writer).writerow(row)

    write_with_care([neutralise(name) for name in table.column_names])
    for batch in table.to_batches(BATCH_ROWS):
        texts = list(map(as_text, batch.columns))
        rows = zip(*map(_cells, texts, batch.schema.types), strict=True)
        if any(pc.any(pc.match_substring(one, mark)).as_py() for one in texts for mark in "\r#"):
            for row in rows:
                write_with_care(row)
        else:
            writer.writerows(rows)


def _cells(text: pa.Array, kind: pa.DataType) -> Iterable[str]:
    if pa.types.is_floating(kind) or pa.types.is_integer(kind):
        return text.to_numpy(zero_copy_only=False).tolist()
    return each_distinct(neutralise, text).tolist()


def write_json(table: pa.Table, text: IO[str]) -> None:
    """An array with an object for each row."""
    text.write("[")
    rows = (row for batch in table.to_batches(BATCH_ROWS) for row in batch.to_pylist())
    for index, row in enumerate(rows):
        if index:
            text.write(",\n")
        text.write(json.dumps(without_nan(row), default=str))
    text.write("]\n")


def neutralise(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Numbers and angles are safe."""
    is_safe = not _FORMULA_START.match(cell) or _INERT.fullmatch(cell) or angle_in(cell)
    return cell if is_safe else f"'{cell}"


def as_typed(cell: str) -> str:
    """Undo `neutralise`. Any other apostrophe is the user's own."""
    bare = cell.removeprefix("'")
    return bare if neutralise(bare) == cell else cell


def _with_types_of(form: Format, table: pa.Table) -> pa.Table:
    """Widen each column whose values astropy would change in FITS or a VOTable."""
    table = with_whole_arrays(table)
    for index, column in enumerate(table.schema):
        array = table[index]
        kind = column.type
        if is_list := pa.types.is_fixed_size_list(kind):
            array = pc.list_flatten(array)
            kind = kind.value_type
        wider = _ALWAYS_WIDENED.get(kind)
        # A null needs a spare value in FITS, and a VOTable has no unsigned type but the byte.
        if array.null_count or (form is Format.VOTABLE and kind not in (pa.bool_(), pa.uint8())):
            wider = wider or _WIDENED.get(kind)
        if wider and kind == pa.uint64() and (pc.max(array).as_py() or 0) >= 2**63:
            wider = pa.string()
        if wider:
            wider = pa.list_(wider, column.type.list_size) if is_list else wider
            table = table.set_column(index, column.with_type(wider), table[index].cast(wider))
    return table


def _write_ecsv(table: pa.Table, path: Path, provenance: dict[str, str]) -> None:
    from astropy.io import ascii

    with path.open("w", encoding="utf-8", newline="") as text:
        # In slices, since astropy makes a Python string of every cell before it writes any.
        for start in range(0, max(len(table), 1), BATCH_ROWS):
            part = to_astropy(table.slice(start, BATCH_ROWS))
            part.meta.update(provenance)
            lines = ascii.get_writer(ascii.Ecsv, fast_writer=False).write(part)
            names_line = len(lines) - len(part) - 1
            if start == 0:
                text.writelines(f"{line}\n" for line in lines[:names_line])
            first = names_line if start == 0 else names_line + 1
            # Unquoted, a row that starts with # would be read back as a comment.
            text.writelines(re.sub(r"^#\S*", r'"\g<0>"', row) + "\n" for row in lines[first:])


def _write_fits(table: pa.Table, path: Path, provenance: dict[str, str]) -> None:
    from radioclf.tables.fits_out import write_fits

    write_fits(_with_types_of(Format.FITS, table), path, provenance)


def _write_votable(table: pa.Table, path: Path, provenance: dict[str, str]) -> None:
    from radioclf.tables.votable import write_votable

    write_votable(_with_types_of(Format.VOTABLE, table), path, provenance)


def _write_parquet(table: pa.Table, path: Path, provenance: dict[str, str]) -> None:
    from astropy.table.meta import get_yaml_from_table
    from pyarrow import parquet

    # With these entries, astropy too reads the units, and knows how wide the text is.
    outline = to_astropy(table.slice(0, 0))
    outline.meta.update(provenance)
    metadata = provenance | {"table_meta_yaml": "\n".join(get_yaml_from_table(outline))}
    for index, field in enumerate(table.schema):
        if pa.types.is_string(field.type):
            # astropy would read a null as the word None.
            cells = table[index].fill_null("")
            table = table.set_column(index, field, cells)
            metadata[f"table::len::{field.name}"] = str(pc.max(pc.utf8_length(cells)).as_py() or 1)
    with path.open("wb") as file:
        parquet.write_table(table.replace_schema_metadata(metadata), file)


_TYPED_WRITERS = {
    Format.ECSV: _write_ecsv,
    Format.FITS: _write_fits,
    Format.VOTABLE: _write_votable,
    Format.PARQUET: _write_parquet,
}
