"""Worker processes, for work that takes a GPU or much memory: both come back when they end."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager

from radioclf.errors import RadioclfError
from radioclf.system.machine import pool_size


@contextmanager
def worker_pool(
    processes: int, prepare: Callable[[], None], if_killed: str
) -> Iterator[ProcessPoolExecutor]:
    """Each worker calls `prepare` first. `if_killed` is the message for the death of one."""
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(
        pool_size(processes), multiprocessing.get_context("spawn"), prepare
    ) as pool:
        try:
            yield pool
        except BrokenExecutor as error:
            raise RadioclfError(if_killed) from error
        finally:
            # Otherwise a failure or Ctrl-C would wait for hours of queued work.
            for process in set(multiprocessing.active_children()) - others:
                process.terminate()


def keep_off_gpu() -> None:
    """Leave the GPU to this process's workers. Call it before any layer is made."""
    import keras

    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        tf.config.set_visible_devices([], "GPU")
