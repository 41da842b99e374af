"""The table that carries sources from their pixels to the output. Each step adds columns."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radioclf.status import Flag


class SourceTable(dict[str, NDArray]):
    """Arrays by name, whose first axis is the row. A missing number is NaN.

    Beside the columns of `radioclf.schema`, it holds those that only later steps need.
    """

    @classmethod
    def stack(cls, tables: Sequence[Self]) -> Self:
        """Join tables, one below another, in the columns of the first."""
        return cls({name: np.concatenate([one[name] for one in tables]) for name in tables[0]})

    @property
    def size(self) -> int:
        return len(next(iter(self.values()), ()))

    def take(self, rows: ArrayLike) -> Self:
        return type(self)({name: column[np.asarray(rows)] for name, column in self.items()})

    def distinct(self, *names: str) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Find the first row with each set of values, and which of those every row has."""
        numbers: dict[tuple[Any, ...], int] = {}
        keys = zip(*(self[name].tolist() for name in names), strict=True)
        which = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
        return np.unique(which, return_index=True)[1], which

    def flag(self, flag: Flag, where: NDArray, reason: str, values: NDArray | None = None) -> None:
        """Flag some rows. ``{}`` in the `reason` stands for each row's entry in `values`."""
        flags = self["flags"]
        for row in np.flatnonzero(where).tolist():
            # A new dictionary, since the rows on one source share theirs.
            flags[row] = flags[row] | {
                flag: reason if values is None else reason.format(values[row])
            }


def objects(values: Iterable[Any]) -> NDArray[np.object_]:
    """Make a column of text, or of any other objects."""
    return np.fromiter(values, object)
