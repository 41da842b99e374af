"""A large image as a fixed grid of overlapping subimages, each small enough to search at once."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.images.cutout import Cutout

# A subimage's own part, and the context round it, which holds a 10' galaxy whole.
CELL_PIXELS = 1600
MARGIN_CUTOUTS = 170 / 300


class Cells(NamedTuple):
    """An image's size in its own pixels, and how many cells it has along each side."""

    width: int
    height: int
    across: int
    down: int

    @classmethod
    def of(cls, width: int, height: int, stretch: NDArray[np.float64]) -> "Cells":
        """No cell is longer than `CELL_PIXELS`, also once each axis has had its `stretch`."""
        across, down = (
            max(math.ceil(pixels * max(1, factor) / CELL_PIXELS - 0.01), 1)
            for pixels, factor in zip((width, height), stretch, strict=True)
        )
        return cls(width, height, across, down)

    @property
    def number(self) -> int:
        return self.across * self.down

    @property
    def sides(self) -> tuple[float, float]:
        return self.width / self.across, self.height / self.down

    def at(self, pixels: Any) -> NDArray[np.intp]:
        """The number of the cell that each ``column + i row`` is in, or is nearest to."""
        wide, tall = self.sides
        column = np.clip((pixels.real + 0.5) // wide, 0, self.across - 1)
        row = np.clip((pixels.imag + 0.5) // tall, 0, self.down - 1)
        return (row * self.across + column).astype(np.intp)

    def middle(self, cell: int) -> complex:
        row, column = divmod(cell, self.across)
        wide, tall = self.sides
        return complex((column + 0.5) * wide - 0.5, (row + 0.5) * tall - 0.5)


class Footprint(NamedTuple):
    """One image in a file. `stamp` is the file's size and time when it was indexed."""

    path: Path
    name: str
    hdu: int
    stamp: tuple[int, int]
    cells: Cells


class Subimage(NamedTuple):
    footprint: Footprint
    cell: int

    def owns(self, cutout: Cutout, pixels: NDArray[np.complex128]) -> NDArray[np.bool_]:
        """Whether each of the subimage's pixels is in its cell, and not in the margin."""
        if not cutout.placement:
            return np.ones(len(pixels), bool)
        in_image = cutout.placement.in_image(pixels - cutout.centre)
        return self.footprint.cells.at(in_image) == self.cell
