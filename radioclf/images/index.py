"""Where each of the user's images lies. That of many files is kept from one run to the next."""

import hashlib
import io
import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from radioclf import __version__
from radioclf.errors import BadInput, NoImage
from radioclf.images.cache import DERIVED, Cache
from radioclf.images.fits_file import FitsFile
from radioclf.images.folders import fits_names
from radioclf.images.footprints import FACTS, facts_of, is_repeat
from radioclf.images.subimages import Cells, Footprint
from radioclf.sky.beam import Beam
from radioclf.system.files import path_text, size_and_time

_WORTH_KEEPING_FILES = 16


@dataclass(frozen=True)
class Index:
    """`stamps` has a row for each of `paths`, and the other arrays have one for each image.

    The paths are from `folder`, since a cluster's workers start in another.
    """

    folder: Path
    paths: list[str]
    stamps: NDArray[np.int64]
    file: NDArray[np.intp]
    facts: NDArray
    is_repeat: NDArray[np.bool_]
    unreadable: list[BadInput]
    tables: list[str]

    @classmethod
    def of(cls, given: list[Path], cache: Cache | None, beam: Beam | None) -> Self:
        """Only the files that are new, or whose size or time has changed, are opened."""
        paths = fits_names(given)
        names = np.array(_joined(paths).split(b"\0"))
        stamps = np.array(list(map(size_and_time, paths)), np.int64)
        cache = cache if len(paths) >= _WORTH_KEEPING_FILES else None
        where = _joined(map(str, [__version__, Path.cwd(), tuple(beam or ()), *given]))
        key = DERIVED + hashlib.sha256(where).hexdigest()
        kept = _unpacked(cache.get(key) if cache else None)
        file, facts = _unchanged(kept, names, stamps)

        unreadable, tables, numbers, rows = [], [], list[int](), []
        for number in np.flatnonzero(np.bincount(file, minlength=len(paths)) == 0).tolist():
            try:
                with FitsFile(path := Path(paths[number]), beam=beam) as opened:
                    rows += [facts_of(path, hdu, image) for hdu, image in opened.images()]
            except NoImage:
                tables.append(paths[number])
            except BadInput as problem:
                unreadable.append(type(problem)(f"{path}: {problem}"))
            numbers += [number] * (len(rows) - len(numbers))
        if kept and not rows and np.array_equal(file, kept["files"]):
            return cls(
                Path.cwd(), paths, stamps, file, facts, kept["is_repeat"], unreadable, tables
            )

        file = np.append(file, numbers).astype(np.intp)
        facts = np.append(facts, np.array(rows, FACTS))
        order = file.argsort(kind="stable")
        file, facts = file[order], facts[order]
        repeats = is_repeat(facts, file) if len(file) > 1 else np.zeros(len(file), bool)
        if cache:
            arrays: dict[str, Any] = {
                "names": names,
                "stamps": stamps,
                "files": file,
                "facts": facts,
            }
            np.savez(stream := io.BytesIO(), is_repeat=repeats, **arrays)
            cache.put(key, stream.getvalue())
        return cls(Path.cwd(), paths, stamps, file, facts, repeats, unreadable, tables)

    def fingerprint(self) -> str:
        """Hash what is known of the images. A table among them may be this run's own output."""
        kept = ~np.isin(self.paths, self.tables)
        names = _joined([str(self.folder), *compress(self.paths, kept)])
        return hashlib.sha256(names + self.stamps[kept].tobytes()).hexdigest()

    def footprint(self, image: int) -> Footprint:
        path, facts = Path(self.paths[self.file[image]]), self.facts[image]
        size, time = self.stamps[self.file[image]].tolist()
        cells = Cells(*facts["cells"].tolist())
        return Footprint(
            self.folder / path, path_text(path), int(facts["hdu"]), (size, time), cells
        )


def _joined(names: Iterable[str]) -> bytes:
    return os.fsencode("\0".join(names))


def _unpacked(kept: bytes | None) -> dict[str, NDArray]:
    return dict(np.load(io.BytesIO(kept))) if kept else {}


def _unchanged(
    kept: dict[str, NDArray], names: NDArray, stamps: NDArray
) -> tuple[NDArray[np.intp], NDArray]:
    """The kept facts that still hold, with the number that each one's file has now."""
    if not kept or kept["facts"].dtype != FACTS:
        return np.empty(0, np.intp), np.empty(0, FACTS)
    number_of = {name: number for number, name in enumerate(names.tolist())}
    now = np.array([number_of.get(name, -1) for name in kept["names"].tolist()])
    holds = ((now >= 0) & (stamps[now] == kept["stamps"]).all(axis=1))[kept["files"]]
    return now[kept["files"][holds]], kept["facts"][holds]
