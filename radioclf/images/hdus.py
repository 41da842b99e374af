"""The sky images among a file's HDUs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from radioclf.errors import BadInput, NoImage, Unclassifiable
from radioclf.images.cutout import Cutout
from radioclf.images.image import SkyImage
from radioclf.images.pixels import reading_fits
from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position
from radioclf.sky.survey import Survey

SideFor = Callable[[Survey], int]
"""Gives the pixels across a cutout from an image of a survey."""


class Hdus:
    """Each HDU's data are as stored: its header says how they are to be scaled."""

    def __init__(
        self, hdus: Sequence[Any], name: str, stream: Any, beam: Beam | None, file_name: str
    ) -> None:
        self._file_name = file_name
        self._beam = beam
        self._hdus = hdus
        self.name = name
        self._plain_stream = stream

    def images(self) -> Iterator[tuple[int, SkyImage]]:
        """Each sky image with its HDU's index. Raises `BadInput` if there is none."""
        problem: BadInput | None = None
        found = False
        with reading_fits():
            for index, hdu in enumerate(self._hdus):
                if _is_image(hdu):
                    try:
                        yield index, self.image(index)
                        found = True
                    except BadInput as error:
                        if not error.is_final:
                            raise
                        problem = problem or error
        if not found:
            kind = NoImage if self.is_catalogue() else BadInput
            raise problem or kind("the FITS file holds no image")

    def first_image(self) -> SkyImage:
        _, image = next(self.images())
        return image

    def image(self, index: int) -> SkyImage:
        with reading_fits():
            hdu = self._hdus[index]
            primary = self._hdus[0].header if index else None
            return SkyImage(
                hdu,
                self.name,
                primary,
                lambda: self._beams_table,
                self._plain_stream,
                self._beam,
                self._file_name,
            )

    def is_catalogue(self) -> bool:
        """Whether the file holds a table, and no image."""
        with reading_fits():
            return not any(map(_is_image, self._hdus)) and any(_is_table(hdu) for hdu in self._hdus)

    def central_cutout(self, side_for: SideFor | None = None) -> Cutout:
        """The sky at the centre of the first image."""
        image = self.first_image()
        with _placed(image):
            return image.cutout(side=side_for(image.survey) if side_for else None)

    def central_subimage(self) -> tuple[Position, Cutout]:
        """The centre of the first image, and the subimage that holds it."""
        image = self.first_image()
        with _placed(image):
            return image.centre, image.subimage(image.cell_at(image.centre))

    @cached_property
    def _beams_table(self) -> Any:
        tables = (hdu for hdu in self._hdus if _is_table(hdu))
        return next((table for table in tables if table.name == "BEAMS"), None)


@contextmanager
def _placed(image: SkyImage) -> Iterator[None]:
    try:
        yield
    except Unclassifiable as problem:
        problem.position = image.centre
        raise


def _is_table(hdu: Any) -> bool:
    return not hdu.is_image and hasattr(hdu, "columns")


def _is_image(hdu: Any) -> bool:
    return hdu.is_image and len(hdu.shape) >= 2 and all(hdu.shape)
