"""The images that are open, up to limits on their number and on the memory that they hold."""

import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from radioclf.errors import BadInput
from radioclf.images.fits_file import FitsFile
from radioclf.images.image import SkyImage
from radioclf.images.memory_image import MemoryImage
from radioclf.images.subimages import Footprint
from radioclf.sky.beam import Beam

T = TypeVar("T")

_MAX_OPEN_FILES = 64
_MAX_UNPACKED_BYTES = 48 * 2**20


class OpenImages:
    """Keeps recent images open, and closes them before those that are unpacked add up."""

    def __init__(self, beam: Beam | None, in_memory: Mapping[str, MemoryImage]) -> None:
        """A footprint only names an image that is `in_memory`, so that tasks stay small."""
        self._beam = beam
        self._in_memory = in_memory
        self._images: dict[Footprint, tuple[FitsFile, SkyImage]] = {}
        self._lock = threading.Lock()
        # Unlike __del__, this runs at exit while astropy is still whole.
        weakref.finalize(self, _close_all, self._images)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._beam, self._in_memory)

    def ask(self, footprint: Footprint, question: Callable[[SkyImage], T]) -> T:
        with self._lock:
            is_open = footprint in self._images
            file, image = self._images.pop(footprint) if is_open else self._open(footprint)
            self._images[footprint] = file, image
            self._close_oldest()
            try:
                return question(image)
            except BadInput:
                # When a disk comes back, its files have to be opened again.
                self._close(footprint)
                raise

    def _open(self, footprint: Footprint) -> tuple[FitsFile, SkyImage]:
        source = self._in_memory.get(footprint.name, footprint.path)
        file = FitsFile(source, footprint.name, self._beam)
        try:
            return file, file.image(footprint.hdu)
        except BadInput:
            file.close()
            raise

    def _close_oldest(self) -> None:
        def unpacked_bytes() -> int:
            return sum(
                4 * image.height * image.width if file.is_packed else image.bytes_kept
                for file, image in self._images.values()
            )

        while len(self._images) > 1 and (
            len(self._images) > _MAX_OPEN_FILES or unpacked_bytes() > _MAX_UNPACKED_BYTES
        ):
            self._close(next(iter(self._images)))

    def _close(self, footprint: Footprint) -> None:
        file, _ = self._images.pop(footprint)
        file.close()


def _close_all(images: dict[Footprint, tuple[FitsFile, SkyImage]]) -> None:
    for file, _ in images.values():
        file.close()
