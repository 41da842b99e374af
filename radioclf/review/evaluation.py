"""Scores of a table of results against the user's own labels."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, UsageError
from radioclf.model import metrics
from radioclf.model.metrics import Labels, Probabilities
from radioclf.publishing.regrouping import Regrouper, Remeasured
from radioclf.results.decisions import DECISION_COLUMN, first_rows
from radioclf.results.originals import Originals
from radioclf.results.reading import ResultsLike, read_results
from radioclf.results.table import NO_CLASS, ResultTable
from radioclf.results.threshold import thresholds_of
from radioclf.results.truth import OTHER_CLASS, Truth, TruthLike
from radioclf.review.bins import bins_of
from radioclf.review.comparison import compare
from radioclf.review.fractions import class_fractions
from radioclf.schema import Classes
from radioclf.status import Flag, Status

log = logging.getLogger(__name__)

_THRESHOLDS = (0, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97)
_BAND_EDGES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def evaluate(
    results: ResultsLike,
    truth: TruthLike = DECISION_COLUMN,
    truth_map: Mapping[str, str] | None = None,
    model: str | Path | None = None,
    *,
    truth_is_random: bool = False,
    by: str | None = None,
    bins: int | Sequence[float] | None = None,
    against: "ResultsLike | None" = None,
) -> dict[str, Any]:
    """Score the rows that have both a class from the model and one of its classes from you.

    Parameters
    ----------
    results
        A file that ``classify`` wrote, its `Results`, or their astropy, pandas or pyarrow table.
        A list of those is stacked.
    truth
        The column with your labels, or a file of decisions saved from the review page, or a
        list of those. By default, the decisions that an export has recorded.
    truth_map
        What your own codes mean, as in ``{"1": "Compact", "2": "FRI"}``.
    model
        The folder of the model that made the results, if it is not a shipped one.
    truth_is_random
        The labelled rows were picked at random, so they may correct the class fractions. The
        page's decisions record this for themselves.
    by, bins
        A column in whose bins to score as well, and the number of bins or their edges.
    against
        Other results for the same sources, to compare with.

    Returns
    -------
    The scores, as ``radioclf evaluate --json`` prints them. Intervals are 95%.
    """
    if bins is not None and not by:
        raise UsageError("--bins needs --by, to say of which column")
    rows = read_results(results, model)
    given = Truth.load(rows, truth, truth_map, truth_is_random)
    in_training = rows.in_training
    is_second_opinion = first_rows(rows) != np.arange(len(rows))
    repeated = _repeated(rows, given.labels != NO_CLASS) | is_second_opinion
    comparable = (given.labels != NO_CLASS) & (given.labels != OTHER_CLASS) & ~repeated
    scored = rows.counted & comparable
    strays = rows.counted & ~repeated & (given.labels == OTHER_CLASS)
    if not scored.any():
        raise RadioclfError("no row has both a class from the model and a label from you")

    def headline(subset: np.ndarray) -> dict[str, Any] | None:
        keep = scored & subset
        return _headline(given.labels[keep], rows.probabilities[keep]) if keep.any() else None

    def in_full(subset: np.ndarray) -> dict[str, Any]:
        labels = given.labels[scored & subset]
        probabilities = rows.probabilities[scored & subset]
        classes = _by_class(labels, probabilities, rows.classes, rows.labels[strays & subset])
        return _headline(labels, probabilities) | {"classes": classes}

    labels = given.labels[scored]
    probabilities = rows.probabilities[scored]
    threshold = thresholds_of(rows).used
    is_ok = rows.status == Status.OK
    reasons = np.where(rows.labels == NO_CLASS, rows.status, Flag.ARTEFACT.value)
    binned = [
        {"bin": name, "edges": edges} | in_full(inside)
        for name, edges, inside in (bins_of(rows, by, bins, scored | strays) if by else ())
        if inside[scored].any()
    ]
    return in_full(rows.counted) | {
        "truth": given.origin,
        "reviewed": given.is_review,
        "model": ", ".join(rows.models),
        "rows": len(rows),
        "unlabelled": int(((given.labels == NO_CLASS) & ~repeated).sum()),
        "other_classes": given.other_classes,
        "no_class": dict(Counter(reasons[comparable & ~rows.counted].tolist())),
        "repeated": int(repeated.sum()),
        "conflicts": given.conflicts,
        "settled": given.settled,
        "in_training": int((scored & in_training).sum()),
        "ok": headline(is_ok),
        "not_in_training": headline(~in_training),
        "ok_not_in_training": headline(is_ok & ~in_training),
        "confusion": metrics.confusion(labels, probabilities).tolist(),
        "brier": metrics.brier(labels, probabilities),
        "calibration_error": metrics.calibration_error(labels, probabilities),
        "reliability": _reliability(labels, probabilities),
        "threshold": threshold,
        "coverage": [
            metrics.at_threshold(labels, probabilities, level, rows.classes)
            for level in sorted({*_THRESHOLDS, threshold})
            if level <= probabilities.max()
        ],
        "fractions": class_fractions(given, _edited(given)),
        "by": {"column": rows.column(by), "bins": binned} if by else None,
        "against": None if against is None else compare(rows, read_results(against), given),
    }


def _repeated(rows: ResultTable, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The rows whose position another has too, as where stacked runs overlap."""
    placed = np.flatnonzero(among & np.isfinite(rows.coordinates).all(axis=1))
    placed = placed[np.argsort(~rows.counted[placed], kind="stable")]
    repeated = np.zeros(len(rows), bool)
    repeated[placed] = True
    _, first = np.unique(rows.coordinates[placed], axis=0, return_index=True)
    repeated[placed[first]] = False
    return repeated


