"""What radioclf says about one source."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from html import escape
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from radioclf.errors import RadioclfError
from radioclf.schema import (
    COMPARED,
    EMBEDDING,
    IMAGE,
    TOTAL,
    Classes,
    probability_columns,
    result_columns,
)
from radioclf.sky.positions import Position
from radioclf.status import Flag, Status

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from radioclf.source_table import SourceTable

Draw: TypeAlias = "Callable[[Result, bool, Axes | None], Figure]"


@dataclass(frozen=True)
class Result:
    """One row of results. Each column is an attribute, which is None or empty if it has no value.

    Attributes
    ----------
    embedding
        The numbers in which the network sums the source up. Alike sources have alike numbers.
    is_final
        False if a rerun may mend what went wrong.
    hours_reading
        Where a bare RA led to nothing as degrees but to a source as hours: that source.
    """

    cells: dict[str, Any]
    classes: Classes
    embedding: "NDArray[np.float32] | None" = field(default=None, repr=False, compare=False)
    is_final: bool = True
    hours_reading: "Result | None" = None
    draw: "Draw | None" = field(default=None, repr=False, compare=False)

    @classmethod
    def of_row(cls, table: "SourceTable", row: int, classes: Classes) -> Self:
        from radioclf.totals import with_totals

        own = table.take([row])
        is_compared = "compared_survey" in own and own["compared_survey"][0]
        schema = result_columns(classes) | TOTAL | (COMPARED if is_compared else {})
        own.update(with_totals(own, [own] if is_compared else []))
        cells = {}
        for name, column in schema.items():
            cell = own[name][0]
            is_nan = cell != cell
            cells[name] = None if is_nan else column.type(cell)
        embedding = table[EMBEDDING][row] if EMBEDDING in table and cells["label"] else None
        return cls(cells, classes, embedding, bool(table["is_final"][row]))

    def __getattr__(self, column: str) -> Any:
        if column not in vars(self).get("cells", ()):
            raise AttributeError(f"a Result has no {column!r}")
        return self.cells[column]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.cells]

    @property
    def status(self) -> Status:
        return Status(self.cells["status"])

    @property
    def label(self) -> str | None:
        return self.cells["label"] or None

    @property
    def flags(self) -> tuple[Flag, ...]:
        return tuple(map(Flag, self.cells["flags"].split()))

    @property
    def probabilities(self) -> dict[str, float]:
        """Calibrated, by class. Empty unless the status is ``ok`` or ``uncertain``."""
        columns = zip(self.classes, probability_columns(self.classes), strict=True)
        return {name: self.cells[column] for name, column in columns if self.label}

    @property
    def position(self) -> Position | None:
        return None if self.ra_deg is None else Position(self.ra_deg, self.dec_deg)

    @property
    def centre(self) -> Position | None:
        """That of the source."""
        if self.source_ra_deg is None:
            return None
        return Position(self.source_ra_deg, self.source_dec_deg)

    @property
    def facts(self) -> str:
        """The main measurements, in a line."""
        facts = []
        if self.flux_is_limit:
            facts.append(f"≥ {self.flux_mjy:.1f} mJy")
        elif self.flux_mjy is not None:
            facts.append(f"{self.flux_mjy:.1f} ± {self.flux_err_mjy:.1f} mJy")
        if self.total_flux_from not in ("", IMAGE):
            error = f" ± {self.total_flux_err_mjy:.1f}" if self.total_flux_err_mjy else ""
            facts.append(f"total {self.total_flux_mjy:.1f}{error} mJy ({self.total_flux_from})")
        if self.size_is_limit and self.las_arcsec:
            facts.append(f'≥ {self.las_arcsec}" at {self.pa_deg:.0f}°')
        elif self.size_is_limit:
            facts.append("unresolved, but may be part of something larger")
        elif self.las_arcsec:
            facts.append(f'{self.las_arcsec} ± {self.las_err_arcsec}" at {self.pa_deg:.0f}°')
        elif self.las_arcsec is not None:
            facts.append(f'unresolved (under {self.las_limit_arcsec}")')
        if self.bend_deg is not None:
            facts.append(f"bent by {self.bend_deg:.0f} ± {self.bend_err_deg:.0f}°")
        if self.fr_type and self.label not in (self.fr_type, "Compact"):
            facts.append(f"{self.fr_type} ({self.fr_confidence:.0%})")
        if (self.components or 0) > 1:
            facts.append(f"{self.components} components")
        return ", ".join(facts)

    def row(self) -> dict[str, Any]:
        """Return the cells as a dictionary, in the order of the columns."""
        return dict(self.cells)

    def with_cells(self, **cells: Any) -> Self:
        return replace(self, cells=self.cells | cells)

    def plot(self, explain: bool = False, ax: "Axes | None" = None) -> "Figure":
        """Draw its pixels, with the outline of what was measured, beside its probabilities.

        Parameters
        ----------
        explain
            Add a map of the pixels that decided.
        ax
            Draw only the pixels, or only that map, into these axes.
        """
        if not self.draw:
            raise RadioclfError("this result has no way back to its pixels: classify it again")
        return self.draw(self, explain, ax)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"draw": None}

    def _repr_html_(self) -> str:
        shown = ((name, cell) for name, cell in self.cells.items() if cell not in (None, ""))
        rows = (f"<tr><th>{name}</th><td>{escape(str(cell))}</td></tr>" for name, cell in shown)
        return f"<table>{''.join(rows)}</table>"
