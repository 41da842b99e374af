"""The few kinds of random draw that making examples needs."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class Chance(np.random.Generator):
    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def direction(self) -> complex:
        return complex(np.exp(2j * np.pi * self.random()))

    def miss(self, least: float, most: float) -> complex:
        """An error in a position, whose scatter along each axis is itself drawn."""
        return complex(*self.normal(0, self.uniform(least, most), 2))

    def log_uniform(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self.random())

    def one_of(self, options: Sequence[T]) -> T:
        return options[int(self.integers(len(options)))]
