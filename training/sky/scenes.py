"""A field as association sees it: parts, round by round, placed from the field's centre."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from radioclf.images.cutout import Cutout
from radioclf.sky.survey import FIRST
from radioclf.sources import association
from radioclf.sources.background import Map, Sky
from radioclf.sources.components import Components
from radioclf.sources.detection import Detections
from radioclf.sources.finder import CATALOGUE_FINDER, Finder
from radioclf.sources.hulls import along
from radioclf.sources.islands import Islands
from radioclf.sources.odds import OddsRule
from radioclf.sources.pairs import MAX_SEPARATION_ARCSEC
from radioclf.sources.ragged import Complex
from training.sky.copies import Field

CHOSEN_ARCSEC = 100


class Stage(NamedTuple):
    """The parts in one round, and which of them that round made."""

    parts: Components
    is_new: NDArray[np.bool_]


@dataclass(frozen=True)
class Scene:
    """With the first stage alone, until it is `grouped_by` a rule.

    Attributes
    ----------
    ghosts
        The islands of its negative that pass for real.
    is_chosen
        Whether the field was chosen for a galaxy at its centre.
    size
        That galaxy's, if it is published.
    """

    stages: list[Stage]
    ghosts: Components
    reach: float
    is_chosen: bool
    size: float

    @classmethod
    def of(cls, field: Field, finder: Finder, is_chosen: bool) -> Self:
        cutout = field.cutout

        def passing(pixels: Map) -> Components:
            found = Detections.of([Sky.of(replace(cutout, pixels=pixels))], finder)
            parts = found.with_diffuse(finder).components
            real = parts[parts.reliability > finder.min_reliability]
            return moved(real, -cutout.centre * FIRST.pixel_arcsec)

        parts = passing(cutout.pixels)
        reach = len(cutout.pixels) / 2 * FIRST.pixel_arcsec
        first = Stage(parts, np.ones(len(parts), bool))
        return cls([first], passing(-cutout.pixels), reach, is_chosen, field.size)

    def grouped_by(self, rule: OddsRule) -> Self:
        later = (
            Stage(step.pairs.parts.joined(step.group), np.bincount(step.group) > 1)
            for step in association.rounds(
                self.stages[0].parts,
                rule,
                replace(CATALOGUE_FINDER, reach_arcsec=MAX_SEPARATION_ARCSEC),
            )
            if len(step.joins)
        )
        return replace(self, stages=[self.stages[0], *later])

    @property
    def sources(self) -> Components:
        return self.stages[-1].parts

    @property
    def galaxy(self) -> Components:
        """The source nearest to the centre, if there is any."""
        return self.sources[abs(self.sources.middle).argsort()[:1]]

    def stage(self, number: int) -> Stage:
        if number < len(self.stages):
            return self.stages[number]
        return Stage(self.sources, np.zeros(len(self.sources), bool))

    def is_central(self, places: Complex) -> NDArray[np.bool_]:
        """Whether each is where the chosen galaxy may be."""
        return (abs(places) < CHOSEN_ARCSEC) & self.is_chosen

    def is_galaxy(self, parts: Components) -> NDArray[np.bool_]:
        """Whether each is plainly part of it: its core, or within it and not faint."""
        inside = abs(parts.centre) < 0.6 * self.size
        is_bright = parts.flux > parts.flux[inside].max(initial=0) / 8
        return inside & (is_bright | (abs(parts.centre) < 4))


def islands_in(cutout: Cutout, pixels: Map) -> Islands:
    return Islands.find([Sky.of(replace(cutout, pixels=pixels))])


def moved(parts: Components, step: complex) -> Components:
    return replace(
        parts,
        centre=parts.centre + step,
        peak_xy=parts.peak_xy + step,
        hull=parts.hull + along(step),
    )
