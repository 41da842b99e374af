"""Ending on SIGTERM as on Ctrl-C: by unwinding, so that each block tidies up after itself."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STOPPING = (signal.SIGINT, signal.SIGTERM)


class Terminated(SystemExit):
    """Its exit status is the one that a shell gives for the signal."""


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """For a program's main function. A library leaves signals to its caller."""
    earlier = signal.signal(signal.SIGTERM, _terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off SIGTERM and Ctrl-C to the end of a short block that must not be half done."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    # A handler that was not set from Python could not be put back.
    earlier = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in _STOPPING
        if signal.getsignal(number) is not None
    }
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def _terminate(number: int, _: object) -> None:
    # Supervisors signal a process and then its group, and the second must not stop the tidying.
    if not isinstance(sys.exception(), Terminated):
        raise Terminated(128 + number)
