"""What this process may use of the machine."""

import ctypes
import math
import os
import sys
from contextlib import AbstractContextManager
from pathlib import Path

_MAX_WINDOWS_PROCESSES = 61
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def single_threaded_blas() -> AbstractContextManager[object]:
    """Our matrices are tiny: BLAS's own threads would only spin on cores that we need."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


def keep_freed_memory(megabytes: int = 64) -> None:
    """Or glibc hands each batch's arrays back to the kernel, and waits for them again."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            libc.mallopt(option, megabytes * 2**20)


def pool_size(processes: int) -> int:
    """As many as asked for, unless that is more than Windows lets a process pool wait on."""
    return min(processes, _MAX_WINDOWS_PROCESSES) if sys.platform == "win32" else processes


def usable_cores() -> int:
    """Fewer than the machine has when a batch scheduler or a container limits us."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores or 1
