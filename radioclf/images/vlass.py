"""The epoch and the product of a VLASS image, which its header or its tile's name tells."""

import io
import re
from typing import NamedTuple, Self

from radioclf.images.cards import Cards

# As in VLASS2.1.ql.T18t16.J120000+300000, or VLASS1.1v2.ql for a campaign that was imaged again.
_NAME = re.compile(
    r"VLASS[ _]?(?P<epoch>\d\.\d)(?!\d)(?:v\d)?(?:[._](?P<product>ql|se|cc)(?![a-z]))?",
    re.IGNORECASE,
)
_MOST_NAME_PARTS = 99
# NRAO finds the total fluxes of Quick Look images this low.
_FIRST_QUICK_LOOK_SCALE = 0.90
_LATER_QUICK_LOOK_SCALE = 0.97


class VlassTile(NamedTuple):
    """`product` is ``ql`` for Quick Look, and empty if it is not known."""

    epoch: str
    product: str

    @classmethod
    def named(cls, name: str) -> Self | None:
        found = _NAME.search(name)
        return cls(found["epoch"], (found["product"] or "").lower()) if found else None

    @property
    def flux_scale(self) -> float:
        if self.product != "ql":
            return 1
        return _FIRST_QUICK_LOOK_SCALE if self.epoch == "1.1" else _LATER_QUICK_LOOK_SCALE


def original_name(cards: Cards) -> str:
    """VLASS's headers keep the parts of the file's first name."""
    if "FILNAM01" not in cards:
        return ""
    count = min(cards.number("NFILNAM", _MOST_NAME_PARTS), _MOST_NAME_PARTS)
    parts = (cards.text(f"FILNAM{number:02}") for number in range(1, int(count) + 1))
    return ".".join(filter(None, parts))


def with_tile_stated(body: bytes, name: str) -> bytes:
    """Make a FITS file tell its tile's epoch as NRAO's do, so that any copy of it does too."""
    from astropy.io import fits

    stream = io.BytesIO(body)
    header = fits.Header.fromfile(stream)
    tile = VlassTile.named(name)
    if not tile or VlassTile.named(original_name(Cards(header))):
        return body
    campaign, half = tile.epoch.split(".")
    header.update(FILNAM01=f"VLASS{campaign}", FILNAM02=half, FILNAM03=tile.product, NFILNAM=3)
    return header.tostring().encode("ascii", "replace") + stream.read()
