"""What this process may use of the machine."""

import math
import os
from pathlib import Path


def usable_cores() -> int:
    """Fewer than the machine has when a batch scheduler or a container limits us."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores or 1
