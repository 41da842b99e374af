"""Softmax and calibration. SciPy's softmax takes a tenth of a second to import."""

import numpy as np
from numpy.typing import NDArray


def softmax(logits: NDArray) -> NDArray:
    """Row by row."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def calibrate(probabilities: NDArray, temperature: float, bias: list[float]) -> NDArray[np.float64]:
    """Divide the logits by a temperature, and add a bias for each class."""
    return softmax(np.log(probabilities.astype(np.float64) + 1e-30) / temperature + bias)
