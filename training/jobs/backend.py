"""Setting up Keras in the processes that train, and finding what they run on."""

import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from functools import partial

from export.command import show_progress
from export.workers import worker_pool
from radioclf.system.machine import keep_freed_memory, single_threaded_blas, usable_cores

BFLOAT16_HELP = "Train the large networks in mixed precision: faster if the hardware has bfloat16."


def training_pool(processes: int) -> AbstractContextManager[ProcessPoolExecutor]:
    """These networks train faster on a core each than they would on a share of all."""
    return worker_pool(
        processes,
        partial(_prepare_worker, threads=max(1, usable_cores() // processes)),
        "a training process died, perhaps for lack of memory: run again with --jobs 1",
    )


def start_afresh(seed: int) -> None:
    """Forget earlier networks, and make all that follows depend on `seed` alone."""
    import keras

    keras.backend.clear_session()
    keras.utils.set_random_seed(seed)
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        tf.config.experimental.enable_op_determinism()


def workers_have_gpu() -> bool:
    """Asked in a worker, since asking takes hold of the GPU."""
    with training_pool(1) as pool:
        return pool.submit(_on_gpu).result()


def machine() -> str:
    """What this process's timings are taken on."""
    import keras

    hardware = "a GPU" if _on_gpu() else f"{usable_cores()} CPU cores"
    return f"{hardware} with Keras on {keras.backend.backend()}"


def _on_gpu() -> bool:
    import keras

    # Each back end spells its devices differently.
    device = str(keras.ops.ones(1).device).lower()
    return "gpu" in device or "cuda" in device


def _prepare_worker(threads: int) -> None:
    show_progress()
    # TensorFlow and JAX read these at their first operation, which is still to come.
    os.environ.update(
        TF_NUM_INTRAOP_THREADS=str(threads),
        TF_NUM_INTEROP_THREADS="1",
        # By default the first worker would take all of the GPU's memory.
        TF_FORCE_GPU_ALLOW_GROWTH="true",
        XLA_PYTHON_CLIENT_PREALLOCATE="false",
    )
    single_threaded_blas()
    keep_freed_memory(2047)
