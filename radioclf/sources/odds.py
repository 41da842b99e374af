"""A small fitted rule that gives the probability that something is real and not chance.

Both rules of source finding are of this kind, and neither needs labels. One is fitted to tell the
islands in images from those in their negatives. The other is fitted to tell pairs within a field
from pairs between two fields that are laid over each other.
"""

import json
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).with_name("rules")

Features = dict[str, NDArray[np.float64]]
"""By name, a value for each case."""


@dataclass(frozen=True)
class OddsRule:
    """From features to the logarithm of the odds against chance: a line, bent by a few units.

    Features are held within `limits`, the range that it was fitted on.
    """

    names: NDArray[np.str_]
    limits: NDArray[np.float64]
    slopes: NDArray[np.float64]
    bias: NDArray[np.float64]
    unit_slopes: NDArray[np.float64]
    unit_bias: NDArray[np.float64]
    unit_weights: NDArray[np.float64]

    @classmethod
    @cache
    def load(cls, name: str) -> Self:
        stored = json.loads((FOLDER / f"{name}.json").read_bytes())
        return cls(*(np.array(stored[field.name]) for field in fields(cls)))

    def probability(self, features: Features, chance: NDArray | float = 1) -> NDArray[np.float64]:
        """That each case is not one of the chance ones, if those are `chance` times as many."""
        values = np.clip(np.array([features[name] for name in self.names]).T, *self.limits)
        units = np.tanh(values @ self.unit_slopes + self.unit_bias)
        return 1 / (
            1 + chance * np.exp(-(values @ self.slopes + units @ self.unit_weights + self.bias))
        )
