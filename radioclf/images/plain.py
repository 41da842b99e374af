"""A short way into the commonest kind of FITS file: one image, under a header of regular cards.

astropy takes longer over a header than the rest of radioclf does over the source. Any file with
something unusual in it is left to astropy.
"""

import math
import re
from functools import lru_cache
from typing import IO, Any, NamedTuple

_BLOCK = 2880
_CARD = 80
_FIRST_READ = 8 * _BLOCK
_LONGEST_HEADER = 400 * _BLOCK
_AXES = [f"NAXIS{axis}" for axis in range(1, 10)]
_VALUED = re.compile(
    rb"(?P<key>[A-Z0-9_-]{1,8}) *(?<=^.{8})= +"
    rb"(?:'(?P<text>(?:[ -&(-~]|'')*)'|(?P<truth>[TF])|(?P<whole>[+-]?\d+)"
    rb"|(?P<real>[+-]?(?:\d+\.?\d*|\.\d+)(?:[ED][+-]?\d+)?)) *(?:/.*)?",
    re.DOTALL,
)
_UP_TO_END = re.compile(rb"((?:(?!END {5}).{80})*+)END {77}", re.DOTALL)
# A line of history, or some comments, or a card that should have a value.
_NEXT_CARDS = re.compile(rb"HISTORY (.{72})|(?:(?:COMMENT | {8}).{72})++|(.{80})", re.DOTALL)


class PlainHdu(NamedTuple):
    """With as much of an astropy HDU's interface as radioclf uses. `header` has no COMMENT."""

    header: dict[str, Any]
    shape: tuple[int, ...]
    start: int
    is_image: bool = True

    def fileinfo(self) -> dict[str, int]:
        return {"datLoc": self.start}


def plain_hdu(stream: IO[bytes], size: int) -> PlainHdu | None:
    """The image of a file of `size` bytes, if it is all that the file holds."""
    header, start = header_at(stream, 0)
    lengths = list(map(header.get, _AXES))
    shape = tuple(length for length in lengths[::-1] if type(length) is int and length > 0)
    if header.get("NAXIS") != len(shape) or len(shape) < 2 or None in lengths[: len(shape)]:
        return None
    if header.get("BITPIX") not in (8, 16, 32, 64, -32, -64) or header.get("SIMPLE") is not True:
        return None
    is_all = size == start + in_blocks(math.prod(shape) * abs(header["BITPIX"]) // 8)
    return PlainHdu(header, shape, start) if is_all and "GROUPS" not in header else None


def header_at(stream: IO[bytes], place: int) -> tuple[dict[str, Any], int]:
    """Read a header, which is empty unless all its cards are regular, and tell where it ends."""
    if not (cards := _cards(stream, place)):
        return {}, place
    return _header(cards) or {}, place + in_blocks(len(cards) + _CARD)


def _cards(stream: IO[bytes], place: int) -> bytes | None:
    """Those before END."""
    for length in (_FIRST_READ, _LONGEST_HEADER):
        stream.seek(place)
        head = stream.read(length)
        if not head.startswith(b"XTENSION=" if place else b"SIMPLE  ="):
            break
        if found := _UP_TO_END.match(head):
            return found[1]
    return None


def _header(cards: bytes) -> dict[str, Any] | None:
    history, valued = zip(*_NEXT_CARDS.findall(cards), strict=True)
    items = list(map(_item, filter(None, valued)))
    header = dict(filter(None, items))
    if len(header) < len(items):  # A card is irregular, or a keyword comes twice.
        return None
    if lines := b"\n".join(map(bytes.rstrip, filter(None, history))):
        header["HISTORY"] = lines.decode("latin-1")
    return header


@lru_cache(1024)
def _item(card: bytes) -> tuple[str, Any] | None:
    if not (found := _VALUED.fullmatch(card)):
        return None
    key, text, truth, whole, real = found.groups()
    if text is not None:
        return key.decode(), text.decode().replace("''", "'").rstrip()
    if truth:
        return key.decode(), truth == b"T"
    return key.decode(), int(whole) if whole else float(real.replace(b"D", b"E"))


def in_blocks(size: int) -> int:
    return size + -size % _BLOCK
