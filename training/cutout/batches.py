"""Batches of the sky round each example, as it is seen from a position that is a little off."""

from collections.abc import Iterable

import numpy as np

from radioclf.model.preprocessing import sky_view
from radioclf.model.preprocessing.views import Emission, Images
from radioclf.sky.survey import FIRST
from training.data.specimens import Specimen
from training.default.batches import SkyBatches
from training.default.chance import Chance
from training.default.examples import Example

_MISS_PIXELS = (0.3, 2.6)
"""The range of the scatter of a position, along each axis."""
# A catalogue of components puts its rows on a galaxy's lobes, which are no points.
_ON_A_PART = 0.15
_HAS_PARTS_ARCSEC = 15


class FrameBatches(SkyBatches):
    """These draw the views that `export.graphs.sky_views` makes, from the few bright pixels."""

    # The file takes one look, in the standard pose.
    any_mirror = 0.4

    @staticmethod
    def as_found(specimens: Iterable[Specimen]) -> Images:
        return sky_view.sky_views([one.frame for one in specimens])

    def _sky_and_place(self, example: Example, chance: Chance) -> tuple[Emission, complex]:
        miss = chance.miss(*_MISS_PIXELS)
        sky = example.specimen.frame
        size = example.specimen.size_arcsec
        if not (example.is_galaxy and size > _HAS_PARTS_ARCSEC and chance.happens(_ON_A_PART)):
            return sky, miss
        own = sky.where(abs(sky.xy) < size / 2 / FIRST.pixel_arcsec + 3)
        if not len(own.xy):
            return sky, miss
        weights = np.square(own.excess, dtype=float)
        return sky, chance.choice(own.xy, p=weights / weights.sum()) + miss / 3
