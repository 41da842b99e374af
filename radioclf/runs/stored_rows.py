"""Working through the rows of a table of results that need their pixels again."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from radioclf.results.originals import Originals
from radioclf.runs.workers import on_this_machine
from radioclf.settings import Progress
from radioclf.system.machine import single_threaded_blas

T = TypeVar("T")

# With fewer, a process takes longer to start than it saves.
_ROWS_FOR_A_PROCESS = 300


def over_rows(
    job: Callable[[list[int]], T],
    originals: Originals,
    rows: Sequence[int],
    workers: int,
    progress: Progress | None,
) -> Iterator[T]:
    """Yield the outcome of a `job`, which can be pickled, on each chunk of the rows."""
    # Only the threads of one process share a limit on connections.
    processes = 1 if originals.downloads else min(workers, len(rows) // _ROWS_FOR_A_PROCESS)
    chunks = originals.in_chunks(rows)
    done = 0
    with single_threaded_blas():
        for count, outcome in on_this_machine(partial(_counted, job), chunks, processes):
            yield outcome
            done += count
            if progress:
                progress(done, len(rows))


def _counted(job: Callable[[list[int]], T], rows: list[int]) -> tuple[int, T]:
    return len(rows), job(rows)
