"""What the arguments of ``classify`` are: a position, a catalogue or images."""

import os
from collections.abc import Container
from pathlib import Path

from radioclf.errors import BadInput, UsageError
from radioclf.sky.positions import angle_in
from radioclf.tables.formats import Format, input_format


def with_position_as_options(arguments: list[str], take_values: Container[str]) -> list[str]:
    """Turn ``10 -1.35`` into ``--ra 10 --dec -1.35``, before ``-1`` is taken for an option.

    `take_values` are the options that a value follows. A file of such a name stays a file.
    """
    loose = [
        index
        for index, word in enumerate(arguments)
        if not (index and arguments[index - 1] in take_values) and not os.path.exists(word)
        if angle_in(word.rstrip(","))
    ]
    # Each angle is one word, or three if it is sexagesimal.
    if len(loose) not in (2, 6) or {"--ra", "--dec"} & set(arguments):
        return arguments
    words = [arguments[index].rstrip(",") for index in loose]
    half = len(loose) // 2
    rest = [word for index, word in enumerate(arguments) if index not in loose]
    return ["--ra", " ".join(words[:half]), "--dec", " ".join(words[half:]), *rest]


def find_catalogue(paths: list[Path]) -> Path | None:
    """The catalogue among `paths`, or None if they are all images and folders."""
    if len(paths) == 1:
        return paths[0] if _is_catalogue(paths[0]) else None
    for path in paths:
        if input_format(path) not in (None, Format.FITS):
            raise UsageError(f"give the catalogue {path} alone, and each image after an --images")
    return None


def _is_catalogue(path: Path) -> bool:
    from radioclf.images.fits_file import FitsFile
    from radioclf.images.folders import SUFFIXES

    if not path.is_file():
        return not path.is_dir()  # A pipe, which can be read only once.
    try:
        with FitsFile(path) as file:
            return file.is_catalogue()
    except BadInput:
        return not path.name.lower().endswith(SUFFIXES)
