"""The one way from a stored row back to its pixels, and to its source in them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import BadInput, NoCoverage, Unclassifiable
from radioclf.images.cache import Cache
from radioclf.images.fits_file import FitsFile
from radioclf.images.given import ImageFile, ImagesLike, as_images, files_behind, without_folders
from radioclf.images.local import LocalImages
from radioclf.images.memory_image import is_memory_name
from radioclf.remote.images import RemoteImages
from radioclf.results import refinding
from radioclf.results.staleness import PixelCheck
from radioclf.results.table import ResultTable
from radioclf.settings import BeamLike, Network, as_beam, as_survey
from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position
from radioclf.sources.background import Sky
from radioclf.sources.batches import searched
from radioclf.sources.ragged import Indices
from radioclf.sources.segmentation import Segmentation
from radioclf.system.threads import map_ahead

Rows = tuple[int, ...]
Read = tuple[Rows, Sky | Unclassifiable]

_SAME_ARCSEC = 0.1
_IMAGES_IN_A_CHUNK = 48
# So many rows on one image are as much work as reading and searching a small one.
_ROWS_WORTH_AN_IMAGE = 8
_DOWNLOADS_AHEAD = 64


class Refound(NamedTuple):
    """Some rows, each with its image and source in the `segmentation`, or -1 for no source.

    A source `is_same` if it has the row's very centre. An earlier release may have seen another.
    """

    segmentation: Segmentation
    rows: Indices
    image: Indices
    number: Indices
    is_same: NDArray[np.bool_]

    def where(self, keep: NDArray[np.bool_]) -> "Refound":
        return self._replace(
            rows=self.rows[keep],
            image=self.image[keep],
            number=self.number[keep],
            is_same=self.is_same[keep],
        )


class Originals:
    """Reads `images` if there are any, or else the file or service that each row names.

    A `beam` takes the place of any that the rows record. It can be pickled, for another process.
    """

    def __init__(
        self,
        rows: ResultTable,
        images: "ImagesLike | None" = None,
        beam: BeamLike = None,
        network: Network | None = None,
    ) -> None:
        self.network = network or Network()
        self.given = without_folders(as_images(images))
        self.images = files_behind(self.given)
        """The files among the `given` images, which no output may replace."""
        self._origins = rows.text("image_source")
        self._files = {name: rows.file_named(name) for name in set(self._origins)}
        recorded = rows.result_text("given_beam")
        beam_of = {text: as_beam(text or None if beam is None else beam) for text in set(recorded)}
        self.beams = [beam_of[text] for text in recorded]
        self._local: dict[Beam | None, LocalImages] = {}
        self._surveys = [""] * len(rows) if self.given else rows.downloaded_from
        self._remote = {
            name: RemoteImages(self.network, as_survey(name)) for name in set(self._surveys) - {""}
        }
        offline = replace(self.network, offline=True)
        self._cached = {name: RemoteImages(offline, as_survey(name)) for name in self._remote}
        self._has_source = rows.has_source
        self._positions = rows.coordinates
        self._centres = rows.centres
        self._sizes = np.nan_to_num(rows.result("size_arcsec"))
        self._check = PixelCheck(rows)
        self._edited = refinding.parts_of_edited(rows)

    @property
    def downloads(self) -> bool:
        return bool(self._remote)

    @property
    def files(self) -> list[ImageFile]:
        """Those that pixels would come from, as far as they are still there."""
        return self.given or [*sorted(filter(None, self._files.values()))]

    def has(self, row: int) -> bool:
        is_seen = self._origins[row] or (self.given and self._has_source[row])
        return bool(is_seen and np.isfinite(self._positions[row]).all())

    def in_chunks(self, rows: Sequence[int]) -> list[list[int]]:
        """Deal rows out in chunks of like work, so that those which share pixels stay together."""
        some = np.array(rows, np.intp)
        if self.given and len(some):
            image = self._local_for(rows[0]).reading_order(self._centres[some])
        else:
            names = [(self._origins[row], row if self._surveys[row] else 0) for row in rows]
            number_of = {name: number for number, name in enumerate(sorted(set(names)))}
            image = np.array([number_of[name] for name in names], np.intp)
        _, image, rows_on_image = np.unique(image, return_inverse=True, return_counts=True)
        # So a crowded mosaic is a chunk by itself, and small files go together.
        work = np.clip(rows_on_image / _ROWS_WORTH_AN_IMAGE, 1, _IMAGES_IN_A_CHUNK)
        chunk = (work.cumsum() // _IMAGES_IN_A_CHUNK)[image]
        return [some[chunk == number].tolist() for number in np.unique(chunk)]

    def search(
        self,
        rows: Sequence[int],
        problems: dict[int, Unclassifiable],
        cached_only: Collection[int] = (),
    ) -> Iterator[Refound]:
        """A row whose pixels cannot be had, or no longer show its source, goes into `problems`."""
        unread: dict[Rows, Unclassifiable] = {}
        for segmentation, images in searched(self._read(rows, cached_only), unread):
            found = self._matched(segmentation, images)
            is_sure = found.is_same & self._check.has_same_peak(
                found.segmentation, found.rows, found.image, found.number
            )
            for row, image in zip(found.rows[~is_sure], found.image[~is_sure], strict=True):
                is_same_file = not (self.given or self._surveys[row])
                try:
                    self._check.check(row, segmentation.skies[image], is_same_file)
                except BadInput as problem:
                    problems[int(row)] = problem
            is_kept = np.array([row not in problems for row in found.rows.tolist()])
            if is_kept.any():
                yield found.where(is_kept)
        problems.update((row, problem) for some, problem in unread.items() for row in some)

    def _local_for(self, row: int) -> LocalImages:
        if (beam := self.beams[row]) not in self._local:
            self._local[beam] = LocalImages(self.given, Cache(self.network.cache_dir), beam)
        return self._local[beam]

    def _read(self, rows: Sequence[int], cached_only: Collection[int]) -> Iterator[Read]:
        local = [row for row in rows if not self._surveys[row]]
        yield from self._from_images(local) if self.given else self._from_named_files(local)
        if jobs := [(row, row in cached_only) for row in rows if self._surveys[row]]:
            threads = max(remote.concurrency for remote in self._remote.values())
            ready = map_ahead(self._download, jobs, threads, _DOWNLOADS_AHEAD)
            yield from chain.from_iterable(ready)

    def _from_images(self, rows: list[int]) -> Iterator[Read]:
        by_subimage = defaultdict(list)
        for row in rows:
            try:
                subimage = self._local_for(row).subimage_at(Position(*self._centres[row]))
                by_subimage[subimage, self.beams[row]].append(row)
            except Unclassifiable as problem:
                yield (row,), problem
        for (subimage, _), some in by_subimage.items():
            try:
                yield tuple(some), Sky.of(self._local_for(some[0]).subimage(subimage))
            except Unclassifiable as problem:
                yield tuple(some), problem

    def _from_named_files(self, rows: list[int]) -> Iterator[Read]:
        by_file = defaultdict(list)
        for row in rows:
            by_file[self._origins[row], self.beams[row]].append(row)
        for (name, beam), some in by_file.items():
            try:
                # All or nothing, so that no row is both read and failed.
                yield from list(self._from_file(name, beam, np.array(some)))
            except Unclassifiable as problem:
                is_named = name in str(problem)
                yield tuple(some), problem if is_named else type(problem)(f"{problem} ({name})")

    def _from_file(self, name: str, beam: Beam | None, rows: Indices) -> Iterator[Read]:
        if not (path := self._files[name]):
            if is_memory_name(name):
                raise BadInput(f"{name} was not a file, so give the image again with --images")
            what = f"{name} is not there any more" if name else "the row names no image"
            raise BadInput(f"{what}, so say where it is with --images")
        with FitsFile(path, name, beam) as file:
            for _, image in file.images():
                cells = image.cells_at(self._centres[rows])
                for cell in np.unique(cells[cells >= 0]).tolist():
                    yield tuple(rows[cells == cell].tolist()), Sky.of(image.subimage(cell))
                rows = rows[cells < 0]
                if not len(rows):
                    return
        yield tuple(rows.tolist()), NoCoverage(f"the position is outside the image ({name})")

    def _download(self, job: tuple[int, bool]) -> Read:
        row, is_cached_only = job
        survey = self._surveys[row]
        position = Position(*self._positions[row].tolist())
        # A giant was measured on a wider cutout.
        with suppress(Unclassifiable):
            return (row,), Sky.of(self._cached[survey].wider.cutout(position))
        try:
            remote = self._cached[survey] if is_cached_only else self._remote[survey]
            return (row,), Sky.of(remote.cutout(position))
        except Unclassifiable as problem:
            return (row,), problem

    def _matched(self, segmentation: Segmentation, images: dict[Rows, int]) -> Refound:
        rows = np.concatenate(list(images))
        image = np.repeat(list(images.values()), list(map(len, images)))
        pixel = np.concatenate(
            [
                segmentation.skies[number].cutout.pixels_of(self._centres[list(some)])
                for some, number in images.items()
            ]
        )
        segmentation = refinding.as_edited(segmentation, self._edited)
        number, arcsec = refinding.sources_centred_at(segmentation, image, pixel)
        slack = 2 * segmentation.survey.beam_arcsec + self._sizes[rows] / 2
        number[~self._has_source[rows] | (arcsec > slack)] = -1
        return Refound(segmentation, rows, image, number, (number >= 0) & (arcsec < _SAME_ARCSEC))
