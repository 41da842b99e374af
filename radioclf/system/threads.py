"""Overlapping slow calls while keeping their order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from multiprocessing.pool import ThreadPool
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def map_ahead(
    function: Callable[[T], R], items: Iterable[T], threads: int, ahead: int = 512
) -> Iterator[list[R]]:
    """Yield the results in order, each time all that are ready, working at most `ahead` ahead.

    The default is enough that one stalled request does not leave the other threads idle.
    """
    remaining = iter(items)
    # Unlike an executor's, this pool's threads do not hold up Ctrl-C while a request stalls.
    with ThreadPool(threads) as pool:
        pending = deque(pool.apply_async(function, (item,)) for item in islice(remaining, ahead))
        while pending:
            ready = [pending.popleft().get()]
            while pending and pending[0].ready():
                ready.append(pending.popleft().get())
            pending.extend(pool.apply_async(function, (i,)) for i in islice(remaining, len(ready)))
            yield ready
