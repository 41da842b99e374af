"""The positions of the sources that a model learnt from, kept in its folder."""

from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radioclf.errors import RadioclfError
from radioclf.model.card import TRAINED_ON_FILE
from radioclf.sky.matching import SAME_SOURCE_ARCSEC, Coordinates, SkyIndex
from radioclf.system.files import replacing


class TrainedOn:
    def __init__(self, positions: ArrayLike) -> None:
        self.positions: Coordinates = np.reshape(positions, (-1, 2))
        self._sky = SkyIndex(self.positions)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Empty if the folder has no such list."""
        path = folder / TRAINED_ON_FILE
        try:
            rows = path.read_text("utf-8").split()[1:] if path.exists() else []
            return cls(np.loadtxt(rows, delimiter=",").reshape(len(rows), 2) if rows else [])
        except (OSError, ValueError) as error:
            raise RadioclfError(f"{path} is not a readable list of positions: {error}") from error

    def save(self, folder: Path) -> None:
        by_dec = np.unique(self.positions[:, ::-1], axis=0)
        rows = "".join(f"{ra:.4f},{dec:.4f}\n" for dec, ra in by_dec)
        with replacing(folder / TRAINED_ON_FILE) as temporary:
            temporary.write_text(f"ra_deg,dec_deg\n{rows}", "utf-8")

    def has(self, positions: ArrayLike, sizes_arcsec: ArrayLike) -> NDArray[np.bool_]:
        """Whether each source is one of them. A position may be on any part of its source."""
        return self._sky.nearest(positions, SAME_SOURCE_ARCSEC + np.divide(sizes_arcsec, 2)) >= 0
