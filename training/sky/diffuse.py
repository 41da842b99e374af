"""The diffuse islands that the rule is fitted to: those on a known galaxy, and those far from it.

Stripes are brighter than they are deep, so the negated fields alone would show too few false ones.
"""

from collections.abc import Iterator

import numpy as np

from radioclf.sky.survey import FIRST
from radioclf.sources.background import Sky
from radioclf.sources.detection import Detections
from radioclf.sources.diffuse import Diffuse
from radioclf.sources.finder import Finder
from training.sky.copies import Field
from training.sky.odds import Cases

# Twice the weight on chance makes the fitted odds those of real against chance.
_CHANCE_WEIGHT = 2.0
# The sky has far more points for each large galaxy than these fields do.
_BESIDE_POINT_WEIGHT = 4.0
_UNKNOWN_SIZE_ARCSEC = 200


def diffuse_cases(fields: list[Field], finder: Finder, weight: float = 1) -> Iterator[Cases]:
    for cutout, size in fields:
        skies = [Sky.of(cutout)]
        if not (diffuse := Diffuse.find(skies)):
            continue
        found = Detections.of(skies, finder).components
        features = diffuse.features(found[found.reliability > finder.min_reliability])
        peaks = diffuse.islands.places[diffuse.islands.peaks]
        arcsec = abs(peaks - cutout.centre) * FIRST.pixel_arcsec
        is_far = arcsec > 0.8 * (size or _UNKNOWN_SIZE_ARCSEC) + 20
        for is_real, kept in ((True, arcsec < 0.6 * size), (False, is_far)):
            some = {name: values[np.flatnonzero(kept)] for name, values in features.items()}
            chance = _CHANCE_WEIGHT * (1 + _BESIDE_POINT_WEIGHT * some["near_source"] ** 2)
            yield Cases(some, is_real, weight * (1 if is_real else chance), known=is_real)
