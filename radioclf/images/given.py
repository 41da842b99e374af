"""The images that a caller gives: files, folders and images in memory, alone or in a list."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from radioclf.errors import UsageError
from radioclf.images.folders import find_fits
from radioclf.images.memory_image import NAME, MemoryImage, is_in_memory
from radioclf.system import files

if TYPE_CHECKING:
    import numpy as np
    from astropy.io import fits
    from astropy.nddata import Cutout2D, NDData
    from astropy.wcs import WCS

InMemory: TypeAlias = (
    "MemoryImage | bytes | IO[bytes] | fits.HDUList | fits.PrimaryHDU | fits.ImageHDU | NDData"
    " | Cutout2D | np.ndarray | tuple[np.ndarray, fits.Header | WCS]"
)
ImagesLike: TypeAlias = "str | Path | InMemory | Iterable[str | Path | InMemory]"
ImageFile: TypeAlias = Path | MemoryImage


def as_images(given: "ImagesLike | None") -> list[ImageFile]:
    """Copy what is in memory, and name it by its place in the list. A second call changes nothing.

    Call it first and pass its list on, since a pipe or a generator can be read only once.
    """
    if given is None:
        return []
    if isinstance(given, str | os.PathLike):
        return [Path(given)]
    if is_in_memory(given):
        return [as_memory_image(given)]
    if not isinstance(given, Iterable):
        raise _no_image(given)
    listed = list(given)
    if len(listed) == 1:
        return [_one(listed[0], NAME)]
    return [_one(one, f"{NAME}_{number}") for number, one in enumerate(listed)]


def as_memory_image(given: Any) -> MemoryImage:
    return given if isinstance(given, MemoryImage) else MemoryImage(given)


def without_folders(images: Iterable[ImageFile]) -> list[ImageFile]:
    """Replace each folder by the FITS files under it."""
    found: list[ImageFile] = []
    for image in images:
        found += find_fits([image]) if isinstance(image, Path) else [image]
    return found


def files_behind(images: Iterable[ImageFile]) -> list[Path]:
    """List the files that the images are, or were read from. No output may replace them."""
    return list(filter(None, map(file_behind, without_folders(images))))


def file_behind(image: ImageFile) -> Path | None:
    return image if isinstance(image, Path) else image.origin


def image_name(image: ImageFile) -> str:
    """As a table has it."""
    return files.path_text(image) if isinstance(image, Path) else image.name


def image_stamp(image: ImageFile) -> str:
    """Text that changes when the image does."""
    return files.stamp(image) if isinstance(image, Path) else f"{image.name} {image.digest}"


def _one(given: Any, name: str) -> ImageFile:
    if isinstance(given, str | os.PathLike):
        return Path(given)
    if not is_in_memory(given):
        raise _no_image(given)
    image = as_memory_image(given)
    return image.named(name) if image.name == NAME else image


def _no_image(given: Any) -> UsageError:
    return UsageError(
        "give a file, a folder, an image in memory or a list of them, and not a "
        f"{type(given).__name__}. An array goes with its header or WCS in a tuple"
    )
