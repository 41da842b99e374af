"""The user's own mosaics, tiles and cutouts as a source of images."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from radioclf import identity
from radioclf.errors import (
    BadInput,
    NoCoverage,
    RadioclfError,
    ReadFailed,
    Unclassifiable,
    UsageError,
)
from radioclf.images.cache import Cache
from radioclf.images.cutout import Cutout
from radioclf.images.given import ImagesLike, as_images, files_behind
from radioclf.images.grid import Grid
from radioclf.images.image import BLANK_HERE, BLANK_REACH, SkyImage
from radioclf.images.index import Index
from radioclf.images.memory_image import MemoryImage
from radioclf.images.open_images import OpenImages
from radioclf.images.subimages import Cells, Footprint, Subimage
from radioclf.sky import tangent
from radioclf.sky.beam import Beam
from radioclf.sky.matching import Coordinates, SkyIndex, arcsec_between
from radioclf.sky.positions import Position

log = logging.getLogger(__name__)

T = TypeVar("T")
Indices = NDArray[np.intp]

_FILES_NAMED = 3
_IMAGES_COMPARED = 16
_ROWS_AT_ONCE = 50_000


class LocalImages:
    """Indexes the images' footprints once, then cuts each position from the best of them."""

    concurrency = 1
    has_fixed_subimages = True

    def __init__(
        self, images: ImagesLike, cache: Cache | None = None, beam: Beam | None = None
    ) -> None:
        given = as_images(images)
        for image in given:
            if isinstance(image, MemoryImage) and not image.is_placed:
                raise UsageError(
                    f"{image} has no sky coordinates: give the array with its header or WCS, or "
                    "as MemoryImage(array, survey=..., centre=...)"
                )
        self._index = index = Index.of(given, cache, beam)
        self.unreadable = index.unreadable
        not_image_files = {*index.tables, *index.in_memory}
        self.paths = [path for path in index.paths if path not in not_image_files]
        self.paths += map(str, files_behind(index.in_memory.values()))
        if not len(index.facts):
            cause = self.unreadable[0] if self.unreadable else f"{index.tables[0]} holds no image"
            raise RadioclfError(f"none of the images can be used: {cause}")
        for problem in self.unreadable:
            log.warning("Skipped %s", problem)
        self._use(np.flatnonzero(~index.is_repeat))
        repeats = np.setdiff1d(index.file[index.is_repeat], index.file[self._used])
        if len(repeats):
            unnamed = len(repeats) - _FILES_NAMED
            log.info(
                "Left out as by-products or earlier versions of other images: %s%s",
                ", ".join(index.paths[file] for file in repeats[:_FILES_NAMED]),
                f" and {unnamed:,} more" if unnamed > 0 else "",
            )
        names = map(index.file_name, index.paths)
        name_lengths = np.array([len(name) - name.rfind(os.sep) for name in names])
        self._name_lengths = name_lengths[index.file]
        self._open = OpenImages(beam, index.in_memory)

    def _use(self, images: Indices) -> None:
        self._used = images
        # An index for each size, or one mosaic would widen the search among all the small cutouts.
        radii = self._index.facts["outer_arcsec"]
        sizes = np.ceil(np.log2(radii[images]))
        self._by_size = [
            (SkyIndex(self._index.facts["centre"][members]), radii[members].max(), members)
            for members in (images[sizes == size] for size in set(sizes.tolist()))
        ]

    def of_nvss(self) -> "LocalImages | None":
        """Those of the images that are NVSS's, if any are."""
        images = self._used[self._index.facts["is_nvss"][self._used]]
        return self._subset(images) if len(images) else None

    def without_nvss_over_first(self) -> "LocalImages":
        """An NVSS image that overlaps one of FIRST's is there for total fluxes, not for sources."""
        facts = self._index.facts
        nvss = self._used[facts["is_nvss"][self._used]]
        overlapping = []
        for sky, radius, members in self._by_size if len(nvss) else ():
            reach = radius + facts["inner_arcsec"][nvss].max()
            row, member = sky.around_each(facts["centre"][nvss], reach)
            one = facts[nvss[row]]
            other = facts[members[member]]
            apart = arcsec_between(one["centre"], other["centre"])
            overlaps = other["is_first"] & (apart < one["inner_arcsec"] + other["outer_arcsec"])
            overlapping += nvss[row[overlaps]].tolist()
        return self._subset(np.setdiff1d(self._used, overlapping)) if overlapping else self

    def _subset(self, images: Indices) -> "LocalImages":
        subset = copy(self)
        subset._use(images)
        return subset

    @property
    def footprints(self) -> list[Footprint]:
        """The images in use, in the order of their files."""
        return list(map(self._index.footprint, self._used.tolist()))

    def subimages(self) -> list[Subimage]:
        """Of every image. Raises if a file that is out of reach for now would be missing."""
        if unread := self._out_of_reach():
            raise RadioclfError(f"cannot read {unread}")
        return [
            Subimage(image, cell)
            for image in dict.fromkeys(self.footprints)
            for cell in range(image.cells.number)
        ]

    def reading_order(self, coordinates: Coordinates) -> Indices:
        """By image, and roughly by subimage."""
        order = np.full(len(coordinates), -1)
        most_cells = Cells(*self._index.facts["cells"].max(axis=0)).number
        for start in range(0, len(coordinates), _ROWS_AT_ONCE):
            rows, images, _ = self._likeliest(coordinates[start : start + _ROWS_AT_ONCE])
            facts = self._index.facts[images]
            step = np.nan_to_num(tangent.offsets_of(coordinates[start + rows], facts["centre"]))
            cells = Cells(*facts["cells"].T)
            east, north = facts["to_pixels"].T
            middle = (cells.width - 1 + 1j * (cells.height - 1)) / 2
            cell = cells.at(middle + step.real * east + step.imag * north)
            order[start + rows] = images * most_cells + cell
        return order

    def subimages_at(self, positions: Sequence[Position]) -> list[Subimage | Unclassifiable]:
        """Give the subimage that shows each position best, or the reason why there is none."""
        found = []
        for sure, position in zip(self.sure_subimages(np.array(positions)), positions, strict=True):
            try:
                found.append(sure or self.subimage_at(position))
            except Unclassifiable as problem:
                found.append(problem.with_traceback(None))
        return found

    def sure_subimages(self, coordinates: Coordinates) -> list[Subimage | Unclassifiable | None]:
        """Give each position's subimage without a look at any pixels, or None if that takes one."""
        rows, images, counts = self._likeliest(coordinates)
        found: list[Subimage | Unclassifiable | None]
        found = [None if count else self._outside() for count in counts.tolist()]
        is_sure = (counts[rows] == 1) & (not self.unreadable)
        for image in set(images[is_sure].tolist()):
            own = rows[is_sure & (images == image)]
            footprint = self._index.footprint(image)
            with suppress(Unclassifiable):
                cells = self._ask(
                    footprint, partial(SkyImage.cells_at, coordinates=coordinates[own])
                )
                for row, cell in zip(own.tolist(), cells.tolist(), strict=True):
                    found[row] = Subimage(footprint, cell) if cell >= 0 else None
        return found

    def subimage_at(self, position: Position) -> Subimage:
        candidates = self._candidates(position)
        if len(candidates) == 1 and not self.unreadable:
            (footprint,) = candidates
        else:
            footprint, _ = self._best(position, candidates)
        return Subimage(footprint, self._ask(footprint, lambda image: image.cell_at(position)))

    def subimage(self, name: Subimage) -> Cutout:
        return self._ask(name.footprint, lambda image: image.subimage(name.cell))

    def grid(self, footprint: Footprint) -> Grid:
        return self._ask(footprint, lambda image: image.grid)

    def cutout(self, position: Position) -> Cutout:
        _, cutout = self._best(position, self._candidates(position))
        return cutout

    def cutouts(
        self, positions: Mapping[int, Position]
    ) -> Iterator[tuple[int, Cutout | Unclassifiable]]:
        """As `cutout`, for many numbered positions, and with each subimage read once."""
        numbers_in = defaultdict(list)
        for number, place in zip(positions, self.subimages_at([*positions.values()]), strict=True):
            numbers_in[place].append(number)
        for place, numbers in numbers_in.items():
            try:
                if isinstance(place, Unclassifiable):
                    raise place
                whole = self.subimage(place)
            except Unclassifiable as problem:
                yield from dict.fromkeys(numbers, problem.with_traceback(None)).items()
                continue
            pixels = whole.pixels_of(np.array([positions[number] for number in numbers]))
            for number, pixel in zip(numbers, pixels.tolist(), strict=True):
                if whole.filled(BLANK_REACH, pixel):
                    yield number, whole.window(pixel, positions[number])
                else:
                    yield number, NoCoverage(f"{BLANK_HERE} ({place.footprint.name})")

    def _best(self, position: Position, candidates: list[Footprint]) -> tuple[Footprint, Cutout]:
        problems: list[Unclassifiable] = []
        cutouts: dict[Footprint, Cutout] = {}
        for footprint in candidates:
            try:
                cutouts[footprint] = self._ask(footprint, lambda image: image.cutout(position))
            except Unclassifiable as problem:
                # A lesser image's answer would be final, and not the one that a rerun gives.
                if not problem.is_final:
                    raise
                problems.append(problem)
            if len(cutouts) == _IMAGES_COMPARED:
                break
        if cutouts:
            return list(cutouts.items())[_choose(list(cutouts.values()))]
        if problems and not self._out_of_reach():
            raise max(problems, key=lambda problem: isinstance(problem, BadInput))
        raise self._outside()

    def _outside(self) -> Unclassifiable:
        if unread := self._out_of_reach():
            return ReadFailed(f"the position may be in {unread}")
        skipped = f", but {len(self.unreadable)} could not be read" if self.unreadable else ""
        return NoCoverage(f"the position is outside all the images{skipped}")

    def _out_of_reach(self) -> BadInput | None:
        return next((file for file in self.unreadable if not file.is_final), None)

    def _ask(self, footprint: Footprint, question: Callable[[SkyImage], T]) -> T:
        try:
            return self._open.ask(footprint, question)
        except Unclassifiable as problem:
            kind = type(problem)
            cause = str(problem)
            if kind is BadInput and self._index.has_changed(footprint):
                kind = ReadFailed
                cause = f"the file changed during the run: {cause}"
            raise kind(f"{cause} ({footprint.name})") from problem

    def _candidates(self, position: Position) -> list[Footprint]:
        _, images = self._ranked(np.array([position]))
        return list(map(self._index.footprint, images))

    def _likeliest(self, coordinates: Coordinates) -> tuple[Indices, Indices, Indices]:
        """The rows that an image may hold, the best image for each, and how many every row has."""
        rows, images = self._ranked(coordinates)
        best = np.flatnonzero(np.diff(rows, prepend=-1))
        return rows[best], images[best], np.bincount(rows, minlength=len(coordinates))

    def _ranked(self, coordinates: Coordinates) -> tuple[Indices, Indices]:
        """Each row with the images that may hold it: FIRST's first, and the most central first."""
        placed = np.flatnonzero(np.isfinite(coordinates[:, 0]))
        pairs = []
        for sky, radius, members in self._by_size:
            row, image = sky.around_each(coordinates[placed], radius)
            pairs.append((placed[row], members[image]))
        rows, images = np.hstack(pairs)
        facts = self._index.facts
        distance = arcsec_between(coordinates[rows], facts["centre"][images])
        inset = (facts["inner_arcsec"][images] - distance).round(1)
        # On one grid, field-anything.fits is likely to be made from field.fits.
        keys = (images, self._name_lengths[images], -inset, ~facts["is_first"][images], rows)
        order = np.lexsort(keys)
        order = order[(distance <= facts["outer_arcsec"][images])[order]]
        return rows[order], images[order]

    def fingerprint(self) -> str:
        return self._index.fingerprint()


