"""Running many trainings side by side, and going on where an earlier run stopped."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from pathlib import Path

from export.checkpoint import RECORD_FILE, Record, is_finished, read_record, write_json
from radioclf.errors import UsageError
from radioclf.system.machine import usable_cores
from training.jobs.backend import machine, training_pool
from training.jobs.progress import PROGRESS_FILE

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """`work` fills `folder` and returns what it measured.

    `settings` is all that decides the outcome. `seconds` is a guess, for one CPU core.
    """

    name: str
    folder: Path
    work: Callable[[Path], Record]
    settings: Record
    seconds: float

    def is_done(self) -> bool:
        """Refuses a folder, finished or not, that was begun with other settings."""
        if not (self.folder / RECORD_FILE).exists():
            return False
        stored = read_record(self.folder)["settings"]
        wanted = json.loads(json.dumps(self.settings))
        if changed := [key for key in stored | wanted if stored.get(key) != wanted.get(key)]:
            raise UsageError(
                f"{self.folder} was made with other settings ({', '.join(changed)}): "
                "delete it, or choose another folder"
            )
        return is_finished(self.folder)

    def run(self) -> float:
        """Returns the seconds that it took."""
        self.folder.mkdir(parents=True, exist_ok=True)
        record: Record = {"settings": self.settings}
        write_json(self.folder / RECORD_FILE, record)
        start = time.perf_counter()
        record |= self.work(self.folder)
        record |= {"machine": machine(), "seconds": time.perf_counter() - start}
        write_json(self.folder / RECORD_FILE, record)
        (self.folder / PROGRESS_FILE).unlink(missing_ok=True)
        return record["seconds"]


def run_jobs(jobs: Sequence[Job], processes: int) -> None:
    """Run those that are not done, the longest first so that the processes end together."""
    waiting = sorted((job for job in jobs if not job.is_done()), key=lambda job: -job.seconds)
    if not waiting:
        return
    processes = min(processes, len(waiting))
    total = sum(job.seconds for job in waiting)
    log.info(
        "%d to run, %d already done: about %s on %d CPU cores, and far less on a GPU",
        *(len(waiting), len(jobs) - len(waiting), duration(total / usable_cores()), usable_cores()),
    )
    guessed = taken = 0.0
    with training_pool(processes) as pool:
        running = {pool.submit(job.run): job for job in waiting}
        for done, finished in enumerate(as_completed(running), 1):
            guessed = guessed + running[finished].seconds
            taken = taken + finished.result()
            log.info(
                "finished %s (%d of %d, up to %s left)",
                *(running[finished].name, done, len(waiting)),
                duration(abs(total - guessed) * taken / guessed / processes),
            )


def duration(seconds: float) -> str:
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{seconds:.0f} seconds"
