"""From things to classify to their sources, or to all the sources in subimages of sky."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from radioclf.errors import BadInput, Unclassifiable
from radioclf.images.cutout import Cutout, ImageSource
from radioclf.images.fits_file import FitsFile
from radioclf.images.given import ImageFile
from radioclf.images.hdus import SideFor
from radioclf.images.local import LocalImages, Unreadable
from radioclf.images.memory_image import MemoryImage
from radioclf.images.subimages import Subimage
from radioclf.remote.images import RemoteImages
from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position
from radioclf.source_table import SourceTable
from radioclf.sources.background import Sky
from radioclf.sources.batches import searched
from radioclf.sources.matching import Found, find_at, may_go_on
from radioclf.sources.mosaic import Mosaic
from radioclf.sources.unplaced import problem_of
from radioclf.status import Flag
from radioclf.target import Target

Read = tuple[Position | None, Sky | Unclassifiable]
"""A target's own pixels, with the position in them that is asked about."""


class Lookup:
    def __init__(self, images: ImageSource, beam: Beam | None = None) -> None:
        """The `beam` is for targets that are images."""
        self.images = images
        self.beam = beam
        self._mosaic = Mosaic(images) if isinstance(images, LocalImages) else None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.images, self.beam)

    def on(self, image: ImageFile) -> "Lookup":
        """Make a lookup of positions in this one image. Damage to it becomes each row's problem."""
        try:
            with FitsFile(image, beam=self.beam) as file:
                file.first_image()
        except BadInput as problem:
            return Lookup(Unreadable(problem), self.beam)
        return Lookup(LocalImages([image], beam=self.beam), self.beam)

    def find(self, targets: Sequence[Target]) -> Iterator[Found]:
        """In any order, a batch at a time, so that few pixels are held at once."""
        positions: dict[int, Position] = {}
        subimages: dict[int, Subimage] = {}
        with_own_pixels = []
        for number, target in enumerate(targets):
            if self._mosaic and isinstance(target.where, Position):
                positions[number] = target.where
            elif self._mosaic and isinstance(target.where, Subimage):
                subimages[number] = target.where
            else:
                with_own_pixels.append(number)
        if self._mosaic and positions:
            yield from self._mosaic.at(positions)
        if self._mosaic and subimages:
            yield from self._mosaic.everything_in(subimages)
        read = ((number, self.read(targets[number])) for number in with_own_pixels)
        yield from self.among(targets, read)

    def read(self, target: Target) -> Read:
        """For a file, or a position that is downloaded. Safe to call from many threads."""
        position = target.seen_from or target.position
        try:
            if position:
                return position, Sky.of(self.images.cutout(position))
            with _opened(target, self.beam) as hdus:
                position, cutout = hdus.central_subimage()
            return position, Sky.of(cutout)
        except Unclassifiable as problem:
            problem.position = position or problem.position
            return position, problem

    def among(self, targets: Sequence[Target], read: Iterable[tuple[int, Read]]) -> Iterator[Found]:
        """As `find`, for targets that are `read` already."""
        for matches, problems in self._among(targets, read):
            if isinstance(self.images, RemoteImages) and matches.size:
                is_downloaded = [bool(targets[n].position) for n in matches.target.tolist()]
                if len(rows := np.flatnonzero(may_go_on(matches) & is_downloaded)):
                    yield from (
                        self._wider(self.images, targets, matches.take([row])) for row in rows
                    )
                    matches = matches.take(np.setdiff1d(np.arange(matches.size), rows))
            yield Found(matches, {n: problem_of(targets[n], one) for n, one in problems.items()})

    def _wider(self, images: RemoteImages, targets: Sequence[Target], match: SourceTable) -> Found:
        """Look again in a wider cutout, for a source that may be a giant."""
        number = int(match.target[0])
        read = Lookup(images.wider).read(targets[number])
        found = [one for one in self._among(targets, [(number, read)]) if one.matches.size]
        if not found:
            reason = "the source may go on past the cutout, and no wider one could be had"
            match.flag(Flag.LOWER_LIMIT, np.ones(1, bool), reason)
        return found[0] if found else Found(match, {})

    def _among(
        self, targets: Sequence[Target], read: Iterable[tuple[int, Read]]
    ) -> Iterator[Found]:
        problems: dict[tuple[int, Any], Unclassifiable] = {}
        skies = (((number, position), sky) for number, (position, sky) in read)
        for segmentation, images in searched(skies, problems):
            numbers, asked = zip(*images, strict=True)
            pixels = [
                sky.cutout.pixel_of(at) for sky, at in zip(segmentation.skies, asked, strict=True)
            ]
            found = find_at(
                segmentation,
                targets=np.array(numbers),
                image=np.arange(len(images)),
                positions=np.array(asked),
                pixel=np.array(pixels),
            )
            _back_to_own_positions(found.matches, targets)
            yield found
        yield Found(SourceTable(), {number: problem for (number, _), problem in problems.items()})

    def source(self, target: Target) -> SourceTable:
        """Find one target's source: a table of one row, or of none."""
        return next(
            (found.matches for found in self.find([target]) if found.matches.size), SourceTable()
        )

    def cutout(self, target: Target, side_for: SideFor | None = None) -> Cutout:
        """The sky round a target, as its image has it. Of a file, less may be asked for."""
        if isinstance(target.where, Position):
            return self.images.cutout(target.where)
        with _opened(target, self.beam) as hdus:
            return hdus.central_cutout(side_for)


def _opened(target: Target, beam: Beam | None) -> FitsFile:
    if isinstance(target.where, Path | MemoryImage):
        return FitsFile(target.where, target.file_name, beam)
    raise BadInput(target.problem)


def _back_to_own_positions(matches: SourceTable, targets: Sequence[Target]) -> None:
    """A row may have been looked for from another row's position."""
    for row, number in enumerate(matches.target.tolist()):
        if targets[number].seen_from and (position := targets[number].position):
            matches.ra_deg[row], matches.dec_deg[row] = position
            matches.pixel[row] = matches.cutout[row].pixel_of(position)
