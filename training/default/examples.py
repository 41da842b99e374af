"""The examples of one fold: its galaxies, copies of them, and what else the sky holds.

Each is what the runtime finds in an image, mistakes of source finding included. Only a galaxy's
class and type are people's labels. All other targets are model-labelled.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from catalogs import CLASSES
from radioclf.images.cutout import Cutout
from radioclf.model.preprocessing.sky_view import in_sigmas
from radioclf.sky.matching import SkyIndex
from radioclf.sky.survey import FIRST
from radioclf.sources.background import Sky
from radioclf.sources.segmentation import Segmentation
from training.data import specimens
from training.data.fields import SkyField, cutouts, is_set_aside
from training.data.griese import Galaxy
from training.data.sky_tables import coordinates, published_type, table
from training.data.specimens import Specimen, at_centres
from training.default import shapes
from training.default.chance import Chance
from training.default.copies import RealNoise, peak_within, shrunk, unclipped
from training.default.recipe import Recipe

COMPACT = CLASSES.index("Compact")
FRI = CLASSES.index("FRI")
FRII = CLASSES.index("FRII")
BENT = CLASSES.index("Bent")
UNKNOWN = -1

# Above this a labelled galaxy shows its shape, and below it some do and some do not.
_PLAIN_ARCSEC = 18
RESOLVED_ARCSEC = 2 * FIRST.beam_arcsec
# The catalogues call a barely resolved source FRII where sharper images have shown it double.
_POINT_ARCSEC = 4
_STUDIED_SIGMA = 50
_FAINTEST_SIGMA = 8
_BRIGHTEST_SIGMA = 300
_OWN_GALAXY_PIXELS = 50
_EMPTY_PLACES = 10
# Between these distances from a core, so many sigmas in all show that there is more to a galaxy.
_LOBES_PIXELS = (6, 45)
_LOBES_SIGMA = 8
_BEAM_PIXELS = 10
_HAS_LOBES_ARCSEC = 24


class Target(NamedTuple):
    """What is `UNKNOWN` teaches nothing. The flags are in the order of `NETWORK_FLAGS`."""

    label: int = UNKNOWN
    artefact: float = 0
    indistinct: float = UNKNOWN
    unfamiliar: float = 0
    frii: float = UNKNOWN

    @property
    def row(self) -> list[float]:
        classes = range(len(CLASSES))
        return [*(UNKNOWN if self.label < 0 else self.label == k for k in classes), *self[1:]]


class Example(NamedTuple):
    """`kind` is a key of the recipe's `batch`, and `galaxy` the number of one in its fold."""

    specimen: Specimen
    target: Target
    kind: str
    fold: int
    galaxy: int = -1
    is_copy: bool = False
    is_raw: bool = False
    is_curated: bool = True

    @property
    def is_galaxy(self) -> bool:
        return self.kind in (*CLASSES, "simulated")


_ARTEFACT = Target(COMPACT, artefact=1)
"""It is taught as Compact, so that a missed one claims no structure."""

Simulated = tuple[Cutout, Callable[[Specimen], Target | None]]


