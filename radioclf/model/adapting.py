"""Fitting a `Head` to a few labels, and scoring it on sources that it has not seen."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from radioclf.model.head import SHAPE_FEATURES, Features, Head
from radioclf.model.metrics import Labels, Probabilities
from radioclf.model.probabilities import softmax

FOLDS = 5

# From the strongest, so that each fit can start from the one before.
_PENALTIES = (3000, 1000, 300, 100, 30, 10, 3)
_INNER_FOLDS = 4
# One measurement says more than one of the embedding's many numbers, so it is held back less.
_SHAPE_EMPHASIS = 6


def fit_head(features: Features, labels: Labels, start: NDArray | None = None) -> Head:
    """Fit a logistic regression with every class weighing the same, at the best penalty.

    `start` has logits for each source, to which the head's are added.
    """
    start = _or_zeros(start, labels)
    losses = np.zeros(len(_PENALTIES))
    weights = 1 / np.bincount(labels)[labels]
    for held in _folds(labels, _INNER_FOLDS):
        for number, head in enumerate(_path(features[~held], labels[~held], start[~held])):
            chances = softmax(head.logits(features[held]) + start[held])
            losses[number] -= weights[held] @ np.log(
                chances[range(held.sum()), labels[held]] + 1e-9
            )
    return next(islice(_path(features, labels, start), int(losses.argmin()), None))


def cross_validated(
    features: Features, labels: Labels, start: NDArray | None = None
) -> Probabilities:
    """Classify each source with a head that was fitted and tuned without it."""
    start = _or_zeros(start, labels)
    logits = start.copy()
    for held in _folds(labels, FOLDS):
        logits[held] += fit_head(features[~held], labels[~held], start[~held]).logits(
            features[held]
        )
    return softmax(logits)


def _or_zeros(start: NDArray | None, labels: Labels) -> NDArray:
    return np.zeros((len(labels), labels.max() + 1)) if start is None else start


def _folds(labels: Labels, count: int) -> Iterator[NDArray[np.bool_]]:
    """Each with its share of every class."""
    fold = np.empty(len(labels), np.intp)
    shuffled = np.random.default_rng(0).permutation(len(labels))
    fold[shuffled[labels[shuffled].argsort(kind="stable")]] = np.arange(len(labels)) % count
    return (fold == number for number in range(count))


def _path(features: Features, labels: Labels, start: NDArray) -> Iterator[Head]:
    """A head for each of the penalties."""
    mean = features.mean(axis=0)
    spread = features.std(axis=0)
    # A number that hardly varies among these sources may vary much among others.
    scale = 1 / (spread + 0.2 * spread.mean() + 1e-9)
    scale[-SHAPE_FEATURES:] *= _SHAPE_EMPHASIS
    inputs = np.column_stack([(features - mean) * scale, np.ones(len(labels))])
    counts = np.bincount(labels)
    targets = np.eye(len(counts))[labels]
    weights = (counts.mean() / counts)[labels, None]

    def loss(flat: NDArray, penalty: float) -> tuple[float, NDArray]:
        slopes = flat.reshape(-1, len(counts))
        logs = log_softmax(inputs @ slopes + start, axis=1)
        gradient = inputs.T @ (weights * (np.exp(logs) - targets))
        gradient[:-1] += penalty * slopes[:-1]
        value = penalty / 2 * np.sum(slopes[:-1] ** 2) - np.sum(weights * targets * logs)
        return value, gradient.ravel()

    flat = np.zeros(inputs.shape[1] * len(counts))
    for penalty in _PENALTIES:
        flat = minimize(loss, flat, (penalty,), "L-BFGS-B", jac=True, tol=1e-6).x
        *slopes, bias = flat.reshape(-1, len(counts))
        unscaled = np.array(slopes) * scale[:, None]
        yield Head(unscaled, bias - mean @ unscaled)
