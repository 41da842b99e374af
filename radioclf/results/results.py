"""The results of a run, beside the input's own columns."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from radioclf.result import Draw, Result
from radioclf.results.cells import beside, table_of, without
from radioclf.results.derive import derive
from radioclf.results.facts import Facts
from radioclf.schema import ADDED, COMPARED, EMBEDDING, Classes, result_columns
from radioclf.status import Flag, Status
from radioclf.system.output import Output
from radioclf.tables.arrow import BATCH_ROWS, declared, from_rows, to_astropy, with_numbers
from radioclf.tables.formats import Format, output_format
from radioclf.tables.regions_out import is_regions, write_regions
from radioclf.tables.write import write_table

if TYPE_CHECKING:
    from astropy.table import Column, Table
    from pandas import DataFrame

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Results:
    """One row for each input row, in order, or for each source of a survey.

    It can be indexed and iterated, and each row is a `Result` with all its columns.

    Attributes
    ----------
    arrow
        The rows as a pyarrow table. `table` has the same as an astropy table.
    classified
        How many rows this run worked on, leaving out any that an earlier one had done.
    seconds
        How long it took over them.
    unfinished
        The cause for each row that a rerun may mend.
    inputs
        The files that the results must not be written over.
    methods, bibtex, left_out
        From `export`: a paragraph for a paper, its references, and the rows left out.
    """

    arrow: pa.Table
    classes: Classes
    provenance: dict[str, str]
    classified: int = 0
    seconds: float = 0.0
    unfinished: tuple[str, ...] = ()
    inputs: Sequence[Path | str] = ()
    methods: str = ""
    bibtex: str = ""
    left_out: "Results | None" = field(default=None, repr=False, compare=False)
    draw: "Draw | None" = field(default=None, repr=False, compare=False)

    @classmethod
    def of_one(
        cls,
        result: Result,
        given: dict[str, str],
        provenance: dict[str, str],
        embedding_size: int = 0,
    ) -> Self:
        schema = result_columns(result.classes) | COMPARED
        columns = {name: column for name, column in schema.items() if name in result.cells}
        ours = from_rows([map(result.cells.get, columns)], pa.schema(declared(columns)))
        if embedding_size:
            values = np.full(
                embedding_size, np.nan if result.embedding is None else result.embedding, "f"
            )
            ours = ours.append_column(
                EMBEDDING, pa.FixedSizeListArray.from_arrays(values, embedding_size)
            )
        table = with_input(pa.Table.from_pylist([given]), ours, {})
        unfinished = () if result.is_final else (result.message,)
        return cls(table, result.classes, provenance, unfinished=unfinished)

    @cached_property
    def table(self) -> "Table":
        table = to_astropy(with_numbers(self.arrow))
        table.meta.update(self.provenance)
        return table

    @cached_property
    def counts(self) -> Counter[tuple[Status, str]]:
        """The number of rows with each status and label. An artefact's label counts as none."""
        labels = pc.if_else(self._is_artefact, "", self.arrow["label"])
        rows = pa.table({"status": self.arrow["status"], "label": labels})
        counted = rows.group_by(["status", "label"]).aggregate([([], "count_all")])
        return Counter(
            {(Status(c["status"]), c["label"]): c["count_all"] for c in counted.to_pylist()}
        )

    @property
    def groups(self) -> int:
        """The number of distinct sources that the rows fall on."""
        return pc.count_distinct(
            self.arrow["group_id"].filter(pc.invert(self._is_artefact))
        ).as_py()

    @property
    def failures(self) -> int:
        """The number of rows that a rerun may yet mend."""
        return len(self.unfinished)

    def flagged(self, flag: Flag) -> int:
        """Count the rows that have a flag."""
        return pc.sum(pc.match_substring(self.arrow["flags"], flag), min_count=0).as_py()

    def to_pandas(self) -> "DataFrame":
        return with_numbers(self.arrow).to_pandas()

    def first_message(self, status: Status) -> str:
        return self.arrow["message"][pc.index(self.arrow["status"], status.value).as_py()].as_py()

    def write(self, path: str | Path, overwrite: bool = False) -> None:
        """Write CSV, TSV, ECSV, FITS, VOTable, Parquet, JSON Lines or DS9 regions, by the suffix.

        Only `overwrite` lets it replace a file that is not as radioclf wrote it.
        """
        output = results_output(Path(path), overwrite, self.inputs)
        write = write_regions if is_regions(output.path) else write_table
        write(self.arrow, output, self.provenance)

    def deliver(self, path: Path, overwrite: bool, own_draft: bool = False) -> bool:
        """`write`, unless that would put failures in the place of an earlier run's results."""
        if (
            self.failures
            and path.is_file()
            and path.stat().st_size
            and not (overwrite or own_draft)
        ):
            log.warning("%s is left as it was, as these results are unfinished.", path)
            return False
        self.write(path, overwrite)
        log.info("Wrote %s", path)
        return True

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"draw": None}

    def __len__(self) -> int:
        return len(self.arrow)

    @overload
    def __getitem__(self, key: int) -> Result: ...
    @overload
    def __getitem__(self, key: str) -> "Column": ...
    @overload
    def __getitem__(self, key: slice | ArrayLike) -> Self: ...
    def __getitem__(self, key: Any) -> Any:
        """Take a row as a `Result`, a column by name, or some rows by slice, mask or numbers."""
        if isinstance(key, str):
            return self.table[key]
        if isinstance(key, int | np.integer):
            return next(iter(self[[range(len(self))[key]]]))
        return replace(self, arrow=self.arrow.take(np.arange(len(self))[key]))

    def __iter__(self) -> Iterator[Result]:
        for batch in with_numbers(self.arrow).to_batches(BATCH_ROWS):
            for cells in batch.to_pylist():
                embedding = np.array(cells.pop(EMBEDDING), "f") if cells.get(EMBEDDING) else None
                yield Result(cells, self.classes, embedding, draw=self.draw)

    def __repr__(self) -> str:
        if not {"group_id", "flags"} <= set(self.arrow.column_names):
            return f"<Results: {len(self):,} rows>"
        return f"<Results: {len(self):,} rows on {self.groups:,} sources>"

    def _repr_html_(self) -> str:
        head = to_astropy(with_numbers(self.arrow.slice(0, 20)))
        return f"<p>{escape(repr(self))}</p>" + "".join(head.pformat(-1, -1, html=True))

    @cached_property
    def _is_artefact(self) -> pa.ChunkedArray:
        return pc.match_substring(self.arrow["flags"], Flag.ARTEFACT)


def results_output(path: Path, overwrite: bool, inputs: Sequence[Path | str]) -> Output:
    """Check that results may be written to a path, and that its suffix names a format."""
    if not is_regions(path):
        output_format(path)
    return Output(path, overwrite, inputs)


def holds_embeddings(path: Path) -> bool:
    return not is_regions(path) and output_format(path) in (
        Format.PARQUET,
        Format.FITS,
        Format.JSONL,
    )


def with_input(rows: pa.Table, measured: pa.Table, given: Mapping[str, np.ndarray]) -> pa.Table:
    """Make the table of a run on a catalogue, from its rows, their results and what was `given`."""
    ours = beside(without(measured, COMPARED), table_of(given, ADDED))
    has_nvss = COMPARED.keys() <= set(measured.column_names)
    nvss = (measured.select(list(COMPARED)),) if has_nvss else ()
    return derive(Facts(rows, ours, comparisons=nvss))
