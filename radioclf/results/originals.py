"""Finding the sources of a table of results again, in the pixels that they were measured on."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from radioclf.errors import BadInput, NoCoverage, Unclassifiable
from radioclf.images.cache import Cache
from radioclf.images.cutout import Cutout
from radioclf.images.fits_file import FitsFile
from radioclf.images.local import LocalImages
from radioclf.remote.images import RemoteImages
from radioclf.results.rows import NO_CLASS, ResultTable
from radioclf.results.staleness import PixelCheck
from radioclf.settings import Network, as_survey
from radioclf.sky.beam import Beam
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.sources.background import Sky
from radioclf.sources.batches import searched
from radioclf.sources.peaks import interpolated
from radioclf.sources.ragged import Complex, Indices
from radioclf.sources.segmentation import Segmentation
from radioclf.sources.segments import AROUND
from radioclf.system.threads import map_ahead

Rows = tuple[int, ...]
Read = tuple[Rows, Sky | Unclassifiable]

_SAME_ARCSEC, _SAME_MJY = 0.1, 0.01
_IMAGES_AT_ONCE = 48


class Refound(NamedTuple):
    """Some rows, each with its image and source in the `segmentation`, or -1 for no source.

    A source `is_same` if it has the row's very centre. An earlier release may have seen another.
    """

    segmentation: Segmentation
    rows: Indices
    image: Indices
    number: Indices
    is_same: np.ndarray


class Originals:
    """Reads `images` if there are any, or else the file or service that each row names."""

    def __init__(
        self, rows: ResultTable, images: list[Path], network: Network, beam: Beam | None
    ) -> None:
        self._beam, self._origins = beam, rows.text("image_source")
        self._given = LocalImages(images, Cache(network.cache_dir), beam) if images else None
        self._surveys = [""] * len(rows) if images else rows.downloaded_from
        self._remote = {
            (name, may_download): RemoteImages(setting, as_survey(name))
            for name in set(self._surveys) - {""}
            for may_download, setting in ((True, network), (False, replace(network, offline=True)))
        }
        self._files = {name: rows.image_file(name) for name in set(self._origins)}
        self._has_source, self._positions = rows.labels != NO_CLASS, rows.coordinates
        self._centres = np.where(self._has_source[:, None], rows.centres, rows.coordinates)
        self._sizes, self._pixels = np.nan_to_num(rows.result("size_arcsec")), PixelCheck(rows)
        self._peaks = rows.result("peak_mjy")
        self._parts = rows.result_text("parts")

    @property
    def downloads(self) -> bool:
        return bool(self._remote)

    @property
    def files(self) -> list[Path]:
        return [path for path in self._files.values() if path]

    def has(self, row: int) -> bool:
        is_seen = self._origins[row] or (self._given and self._has_source[row])
        return bool(is_seen and np.isfinite(self._positions[row]).all())

    def in_chunks(self, rows: Collection[int]) -> list[list[int]]:
        """Deal rows out so that those which share pixels stay together."""
        some = np.array(list(rows), np.intp)
        if self._given:
            turns = self._given.turns(self._centres[some])
        else:
            names = [(self._origins[row], row * bool(self._surveys[row])) for row in rows]
            number_of = {name: number for number, name in enumerate(sorted(set(names)))}
            turns = np.array([number_of[name] for name in names], np.intp)
        chunk = np.unique(turns, return_inverse=True)[1]
        # A mosaic is a chunk by itself, and small files go together.
        chunk = (np.bincount(chunk).clip(max=8 * _IMAGES_AT_ONCE) / 8).clip(1).cumsum()[chunk]
        chunk = (chunk // _IMAGES_AT_ONCE).astype(np.intp)
        return [some[chunk == number].tolist() for number in np.unique(chunk)]

    def search(
        self,
        rows: list[int],
        problems: dict[int, Unclassifiable],
        cached_only: Collection[int] = (),
    ) -> Iterator[Refound]:
        """A row whose pixels cannot be had, or no longer show its source, goes into `problems`."""
        unread: dict[Rows, Unclassifiable] = {}
        for segmentation, images in searched(self._read(rows, cached_only), unread):
            found = self._matched(segmentation, images)
            is_kept = np.ones(len(found.rows), bool)
            for index in np.flatnonzero(~(found.is_same & self._has_same_peak(found))).tolist():
                row, sky = int(found.rows[index]), segmentation.skies[found.image[index]]
                position = Position(*self._positions[row].tolist())
                pixel = sky.cutout.pixel_of(position)
                try:
                    window = sky.cutout.window(pixel, position, sky.rms_at(pixel))
                    self._pixels.check(row, window, not (self._given or self._surveys[row]))
                except BadInput as problem:
                    problems[row], is_kept[index] = problem, False
            if is_kept.any():
                yield Refound(found.segmentation, *(column[is_kept] for column in found[1:]))
        problems.update((row, problem) for some, problem in unread.items() for row in some)

    def _has_same_peak(self, found: Refound) -> np.ndarray:
        """A quick look, which spares nearly every row the search for its peak."""
        segmentation, survey = found.segmentation, found.segmentation.survey
        if not found.is_same.any():
            return found.is_same
        xy = (
            np.round(segmentation.sources.peak_xy[found.number] / survey.pixel_arcsec)[:, None]
            + AROUND
        )
        patches = segmentation.islands.read(found.image, xy.imag.astype(int), xy.real.astype(int))
        unit = np.array([sky.cutout.mjy_per_unit or np.nan for sky in segmentation.skies])
        with np.errstate(invalid="ignore", divide="ignore"):
            peaks = interpolated(
                patches.reshape(-1, 3, 3), survey.beam.minor_arcsec / survey.pixel_arcsec
            )
        return abs(peaks * unit[found.image] - self._peaks[found.rows]) < _SAME_MJY

    def _read(self, rows: list[int], cached_only: Collection[int]) -> Iterator[Read]:
        by_image, downloaded = defaultdict(list), []
        for row in rows:
            try:
                if self._surveys[row]:
                    downloaded.append((row, row not in cached_only))
                elif self._given:
                    by_image[self._given.subimage_at(Position(*self._centres[row]))].append(row)
                else:
                    by_image[self._origins[row]].append(row)  # type: ignore[index]
            except Unclassifiable as problem:
                yield (row,), problem
        for image, some in by_image.items():
            try:
                if self._given:
                    yield tuple(some), Sky.of(self._given.subimage(image))
                else:
                    yield from list(self._from_file(str(image), some))
            except Unclassifiable as problem:
                yield tuple(some), problem
        if downloaded:
            threads = max(remote.concurrency for remote in self._remote.values())
            yield from chain.from_iterable(map_ahead(self._download, downloaded, threads, 64))

    def _from_file(self, name: str, rows: list[int]) -> Iterator[Read]:
        if not (path := self._files[name]):
            raise BadInput(f"{name} is not there any more, so say where it is with --images")
        left = np.array(rows)
        with FitsFile(path, name, self._beam) as file:
            for _, image in file.images():
                cells = image.cells_at(self._centres[left])
                for cell in np.unique(cells[cells >= 0]).tolist():
                    yield tuple(left[cells == cell].tolist()), Sky.of(image.subimage(cell))
                if not len(left := left[cells < 0]):
                    return
        yield tuple(left.tolist()), NoCoverage(f"the position is outside the image ({name})")

    def _download(self, job: tuple[int, bool]) -> Read:
        (row, may_download), survey = job, self._surveys[job[0]]
        position = Position(*self._positions[row].tolist())
        # A giant was measured on a wider cutout.
        with suppress(Unclassifiable):
            return (row,), Sky.of(self._remote[survey, False].wider.cutout(position))
        try:
            return (row,), Sky.of(self._remote[survey, may_download].cutout(position))
        except Unclassifiable as problem:
            return (row,), problem

    def _matched(self, segmentation: Segmentation, images: dict[Rows, int]) -> Refound:
        rows, skies = np.concatenate(list(images)), segmentation.skies
        image = np.repeat(list(images.values()), list(map(len, images)))
        pixel = np.concatenate(
            [skies[n].cutout.pixels_of(self._centres[list(some)]) for some, n in images.items()]
        )
        segmentation = self._as_edited(segmentation, rows, image)
        number, arcsec = sources_centred_at(segmentation, image, pixel)
        slack = 2 * segmentation.survey.beam_arcsec + self._sizes[rows] / 2
        number[~self._has_source[rows] | (arcsec > slack)] = -1
        return Refound(segmentation, rows, image, number, (number >= 0) & (arcsec < _SAME_ARCSEC))

    def _as_edited(self, segmentation: Segmentation, rows: Indices, image: Indices) -> Segmentation:
        edited = [
            pair for pair in zip(rows.tolist(), image.tolist(), strict=True) if self._parts[pair[0]]
        ]
        if not edited:
            return segmentation
        labels = (segmentation := segmentation.in_parts()).source_of.copy()
        for row, own in edited:
            islands = islands_at(segmentation, own, parse_parts(self._parts[row]))
            labels[islands[islands >= 0]] = len(segmentation.sources) + row
        return segmentation.regrouped(labels).rejoined()


def sources_centred_at(
    segmentation: Segmentation, image: Indices, pixel: Complex
) -> tuple[Indices, np.ndarray]:
    """Find the source whose centre is nearest to each place, or -1, and the arcseconds to it."""
    survey, number, arcsec = segmentation.survey, np.full(len(image), -1), np.full(len(image), 1e9)
    place, near, _ = segmentation.near(image, pixel, 2 * survey.beam_arcsec)
    if len(place):
        numbers, which = np.unique(near, return_inverse=True)
        apart = abs(segmentation.segments(numbers).centre[which] - pixel[place])
        nearest_last = np.argsort(-apart)
        number[place[nearest_last]] = near[nearest_last]
        arcsec[place[nearest_last]] = apart[nearest_last] * survey.pixel_arcsec
    return number, arcsec


def islands_at(segmentation: Segmentation, image: int, positions: Coordinates) -> Indices:
    cutout: Cutout = segmentation.skies[image].cutout
    pixels = cutout.pixels_of(positions).tolist()
    return np.array([segmentation.island_at(image, pixel) for pixel in pixels], np.intp)


def parse_parts(text: str) -> Coordinates:
    """Read the column ``parts``. What is not positions names none."""
    try:
        return np.array([part.split() for part in text.split(";")], float).reshape(-1, 2)
    except ValueError:
        return np.empty((0, 2))
