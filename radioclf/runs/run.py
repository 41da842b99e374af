"""Taking many targets through the pipeline, from where an earlier attempt stopped."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radioclf import __version__
from radioclf.images.cutout import ImageSource
from radioclf.pipeline import Block, Pipeline
from radioclf.results.results import Results
from radioclf.runs.journal import Journal, journal_path, open_journal
from radioclf.runs.schedule import Schedule
from radioclf.runs.workers import on_cluster, on_this_machine, run_chunk
from radioclf.schema import result_columns
from radioclf.settings import Progress
from radioclf.system.files import stamp
from radioclf.system.machine import single_threaded_blas
from radioclf.tables.arrow import declared
from radioclf.target import Target

log = logging.getLogger(__name__)

Tasks = NDArray[np.intp]


class Work(ABC):
    """Numbered tasks: the rows of a catalogue, or the subimages of a survey."""

    provenance: Mapping[str, str] = {}
    compares_views = True
    """Whether it asks the journal for the best detections."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def target(self, task: int) -> Target: ...

    @abstractmethod
    def table(self, results: pa.Table, journal: Journal) -> pa.Table:
        """Make what the user gets, from the journal's results."""

    def turns(self, tasks: Tasks, images: ImageSource) -> Tasks:
        """Say when each is best done. Those that share pixels share a turn."""
        return tasks

    def fingerprint(self) -> str:
        """Hash all else in the input, beside the images, that could change a result."""
        return ""

    def second_looks(self, journal: Journal) -> dict[int, Target]:
        """List the tasks to do again, now that all have been seen."""
        return {}

    def missing(self, results: pa.Table, journal: Journal) -> list[str]:
        """Give the cause for each part of the work that the results lack."""
        return journal.failures()


@dataclass(frozen=True)
class Run:
    pipeline: Pipeline
    work: Work
    schedule: Schedule
    scheduler: str | None = None

    def complete(
        self, output: Path | None, progress: Progress | None, overwrite: bool = False
    ) -> Results:
        """Classify what is still to do, and write the output."""
        path, classes = journal_path(output), self.pipeline.model.card.classes
        with (
            open_journal(path, self._fingerprint(), self._schema()) as journal,
            single_threaded_blas(),
        ):
            started = time.perf_counter()
            classified = self._work_through(journal, progress)
            seconds = time.perf_counter() - started
            table = journal.results([*result_columns(classes), *self.pipeline.extras])
            results = Results(
                self.work.table(table, journal),
                classes,
                provenance(self.pipeline) | dict(self.work.provenance),
                classified,
                seconds,
                tuple(self.work.missing(table, journal)),
                self.pipeline.lookup.images.paths,
            )
            if output and results.deliver(
                output, overwrite, own_draft=stamp(output) == journal.written
            ):
                journal.note_written(stamp(output))
        if path and not results.failures:
            path.unlink(missing_ok=True)
        return results

    def _work_through(self, journal: Journal, progress: Progress | None) -> int:
        """Returns how many results that made."""
        total, pending = len(self.work), journal.pending(len(self.work))
        done, made = total - len(pending), 0
        if done:
            log.info("Going on from an earlier run: %d of %d are done.", done, total)
        for block in self._classify(pending, self.work.target):
            journal.record(block)
            done, made = done + len(block.tasks), made + block.rows.size
            if progress:
                progress(done, total)
        again = self.work.second_looks(journal)
        for block in self._classify(np.array(list(again), np.intp), again.__getitem__):
            journal.record(block)
        return made

    def _schema(self) -> pa.Schema:
        columns = declared(result_columns(self.pipeline.model.card.classes))
        blank = self._pipeline.blank_rows([])
        for name in self._pipeline.extras:
            columns.append(
                pa.field(
                    name, pa.list_(pa.from_numpy_dtype(blank[name].dtype), blank[name].shape[1])
                )
            )
        return pa.schema([*columns, ("target", pa.int64())])

    @cached_property
    def _pipeline(self) -> Pipeline:
        views = ("view", "peaks") * self.work.compares_views
        return replace(self.pipeline, extras=self.pipeline.extras + views)

    def _classify(self, tasks: Tasks, target: Callable[[int], Target]) -> Iterator[Block]:
        schedule, pipeline = self.schedule, self._pipeline
        turns = self.work.turns(tasks, self.pipeline.lookup.images)
        tasks, cuts = tasks[turns.argsort(kind="stable")], schedule.cuts(np.sort(turns))
        chunks = ((some, list(map(target, some))) for cut in cuts for some in [tasks[cut].tolist()])
        processes = min(schedule.processes, len(tasks) // schedule.tasks_per_process)
        if self.scheduler and len(tasks):
            yield from on_cluster(pipeline, chunks, self.scheduler, schedule.most_chunks)
        elif processes > 1:
            # A copy of a model keeps to one core.
            job = partial(run_chunk, replace(pipeline, model=copy(pipeline.model)))
            yield from on_this_machine(job, chunks, processes)
        elif schedule.threads > 1:
            numbers = map(int, tasks)
            for rows in pipeline.stream(map(target, map(int, tasks)), schedule.threads):
                yield Block(list(islice(numbers, rows.size)), rows)
        else:
            yield from (run_chunk(pipeline, chunk) for chunk in chunks)

    def _fingerprint(self) -> str:
        pipeline = self.pipeline
        settings = (pipeline.model.card, pipeline.threshold, pipeline.extras, pipeline.lookup.beam)
        inputs = (pipeline.lookup.images.fingerprint(), self.work.fingerprint())
        return repr((__version__, settings, inputs))


def provenance(pipeline: Pipeline) -> dict[str, str]:
    return {
        "creator": f"radioclf {__version__}",
        "date": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S"),
        "model": pipeline.model.card.identity,
        "sha256": pipeline.model.card.sha256,
        "thresh": str(pipeline.threshold),
        "provider": pipeline.model.provider,
    }
