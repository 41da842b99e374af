"""Reading lines as they come, in bounded memory."""

from collections.abc import Iterator
from io import BufferedIOBase

from radioclf.system.threads import batched

_READ_BYTES = 2**20


def waiting_lines(stream: BufferedIOBase, longest: int, most: int) -> Iterator[list[bytes]]:
    """Yield the lines that have arrived, `most` at a time. It waits only when there are none.

    A line of over `longest` bytes loses most of the excess, but never all.
    """
    unfinished = b""
    while arrived := stream.read1(_READ_BYTES):
        *lines, unfinished = (unfinished + arrived).split(b"\n")
        unfinished = unfinished[: longest + 1]
        yield from batched(lines, most)
    if unfinished:
        yield [unfinished]
