"""Taking many targets through the pipeline, from where an earlier attempt stopped."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radioclf import __version__
from radioclf.files import stamp
from radioclf.images.cutout import ImageSource
from radioclf.machine import single_threaded_blas
from radioclf.pipeline import Pipeline
from radioclf.runs.block import Block
from radioclf.runs.journal import Journal, journal_path, open_journal
from radioclf.runs.results import EMBEDDING, Results
from radioclf.runs.schedule import Schedule
from radioclf.runs.workers import Job, on_cluster, on_this_machine
from radioclf.settings import Progress
from radioclf.tables.arrow import from_matrix
from radioclf.target import Target

log = logging.getLogger(__name__)

Tasks = NDArray[np.intp]


class Work(Protocol):
    """Numbered tasks: the rows of a catalogue, or the pieces of images."""

    @property
    def provenance(self) -> dict[str, str]: ...

    def __len__(self) -> int: ...

    def target(self, task: int) -> Target: ...

    def turns(self, tasks: Tasks, images: ImageSource) -> Tasks:
        """When each is best done. Those that share pixels share a turn."""

    def fingerprint(self) -> str:
        """Changes with anything in the input that could change a result."""

    def second_looks(self, journal: Journal) -> dict[int, Target]:
        """The tasks to do again, now that all have been seen."""

    def missing(self, results: pa.Table, journal: Journal) -> list[str]:
        """The cause for each part of the work that the results lack."""

    def table(self, results: pa.Table, journal: Journal) -> pa.Table:
        """What the user gets, from the journal's results."""


@dataclass(frozen=True)
class Run:
    pipeline: Pipeline
    work: Work
    schedule: Schedule
    scheduler: str | None = None
    embeddings: bool = False

    def complete(
        self, output: Path | None, progress: Progress | None, overwrite: bool = False
    ) -> Results:
        """Classify what is still to do, and write the output."""
        path, classes = journal_path(output), self.pipeline.model.card.classes
        with open_journal(path, self._fingerprint(), classes) as journal, single_threaded_blas():
            started = time.perf_counter()
            classified = self._work_through(journal, progress)
            seconds = time.perf_counter() - started
            table = self._table(journal)
            results = Results(
                self.work.table(table, journal),
                classes,
                provenance(self.pipeline) | self.work.provenance,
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
            done, made = done + len(block.tasks), made + len(block.columns["task"])
            if progress:
                progress(done, total)
        again = self.work.second_looks(journal)
        for block in self._classify(np.array(list(again), np.intp), again.__getitem__):
            journal.record(block)
        return made

    def _table(self, journal: Journal) -> pa.Table:
        if not self.embeddings:
            return journal.results()
        embeddings = from_matrix(journal.embeddings(self.pipeline.model.embedding_size()))
        return journal.results().append_column(EMBEDDING, embeddings)

    def _classify(self, tasks: Tasks, target: Callable[[int], Target]) -> Iterator[Block]:
        schedule, job = self.schedule, Job(self.pipeline, self.embeddings)
        turns = self.work.turns(tasks, self.pipeline.lookup.images)
        tasks, cuts = tasks[turns.argsort(kind="stable")], schedule.cuts(np.sort(turns))
        chunks = ((some, list(map(target, some))) for cut in cuts for some in [tasks[cut].tolist()])
        processes = min(schedule.processes, len(tasks) // schedule.tasks_per_process)
        if self.scheduler and len(tasks):
            yield from on_cluster(job, chunks, self.scheduler, schedule.most_chunks)
        elif processes > 1:
            yield from on_this_machine(job, chunks, processes)
        elif schedule.threads > 1:
            numbers = map(int, tasks)
            for results in self.pipeline.stream(map(target, map(int, tasks)), schedule.threads):
                yield job.block(list(islice(numbers, len(results))), results)
        else:
            yield from map(job.run, chunks)

    def _fingerprint(self) -> str:
        pipeline = self.pipeline
        settings = (pipeline.model.card, pipeline.threshold, self.embeddings)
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
