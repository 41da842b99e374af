"""Where each image lies on the sky, and which images only repeat another."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioclf.images.image import SkyImage
from radioclf.images.origin import other_quantity
from radioclf.sky.matching import ARCSEC, SkyIndex
from radioclf.sky.survey import FIRST

_SAME_CENTRE_ARCSEC = 30.0
# What WSClean, CASA, DDFacet, PyBDSF, BANE and the surveys call the maps that go with an image.
_BY_PRODUCT = re.compile(
    r"res|resid|residuals?|rmsd?|noise|sigma|var|variance|err|error|snr|model|psf|beam|pb|dirty"
    r"|mask|weights?|wt|sumwt|bkg|background|mean|alpha|spix"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TILE = re.compile(r"(\d{5}[+-]\d{5})([A-Z]?)(?![A-Za-z\d])", re.ASCII)


FACTS = np.dtype(
    [
        ("hdu", int),
        ("centre", float, 2),
        ("inner_arcsec", float),
        ("outer_arcsec", float),
        ("to_pixels", complex, 2),
        ("cells", int, 4),
        ("is_first", bool),
        ("by_product", int),
        ("tile", "S11"),
        ("version", "S1"),
    ]
)
"""What is known of an image without opening it again.

The circles fit inside it and round it. `to_pixels` has the steps for an arcsecond east and north.
`by_product` counts the signs, in its name or header, of a residual, a noise map or the like.
`tile` and `version` are for a FIRST tile or a subimage of one, as in ``10510+30456`` and ``E``.
"""


def facts_of(path: Path, hdu: int, image: SkyImage) -> tuple[Any, ...]:
    sides = image.sides_arcsec
    words = _WORD.findall(f"{path.name} {image.cards.text('EXTNAME')}")
    tile = _TILE.match(path.name) or _TILE.match(image.cards.text("FIELDNAM"))
    return (
        hdu,
        image.centre,
        min(sides) / 2,
        # Far from its centre, a projection can put more sky in a pixel.
        np.hypot(*sides) / 2 * (1.02 + max(sides) * ARCSEC / 2),
        (1, 1j) @ np.linalg.pinv(image.to_sky),
        image.cells,
        image.survey.name == FIRST.name,
        sum(bool(_BY_PRODUCT.fullmatch(word.lower())) for word in words)
        + bool(other_quantity(image.cards, path.name)),
        *(tile.groups() if tile else ("", "")),
    )


def is_repeat(facts: NDArray, file: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The by-products of an image that is there, and all but a tile's last version."""
    repeats = np.zeros(len(facts), bool)
    doubtful = np.flatnonzero((facts["by_product"] > 0) | (facts["tile"] != b""))
    which, others = SkyIndex(facts["centre"]).around_each(
        facts["centre"][doubtful], _SAME_CENTRE_ARCSEC
    )
    rows = doubtful[which]
    one, other = facts[rows], facts[others]
    # A PSF is often made twice as wide as its image.
    accompanies = (other["by_product"] < one["by_product"]) & (
        other["outer_arcsec"] > 0.45 * one["outer_arcsec"]
    )
    repeats[rows[accompanies]] = True
    # FIRST gave a tile a later letter each time that it was made again.
    is_replaced = (other["tile"] == one["tile"]) & (other["version"] > one["version"])
    is_replaced &= (other["inner_arcsec"] > 0.95 * one["inner_arcsec"]) & ~repeats[others]
    # A later extension on the same grid is a noise map or a weight, not more sky.
    images = np.flatnonzero(~repeats)
    grids = np.column_stack([file, facts["centre"]])[images]
    repeats[np.delete(images, np.unique(grids, return_index=True, axis=0)[1])] = True
    repeats[rows[is_replaced]] = True
    return repeats
