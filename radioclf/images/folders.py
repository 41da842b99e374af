"""Finding the FITS files in folders."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from radioclf.errors import RadioclfError

log = logging.getLogger(__name__)

SUFFIXES = tuple(
    name + packing for name in (".fits", ".fit", ".fts") for packing in ("", ".fz", ".gz", ".bz2")
)


def find_fits(paths: Iterable[str | Path]) -> list[Path]:
    """The files as given, with each folder replaced by the FITS files under it, sorted by name."""
    return list(map(Path, fits_names(paths)))


def fits_names(paths: Iterable[str | Path]) -> list[str]:
    """As `find_fits`. A `Path` for each of a survey's tiles takes longer than one position does."""
    found = []
    for path in (one if isinstance(one, Path) else Path(one) for one in paths):
        if not path.is_dir():
            found.append(str(path))
            continue
        inside = sorted(_fits_under(path))
        if not inside:
            raise RadioclfError(f"there are no FITS files in {path}")
        found += inside
    return found


def _fits_under(top: Path) -> Iterator[str]:
    """Linked folders come last, so that each folder is met once, by its own name if it can be."""
    starts = [top]
    seen = set(top.resolve().parents)
    for start in starts:
        for name, subfolders, files in os.walk(start, onerror=_note_unlisted):
            folder = Path(name)
            if (real := folder.resolve()) in seen:
                subfolders.clear()
                continue
            seen.add(real)
            subfolders.sort()
            starts += [folder / sub for sub in subfolders if (folder / sub).is_symlink()]
            prefix = str(folder / "*").removesuffix("*")
            # Hidden files include the "._name.fits" that macOS leaves beside each real one.
            yield from (prefix + f for f in files if f.lower().endswith(SUFFIXES) and f[0] != ".")


def _note_unlisted(error: OSError) -> None:
    log.warning("Skipped the folder %s: %s", error.filename, error.strerror)
