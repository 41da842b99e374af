"""What this process may use of the machine."""

import math
import os
from contextlib import AbstractContextManager
from pathlib import Path


def single_threaded_blas() -> AbstractContextManager[object]:
    """Our matrices are tiny: BLAS's own threads would only spin on cores that we need."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


def usable_cores() -> int:
    """Fewer than the machine has when a batch scheduler or a container limits us."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores or 1
