"""Scores of predicted probabilities against true labels, which index a card's classes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioclf.schema import Classes

Labels = NDArray[np.intp]
Probabilities = NDArray[np.float64]

_RESAMPLES = 2000
# A normal variable is within so many sigma 95% of the time.
_Z_95 = 1.959964


def confusion(truth: Labels, probabilities: Probabilities) -> NDArray[np.intp]:
    """Counts, with the true class down and the predicted class across.

    A source with all-zero probabilities got no class. It is in no column, and counts as a miss.
    """
    classed = probabilities.any(axis=1)
    size = probabilities.shape[1]
    cells = truth[classed] * size + probabilities[classed].argmax(axis=1)
    return np.bincount(cells, minlength=size**2).reshape(size, size)


def is_right(truth: Labels, probabilities: Probabilities) -> NDArray[np.bool_]:
    return (probabilities.argmax(axis=1) == truth) & probabilities.any(axis=1)


def recalls(truth: Labels, probabilities: Probabilities) -> NDArray[np.float64]:
    """The accuracy within each class that occurs in `truth`."""
    right = is_right(truth, probabilities)
    return np.array([right[truth == label].mean() for label in np.unique(truth)])


def precision_recall_f1(truth: Labels, probabilities: Probabilities) -> NDArray[np.float64]:
    """A row of each, with a column for each class. A share of nothing is 0."""
    counts = confusion(truth, probabilities)
    named = counts.sum(axis=0)
    present = np.bincount(truth, minlength=len(counts))
    return counts.diagonal() / np.maximum([named, present, (named + present) / 2], 0.5)


def accuracy(truth: Labels, probabilities: Probabilities) -> float:
    return float(is_right(truth, probabilities).mean())


def mpca(truth: Labels, probabilities: Probabilities) -> float:
    """Mean per-class accuracy."""
    return float(recalls(truth, probabilities).mean())


def brier(truth: Labels, probabilities: Probabilities) -> float:
    """The squared error, summed over the classes."""
    one_hot = np.eye(probabilities.shape[1])[truth]
    return float(np.square(probabilities - one_hot).sum(axis=1).mean())


def calibration_error(truth: Labels, probabilities: Probabilities, bins: int = 15) -> float:
    """The mean gap between confidence and accuracy, over equally wide bins of confidence."""
    confidence = probabilities.max(axis=1)
    bin_of = np.minimum(confidence * bins, bins - 1).astype(int)
    gaps = np.bincount(bin_of, weights=is_right(truth, probabilities) - confidence)
    return float(abs(gaps).sum() / len(truth))


def interval(
    score: Callable[[Labels, Probabilities], float], truth: Labels, probabilities: Probabilities
) -> list[float]:
    """A score's 95% bootstrap interval, resampling the sources."""
    random = np.random.default_rng(0)
    size = len(truth)
    # The interval of a large sample is narrow, and needs fewer draws to be as exact.
    resamples = np.clip(_RESAMPLES**2 // size, _RESAMPLES // 10, _RESAMPLES)
    draws = (random.integers(size, size=size) for _ in range(resamples))
    scores = [score(truth[draw], probabilities[draw]) for draw in draws]
    return np.percentile(scores, [2.5, 97.5]).round(4).tolist()


def plausible_confusions(counts: NDArray, draws: int = _RESAMPLES) -> NDArray[np.float64]:
    """Draws of what the matrix might have been, with half a count more of right and of wrong.

    Unlike a bootstrap's, they vary even where no mistake was seen, and cost the same at any size.
    """
    prior = np.where(np.eye(len(counts)), 0.5, 0.5 / (len(counts) - 1))
    return np.random.default_rng(0).gamma(counts + prior, size=(draws, *counts.shape))


def spread(estimate: float, draws: NDArray[np.float64]) -> list[float]:
    """The central 95% of the draws, stretched to hold an estimate that lies on a limit."""
    low, high = np.percentile(draws, [2.5, 97.5])
    return np.round([min(low, estimate), max(high, estimate)], 4).tolist()


def proportion(outcomes: Any) -> dict[str, Any]:
    """The share of true `outcomes`, with Wilson's 95% interval. Empty if there are none."""
    from astropy.stats import binom_conf_interval  # Slow to import, and report does not need it.

    count = int(np.count_nonzero(outcomes))
    total = len(outcomes)
    if not total:
        return {}
    bounds = binom_conf_interval(count, total, 0.95, "wilson").clip(0, 1).round(4).tolist()
    return {"share": round(count / total, 4), "count": count, "of": total, "interval": bounds}


def paired(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> dict[str, Any]:
    """Which of two models is right more often on the same sources, by McNemar's exact test.

    The interval of the difference in accuracy is Wald's, with one more source won by each.
    """
    from scipy.stats import binomtest  # Slow to import, and seldom needed.

    wins = int((first & ~second).sum())
    losses = int((second & ~first).sum())
    total = len(first)
    lead = (wins - losses) / (total + 2)
    discordant = (wins + losses + 2) / (total + 2)
    margin = _Z_95 * np.sqrt((discordant - lead**2) / (total + 2))
    return {
        "sources": total,
        "accuracy": float(first.mean()),
        "other_accuracy": float(second.mean()),
        "only_this_right": wins,
        "only_other_right": losses,
        "difference": (wins - losses) / total,
        "difference_interval": np.clip([lead - margin, lead + margin], -1, 1).round(4).tolist(),
        "p_value": float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0,
    }


def headline(truth: Labels, probabilities: Probabilities) -> dict[str, Any]:
    """Both accuracies, with intervals that stay open where a small sample has shown no mistake."""
    counts = confusion(truth, probabilities)
    unclassed = np.bincount(truth, minlength=len(counts)) - counts.sum(axis=1)
    draws = plausible_confusions(counts)
    recall_draws = draws.diagonal(axis1=1, axis2=2) / (draws.sum(axis=2) + unclassed)
    mean_recall = mpca(truth, probabilities)
    return {
        "accuracy": accuracy(truth, probabilities),
        "accuracy_interval": proportion(is_right(truth, probabilities))["interval"],
        "mpca": mean_recall,
        "mpca_interval": spread(mean_recall, recall_draws[:, np.unique(truth)].mean(axis=1)),
    }


def summary(truth: Labels, probabilities: Probabilities, classes: Classes) -> dict[str, Any]:
    """Every score with its interval, as a model card holds them."""
    scores: dict[str, Any] = {"sources": len(truth)}
    for name, value in headline(truth, probabilities).items():
        scores[name] = np.round(value, 4).tolist()
    for score in (brier, calibration_error):
        scores[score.__name__] = round(score(truth, probabilities), 4)
        scores[f"{score.__name__}_interval"] = interval(score, truth, probabilities)
    right = is_right(truth, probabilities)
    scores["recall"] = {classes[k]: proportion(right[truth == k]) for k in np.unique(truth)}
    scores["confusion"] = confusion(truth, probabilities).tolist()
    return scores


def at_threshold(
    truth: Labels, probabilities: Probabilities, threshold: float, classes: Classes
) -> dict[str, Any]:
    """What one gets by accepting only the labels that are at least this confident."""
    accepted = probabilities.max(axis=1) >= threshold
    counts = confusion(truth[accepted], probabilities[accepted])

    def by_class(totals: NDArray) -> dict[str, float | None]:
        return {
            name: round(float(right / total), 4) if total else None
            for name, right, total in zip(classes, counts.diagonal(), totals, strict=True)
        }

    return {
        "threshold": threshold,
        "coverage": round(float(counts.sum() / len(truth)), 4),
        "accuracy": round(float(counts.trace() / max(counts.sum(), 1)), 4),
        "purity": by_class(counts.sum(axis=0)),
        "completeness": by_class(np.bincount(truth, minlength=len(counts))),
    }
