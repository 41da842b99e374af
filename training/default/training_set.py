"""All the examples that ``default`` learns from, and how often each is drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from catalogs import CLASSES
from radioclf.sky.positions import Position
from training.data.fields import SkyField
from training.data.griese import Galaxy
from training.default.examples import BENT, COMPACT, FRI, FRII, RESOLVED_ARCSEC, Example, Fold
from training.default.recipe import Recipe

Targets = NDArray[np.float32]
"""A `Target.row` for each example."""

_SIGMA_EDGES = (14, 24, 40, 70, 130, 260)


@dataclass(frozen=True)
class TrainingSet:
    """`positions` are those of each fold's galaxies."""

    examples: list[Example]
    positions: dict[int, list[Position]]

    @classmethod
    def of(
        cls, recipe: Recipe, galaxies: list[Galaxy], fields: list[SkyField], each: Callable = map
    ) -> Self:
        """`each` may be the ``map`` of a pool of processes."""
        folds = sorted({galaxy.fold or 0 for galaxy in galaxies})
        groups = [[galaxy for galaxy in galaxies if galaxy.fold == fold] for fold in folds]
        made = each(_examples, [(recipe, group, fields) for group in groups])
        positions = ([galaxy.position for galaxy in group] for group in groups)
        return cls([one for some in made for one in some], dict(zip(folds, positions, strict=True)))

    def without(self, fold: int | None) -> Self:
        examples = [one for one in self.examples if one.fold != fold]
        return type(self)(examples, {k: v for k, v in self.positions.items() if k != fold})

    def as_published(self, fold: int) -> list[Example]:
        """A fold's curated galaxies, on which models are calibrated and scored."""
        galaxies = (one for one in self.examples if one.fold == fold and one.galaxy >= 0)
        return [one for one in galaxies if one.is_curated and not (one.is_copy or one.is_raw)]

    @property
    def real_positions(self) -> list[Position]:
        others = (one.specimen.position for one in self.examples if one.kind == "real")
        return [*(one for some in self.positions.values() for one in some), *others]

    @cached_property
    def targets(self) -> Targets:
        return np.array([one.target.row for one in self.examples], np.float32)

    def label_sets(self) -> Targets:
        """Let an uncurated Bent galaxy be FRI too, as over half are that the curated set has."""
        is_loose = [not one.is_curated and one.target.label == BENT for one in self.examples]
        targets = self.targets.copy()
        targets[np.array(is_loose), FRI] = 1
        return targets

    def chances(self, recipe: Recipe) -> dict[str, tuple[NDArray[np.intp], NDArray[np.float64]]]:
        """For each kind: its examples, and how often each is drawn among them.

        Raw pixels and each signal-to-noise ratio are as common in one class of resolved galaxies as
        in the next, so that neither gives a class away.
        """
        kind, galaxy, is_copy, is_raw, is_curated, size, peak = map(
            np.array, zip(*map(_facts, self.examples), strict=True)
        )
        band = np.digitize(peak, _SIGMA_EDGES)
        found = {}
        # The FRIIs are far brighter than the others, and can always be dimmed to match.
        is_faint_class = (galaxy >= 0) & ~np.isin(kind, [CLASSES[COMPACT], CLASSES[FRII]])
        counts_for = np.where(is_copy, 1, 6)
        wanted = np.bincount(band, weights=np.where(is_faint_class & is_curated, counts_for, 0))
        for name in recipe.batch:
            rows = np.flatnonzero(kind == name)
            weight = np.ones(len(rows))
            if name in CLASSES:
                weight = np.where(is_copy[rows], 1 - recipe.originals, recipe.originals)
                alike = 4 * galaxy[rows] + 2 * is_copy[rows] + is_raw[rows]
                weight = weight / np.bincount(alike)[alike]
                weight[~is_curated[rows]] *= recipe.uncurated_weight
            if name in CLASSES and name != CLASSES[COMPACT]:
                weight = _shared(weight, 1 * is_raw[rows], np.array([1 - recipe.raw, recipe.raw]))
                large = size[rows] > RESOLVED_ARCSEC
                weight[large] = _shared(weight[large], band[rows][large], wanted)
            found[name] = rows, weight / weight.sum()
        return found


def _examples(given: tuple[Recipe, list[Galaxy], list[SkyField]]) -> list[Example]:
    return Fold(*given).examples()


def _facts(one: Example) -> tuple:
    galaxy = one.galaxy if one.galaxy < 0 else 10**4 * one.fold + one.galaxy
    size = one.specimen.size_arcsec
    peak = one.specimen.peak_sigma
    return one.kind, galaxy, one.is_copy, one.is_raw, one.is_curated, size, peak


def _shared(weight: NDArray, group: NDArray[np.intp], shares: NDArray) -> NDArray[np.float64]:
    """Give each group its share of the same total."""
    return weight * shares[group] / shares.sum() * weight.sum() / np.bincount(group, weight)[group]
