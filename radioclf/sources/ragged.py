"""Lists of many lengths laid end to end, so that one NumPy call serves them all."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Real = NDArray[np.float64]
Complex = NDArray[np.complex128]


@dataclass(frozen=True)
class Ragged:
    """How many items each list has. None may be empty if it is to be summed up."""

    counts: Indices

    @classmethod
    def of(cls, owner: Indices) -> Self:
        """From each item's list, in order."""
        return cls(np.bincount(owner))

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def starts(self) -> Indices:
        return self.counts.cumsum() - self.counts

    @cached_property
    def owner(self) -> Indices:
        return self.spread(np.arange(len(self)))

    def spread(self, values: NDArray) -> NDArray:
        """From a value for each list to one for each item."""
        return values.repeat(self.counts, axis=0)

    def ranges(self, firsts: Indices) -> Indices:
        """Each list's items as numbers that count up from its first."""
        return np.arange(self.counts.sum()) + self.spread(firsts - self.starts)

    def pick(self, lists: Indices) -> tuple[Self, Indices]:
        """Some of the lists, and where their items are."""
        picked = type(self)(self.counts[lists])
        return picked, picked.ranges(self.starts[lists])

    def where(self, keep: NDArray[np.bool_]) -> tuple[Self, Indices]:
        """The same lists with only some of their items, and where those are."""
        items = np.flatnonzero(keep)
        return type(self)(np.diff(items.searchsorted(self.starts), append=len(items))), items

    def split(self, values: NDArray) -> list[NDArray]:
        ends = zip(self.starts.tolist(), (self.starts + self.counts).tolist(), strict=True)
        return [values[start:stop] for start, stop in ends]

    def padded(self, values: NDArray, width: int) -> NDArray:
        """Make each list a row of a matrix, filled up with NaN."""
        matrix = np.full((len(self), width), np.nan, values.dtype)
        matrix[np.arange(width) < self.counts[:, None]] = values
        return matrix

    def sum(self, values: NDArray) -> NDArray:
        return np.add.reduceat(values, self.starts)

    def mean(self, values: NDArray, weights: NDArray) -> NDArray:
        return self.sum(values * weights) / self.sum(weights)

    def max(self, values: NDArray) -> NDArray:
        return np.maximum.reduceat(values, self.starts)

    def min(self, values: NDArray) -> NDArray:
        return np.minimum.reduceat(values, self.starts)

    def argmax(self, values: NDArray) -> Indices:
        """Where, among all the items, each list's first greatest is."""
        greatest = np.flatnonzero(values == self.spread(self.max(values)))
        return greatest[greatest.searchsorted(self.starts)]
