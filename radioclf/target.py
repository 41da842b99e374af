"""One thing to classify."""

from dataclasses import dataclass, field
from pathlib import Path

from radioclf.positions import Position
from radioclf.result import Cautions


@dataclass(frozen=True, slots=True)
class Target:
    """A position, the centre of a FITS file, or nowhere because of a `problem` in its row."""

    where: Position | Path | None
    problem: str = ""
    cautions: Cautions = field(default_factory=dict)

    @property
    def position(self) -> Position | None:
        return self.where if isinstance(self.where, Position) else None
