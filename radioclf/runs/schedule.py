"""How a run's tasks are shared out, which depends on where their pixels come from."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import NDArray

from radioclf.images.subimages import Subimage

_CHUNK_PIXELS = 5e6
_LOCAL_CHUNK = 128
_LONGEST_CHUNK = 1024


@dataclass(frozen=True)
class Schedule:
    """`threads` and `processes` are for this machine, and `most_chunks` for a whole cluster."""

    chunk_tasks: int
    threads: int
    processes: int
    most_chunks: int
    # Starting a worker takes about as long as this many tasks.
    tasks_per_process: int = 400

    @classmethod
    def for_local_pixels(cls, batch_size: int, workers: int) -> Self:
        """The cores are the limit."""
        chunk = max(_LOCAL_CHUNK, batch_size)
        return cls(chunk_tasks=chunk, threads=1, processes=workers, most_chunks=sys.maxsize)

    @classmethod
    def for_subimages(cls, workers: int, subimages: Sequence[Subimage]) -> Self:
        """A subimage may be a small cutout, or the work of a hundred rows."""
        mean_pixels = fmean(math.prod(one.footprint.cells.sides) for one in subimages)
        chunk = round(min(max(_CHUNK_PIXELS / mean_pixels, 1), _LOCAL_CHUNK))
        return cls(
            chunk_tasks=chunk,
            threads=1,
            processes=workers,
            most_chunks=sys.maxsize,
            tasks_per_process=4 * chunk,
        )

    @classmethod
    def for_downloads(cls, connections: int, threads: int) -> Self:
        """The connections are the limit.

        A chunk makes one request at a time, so a limit on the chunks in flight is a limit on a
        whole cluster's connections, and one that a worker's death cannot leak.
        """
        return cls(chunk_tasks=16, threads=threads, processes=1, most_chunks=connections)

    def cuts(self, order: NDArray[np.intp]) -> Iterator[slice]:
        """Cut tasks into chunks only where their order changes, so no two read one subimage."""
        start = 0
        while start < len(order):
            last = order[min(start + self.chunk_tasks, len(order)) - 1]
            stop = min(int(order.searchsorted(last, "right")), start + _LONGEST_CHUNK)
            yield slice(start, stop)
            start = stop
