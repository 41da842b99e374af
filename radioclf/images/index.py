"""Where each of the user's images lies, and which only repeat another.

The index of many files is kept from one run to the next.
"""

import hashlib
import io
import os
import re
from collections.abc import Iterable, Sequence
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
from radioclf.images.given import ImageFile
from radioclf.images.image import SkyImage
from radioclf.images.memory_image import MemoryImage
from radioclf.images.origin import other_quantity
from radioclf.images.subimages import Cells, Footprint
from radioclf.sky.beam import Beam
from radioclf.sky.matching import ARCSEC, SkyIndex
from radioclf.sky.survey import FIRST, NVSS
from radioclf.system.files import path_text, size_and_time

_WORTH_KEEPING_FILES = 16
_SAME_CENTRE_ARCSEC = 30.0
# What WSClean, CASA, DDFacet, PyBDSF, BANE and the surveys call the maps that go with an image.
_BY_PRODUCT = re.compile(
    r"res|resid|residuals?|rmsd?|noise|sigma|var|variance|err|error|snr|model|psf|beam|pb|dirty"
    r"|mask|weights?|wt|sumwt|bkg|background|mean|alpha|spix"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TILE = re.compile(r"(\d{5}[+-]\d{5})([A-Z]?)(?![A-Za-z\d])", re.ASCII)


FACTS = np.dtype(
    [
        ("hdu", int),
        ("centre", float, 2),
        ("inner_arcsec", float),
        ("outer_arcsec", float),
        ("to_pixels", complex, 2),
        ("cells", int, 4),
        ("is_first", bool),
        ("is_nvss", bool),
        ("by_product", int),
        ("tile", "S11"),
        ("version", "S1"),
    ]
)
"""What is known of an image without opening it again.

The circles fit inside it and round it. `to_pixels` has the steps for an arcsecond east and north.
`by_product` counts the signs, in its name or header, of a residual, a noise map or the like.
`tile` and `version` are for a FIRST tile or a subimage of one, as in ``10510+30456`` and ``E``.
"""


@dataclass(frozen=True)
class Index:
    """`stamps` has a row for each of `paths`, and the other arrays have one for each image.

    The paths are from `folder`, since a cluster's workers start in another. Among them are the
    names of the images that are `in_memory`.
    """

    folder: Path
    paths: list[str]
    stamps: NDArray[np.int64]
    file: NDArray[np.intp]
    facts: NDArray
    is_repeat: NDArray[np.bool_]
    unreadable: list[BadInput]
    tables: list[str]
    in_memory: dict[str, MemoryImage]

    @classmethod
    def of(cls, given: Sequence[ImageFile], cache: Cache | None, beam: Beam | None) -> Self:
        """Only the files that are new, or whose size or time has changed, are opened."""
        in_memory = {one.name: one for one in given if isinstance(one, MemoryImage)}
        paths = []
        for one in given:
            paths += [one.name] if isinstance(one, MemoryImage) else fits_names([one])
        names = np.array(_joined(paths).split(b"\0"))
        stamps = np.array([_size_and_time(path, in_memory) for path in paths], np.int64)
        cache = cache if len(paths) - len(in_memory) >= _WORTH_KEEPING_FILES else None
        where = _joined(map(str, [__version__, Path.cwd(), tuple(beam or ()), *given]))
        key = DERIVED + hashlib.sha256(where).hexdigest()
        kept = _unpacked(cache.get(key) if cache else None)
        file, facts = _unchanged(kept, names, stamps)

        unreadable = []
        tables = []
        numbers: list[int] = []
        rows = []
        for number in np.flatnonzero(np.bincount(file, minlength=len(paths)) == 0).tolist():
            source = in_memory.get(paths[number]) or Path(paths[number])
            path = source if isinstance(source, Path) else Path(source.file_name)
            try:
                with FitsFile(source, beam=beam) as opened:
                    rows += [_facts_of(path, hdu, image) for hdu, image in opened.images()]
            except NoImage:
                tables.append(paths[number])
            except BadInput as problem:
                unreadable.append(type(problem)(f"{source}: {problem}"))
            numbers += [number] * (len(rows) - len(numbers))
        if kept and not rows and np.array_equal(file, kept["files"]):
            repeats = kept["is_repeat"]
            return cls(
                Path.cwd(), paths, stamps, file, facts, repeats, unreadable, tables, in_memory
            )

        file = np.append(file, numbers).astype(np.intp)
        facts = np.append(facts, np.array(rows, FACTS))
        order = file.argsort(kind="stable")
        file = file[order]
        facts = facts[order]
        repeats = _are_repeats(facts, file) if len(file) > 1 else np.zeros(len(file), bool)
        if cache:
            stream = io.BytesIO()
            np.savez(stream, names=names, stamps=stamps, files=file, facts=facts, is_repeat=repeats)
            cache.put(key, stream.getvalue())
        return cls(Path.cwd(), paths, stamps, file, facts, repeats, unreadable, tables, in_memory)

    def fingerprint(self) -> str:
        """Hash what is known of the images. A table among them may be this run's own output."""
        kept = ~np.isin(self.paths, self.tables)
        names = _joined([str(self.folder), *compress(self.paths, kept)])
        return hashlib.sha256(names + self.stamps[kept].tobytes()).hexdigest()

    def file_name(self, path: str) -> str:
        """Give an image in memory the name of the file that it was read from, if there was one."""
        return self.in_memory[path].file_name if path in self.in_memory else path

    def has_changed(self, footprint: Footprint) -> bool:
        is_file = footprint.name not in self.in_memory
        return is_file and size_and_time(footprint.path) != footprint.stamp

    def footprint(self, image: int) -> Footprint:
        path = Path(self.paths[self.file[image]])
        facts = self.facts[image]
        size, time = self.stamps[self.file[image]].tolist()
        cells = Cells(*facts["cells"].tolist())
        return Footprint(
            self.folder / path, path_text(path), int(facts["hdu"]), (size, time), cells
        )


def _size_and_time(path: str, in_memory: dict[str, MemoryImage]) -> tuple[int, int]:
    return in_memory[path].size_and_time if path in in_memory else size_and_time(path)


def _facts_of(path: Path, hdu: int, image: SkyImage) -> tuple[Any, ...]:
    sides = image.sides_arcsec
    words = _WORD.findall(f"{path.name} {image.cards.text('EXTNAME')}")
    tile = _TILE.match(path.name) or _TILE.match(image.cards.text("FIELDNAM"))
    by_product_signs = [word for word in words if _BY_PRODUCT.fullmatch(word.lower())]
    if quantity := other_quantity(image.cards, path.name):
        by_product_signs.append(quantity)
    return (
        hdu,
        image.centre,
        min(sides) / 2,
        # Far from its centre, a projection can put more sky in a pixel.
        np.hypot(*sides) / 2 * (1.02 + max(sides) * ARCSEC / 2),
        (1, 1j) @ np.linalg.pinv(image.to_sky),
        image.cells,
        image.survey.name == FIRST.name,
        image.survey.name == NVSS.name,
        len(by_product_signs),
        *(tile.groups() if tile else ("", "")),
    )


def _are_repeats(facts: NDArray, file: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The by-products of an image that is there, and all but a tile's last version."""
    repeats = np.zeros(len(facts), bool)
    doubtful = np.flatnonzero((facts["by_product"] > 0) | (facts["tile"] != b""))
    which, others = SkyIndex(facts["centre"]).around_each(
        facts["centre"][doubtful], _SAME_CENTRE_ARCSEC
    )
    rows = doubtful[which]
    one = facts[rows]
    other = facts[others]
    # A PSF is often made twice as wide as its image.
    accompanies = (other["by_product"] < one["by_product"]) & (
        other["outer_arcsec"] > 0.45 * one["outer_arcsec"]
    )
    repeats[rows[accompanies]] = True
    # FIRST gave a tile a later letter each time that it was made again.
    is_replaced = (other["tile"] == one["tile"]) & (other["version"] > one["version"])
    is_replaced &= (other["inner_arcsec"] > 0.95 * one["inner_arcsec"]) & ~repeats[others]
    # A later extension on the same grid is a noise map or a weight, not more sky.
    images = np.flatnonzero(~repeats)
    grids = np.column_stack([file, facts["centre"]])[images]
    _, first_on_each_grid = np.unique(grids, return_index=True, axis=0)
    repeats[np.delete(images, first_on_each_grid)] = True
    repeats[rows[is_replaced]] = True
    return repeats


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
    is_unchanged = (now >= 0) & (stamps[now] == kept["stamps"]).all(axis=1)
    holds = is_unchanged[kept["files"]]
    return now[kept["files"][holds]], kept["facts"][holds]
