"""Results, laid out for a person."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.table import Table
from rich.text import Text

from radioclf.cli.terminal import err, note, out, plain
from radioclf.result import Result
from radioclf.status import Flag, Status

if TYPE_CHECKING:
    from radioclf.results.results import Results

_STYLES = {
    Status.OK: "green",
    Status.UNCERTAIN: "yellow",
    Status.BAD_INPUT: "red",
    Status.FETCH_FAILED: "red",
}
_BAR_WIDTH = 30
_ROWS_ON_A_SCREEN = 200


def new_table(*headings: str, numbers_from: int = 99) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(plain(heading), justify="right" if index >= numbers_from else "left")
    return table


def percent(scores: dict[str, Any], name: str) -> str:
    """One of them, with its interval."""
    if scores[name] is None:
        return "-"
    return f"{100 * scores[name]:.1f} ({percent_range(scores[f'{name}_interval'])})"


def percent_range(bounds: list[float]) -> str:
    return "–".join(f"{100 * bound:.1f}" for bound in bounds)


def show_readings(result: Result, heading: str) -> None:
    """One source or, where its RA may have been hours, both."""
    show_source(result, "RA read as degrees" if result.hours_reading else heading)
    if result.hours_reading:
        out.print()
        show_source(result.hours_reading, "RA read as hours")


def show_source(result: Result, heading: str) -> None:
    """One source's class, probabilities and status."""
    style = _STYLES.get(result.status, "")
    where = heading or result.position
    if heading and result.position:
        where = f"{heading}: {result.position}"
    out.print(plain(where), soft_wrap=True)
    verdict = f"{result.label}  ({result.status})" if result.label else result.status
    out.print(plain(f"  {verdict}", f"bold {style}"))
    width = max(map(len, result.classes))
    for name, probability in result.probabilities.items():
        bar = "█" * round(probability * _BAR_WIDTH)
        line = f"  {name:{width}} {probability:6.1%} {bar}"
        out.print(plain(line, style if name == result.label else "dim"))
    if result.label and Flag.LABELS_ONLY not in result.flags:
        found = ", ".join(filter(None, (result.source_name, result.facts)))
        out.print(f'  {found}, {result.offset_arcsec:.0f}" from the position')
    if result.flags:
        out.print(f"  flags: {', '.join(result.flags)}")
    if result.message:
        out.print(plain(f"  {result.message}"), soft_wrap=True)


def show_rows(results: "Results", leading: list[str]) -> None:
    """The `leading` columns, and the gist of each result."""
    table = new_table(*leading, "status", "label", "confidence", "flags")
    for row in results.arrow.to_pylist():
        confidence = f"{row['confidence']:.2f}" if row["label"] else ""
        status = Text(row["status"], _STYLES.get(row["status"], ""))
        given = (plain(row[name]) for name in leading)
        table.add_row(*given, status, plain(row["label"]), confidence, row["flags"])
    table.columns[0].overflow = "fold"
    out.print(table)


def show_run(results: "Results", output: Path | None, as_json: bool, leading: str) -> None:
    """Rows that go to no file are printed: as a table if they fit a terminal, else as CSV."""
    if not (as_json or output) and out.is_terminal and len(results) <= _ROWS_ON_A_SCREEN:
        show_rows(results, [leading])
        note("Add -o results.csv for every column, with the reason for each status.", "dim")
    else:
        print_unwritten(results, output, as_json)
    show_summary(results)
    show_speed(results.classified, results.seconds, results.provenance["provider"])


def print_unwritten(results: "Results", output: Path | None, as_json: bool) -> None:
    """Print rows as JSON if asked to, or else as CSV if they go to no file."""
    from radioclf.tables.write import write_csv

    if as_json:
        print_json(results)
    elif not output:
        write_csv(results.arrow, sys.stdout)


def print_json(results: "Results") -> None:
    from radioclf.tables.write import write_json

    write_json(results.arrow, sys.stdout)


def show_summary(results: "Results") -> None:
    table = new_table("status", "rows", *results.classes, numbers_from=1)
    for status in Status:
        if rows := sum(count for (other, _), count in results.counts.items() if other is status):
            has_class = status in (Status.OK, Status.UNCERTAIN)
            by_class = [
                f"{results.counts[status, name]:,}" for name in results.classes if has_class
            ]
            table.add_row(Text(status, _STYLES.get(status, "")), f"{rows:,}", *by_class)
    err.print()
    err.print(table)
    err.print()
    if results.flagged(Flag.LABELS_ONLY):
        note(f"Rows: {len(results):,}. Labels only, so rows on one source are not grouped.")
    else:
        note(f"Rows: {len(results):,}. Distinct sources (group_id): {results.groups:,}.")
    if artefacts := results.counts[Status.UNCERTAIN, ""]:
        note(f"Artefacts, which are in no class's count: {artefacts:,}.")
    if lacking := results.flagged(Flag.NO_NVSS):
        note(f"Rows for which NVSS could not be had: {lacking:,}. Run it again later.", "yellow")
    if results.counts[Status.BAD_INPUT, ""]:
        note(f"The first bad_input: {results.first_message(Status.BAD_INPUT)}.", "yellow")


def show_speed(rows: int, seconds: float, provider: str) -> None:
    device = provider.removesuffix("ExecutionProvider")
    note(f"Speed: {rows:,} in {seconds:.2f} s ({rows / seconds:,.1f}/s) on {device}.", "dim")
