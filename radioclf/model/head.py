"""The last step of an adapted model: from what its network saw to the user's own classes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.model.logits import softmax
from radioclf.result import Measurements

Features = NDArray[np.float64]
"""A row for each source: its embedding, then `SHAPE_FEATURES` numbers from its measurements."""

MEASURED = ("las_arcsec", "components", "axis_ratio", "bend_deg")
SHAPE_FEATURES = len(MEASURED) + 1


class Head(NamedTuple):
    """A linear classifier. `weights` has a row for each feature, and a column for each class."""

    weights: NDArray[np.float64]
    bias: NDArray[np.float64]

    def probabilities(self, features: Features) -> NDArray[np.float64]:
        return softmax(features @ self.weights + self.bias)


def features_of(embeddings: NDArray, measured: Sequence[Measurements]) -> Features:
    """Stored models depend on these, so they must not change.

    Flux is left out: it would teach which catalogue a label came from, and not what it means.
    """
    shapes = [
        (
            np.log(1 + (one.las_arcsec or 0) / 10),
            np.log(one.components or 1),
            one.axis_ratio or 1,
            (one.bend_deg or 0) / 90,
            one.bend_deg is None,
        )
        for one in measured
    ]
    return np.hstack([embeddings, np.reshape(shapes, (-1, SHAPE_FEATURES))], dtype=float)
