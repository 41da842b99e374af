"""The positions of the sources that a model learnt from, kept in its folder."""

from bisect import bisect
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from radioclf.errors import RadioclfError
from radioclf.files import replacing
from radioclf.positions import Position
from radioclf.survey import SAME_SOURCE_ARCSEC

FILE = "trained_on.csv"


class TrainedOn:
    def __init__(self, positions: Iterable[Position]) -> None:
        self.positions = sorted(set(positions), key=lambda position: position[::-1])
        self._declinations = [position.dec_deg for position in self.positions]

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Empty if the folder has no such list."""
        path = folder / FILE
        try:
            rows = path.read_text("utf-8").split()[1:] if path.exists() else []
            return cls(Position(*map(float, row.split(","))) for row in rows)
        except (OSError, ValueError, TypeError) as error:
            raise RadioclfError(f"{path} is not a readable list of positions: {error}") from error

    def save(self, folder: Path) -> None:
        rows = "".join(f"{ra:.4f},{dec:.4f}\n" for ra, dec in self.positions)
        with replacing(folder / FILE) as temporary:
            temporary.write_text(f"ra_deg,dec_deg\n{rows}", "utf-8")

    def has(self, position: Position, size_arcsec: float) -> bool:
        """Whether a source of this size is one of them. The position may be on any part of it."""
        within_arcsec = SAME_SOURCE_ARCSEC + size_arcsec / 2
        first, stop = (
            bisect(self._declinations, position.dec_deg + sign * within_arcsec / 3600)
            for sign in (-1, 1)
        )
        return any(
            position.arcsec_to(other) < within_arcsec for other in self.positions[first:stop]
        )