class Unreadable:
    """An image source whose one image has a `problem`, which every position then gets."""

    concurrency = 1
    has_fixed_subimages = True

    def __init__(self, problem: BadInput) -> None:
        self.paths: list[str] = []
        self._kind = type(problem)
        self._cause = str(problem)

    def reading_order(self, coordinates: Coordinates) -> Indices:
        return np.zeros(len(coordinates), np.intp)

    def cutout(self, position: Position) -> Cutout:
        raise self._kind(self._cause)

    def fingerprint(self) -> str:
        return self._cause


class _Merit(NamedTuple):
    """What makes one cutout better than another, in order of weight."""

    is_intensity: bool
    is_first: bool
    filled_near: float
    filled_far: float

    @classmethod
    def of(cls, cutout: Cutout) -> "_Merit":
        # Whatever its name, a map of noise or weights has no values below zero.
        has_negatives = bool((cutout.pixels[::8] < 0).any())
        return cls(has_negatives, *cutout.coverage(cutout.centre))


def _choose(cutouts: Sequence[Cutout]) -> int:
    """Choose among the cutouts of one position as `identity` would. The first wins a tie."""
    if len(cutouts) == 1:
        return 0
    merits = list(map(_Merit.of, cutouts))
    best = max(merits)
    enough = best._replace(filled_near=min(best.filled_near, identity.ENOUGH_SKY), filled_far=0)
    noise = {
        number: cutout.rms_nearby * (cutout.mjy_per_unit or np.inf)
        for number, cutout in enumerate(cutouts)
        if merits[number] >= enough
    }
    too_noisy = identity.DEEPER * min(noise.values())
    deep = (number for number, rms in noise.items() if not rms > too_noisy)
    return max(deep, key=lambda number: merits[number])
