"""The positions of the sources that a model learnt from, kept in its folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radioclf.errors import RadioclfError
from radioclf.model.card import TRAINED_ON_FILE
from radioclf.sky.matching import SAME_SOURCE_ARCSEC, SkyIndex
from radioclf.sky.positions import Position
from radioclf.system.files import replacing


class TrainedOn:
    def __init__(self, positions: Iterable[Position]) -> None:
        self.positions = sorted(set(positions), key=lambda position: position[::-1])
        self._sky = SkyIndex(self.positions)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Empty if the folder has no such list."""
        path = folder / TRAINED_ON_FILE
        try:
            rows = path.read_text("utf-8").split()[1:] if path.exists() else []
            return cls(Position(*map(float, row.split(","))) for row in rows)
        except (OSError, ValueError, TypeError) as error:
            raise RadioclfError(f"{path} is not a readable list of positions: {error}") from error

    def save(self, folder: Path) -> None:
        rows = "".join(f"{ra:.4f},{dec:.4f}\n" for ra, dec in self.positions)
        with replacing(folder / TRAINED_ON_FILE) as temporary:
            temporary.write_text(f"ra_deg,dec_deg\n{rows}", "utf-8")

    def has(self, positions: ArrayLike, sizes_arcsec: ArrayLike) -> NDArray[np.bool_]:
        """Whether each source is one of them. A position may be on any part of its source."""
        return self._sky.nearest(positions, SAME_SOURCE_ARCSEC + np.divide(sizes_arcsec, 2)) >= 0
