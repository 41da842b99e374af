"""All the files that an export writes."""

import logging
from collections.abc import Sequence
from pathlib import Path

from radioclf.publishing import journals
from radioclf.results.results import Results
from radioclf.results.table import ResultTable
from radioclf.system.files import is_stream
from radioclf.system.output import Output
from radioclf.tables.regions_out import is_regions

log = logging.getLogger(__name__)

_FIGURES = ("power_size", "fractions", "sizes_bends")


class ExportFiles:
    """Making it checks that they may be written."""

    def __init__(self, path: Path, figures: bool, overwrite: bool, inputs: list[Path]) -> None:
        def beside(suffix: str) -> Output:
            return Output(path.with_suffix(suffix), overwrite, inputs)

        self._is_for_journal = journals.is_for_journal(path)
        self._overwrite = overwrite
        tables = [path, path.with_name("ReadMe")] if path.suffix.lower() == ".dat" else [path]
        self._tables = [Output(one, overwrite, inputs) for one in tables]
        self._notes = []
        self._figures = {}
        if not is_stream(path):
            suffix = ".csv" if self._is_for_journal or is_regions(path) else path.suffix
            self._notes = list(map(beside, (".methods.txt", ".methods.bib", f".left_out{suffix}")))
            self._figures = {name: beside(f".{name}.pdf") for name in _FIGURES if figures}

    def write(
        self, exported: Results, final: ResultTable, columns: str | Sequence[str] | None
    ) -> None:
        """`final` has every column, of which `exported` may have only the chosen `columns`."""
        if self._is_for_journal:
            journals.write(final, columns, exported.methods, self._tables)
        else:
            exported.write(self._tables[0].path, self._overwrite)
        if self._notes and exported.left_out is not None:
            paragraph, references, listing = self._notes
            for output, text in (
                (paragraph, exported.methods + "\n"),
                (references, exported.bibtex),
            ):
                with output.writing() as temporary:
                    temporary.write_text(text, "utf-8")
            exported.left_out.write(listing.path, self._overwrite)
        written = [*self._tables, *self._notes]
        if self._figures:
            from radioclf.publishing.figures import write_figures

            written += write_figures(final, self._figures)
        log.info("Wrote %s", ", ".join(str(one.path) for one in written))
