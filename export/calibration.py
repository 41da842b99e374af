"""Calibration and thresholds, from predictions for sources that the model did not train on."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from radioclf import metrics
from radioclf.metrics import Labels, Probabilities
from radioclf.model import calibrate

DEFAULT_ACCURACY = 0.93

_FEWEST_ACCEPTED = 50


def calibrated_fields(truth: Labels, raw: Probabilities) -> dict[str, Any]:
    """A card's calibration, threshold and table of thresholds."""
    calibration = fit_calibration(truth, raw)
    calibrated = calibrate(raw, **calibration)
    threshold = choose_threshold(truth, calibrated)
    table = threshold_table(truth, calibrated, threshold)
    return {"calibration": calibration, "threshold": threshold, "threshold_table": table}


def fit_calibration(truth: Labels, probabilities: Probabilities) -> dict[str, Any]:
    """The temperature and class biases of best likelihood, with every class weighing the same.

    The training set's mix of classes is an accident of its catalogues, so it should be no prior.
    """
    weights = 1 / np.bincount(truth)[truth]

    def loss(values: Any) -> float:
        calibrated = calibrate(probabilities, np.exp(values[0]), [0, *values[1:]])
        return float(np.average(-np.log(calibrated[np.arange(len(truth)), truth]), weights=weights))

    # Without bounds, a class of a few sources that are all told apart would run away.
    best = minimize(loss, np.zeros(probabilities.shape[1]), bounds=Bounds(-3, 3)).x
    return {
        "temperature": round(float(np.exp(best[0])), 3),
        "bias": [0.0, *best[1:].round(3).tolist()],
    }


def choose_threshold(truth: Labels, probabilities: Probabilities) -> float:
    """The lowest threshold, in thousandths, that makes accepted labels `DEFAULT_ACCURACY` right."""
    rows = _rows(truth, probabilities, range(250, 1000))
    reached = [row for row in rows if row["accuracy"] >= DEFAULT_ACCURACY]
    return (reached[0] if reached else max(rows, key=lambda row: row["accuracy"]))["threshold"]


def threshold_table(
    truth: Labels, probabilities: Probabilities, default: float
) -> list[dict[str, Any]]:
    per_mille = {0, *range(500, 1000, 50), 930, 970, round(1000 * default)}
    return _rows(truth, probabilities, sorted(per_mille))


def _rows(
    truth: Labels, probabilities: Probabilities, per_mille: Iterable[int]
) -> list[dict[str, Any]]:
    rows = [metrics.at_threshold(truth, probabilities, step / 1000) for step in per_mille]
    return [row for row in rows if row["coverage"] >= min(_FEWEST_ACCEPTED / len(truth), 0.5)]
