"""Answering JSON Lines as they come. Those that are waiting make one small run."""

from collections import defaultdict
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple, cast

import pyarrow as pa

from radioclf.pipeline import Pipeline
from radioclf.results.layout import side_by_side
from radioclf.runs.requests import MAX_LINE_BYTES, Request, joined, parse_request
from radioclf.runs.run import Run
from radioclf.runs.schedule import Schedule
from radioclf.runs.work import Repeats, Work
from radioclf.status import Status
from radioclf.system.lines import waiting_lines
from radioclf.tables.catalogue import Catalogue
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.jsonl import as_line, records
from radioclf.target import Target

# A batch is answered together, so it must not keep its first line waiting for long.
_LOCAL_BATCH = 1024
_DOWNLOAD_BATCH = 64


class Answer(NamedTuple):
    """`line` is the record as JSON, with its line break. A rerun may mend one not `is_final`."""

    line: str
    status: Status
    message: str
    is_final: bool


def answers(
    pipeline: Pipeline, schedule: Schedule, stream: BufferedIOBase, choice: ColumnChoice
) -> Iterator[list[Answer]]:
    """Yield one answer for each line, in order. Each is looked up by itself."""
    most = _DOWNLOAD_BATCH if schedule.threads > 1 else _LOCAL_BATCH
    for lines in waiting_lines(stream, MAX_LINE_BYTES, most):
        requests = [parse_request(line, choice) for line in lines]
        found: dict[int, Answer] = {}
        for (is_place, image), numbers in _alike(requests).items():
            some = [requests[number] for number in numbers]
            if is_place:
                catalogue = Catalogue.of_places([cast(Target, one.place) for one in some])
            else:
                catalogue = Catalogue.of_images([cast(Path, one.image) for one in some], None)
            work = Work(catalogue, Repeats.NOTHING)
            run = Run(pipeline.on(image) if image else pipeline, work, schedule)
            found.update(zip(numbers, _answered(run, some), strict=True))
        yield [found[number] for number in range(len(requests))]


def _alike(requests: list[Request]) -> dict[tuple[bool, Path | None], list[int]]:
    """Group the centres of images, the positions, and the positions in each image."""
    groups = defaultdict(list)
    for number, (_, place, image) in enumerate(requests):
        groups[(True, image) if place else (False, None)].append(number)
    return groups


def _answered(run: Run, requests: list[Request]) -> Iterator[Answer]:
    results = run.complete(output=None, progress=None)
    given = cast(Catalogue, run.work.catalogue).table.num_columns
    ours = results.arrow.select(range(given, results.arrow.num_columns))
    unfinished = set(results.unfinished)
    names_for: dict[tuple[str, ...], list[str]] = {}
    for request, record in zip(requests, records(ours), strict=True):
        line = as_line(record)
        if names := tuple(request.fields):
            if names not in names_for:
                names_for[names] = _beside(names, ours)
            fields = dict(zip(names_for[names], request.fields.values(), strict=True))
            line = f"{joined(fields).removesuffix('}')}, {line.removeprefix('{')}"
        message = record["message"] or ""
        yield Answer(line, Status(record["status"]), message, message not in unfinished)


def _beside(names: tuple[str, ...], ours: pa.Table) -> list[str]:
    """Name the caller's fields as a table would name such columns."""
    given = pa.table([pa.nulls(0)] * len(names), names=list(names))
    return side_by_side(given, ours.slice(0, 0)).column_names[: len(names)]
