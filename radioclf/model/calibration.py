"""Calibration and thresholds, from predictions for sources that the model did not train on."""

from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from radioclf.model import metrics
from radioclf.model.metrics import Labels, Probabilities
from radioclf.model.probabilities import calibrate
from radioclf.schema import Classes

DEFAULT_ACCURACY = 0.93

_FEWEST_ACCEPTED = 50


def calibrated_fields(
    truth: Labels, raw: Probabilities, classes: Classes, with_bias: bool = True
) -> dict[str, Any]:
    """Fit a card's calibration, threshold and table. Without biases, no label changes."""
    calibration = fit_calibration(truth, raw, with_bias)
    calibrated = calibrate(raw, **calibration)
    threshold = choose_threshold(truth, calibrated)
    table = threshold_table(truth, calibrated, threshold, classes)
    return {"calibration": calibration, "threshold": threshold, "threshold_table": table}


def fit_calibration(
    truth: Labels, probabilities: Probabilities, with_bias: bool = True
) -> dict[str, Any]:
    """The temperature and class biases of best likelihood, with every class weighing the same.

    The training set's mix of classes is an accident of its catalogues, so it should be no prior.
    """
    weights = 1 / np.bincount(truth)[truth]
    classes = probabilities.shape[1]
    # As if one more label might be wrong, or a few that are all told apart would give certainty.
    doubt = 1 / (len(truth) + 2)
    targets = np.eye(classes)[truth] * (1 - doubt) + doubt / classes

    def loss(values: Any) -> float:
        calibrated = calibrate(probabilities, np.exp(values[0]), [0, *values[1:]])
        return float(
            np.average(-(targets * np.log(calibrated + 1e-300)).sum(axis=1), weights=weights)
        )

    # On the logarithm of the temperature, and then on the bias of each class but the first.
    limits = np.full(classes, 3)
    if not with_bias:
        limits[1:] = 0
    best = minimize(loss, np.zeros(classes), bounds=Bounds(-limits, limits)).x
    return {
        "temperature": round(float(np.exp(best[0])), 3),
        "bias": [0.0, *best[1:].round(3).tolist()],
    }


def choose_threshold(truth: Labels, probabilities: Probabilities) -> float:
    """The lowest threshold, in thousandths, that makes accepted labels `DEFAULT_ACCURACY` right."""
    levels = np.arange(1000 // probabilities.shape[1], 1000) / 1000
    confidence = probabilities.max(axis=1)
    right = metrics.is_right(truth, probabilities)
    accuracies = {
        float(level): right[accepted].mean().round(4)
        for level in levels
        if _is_enough((accepted := confidence >= level).mean(), len(truth))
    }
    reached = (level for level, accuracy in accuracies.items() if accuracy >= DEFAULT_ACCURACY)
    return next(reached, max(accuracies, key=accuracies.__getitem__))


def threshold_table(
    truth: Labels, probabilities: Probabilities, default: float, classes: Classes
) -> list[dict[str, Any]]:
    per_mille = sorted({0, *range(500, 1000, 50), 930, 970, round(1000 * default)})
    rows = (metrics.at_threshold(truth, probabilities, step / 1000, classes) for step in per_mille)
    return [row for row in rows if _is_enough(row["coverage"], len(truth))]


def _is_enough(coverage: float, sources: int) -> bool:
    return round(coverage, 4) >= round(min(_FEWEST_ACCEPTED / sources, 0.5), 4)
