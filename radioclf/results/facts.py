"""The facts that a table of results holds, without anything that follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa
from numpy.typing import ArrayLike

from radioclf.results import cells
from radioclf.results.layout import Names, named_alike
from radioclf.results.table import ResultTable
from radioclf.schema import PHYSICAL, TOTAL

GIVEN = ("z_given", "flux_given_mjy", "flux_given_from", "cosmology_given")
"""What the user said through ``--redshift``, ``--flux`` and ``--cosmology``."""
DERIVED = {*TOTAL, *PHYSICAL, "final_label", "decided_by", "disagreement"} - set(GIVEN)


@dataclass(frozen=True)
class Facts:
    """Each table has a row for every row of the results.

    Attributes
    ----------
    given
        The user's columns.
    ours
        What ``classify`` and ``similar`` measured, what was `GIVEN`, and what reviewers decided.
    hosts, comparisons
        What each run of ``hosts`` and ``compare`` found, under the schema's names, the latest last.
    """

    given: pa.Table
    ours: pa.Table
    hosts: tuple[pa.Table, ...] = ()
    comparisons: tuple[pa.Table, ...] = ()

    @classmethod
    def of(cls, rows: ResultTable) -> Self:
        def plainly(names: Names) -> pa.Table:
            return rows.table.select(list(names.values())).rename_columns(list(names))

        layout = rows.layout
        single = dict.fromkeys([*rows.probability_columns, *layout.single])
        ours = [name for name in single if name not in DERIVED]
        return cls(
            given=rows.table.select(rows.own_columns),
            ours=rows.table.select(ours),
            hosts=tuple(map(plainly, layout.hosts)),
            comparisons=tuple(map(plainly, layout.comparisons)),
        )

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        lengths = list(map(len, parts))

        def widened(table: pa.Table, place: int) -> pa.Table:
            """Give one part's table empty rows for the other parts."""
            tables = [table if number == place else pa.table({}) for number in range(len(parts))]
            return cells.stacked(tables, lengths)

        return cls(
            given=cells.stacked(named_alike([part.given for part in parts]), lengths),
            ours=cells.stacked([part.ours for part in parts], lengths),
            hosts=tuple(widened(one, n) for n, part in enumerate(parts) for one in part.hosts),
            comparisons=tuple(
                widened(one, n) for n, part in enumerate(parts) for one in part.comparisons
            ),
        )

    def __len__(self) -> int:
        return len(self.ours)

    def take(self, rows: ArrayLike) -> Self:
        return replace(
            self,
            given=cells.taken(self.given, rows),
            ours=cells.taken(self.ours, rows),
            hosts=tuple(cells.taken(one, rows) for one in self.hosts),
            comparisons=tuple(cells.taken(one, rows) for one in self.comparisons),
        )

    def with_columns(self, ours: pa.Table) -> Self:
        return replace(self, ours=cells.with_columns(self.ours, ours))

    def with_hosts(self, found: pa.Table) -> Self:
        return replace(self, hosts=(*self.hosts, found))

    def with_comparison(self, found: pa.Table) -> Self:
        return replace(self, comparisons=(*self.comparisons, found))
