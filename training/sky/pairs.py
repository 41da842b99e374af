"""The pairs that the rule of association is fitted to: real ones, and four kinds of chance."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from radioclf.sources.components import Components
from radioclf.sources.pairs import MAX_SEPARATION_ARCSEC, Pairs
from radioclf.sources.ragged import Real
from training.sky.odds import Cases
from training.sky.scenes import Scene, moved

# The catalogue has 20% more pairs of points 40" to 60" apart than an even sky would.
CLUSTERING = 1.2
# A field's own galaxy was chosen for being extended. As a neighbour, the sky has far fewer such.
CHOSEN_AS_NEIGHBOUR = 0.08
CHOSEN_AS_FIRST = 0.6
# Two mistakes would ruin a galaxy's measurements, so they weigh more than their chance alone:
# taking in a stray point beyond its end, and taking two galaxies for the lobes of one.
STRAYS = 5
STRAY_WEIGHT = 0.06
TWINS = 10
TWIN_WEIGHT = 0.45
DIMMED_WEIGHT = 1.5


def all_cases(chosen: list[Scene], dimmed: list[Scene], blind: list[Scene]) -> list[Cases]:
    """Real fields meet only real ones, or the rule would learn to tell them from simulated."""
    random = np.random.default_rng(0)
    with_galaxy = [scene for scene in chosen if len(scene.sources)]
    outer = Components.stack(*(s.sources[~s.is_central(s.sources.centre)] for s in chosen))
    points = outer[(outer.flux < 1.2 * outer.peak) & (outer.peak_sigma > 6)]
    return [
        *chain.from_iterable(map(_real, chosen + blind)),
        *chain.from_iterable(map(_haunted, chosen + blind)),
        *_overlaid(chosen, 20, random),
        *_known([scene for scene in chosen + dimmed if scene.size]),
        *_overlaid(blind, 10, random),
        *_strays(with_galaxy, points, random),
        *_twins(with_galaxy, points, random),
    ]


def _real(scene: Scene) -> Iterator[Cases]:
    for parts, is_new in scene.stages:
        pairs = Pairs.among(parts)
        is_galaxy = scene.is_galaxy(parts)
        kept = _is_new(pairs, is_new)
        known = is_galaxy[pairs.first] & is_galaxy[pairs.second]
        yield _cases(pairs, kept, _weights(scene, pairs))._replace(is_real=True, known=known[kept])


def _known(scenes: list[Scene]) -> Iterator[Cases]:
    """Within each galaxy, and between it and what lies far outside its published size."""
    for scene in scenes:
        for parts, is_new in scene.stages:
            pairs = Pairs.among(parts)
            is_galaxy = scene.is_galaxy(parts)
            is_far = abs(parts.centre) > 0.8 * scene.size + 20
            kept = _is_new(pairs, is_new)
            is_own = is_galaxy[pairs.first] & is_galaxy[pairs.second]
            is_other = (
                is_galaxy[pairs.first] & is_far[pairs.second]
                | is_far[pairs.first] & is_galaxy[pairs.second]
            )
            weights = np.full(len(pairs), DIMMED_WEIGHT)
            yield _cases(pairs, kept & is_own, weights)._replace(is_real=True, known=True)
            yield _cases(pairs, kept & is_other, 2 * weights)


def _haunted(scene: Scene) -> Iterator[Cases]:
    """With its own sidelobes and stripes, which keep to bright sources as no other field's do."""
    for number, (parts, is_new) in enumerate(scene.stages if len(scene.ghosts) else ()):
        pairs = Pairs.among(Components.stack(parts, scene.ghosts))
        has_ghost = np.maximum(pairs.first, pairs.second) >= len(parts)
        is_new = np.append(is_new, np.full(len(scene.ghosts), number == 0))
        yield _cases(pairs, has_ghost & _is_new(pairs, is_new), _weights(scene, pairs))


def _overlaid(scenes: list[Scene], times: int, random: Generator) -> Iterator[Cases]:
    """Between each field and others that are slid over it, weighted to be as dense as the sky."""
    for scene in scenes * times:
        other = scenes[random.integers(len(scenes))]
        slide = scene.reach + other.reach
        shift = complex(*random.uniform(-slide, slide, 2))
        density = CLUSTERING * (slide / other.reach) ** 2 / times
        for number in range(max(len(scene.stages), len(other.stages))):
            under = scene.stage(number)
            over = other.stage(number)
            places = over.parts.centre + shift
            inside = np.maximum(abs(places.real), abs(places.imag)) < scene.reach
            is_new = np.append(under.is_new, over.is_new[inside])
            if not (inside.any() and is_new.any()):
                continue
            pairs = Pairs.among(Components.stack(under.parts, moved(over.parts[inside], shift)))
            crosses = (pairs.first < len(under.parts)) & (pairs.second >= len(under.parts))
            if (kept := crosses & _is_new(pairs, is_new)).any():
                is_chosen = other.is_central(pairs.parts.centre[pairs.second] - shift)
                weights = density * np.where(is_chosen, CHOSEN_AS_NEIGHBOUR, 1)
                yield _cases(pairs, kept, weights * _weights(scene, pairs))


def _strays(scenes: list[Scene], points: Components, random: Generator) -> Iterator[Cases]:
    """Lone points, put beyond the end of each field's galaxy."""
    for scene in scenes * STRAYS:
        galaxy = scene.galaxy
        point = points[random.integers(len(points), size=1)]
        turn = np.angle(galaxy.stretch[0]) / 2 + np.pi * random.integers(2) + random.normal(0, 0.3)
        arm = (galaxy.length[0] / 2 + random.uniform(20, 90)) * np.exp(1j * turn)
        point = moved(point, galaxy.middle[0] + arm - point.centre[0])
        for parts, is_new in scene.stages:
            pairs = Pairs.among(Components.stack(parts, point))
            own, last = np.sort([pairs.first, pairs.second], axis=0)
            yield _cases(
                pairs, (last == len(parts)) & is_new[own], np.full(len(pairs), STRAY_WEIGHT)
            )


def _twins(scenes: list[Scene], points: Components, random: Generator) -> Iterator[Cases]:
    """Two whole galaxies side by side, or far either side of a point that might be their core."""
    for scene in scenes * TWINS:
        one, other = (
            moved(galaxy, -galaxy.centre[0])
            for galaxy in (scene.galaxy, scenes[random.integers(len(scenes))].galaxy)
        )
        apart = (
            np.exp(random.uniform(*np.log([15, MAX_SEPARATION_ARCSEC])))
            + (one.length + other.length)[0] / 2
        )
        step = apart * np.exp(2j * np.pi * random.random())
        parts = Components.stack(one, moved(other, step))
        if apart > MAX_SEPARATION_ARCSEC / 2 and random.random() < 0.3:
            core = points[random.integers(len(points), size=1)]
            parts = Components.stack(
                moved(one, -step), moved(core, -core.centre[0]), moved(other, step)
            )
        yield Cases(Pairs.among(parts).features(), False, TWIN_WEIGHT)


def _is_new(pairs: Pairs, is_new: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A pair counts once, in the round in which it first appears."""
    return is_new[pairs.first] | is_new[pairs.second]


def _weights(scene: Scene, pairs: Pairs) -> Real:
    return np.where(scene.is_central(pairs.parts.centre[pairs.first]), CHOSEN_AS_FIRST, 1)


def _cases(pairs: Pairs, kept: NDArray[np.bool_], weights: Real) -> Cases:
    features = {name: values[kept] for name, values in pairs.features().items()}
    return Cases(features, False, weights[kept])
