"""``radioclf classify -``"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, cast

from radioclf.classifier import Classifier
from radioclf.cli import terminal
from radioclf.errors import UsageError
from radioclf.status import Status
from radioclf.system.files import is_stream
from radioclf.system.output import Output
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.formats import Format, output_format


class _Unfinished(Exception):
    """Leaves the block that would have replaced the output."""


def classify_stream(
    classifier: Classifier, columns: ColumnChoice, path: Path | None, overwrite: bool, strict: bool
) -> None:
    if path and (path.suffix or not is_stream(path)) and output_format(path) is not Format.JSONL:
        raise UsageError("a stream gives JSON Lines: write .jsonl, which every command reads")
    output = Output(path, overwrite, classifier.pipeline.lookup.images.paths) if path else None
    has_earlier = bool(path and path.is_file() and path.stat().st_size and not overwrite)
    if sys.stdin is None:
        raise UsageError("the standard input is closed")
    counts: Counter[Status] = Counter()
    unfinished = 0
    first_cause = ""
    try:
        with _opened(output) as text:
            for some in classifier.classify_stream(cast(BufferedIOBase, sys.stdin.buffer), columns):
                text.writelines(answer.line for answer in some)
                text.flush()
                counts.update(answer.status for answer in some)
                causes = [answer.message for answer in some if not answer.is_final]
                unfinished += len(causes)
                first_cause = first_cause or next(iter(causes), "")
            if unfinished and has_earlier:
                raise _Unfinished
    except _Unfinished:
        terminal.note(f"{path} is left as it was, as these results are unfinished.", "yellow")
    listed = "".join(f" {status}: {counts[status]:,}." for status in Status if counts[status])
    terminal.note(f"Lines: {counts.total():,}.{listed}")
    if unfinished:
        terminal.fail_as_unfinished(unfinished, first_cause)
    terminal.fail_if_bad(counts[Status.BAD_INPUT], counts.total(), strict)


@contextmanager
def _opened(output: Output | None) -> Iterator[IO[str]]:
    """A file appears whole at the end, but a pipe gets each line at once."""
    if not output:
        yield sys.stdout
    elif is_stream(output.path):
        with output.path.open("a", encoding="utf-8", newline="") as text:
            yield text
    else:
        with output.writing() as path, path.open("w", encoding="utf-8", newline="") as text:
            yield text
