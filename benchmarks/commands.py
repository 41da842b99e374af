"""Timing whole commands, and the memory of all their processes together."""

import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Timing(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def python(*arguments: object) -> Timing:
    """Run Python with these arguments. Memory is the sum of resident sizes, four times a second."""
    peak = 0
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=out, stderr=err)
        finished = threading.Event()

        def watch() -> None:
            nonlocal peak
            while not finished.wait(0.25):
                with suppress(psutil.Error):
                    family = (process, *process.children(recursive=True))
                    peak = max(peak, sum(member.memory_info().rss for member in family))

        threading.Thread(target=watch, daemon=True).start()
        code = process.wait()
        seconds = time.perf_counter() - started
        finished.set()
        out.seek(0)
        err.seek(0)
        if code:
            raise subprocess.SubprocessError(err.read())
        return Timing(seconds, peak / 1e6, out.read())


def radioclf(*arguments: object) -> Timing:
    return python("-m", "radioclf", *arguments)
