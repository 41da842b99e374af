"""What the commands that take results share: reading them, and writing what they have added."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from radioclf import __version__
from radioclf.results import cells, physical
from radioclf.results.derive import derive
from radioclf.results.facts import Facts
from radioclf.results.layout import PHYSICAL_MARKS
from radioclf.results.reading import ResultsLike, paths_of, read_results
from radioclf.results.results import Results, holds_embeddings, results_output
from radioclf.results.table import ResultTable
from radioclf.schema import EMBEDDING

_KEPT_PROVENANCE = ("model", "sha256", "thresh")
FILE_COLUMNS = ("image_source", "compared_image", "host_catalogue")


@dataclass(frozen=True)
class Step:
    """Results that have been read, and an output that may be written.

    `inputs` are never replaced. Among them is every file that a row was measured in.
    """

    rows: ResultTable
    output: Path | None
    overwrite: bool
    inputs: list[Path]

    @classmethod
    def start(
        cls,
        results: ResultsLike,
        output: str | Path | None,
        overwrite: bool,
        inputs: Sequence[Path],
        model: str | Path | None = None,
    ) -> Self:
        rows = read_results(results, model)
        pa.default_memory_pool().release_unused()
        inputs = [*inputs, *paths_of(results), *_named_files(rows)]
        if output:
            results_output(Path(output), overwrite, inputs)
        return cls(rows, Path(output) if output else None, overwrite, inputs)

    @property
    def facts(self) -> Facts:
        return Facts.of(self.rows)

    def results(self, facts: Facts, unfinished: Sequence[str] = ()) -> Results:
        table = derive(facts)
        has_room = self.output and holds_embeddings(self.output)
        if EMBEDDING in facts.ours.column_names and not has_room:
            table = cells.without(table, [EMBEDDING])
        provenance = {"creator": f"radioclf {__version__}"}
        provenance |= {
            key: self.rows.meta[key] for key in _KEPT_PROVENANCE if key in self.rows.meta
        }
        if set(PHYSICAL_MARKS) <= set(table.column_names):
            provenance |= physical.ASSUMPTIONS | {"cosmo": physical.cosmology_of(table)}
        return Results(
            table, self.rows.classes, provenance, unfinished=tuple(unfinished), inputs=self.inputs
        )

    def finish(self, facts: Facts, unfinished: Sequence[str] = ()) -> Results:
        results = self.results(facts, unfinished)
        if self.output:
            results.deliver(self.output, self.overwrite)
        return results


def _named_files(rows: ResultTable) -> list[Path]:
    columns = (name for name, plain in rows.layout.plain_names.items() if plain in FILE_COLUMNS)
    names = {name for column in columns for name in pc.unique(rows.table[column]).to_pylist()}
    return [path for name in names if name for path in rows.places_of_file(name)]
