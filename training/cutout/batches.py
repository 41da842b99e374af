"""Batches of the sky round each example, as it is seen from a position that is a little off."""

from collections.abc import Iterable, Sequence

import numpy as np

from export.graphs import sky_views
from radioclf.model.preprocessing.views import Emissions, Images, Poses, draw
from radioclf.sky.survey import FIRST
from training.data.specimens import Specimen
from training.default.batches import Batches
from training.default.chance import Chance
from training.default.examples import Example

_MISS_PIXELS = (0.3, 2.6)
"""The range of the scatter of a position, along each axis."""
# A catalogue of components puts its rows on a galaxy's lobes, which are no points.
_ON_A_PART = 0.15
_HAS_PARTS_ARCSEC = 15


class SkyBatches(Batches):
    """These draw the views that `export.graphs.sky_views` makes, from the few bright pixels."""

    @staticmethod
    def as_found(specimens: Iterable[Specimen]) -> Images:
        batch = _within_reach(Emissions.joined([one.sky for one in specimens]))
        return _drawn(batch, _poses(batch))

    def _shown(self, examples: Sequence[Example], chance: Chance) -> Images:
        skies = Emissions.joined([one.specimen.sky for one in examples])
        places = np.array([_place(one, chance) for one in examples], np.complex64)
        skies = skies._replace(xy=skies.xy - places[skies.source])
        sizes = np.array([one.specimen.size_arcsec for one in examples])
        batch = _within_reach(self._warped(skies, sizes, chance))
        return _drawn(batch, self._shaken(_poses(batch), chance))


def _place(example: Example, chance: Chance) -> complex:
    """Where the position is taken to be, in pixels from the true one."""
    miss = complex(*chance.normal(0, chance.uniform(*_MISS_PIXELS), 2))
    sky = example.specimen.sky
    size = example.specimen.size_arcsec
    if not (example.is_galaxy and size > _HAS_PARTS_ARCSEC and chance.happens(_ON_A_PART)):
        return miss
    own = sky.where(abs(sky.xy) < size / 2 / FIRST.pixel_arcsec + 3)
    if not len(own.xy):
        return miss
    weights = own.excess.astype(float) ** 2
    return chance.choice(own.xy, p=weights / weights.sum()) + miss / 3


def _within_reach(batch: Emissions) -> Emissions:
    is_kept = abs(batch.xy) < sky_views.REACH_PIXELS
    return Emissions(batch.xy[is_kept], batch.excess[is_kept], batch.source[is_kept], batch.size)


def _poses(batch: Emissions) -> Poses:
    say = batch.excess / (batch.excess + sky_views.HALF_WEIGHT_SIGMA)
    axis = np.exp(0.5j * np.angle(batch.total(say * sky_views.axis_weights(batch.xy))))
    return Poses(axis, np.zeros(batch.size, bool), np.ones(batch.size))


def _drawn(batch: Emissions, poses: Poses) -> Images:
    """The scales are fixed, so the poses' own zoom is not used."""
    views = [
        draw(batch, poses._replace(zoom=np.full(batch.size, zoom)), sky_views.SIDE)
        for zoom in sky_views.ZOOMS
    ]
    return np.stack(views, axis=1)
