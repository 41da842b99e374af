"""An endless stream of examples: the labelled galaxies, and what else the sky holds.

A target has a column for each class and one for each doubt. What is not known is `UNKNOWN`, and
teaches nothing. Those of the simulated and unlabelled sources are model-labelled.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from catalogs import CLASSES
from radioclf.model.preprocessing import views
from radioclf.model.preprocessing.views import Emission
from radioclf.sky.survey import FIRST
from training.data.specimens import Specimen
from training.data.training_set import TrainingSet
from training.default import shapes
from training.default.backgrounds import Backgrounds, redrawn
from training.default.chance import Chance
from training.default.recipe import Recipe

COMPACT, FRI, FRII, BENT = map(CLASSES.index, ("Compact", "FRI", "FRII", "Bent"))
UNKNOWN = -1

# Above this a labelled galaxy shows its shape, and below it some do and some do not.
_PLAIN_ARCSEC = 18
_CORE_ARCSEC = 8


class Example(NamedTuple):
    """The doubts are in the order of `DOUBTS`."""

    emission: Emission
    label: int
    artefact: int = 0
    indistinct: int = 0
    unfamiliar: int = 0

    @property
    def target(self) -> list[int]:
        one_hot = [int(self.label == label) for label in range(len(CLASSES))]
        return [*(one_hot if any(one_hot) else [UNKNOWN] * len(CLASSES)), *self[2:]]


class Examples:
    """Draws examples from `data` alone."""

    def __init__(self, recipe: Recipe, data: TrainingSet, seed: tuple[int, int]) -> None:
        self.recipe, self.chance = recipe, Chance(np.random.PCG64(seed))
        self.by_class = [
            [one.specimen for one in data.galaxies if one.label == label and one.specimen.own.any()]
            for label in range(len(CLASSES))
        ]
        self.doubles = [one for one in self.by_class[FRII] if 30 < one.size_arcsec < 130]
        self.points = [point for patch in data.patches for point in patch.points]
        self.artefacts = [artefact for patch in data.patches for artefact in patch.artefacts]
        noises = [patch.noise for patch in data.patches if patch.noise is not None]
        self.backgrounds = Backgrounds(self.chance, noises)

    def batches(self) -> Iterator[tuple[views.Images, NDArray[np.float32]]]:
        """Yield views and targets for ever."""
        recipe = self.recipe
        labels = np.repeat(np.arange(len(CLASSES)), recipe.galaxies).tolist()
        while True:
            examples = [
                *map(self._galaxy, labels),
                *(self._small_source() for _ in range(recipe.small_sources)),
                *(self._smooth_source() for _ in range(recipe.smooth_sources)),
                *(self._artefact() for _ in range(recipe.artefacts)),
                *(self._oddity() for _ in range(recipe.oddities)),
                *(self._two_arms() for _ in range(recipe.simulated_galaxies)),
            ]
            batch = views.Batch.of([example.emission for example in examples])
            poses = list(map(self._shaken, views.find_poses(batch)))
            targets = np.array([example.target for example in examples], np.float32)
            yield views.render(batch, poses), targets

    def _galaxy(self, label: int) -> Example:
        chance, recipe = self.chance, self.recipe
        galaxy = chance.one_of(self.by_class[label])
        emission, size = galaxy.emission, galaxy.size_arcsec
        # Where the runtime finds only a core, the rest is what earned the label, and must stay.
        is_whole = label == COMPACT or size > _CORE_ARCSEC
        if is_whole and chance.happens(recipe.moved_away):
            scale = chance.uniform(max(0.5, 28 / size), 1) if size > 28 else 1
            # Any fainter, and it would lose what earned it its label.
            brightest = emission.excess[galaxy.own].max()
            peak = max(brightest * chance.log_uniform(0.15, 1), min(brightest, 20)) + 2
            image = redrawn(emission.where(galaxy.own), scale)
            emission, size = self.backgrounds.in_noise(image * peak), size * scale
        elif chance.happens(recipe.on_its_host):
            emission = emission._replace(xy=emission.xy - galaxy.host)
        if label != COMPACT and chance.happens(recipe.warped):
            emission = self.backgrounds.warped(emission)
        emission = self._placed(emission, size, recipe.neighbour)
        indistinct = 1 if label == COMPACT else 0 if size > _PLAIN_ARCSEC else UNKNOWN
        return Example(emission, label, indistinct=indistinct)

    def _small_source(self) -> Example:
        """With the sky's mix of fluxes, and more than its share of those that are resolved."""
        chance, label = self.chance, COMPACT
        if self.points and chance.happens(0.2):
            emission, size = chance.one_of(self.points).emission, 0.0
        else:
            peak = min(4.5 / (1 - chance.random()) ** 1.25, 400)
            size = chance.uniform(0, chance.one_of((3, 6, 10, 14)))
            is_pair = size < 9 and chance.happens(0.25)
            image = (shapes.close_pair if is_pair else shapes.blob)(chance, size)
            plant = (
                self.backgrounds.on_stripes if chance.happens(0.2) else self.backgrounds.in_noise
            )
            emission = plant(image * peak)
            # The catalogues call such a source FRII where sharper images have shown it double.
            label = UNKNOWN if size > 4 and peak > 50 else COMPACT
        return Example(self._placed(emission, size, 0.35), label, indistinct=1)

    def _smooth_source(self) -> Example:
        """Resolved, but with no structure to tell a class by."""
        size, peak = self.chance.uniform(8, 26), self.chance.log_uniform(6, 300)
        emission = self.backgrounds.in_noise(shapes.blob(self.chance, size) * peak)
        label = COMPACT if size < 13 and peak < 50 else UNKNOWN
        emission = self._placed(emission, 2 * size, self.recipe.neighbour)
        return Example(emission, label, indistinct=1, unfamiliar=UNKNOWN if size > 18 else 0)

    def _artefact(self) -> Example:
        """It is taught as Compact, so that a missed one claims no structure."""
        is_found = self.artefacts and self.chance.happens(0.6)
        found = self.chance.one_of(self.artefacts).emission if is_found else None
        emission = self._placed(found or self.backgrounds.raised_noise(), 0, 0.3)
        return Example(emission, COMPACT, artefact=1, indistinct=UNKNOWN)

    def _oddity(self) -> Example:
        chance = self.chance
        draw = chance.one_of((shapes.ring, shapes.disc, shapes.cross, self._winged))
        image = draw(chance)
        peak = chance.log_uniform(7 if draw in (shapes.ring, shapes.disc) else 25, 250)
        emission = self.backgrounds.in_noise(image * peak)
        emission = self._placed(
            emission, len(image) * FIRST.pixel_arcsec / 2, self.recipe.neighbour
        )
        return Example(emission, UNKNOWN, indistinct=UNKNOWN, unfamiliar=1)

    def _two_arms(self) -> Example:
        """The catalogues call many a bright, bent source FRI, and a plain bend should be Bent."""
        chance, bright_at = self.chance, self.chance.random()
        if chance.happens(0.6):
            bend, label = chance.uniform(50, 150), BENT
        else:
            bend, label = chance.uniform(0, 15), FRI if bright_at < 0.15 else UNKNOWN
        image = shapes.two_arms(chance, bend, bright_at)
        emission = self.backgrounds.in_noise(image * chance.log_uniform(15, 400))
        emission = self._placed(
            emission, len(image) * FIRST.pixel_arcsec / 2, self.recipe.neighbour
        )
        return Example(emission, label, indistinct=UNKNOWN if len(image) < 50 else 0)

    def _winged(self, chance: Chance) -> shapes.Image:
        """Two real doubles, one across the other."""
        pair = [chance.one_of(self.doubles or self.by_class[FRII]) for _ in range(2)]
        turns = (1, np.exp(1j * np.radians(chance.uniform(55, 125))))
        size = min(one.size_arcsec for one in pair) + 1
        parts = []
        for one, turn, gain in zip(pair, turns, (1, chance.uniform(0.3, 1)), strict=True):
            xy, excess = one.emission.where(one.own)
            level = np.exp(-0.5j * np.angle(excess @ xy**2))
            step = complex(level * turn * size / (one.size_arcsec + 1))
            parts.append(Emission(xy * step, excess * (100 * gain * abs(step) ** 2 / excess.max())))
        return redrawn(Emission(*map(np.concatenate, zip(*parts, strict=True))), 0.9)

    def _placed(self, emission: Emission, size_arcsec: float, neighbour: float) -> Emission:
        """A little off centre, and with the chance `neighbour` of having one."""
        chance, pixels = self.chance, size_arcsec / FIRST.pixel_arcsec
        if chance.happens(neighbour):
            other = self._neighbour()
            emission = self.backgrounds.beside(emission, other, nearest=10 + 0.75 * pixels)
        miss = complex(*chance.normal(0, 0.4 + self.recipe.off_centre * min(pixels, 60), 2))
        return emission._replace(xy=emission.xy + miss)

    def _neighbour(self) -> Specimen:
        label = COMPACT if self.chance.happens(0.7) else self.chance.integers(len(CLASSES))
        return self.chance.one_of(self.by_class[label])

    def _shaken(self, poses: views.Poses) -> views.Poses:
        """Noise can tip a real pose: a round source has no clear axis."""
        chance, count = self.chance, len(poses.zoom)
        any_angle = chance.random(count) < self.recipe.any_angle
        turn = np.where(
            any_angle, chance.uniform(0, 2 * np.pi, count), chance.normal(0, 0.15, count)
        )
        flips = chance.random((2, count)) < self.recipe.flipped
        return views.Poses(
            axis=poses.axis * np.exp(1j * turn) * np.where(flips[0], -1, 1),
            mirrored=poses.mirrored ^ flips[1],
            zoom=poses.zoom * np.exp(chance.uniform(-0.13, 0.13, count)),
        )
