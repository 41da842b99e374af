"""538 more labelled FIRST galaxies, from Samudre et al. They are less tidy than the curated set."""

import io
import zlib
from functools import cache
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

import catalogs
from catalogs import CLASSES
from radioclf.model.preprocessing.views import CLIP_SIGMA
from radioclf.sky.positions import parse_j_name
from radioclf.sky.survey import FIRST
from training.data.griese import FOLDS, Galaxy, training_galaxies

CREDIT = "Samudre et al. (arXiv:2011.13311), mostly labelled by Ma et al. 2019"

_CLASS_OF_FOLDER = {"FR1": "FRI", "FR2": "FRII"}
# JPEG rings round every edge, by up to so many grey levels.
_RINGING = 4
_SPECK_PIXELS = 6
_SPECK_SIGMA = 3.25
_FEWEST_SPECKS = 3


def with_curated() -> list[Galaxy]:
    """All the galaxies that ``default`` and ``cutout`` learn from."""
    return [*training_galaxies(), *galaxies()]


@cache
def galaxies() -> list[Galaxy]:
    """Each is dealt to a fold, and takes that fold's noise for its copies."""
    return [_galaxy(PurePosixPath(name), jpeg) for name, jpeg in catalogs.members("samudre")]


def _galaxy(path: PurePosixPath, jpeg: bytes) -> Galaxy:
    name = path.stem
    is_south = name in catalogs.entry("samudre")["south"]
    position = parse_j_name(name.replace("+", "-") if is_south else name)
    assert position
    grey = np.array(Image.open(io.BytesIO(jpeg)).convert("L"))
    levels = _levels_a_sigma(grey)
    # They kept the clip level under what is above it, where Griese et al. took it away.
    pixels = np.where(grey > _RINGING, grey - CLIP_SIGMA * levels, 0).clip(0).astype(np.uint8)
    return Galaxy(
        np.pad(pixels, (FIRST.cutout_pixels - len(pixels)) // 2),
        CLASSES.index(_CLASS_OF_FOLDER.get(path.parent.name, path.parent.name)),
        *position,
        fold=zlib.crc32(name.encode()) % len(FOLDS),
        known_levels=levels,
        is_curated=False,
    )


def _levels_a_sigma(grey: NDArray[np.uint8]) -> float:
    """Specks of noise just clear the clip. Beside a bright source, they are lost in the ringing."""
    patches, _ = ndimage.label(grey > _RINGING, np.ones((3, 3)))
    specks = np.flatnonzero(np.bincount(patches.ravel()) <= _SPECK_PIXELS)
    tops = np.array(ndimage.maximum(grey, patches, specks))
    tops = tops[tops > 1.5 * _RINGING]
    return float(np.median(tops) if len(tops) >= _FEWEST_SPECKS else _RINGING) / _SPECK_SIGMA
