"""Running many trainings side by side, and going on where an earlier run stopped."""

import json
import logging
import multiprocessing
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from radioclf.errors import RadioclfError, UsageError
from radioclf.files import replacing
from radioclf.machine import usable_cores

log = logging.getLogger(__name__)

RECORD_FILE = "record.json"

Record = dict[str, Any]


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
        if not (self.folder / RECORD_FILE).exists():
            return False
        stored, wanted = read_record(self.folder)["settings"], json.loads(json.dumps(self.settings))
        if changed := [key for key in stored | wanted if stored.get(key) != wanted.get(key)]:
            raise UsageError(
                f"{self.folder} was made with other settings ({', '.join(changed)}): "
                "delete it, or choose another folder"
            )
        return True

    def run(self) -> float:
        """Returns the seconds that it took."""
        self.folder.mkdir(parents=True, exist_ok=True)
        start = time.perf_counter()
        record: Record = {"settings": self.settings} | self.work(self.folder)
        record["seconds"] = time.perf_counter() - start
        # Written last, so that its presence shows the folder to be whole.
        write_json(self.folder / RECORD_FILE, record)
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
    with worker_pool(processes) as pool:
        try:
            running = {pool.submit(job.run): job for job in waiting}
            for done, finished in enumerate(as_completed(running), 1):
                guessed, taken = guessed + running[finished].seconds, taken + finished.result()
                log.info(
                    "finished %s (%d of %d, up to %s left)",
                    *(running[finished].name, done, len(waiting)),
                    duration(abs(total - guessed) * taken / guessed / processes),
                )
        except BrokenExecutor as error:
            raise RadioclfError(
                "a training process died, perhaps for lack of memory: run again with --jobs 1"
            ) from error
        finally:
            # Otherwise a failure or Ctrl-C would wait for hours of queued work.
            for process in multiprocessing.active_children():
                process.terminate()


def worker_pool(processes: int) -> ProcessPoolExecutor:
    """These networks train faster on a core each than they would on a share of all."""
    os.environ.update(
        TF_NUM_INTRAOP_THREADS=str(max(1, usable_cores() // processes)),
        TF_NUM_INTEROP_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
        # Without these, glibc hands each step's tensors back to the kernel.
        MALLOC_MMAP_THRESHOLD_="2000000000",
        MALLOC_TRIM_THRESHOLD_="4000000000",
    )
    return ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), show_progress)


def show_progress() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X", force=True)
    logging.getLogger("training").setLevel(logging.INFO)
    logging.getLogger("tensorflow").setLevel(logging.ERROR)


def start_afresh(seed: int) -> None:
    """Forget earlier networks, and make all that follows depend on `seed` alone."""
    import keras

    keras.backend.clear_session()
    keras.utils.set_random_seed(seed)
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        tf.config.experimental.enable_op_determinism()


def machine() -> str:
    """What the timings were taken on."""
    import keras

    # Each back end spells its devices differently.
    device = str(keras.ops.ones(1).device).lower()
    hardware = "a GPU" if "gpu" in device or "cuda" in device else f"{usable_cores()} CPU cores"
    return f"{hardware} with Keras on {keras.backend.backend()}"


def read_record(folder: Path) -> Record:
    return json.loads((folder / RECORD_FILE).read_bytes())


def write_json(path: Path, content: Record) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(content, indent=1) + "\n", "utf-8")


def duration(seconds: float) -> str:
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{seconds:.0f} seconds"
