"""The last step of an adapted model: from what its network saw to the user's own classes."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from radioclf.model.probabilities import calibrate, softmax

Features = NDArray[np.float64]
"""A row for each source: its embedding, then `SHAPE_FEATURES` numbers of its shape."""

SHAPE_FEATURES = 5

# However sure the parent is, the user's labels can overrule it.
_LEAST_PRIOR = 1e-3


def shape_features(
    size_arcsec: NDArray, components: NDArray, axis_ratio: NDArray, bend_deg: NDArray
) -> NDArray[np.float64]:
    """Make the `SHAPE_FEATURES` numbers of each source. Its ratio and its bend may be NaN.

    Flux is left out: it would teach which catalogue a label came from, not what it means.
    """
    return np.column_stack(
        [
            np.log(1 + size_arcsec / 10),
            np.log(components),
            np.where(axis_ratio > 0, axis_ratio, 1),
            np.nan_to_num(bend_deg) / 90,
            np.isnan(bend_deg),
        ]
    )


class Prior(NamedTuple):
    """The parent's answer, from which a head starts where they share classes.

    `shares` has a row for each of the parent's classes, which it deals out among the head's.
    """

    shares: NDArray[np.float64]
    calibration: dict[str, Any]
    head: "Head | None" = None

    def logits(self, parent_probabilities: NDArray) -> NDArray[np.float64]:
        """Turn the parent's answer into logits. A class that it lacks gets an even share."""
        is_shared = self.shares.any(axis=0)
        dealt = np.where(is_shared, parent_probabilities @ self.shares, 1 / is_shared.size)
        return np.log(dealt + _LEAST_PRIOR)


class Head(NamedTuple):
    """A linear classifier. `weights` has a row for each feature, and a column for each class."""

    weights: NDArray[np.float64]
    bias: NDArray[np.float64]
    prior: Prior | None = None

    @classmethod
    def load(cls, stored: dict[str, Any] | None) -> Self | None:
        """Read a card's ``head``."""
        if not stored:
            return None
        if prior := stored.get("prior"):
            prior = Prior(np.array(prior["shares"]), prior["calibration"], cls.load(prior["head"]))
        return cls(np.array(stored["weights"]), np.array(stored["bias"]), prior)

    def stored(self) -> dict[str, Any]:
        """Write it as a card's ``head``."""
        stored = {"weights": self.weights.round(7).tolist(), "bias": self.bias.round(7).tolist()}
        if self.prior:
            shares, calibration, head = self.prior
            stored["prior"] = {
                "shares": shares.tolist(),
                "calibration": calibration,
                "head": head and head.stored(),
            }
        return stored

    def probabilities(self, features: Features, network_output: NDArray) -> NDArray[np.float64]:
        """Classify sources, given the probabilities that the network itself gave them."""
        logits = self.logits(features)
        if prior := self.prior:
            raw = (
                prior.head.probabilities(features, network_output) if prior.head else network_output
            )
            logits += prior.logits(calibrate(raw, **prior.calibration))
        return softmax(logits)

    def logits(self, features: Features) -> NDArray[np.float64]:
        return features @ self.weights + self.bias