class Fold:
    """Its examples owe nothing to another fold, not even their noise."""

    def __init__(self, recipe: Recipe, galaxies: list[Galaxy], fields: list[SkyField]) -> None:
        self.recipe = recipe
        self.galaxies = galaxies
        self.number = galaxies[0].fold or 0
        self.chance = Chance(np.random.PCG64(self.number))
        index = SkyIndex([galaxy.position for galaxy in galaxies])
        own = [field for field in fields if index.nearest(field.centre)[0] >= 0]
        raw = cutouts(sorted(own, key=lambda field: field.side))
        self.raw = {index.nearest(cutout.position)[0]: cutout for cutout in raw}
        # The rest of the set-aside sky is kept for scoring.
        self.fields = [specimens.searched(one) for one in raw if not is_set_aside(*one.position)]

    def examples(self) -> list[Example]:
        found = [one for number in range(len(self.galaxies)) for one in self._galaxy(number)]
        return [*found, *self._real_sky(), *self._simulated(), *self._empty_sky()]

    @cached_property
    def _noise(self) -> RealNoise:
        def is_whole(cutout: Cutout) -> bool:
            return cutout.pixels.shape == (FIRST.cutout_pixels,) * 2 and not cutout.has_blanks

        whole = (field for field in self.fields if is_whole(field.skies[0].cutout))
        return RealNoise(self.chance, list(map(specimens.noise_of, whole)))

    def _galaxy(self, number: int) -> Iterator[Example]:
        galaxy = self.galaxies[number]
        raw = self.raw.get(number)
        images = [galaxy.in_noise]
        sigmas = [unclipped(galaxy)]
        if raw:
            sky = Sky.of(raw)
            images.append(raw)
            sigmas.append(np.nan_to_num(sky.cutout.pixels) / sky.rms_at(raw.centre))
        originals = {is_raw: one for is_raw, one in enumerate(at_centres(images)) if one}
        is_curated = galaxy.is_curated
        frii = {FRI: 0, FRII: 1}.get(galaxy.label, UNKNOWN)
        if galaxy.label == BENT:
            frii = {"FRI": 0, "FRII": 1}.get(published_type(galaxy.position), UNKNOWN)

        def example(found: Specimen, is_copy: bool, is_raw: int) -> Example:
            target = _galaxy_target(galaxy.label, frii, found)
            kind = CLASSES[galaxy.label]
            return Example(
                found, target, kind, self.number, number, is_copy, bool(is_raw), is_curated
            )

        yield from (example(one, False, is_raw) for is_raw, one in originals.items())
        if not originals:
            return
        size = max(one.size_arcsec for one in originals.values())
        count = self.recipe.copies[galaxy.label] // (1 if is_curated else 2)
        bases = self.chance.choice(list(originals), count).tolist()
        made = [self._copy(sigmas[raw], originals[raw], size, bool(raw)) for raw in bases]
        found = at_centres(cutout for cutout, _ in made)
        for copy, (_, scale), is_raw in zip(found, made, bases, strict=True):
            length = size * scale
            if copy and (_keeps_its_class(galaxy.label, copy, length) or _shows_more(copy, length)):
                yield example(copy, True, is_raw)

    def _copy(
        self, image: specimens.Sigmas, original: Specimen, size: float, is_raw: bool
    ) -> tuple[Cutout, float]:
        chance = self.chance
        peak = original.peak_sigma
        scale = 1.0
        brightest = min(peak * (1 if is_raw else 1.3), _BRIGHTEST_SIGMA)
        if size > 24 and chance.happens(self.recipe.shrunk):
            image = shrunk(image, scale := chance.uniform(max(0.5, 24 / size), 1))
            peak = float(np.clip(peak_within(image, size * scale), 1, peak))
        gain = chance.log_uniform(min(_FAINTEST_SIGMA, 0.8 * brightest), brightest) / peak
        own_noise = gain * scale if is_raw else 0.0
        return self._noise.under(image * gain, size, own_noise=own_noise), scale

    def _real_sky(self) -> Iterator[Example]:
        """The FIRST catalogue tells which of the other sources in the fields are real."""
        rows = table("components.csv")
        possible, sure = (SkyIndex(coordinates(rows[rows["p(S)"] < p])) for p in (0.5, 0.1))
        for field in self.fields:
            for one in specimens.negated(field):
                yield Example(one, _ARTEFACT, "artefact", self.number)
            for one in specimens.listed(field, _is_blind(field)):
                near = (one.position, 4 + one.size_arcsec / 2)
                is_point = one.size_arcsec < 5.4
                if sure.nearest(*near)[0] >= 0:
                    target = Target(COMPACT, 0, 1) if is_point else Target(unfamiliar=UNKNOWN)
                    yield Example(one, target, "real", self.number)
                elif possible.nearest(*near)[0] < 0:
                    yield Example(one, _ARTEFACT, "artefact", self.number)

    def _empty_sky(self) -> Iterator[Example]:
        """Only a model that is given no source can be asked about none."""
        if "empty" not in self.recipe.batch:
            return
        for field in self.fields:
            for one in specimens.empty(field, _is_blind(field), _EMPTY_PLACES, self.chance):
                yield Example(one, _ARTEFACT, "empty", self.number)

    def _simulated(self) -> Iterator[Example]:
        makers = {
            "small": self._small,
            "smooth": self._smooth,
            "artefact": self._artefact,
            "oddity": self._oddity,
            "simulated": self._radio_galaxy,
        }
        for kind, make in makers.items():
            for _ in range(self.recipe.simulations[kind] // 20):
                images, targets = zip(*(make() for _ in range(20)), strict=True)
                for one, target_of in zip(at_centres(images), targets, strict=True):
                    if one and (target := target_of(one)):
                        yield Example(one, target, kind, self.number)

    def _small(self) -> Simulated:
        """With the sky's mix of fluxes, and more than its share of those that are resolved."""
        chance = self.chance
        peak = min(4.5 / (1 - chance.random()) ** 1.25, 400)
        size = chance.uniform(0, chance.one_of((3, 6, 10, 14)))
        is_pair = size < 9 and chance.happens(0.25)
        image = (shapes.close_pair if is_pair else shapes.blob)(chance, size) * peak
        if chance.happens(0.15):
            ridges = shapes.stripes(chance) * min(chance.uniform(1.5, 4), peak / 4)
            image = ridges + np.pad(image, (len(ridges) - len(image)) // 2)
        return self._noise.under(image, size), lambda found: _blob_target(size, found)

    def _smooth(self) -> Simulated:
        """Resolved, but with no structure to tell a class by."""
        size = self.chance.uniform(8, 26)
        image = shapes.blob(self.chance, size) * self.chance.log_uniform(5, _BRIGHTEST_SIGMA)
        return self._noise.under(image, size), lambda found: _blob_target(size, found)

    def _artefact(self) -> Simulated:
        if self.chance.happens(0.6):
            return self._noise.raised(), lambda _: _ARTEFACT
        image = shapes.stripes(self.chance) * self.chance.uniform(3, 6)
        return self._noise.under(image, 0), lambda _: _ARTEFACT

    def _oddity(self) -> Simulated:
        draw = self.chance.one_of((shapes.ring, shapes.disc, shapes.cross, shapes.winged))
        faintest = {shapes.cross: 20, shapes.winged: 50}.get(draw, 7)
        image = draw(self.chance) * self.chance.log_uniform(faintest, _BRIGHTEST_SIGMA)
        cutout = self._noise.under(image, len(image) * FIRST.pixel_arcsec / 2)
        return cutout, lambda found: Target(unfamiliar=1) if found.size_arcsec > 15 else None

    def _radio_galaxy(self) -> Simulated:
        """The catalogues have few faint doubles, bright jets or bent FRIIs."""
        chance = self.chance
        length = chance.log_uniform(9, 60)
        is_frii = chance.happens(0.5)
        is_bent = chance.happens(0.35)
        bend = chance.uniform(55, 150) if is_bent else chance.uniform(0, 18)
        image = shapes.radio_galaxy(chance, length, is_frii, bend)
        label = BENT if is_bent else FRII if is_frii else FRI

        def target(found: Specimen) -> Target | None:
            is_kept = _keeps_its_class(label, found, 2 * length)
            return _galaxy_target(label, int(is_frii), found) if is_kept else None

        peak = chance.log_uniform(_FAINTEST_SIGMA, _BRIGHTEST_SIGMA)
        return self._noise.under(image * peak, 2 * length), target


def _is_blind(field: Segmentation) -> NDArray[np.bool_]:
    """Mark the pixels that are far from the galaxy that the field was chosen for."""
    cutout = field.skies[0].cutout
    down, across = np.indices(cutout.pixels.shape)
    return np.abs(across + 1j * down - cutout.centre) > _OWN_GALAXY_PIXELS


def _galaxy_target(label: int, frii: int, found: Specimen) -> Target:
    indistinct = 1 if label == COMPACT else 0 if found.size_arcsec > _PLAIN_ARCSEC else UNKNOWN
    return Target(label, indistinct=indistinct, frii=frii)


def _blob_target(size: float, found: Specimen) -> Target:
    is_small = size <= _POINT_ARCSEC or (size < 13 and found.peak_sigma < _STUDIED_SIGMA)
    label = COMPACT if is_small and found.size_arcsec < 15 else UNKNOWN
    return Target(label, 0, 1, UNKNOWN if size > _PLAIN_ARCSEC else 0, frii=0.5)


def _keeps_its_class(label: int, found: Specimen, size: float) -> bool:
    """Whether enough of a galaxy is left to show what earned it its label."""
    if label == COMPACT:
        return found.size_arcsec < max(15, 1.6 * size)
    is_resolved = found.size_arcsec > RESOLVED_ARCSEC or found.peak_sigma > _STUDIED_SIGMA
    return is_resolved and 0.55 * size - 3 < found.size_arcsec < 1.6 * size + 10


def _shows_more(found: Specimen, size: float) -> bool:
    """Whether the sky round a source that the finder got wrong can still tell its class."""
    sky = found.sky
    inner, outer = _LOBES_PIXELS
    brightness = sky.where((abs(sky.xy) > inner) & (abs(sky.xy) < outer)).excess
    power = np.sum(in_sigmas(brightness) ** 2) / _BEAM_PIXELS
    return size > _HAS_LOBES_ARCSEC and bool(power > _LOBES_SIGMA**2)
