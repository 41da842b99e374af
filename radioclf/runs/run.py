"""Taking many targets through the pipeline, from where an earlier attempt stopped."""

import logging
import time
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from radioclf import __version__
from radioclf.pipeline import RECORDS, VIEWS, Block, Pipeline
from radioclf.results.results import Results
from radioclf.runs.journal import Journal, journal_path, open_journal
from radioclf.runs.schedule import Schedule
from radioclf.runs.work import Repeats, Tasks, Work
from radioclf.runs.workers import on_cluster, on_this_machine, round_one_gpu, run_chunk
from radioclf.settings import Progress
from radioclf.system.files import stamp
from radioclf.system.machine import single_threaded_blas
from radioclf.tables.arrow import declared
from radioclf.target import Target

if TYPE_CHECKING:
    from radioclf.runs.measured import MeasuredOutputs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """A survey may have `measured` outputs too, which are written from the same journal."""

    pipeline: Pipeline
    work: Work
    schedule: Schedule
    scheduler: str | None = None
    measured: "MeasuredOutputs | None" = None

    def complete(
        self, output: Path | None, progress: Progress | None, overwrite: bool = False
    ) -> Results:
        """Classify what is still to do, and write the output."""
        path = journal_path(output)
        with (
            open_journal(path, self._fingerprint(), self._schema()) as journal,
            single_threaded_blas(),
        ):
            started = time.perf_counter()
            classified = self._work_through(journal, progress)
            results = self._results(journal, classified, time.perf_counter() - started)
            if output:
                is_own_draft = stamp(output) == journal.written
                if results.deliver(output, overwrite, own_draft=is_own_draft):
                    journal.note_written(stamp(output))
            if self.measured:
                self.measured.write(results, journal)
        if path and not results.failures:
            path.unlink(missing_ok=True)
        return results

    def _work_through(self, journal: Journal, progress: Progress | None) -> int:
        """Returns how many results that made."""
        total = len(self.work)
        pending = journal.pending(total)
        done = total - len(pending)
        if done:
            log.info("Going on from an earlier run: %d of %d are done.", done, total)
        made = 0
        for block in self._classify(pending, self.work.target):
            journal.record(block)
            done += len(block.tasks)
            made += block.rows.size
            if progress:
                progress(done, total)
        again = self.work.second_looks(journal)
        for block in self._classify(np.array(list(again), np.intp), again.__getitem__):
            journal.record(block)
        return made

    def _results(self, journal: Journal, classified: int, seconds: float) -> Results:
        classes = self.pipeline.model.card.classes
        table = journal.results([*self._pipeline.columns, *self.pipeline.extras])
        return Results(
            self.work.table(table, journal),
            classes,
            provenance(self.pipeline) | dict(self.work.provenance),
            classified,
            seconds,
            tuple(self.work.missing(table, journal)),
            self.pipeline.lookup.images.paths,
        )

    def _schema(self) -> pa.Schema:
        columns = declared(self._pipeline.columns)
        blank = self._pipeline.blank_rows([])
        for name in self._pipeline.extras:
            if name in RECORDS:
                kind = pa.large_list(pa.from_numpy_dtype(RECORDS[name]))
            else:
                kind = pa.list_(pa.from_numpy_dtype(blank[name].dtype), blank[name].shape[1])
            columns.append(pa.field(name, kind))
        return pa.schema([*columns, ("target", pa.int64())])

    @cached_property
    def _pipeline(self) -> Pipeline:
        """With the extras that only the journal keeps."""
        extras = self.pipeline.extras
        if self.work.repeats is not Repeats.NOTHING:
            extras += VIEWS
        if self.measured:
            extras += self.measured.extras
        nvss = self.pipeline.nvss
        if nvss and nvss.is_downloaded and self.work.catalogue and self.work.catalogue.files:
            nvss = None
        return replace(self.pipeline, extras=extras, nvss=nvss)

    def _classify(self, tasks: Tasks, target: Callable[[int], Target]) -> Iterator[Block]:
        schedule = self.schedule
        pipeline = self._pipeline
        order = self.work.reading_order(tasks, pipeline.lookup.images)
        tasks = tasks[order.argsort(kind="stable")]
        chunked_tasks = (tasks[cut].tolist() for cut in schedule.cuts(np.sort(order)))
        chunks = ((some, list(map(target, some))) for some in chunked_tasks)
        processes = min(schedule.processes, len(tasks) // schedule.tasks_per_process)
        if self.scheduler and len(tasks):
            yield from on_cluster(pipeline, chunks, self.scheduler, schedule.most_chunks)
        elif processes > 1 and pipeline.model.gpu:
            yield from round_one_gpu(pipeline, chunks, processes)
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
        pipeline = self._pipeline
        settings = (pipeline.model.card, pipeline.threshold, pipeline.extras, pipeline.lookup.beam)
        inputs = (pipeline.lookup.images.fingerprint(), self.work.fingerprint())
        return repr((__version__, type(pipeline), settings, list(pipeline.columns), inputs))


def provenance(pipeline: Pipeline) -> dict[str, str]:
    return {
        "creator": f"radioclf {__version__}",
        "date": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S"),
        "model": pipeline.model.card.identity,
        "sha256": pipeline.model.card.sha256,
        "thresh": str(pipeline.threshold),
        "provider": pipeline.model.provider,
    }