def _headline(truth: Labels, probabilities: Probabilities) -> dict[str, Any]:
    return {"scored": len(truth)} | metrics.headline(truth, probabilities)


def _edited(truth: Truth) -> list[Remeasured]:
    """Carry out the merges and splits as ``export`` does, so that the two count alike."""
    try:
        return Regrouper(truth, Originals(truth.rows)).edited() if truth.pending else []
    except RadioclfError as problem:
        log.warning(
            "The fractions leave out the merges and splits, as export would not: %s.", problem
        )
        return []


def _by_class(
    truth: Labels, probabilities: Probabilities, names: Classes, strays: Labels
) -> dict[str, Any]:
    """`strays` are the model's labels of sources in none of its classes, which only purity counts.

    A score that would be a share of nothing is None.
    """
    right = metrics.is_right(truth, probabilities)
    predicted = probabilities.argmax(axis=1)
    draws = metrics.plausible_confusions(metrics.confusion(truth, probabilities))
    f1_draws = 2 * draws.diagonal(axis1=1, axis2=2) / (draws.sum(axis=1) + draws.sum(axis=2))
    precision, recall, f1 = metrics.precision_recall_f1(truth, probabilities).tolist()
    classes = {}
    for label, name in enumerate(names):
        called = right[predicted == label]
        real = right[truth == label]
        taken = np.append(called, np.zeros(np.count_nonzero(strays == label), bool))
        classes[name] = {
            "labelled": len(real),
            "precision": precision[label] if len(called) else None,
            "precision_interval": metrics.proportion(called).get("interval"),
            "purity": float(taken.mean()) if len(taken) else None,
            "purity_interval": metrics.proportion(taken).get("interval"),
            "recall": recall[label] if len(real) else None,
            "recall_interval": metrics.proportion(real).get("interval"),
            "f1": f1[label] if len(real) else None,
            "f1_interval": metrics.spread(f1[label], f1_draws[:, label]) if len(real) else None,
        }
    return classes


def _reliability(truth: Labels, probabilities: Probabilities) -> list[dict[str, Any]]:
    """In each band of confidence: its mean, and the share that is right."""
    confidence = probabilities.max(axis=1)
    right = metrics.is_right(truth, probabilities)
    bands = np.digitize(confidence, _BAND_EDGES)
    return [
        {"confidence": round(float(confidence[bands == band].mean()), 4)}
        | metrics.proportion(right[bands == band])
        for band in np.unique(bands)
    ]
