"""Running chunks of a catalogue in other processes, on this machine or a Dask cluster."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from typing import Any, TypeVar
from uuid import uuid4

from radioclf.errors import RadioclfError, ignore_astropy_warnings
from radioclf.model.model import Model
from radioclf.pipeline import Block, Pipeline
from radioclf.system.machine import keep_freed_memory, pool_size, single_threaded_blas
from radioclf.target import Target

Chunk = tuple[list[int], list[Target]]


T = TypeVar("T")
R = TypeVar("R")

_job: Callable[[Any], Any]


def run_chunk(pipeline: Pipeline, chunk: Chunk) -> Block:
    return Block(chunk[0], pipeline.run(chunk[1]))


def round_one_gpu(pipeline: Pipeline, chunks: Iterable[Chunk], workers: int) -> Iterator[Block]:
    """This process only runs the network, for workers that read and find the sources."""
    from radioclf.model.sharing import shared

    with shared(pipeline.model.cnn) as cnn:
        job = partial(run_chunk, replace(pipeline, model=Model(pipeline.model.folder, cnn=cnn)))
        yield from on_this_machine(job, chunks, workers, joins_in=False)


def on_this_machine(
    job: Callable[[T], R], chunks: Iterable[T], processes: int, joins_in: bool = True
) -> Iterator[R]:
    """Yield each chunk's outcome as it is finished. The `job` must be one that can be pickled.

    If this process `joins_in` as one of them, work begins while the others are still loading.
    """
    if processes < 2:
        yield from map(job, chunks)
        return
    # A fork would copy the locks of threads that it leaves behind.
    context = multiprocessing.get_context("spawn")
    others = pool_size(processes - 1 if joins_in else processes)
    pool = futures.ProcessPoolExecutor(others, context, _start_worker, (pickle.dumps(job),))
    remaining = iter(chunks)
    try:
        running = {pool.submit(_run, chunk) for chunk in islice(remaining, 2 * others)}
        while running:
            finished, running = futures.wait(running, 0)
            running |= {pool.submit(_run, chunk) for chunk in islice(remaining, len(finished))}
            yield from (future.result() for future in finished)
            if joins_in and (chunk := next(remaining, None)):
                yield job(chunk)
            else:
                futures.wait(running, return_when="FIRST_COMPLETED")
    except futures.BrokenExecutor as error:
        raise RadioclfError("a worker process died: run the same command again") from error
    finally:
        pool.shutdown(cancel_futures=True)


def on_cluster(
    pipeline: Pipeline, chunks: Iterable[Chunk], address: str, most_chunks: int
) -> Iterator[Block]:
    """As `on_this_machine`, with at most `most_chunks` in flight."""
    try:
        import distributed
    except ImportError as error:
        raise RadioclfError('--scheduler needs Dask: pip install ".[dask]"') from error
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise RadioclfError(f"cannot reach a Dask scheduler at {address}: {error}") from error

    with client:
        # A task and not scattered data, so that the scheduler can make it again if it is lost.
        sent = client.submit(tuple, [uuid4().hex, pickle.dumps(pipeline)])
        in_flight = min(most_chunks, max(64, 2 * sum(client.nthreads().values())))
        waiting = (client.submit(_run_job, sent, pickle.dumps(one), pure=False) for one in chunks)
        try:
            running = set(islice(waiting, in_flight))
            while running:
                finished, running = distributed.wait(running, return_when="FIRST_COMPLETED")
                running |= set(islice(waiting, len(finished)))
                yield from (future.result() for future in finished)
        except (distributed.KilledWorker, futures.CancelledError, ImportError, OSError) as error:
            raise RadioclfError(
                f"the Dask cluster failed ({error!r}): run again to go on"
            ) from error


def _start_worker(pickled: bytes) -> None:
    global _job
    ignore_astropy_warnings()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _job = pickle.loads(pickled)
    keep_freed_memory()
    single_threaded_blas()
    # Or the collector would keep going through everything that was imported.
    gc.freeze()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(chunk: Any) -> Any:
    return _job(chunk)


def _run_job(sent: tuple[str, bytes], chunk: bytes) -> Block:
    return run_chunk(_load(*sent), pickle.loads(chunk))


@lru_cache(maxsize=1)
def _load(run_id: str, pickled: bytes) -> Pipeline:
    """Keyed by run, so that a worker does not carry an old outage or open file into the next."""
    return pickle.loads(pickled)
