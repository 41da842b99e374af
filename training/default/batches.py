"""An endless stream of batches, in which no example is ever seen twice alike."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from radioclf.model.preprocessing import own_view, sky_view
from radioclf.model.preprocessing.views import Emission, Emissions, Images, Poses
from training.data.specimens import Specimen
from training.default.chance import Chance
from training.default.examples import Example
from training.default.recipe import Recipe
from training.default.training_set import Targets, TrainingSet

# A smaller source is mostly the beam, which must stay as it is.
_WARPED_FROM_ARCSEC = 9
_MISS_PIXELS = (0.2, 1.6)
"""The range of the scatter of a core, along each axis."""
# The finder's core is sometimes wrong, so the sky is as often centred on the true host.
_ON_THE_HOST = 0.5
_FARTHEST_HOST_PIXELS = 20


class Batches:
    """Of each source's own pixels."""

    any_mirror = 1.0
    """The share of views that are mirrored at random, and not by their skew."""

    def __init__(self, recipe: Recipe, data: TrainingSet, targets: Targets) -> None:
        self.recipe = recipe
        self.targets = targets
        self.examples = data.examples
        self.kinds = [
            (rows, chances.cumsum(), recipe.batch[kind])
            for kind, (rows, chances) in data.chances(recipe).items()
            if len(rows)
        ]

    def stream(self, seed: tuple[int, int]) -> Iterator[tuple[Images, Targets]]:
        chance = Chance(np.random.PCG64(seed))
        while True:
            picks = (
                rows[sums.searchsorted(chance.random(n) * sums[-1])] for rows, sums, n in self.kinds
            )
            drawn = np.concatenate(list(picks))
            yield self._shown([self.examples[n] for n in drawn], chance), self.targets[drawn]

    @staticmethod
    def as_found(specimens: Iterable[Specimen]) -> Images:
        """Show some specimens unaltered."""
        emissions, reliability, *_ = zip(*specimens, strict=True)
        return own_view.own_views(emissions, reliability)

    def _shown(self, examples: Sequence[Example], chance: Chance) -> Images:
        emissions, reliability, sizes, *_ = zip(*(one.specimen for one in examples), strict=True)
        batch = self._warped(own_view.centred(emissions), np.array(sizes), chance)
        poses = self._shaken(own_view.find_poses(batch), chance)
        miss = chance.normal(0, 0.2 + 0.4 * poses.zoom, (2, batch.size)).T @ (1, 1j)
        batch = batch._replace(xy=batch.xy + miss.astype(np.complex64)[batch.source])
        return own_view.render(batch, poses, reliability)

    def _warped(self, batch: Emissions, sizes: NDArray, chance: Chance) -> Emissions:
        """Stretch along a random direction, and tilt the brightness across the source."""
        is_warped = (chance.random(batch.size) < self.recipe.warped) & (sizes > _WARPED_FROM_ARCSEC)
        turns = np.exp(2j * np.pi * chance.random((2, batch.size)))
        stretch, tilt = np.where(is_warped, chance.normal(0, (0.06, 0.25), (batch.size, 2)).T, 0)
        logarithms = chance.uniform((-0.13, -0.16), 0.16, (batch.size, 2)).T
        scale, power = np.exp(np.where(is_warped, logarithms, 0))
        stretch, slope = (
            one.astype(np.complex64)[batch.source]
            for one in (stretch * turns[0], turns[1] / np.maximum(sizes / 5, 4))
        )
        tilt, scale, power = (one.astype(np.float32)[batch.source] for one in (tilt, scale, power))
        xy = (batch.xy + stretch * batch.xy.conj()) * scale
        gain = np.exp(tilt * np.tanh((xy * slope).real)) * scale**2
        return batch._replace(xy=xy, excess=2 * (batch.excess / 2) ** power * gain)

    def _shaken(self, poses: Poses, chance: Chance) -> Poses:
        """Noise can tip a real pose: a round source has no clear axis."""
        count = len(poses.zoom)
        is_any = chance.random(count) < self.recipe.any_angle
        turn = np.where(is_any, chance.uniform(0, 2 * np.pi, count), chance.normal(0, 0.12, count))
        is_reversed, is_mirrored = (chance.random((2, count)) < 0.5) & (
            chance.random(count) < self.any_mirror
        )
        return Poses(
            axis=poses.axis * np.exp(1j * turn) * np.where(is_reversed, -1, 1),
            mirrored=poses.mirrored ^ is_mirrored,
            zoom=poses.zoom * np.exp(chance.uniform(-0.12, 0.12, count)),
        )


class SkyBatches(Batches):
    """Of all the sky round each source's core, as it is seen from a place that is a little off."""

    def _shown(self, examples: Sequence[Example], chance: Chance) -> Images:
        skies, places = zip(*(self._sky_and_place(one, chance) for one in examples), strict=True)
        batch = Emissions.joined(skies)
        batch = batch._replace(xy=batch.xy - np.array(places, np.complex64)[batch.source])
        sizes = np.array([one.specimen.size_arcsec for one in examples])
        batch = sky_view.within_reach(self._warped(batch, sizes, chance))
        return sky_view.render(batch, self._shaken(sky_view.find_poses(batch), chance))

    def _sky_and_place(self, example: Example, chance: Chance) -> tuple[Emission, complex]:
        found = example.specimen
        is_on_host = abs(found.asked) < _FARTHEST_HOST_PIXELS and chance.happens(_ON_THE_HOST)
        return found.sky, found.asked * is_on_host + chance.miss(*_MISS_PIXELS)
