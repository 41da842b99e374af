"""Results go to stdout, and everything else to stderr. Users' text is never read as markup."""

import io
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text
from typer import Exit

from radioclf.errors import ignore_astropy_warnings
from radioclf.settings import Progress
from radioclf.system.signals import Terminated

out = Console(highlight=False, markup=False, emoji=False)
err = Console(highlight=False, markup=False, emoji=False, stderr=True)
_alerts = Console(highlight=False, markup=False, emoji=False, stderr=True)


def plain(text: object, style: str = "") -> Text:
    """Text that can neither style nor steer the terminal."""
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text)), style)


def note(text: str, style: str = "") -> None:
    console = _alerts if err.quiet and style in ("red", "yellow") else err
    console.print(plain(text, style), soft_wrap=True)


def set_quiet(is_quiet: bool) -> None:
    """Keep only warnings and errors on stderr."""
    err.quiet = is_quiet


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "")


def set_up() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    set_quiet(False)
    ignore_astropy_warnings()
    log = logging.getLogger("radioclf")
    log.handlers = [_Notes()]
    log.setLevel(logging.INFO)


@contextmanager
def progress_bar(doing: str, resumes: bool = True) -> Iterator[Progress]:
    """A bar on a terminal, and a line for each tenth of a long job in a log file."""
    from rich import progress

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    is_hidden = err.quiet or not err.is_terminal
    with progress.Progress(
        *columns, console=err, transient=True, refresh_per_second=4, disable=is_hidden
    ) as bar:
        task = bar.add_task(doing, total=None)

        def advance(done: int, total: int) -> None:
            before = int(bar.tasks[0].completed)
            bar.update(task, completed=done, total=total)
            if bar.disable and total >= 500 and 10 * done // total > 10 * before // total:
                note(f"{doing}: {done:,} of {total:,}")

        try:
            yield advance
        except (KeyboardInterrupt, Terminated):
            advice = " With -o, the same command goes on from here." if resumes else ""
            note(f"Stopped.{advice}", "yellow")
            raise


def fail_if_unfinished(causes: Sequence[str]) -> None:
    if causes:
        fail_as_unfinished(len(causes), causes[0])


def fail_if_bad(bad: int, rows: int, strict: bool) -> None:
    """A few bad rows are part of any large input, but an input with no others has failed."""
    if bad and (strict or bad == rows):
        note(f"Error: rows that are bad_input: {bad:,} of {rows:,}.", "red")
        raise Exit(1)


def fail_as_unfinished(count: int, first_cause: str) -> None:
    what = "1 cutout" if count == 1 else f"{count:,} cutouts"
    note(f"{what} could not be fetched or read ({first_cause}).", "red")
    note(
        "If the cause is a passing one, run the same command again. With no network, give your own "
        "FITS files with --images, or try `radioclf demo`."
    )
    raise Exit(1)
