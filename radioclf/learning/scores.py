"""How good an adapted model is, in figures and in plain words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioclf.learning.labelled import LabelledSources
from radioclf.model import metrics
from radioclf.model.card import Card
from radioclf.model.metrics import Probabilities
from radioclf.results.spellings import read_labels
from radioclf.schema import Classes, probability_columns
from radioclf.status import Flag

Scores = dict[str, Any]

_FEWEST_UNSEEN = 20
_WEAK_RECALL = 0.8


def scores_of(sources: LabelledSources, probabilities: Probabilities, parent: Card) -> Scores:
    """`probabilities` are cross-validated. Those of the `parent` are in the sources' rows."""
    labels = sources.labels
    classes = sources.classes
    own = metrics.summary(labels, probabilities, classes)
    is_unseen = ~sources.rows.flagged(Flag.IN_TRAINING)
    scores: Scores = {
        "cross_validated": own,
        "chance": 1 / len(classes),
        "beats_chance": _beats_chance(labels, probabilities),
        "seen_by_parent": int(np.count_nonzero(~is_unseen)),
        "unseen_by_parent": None,
        "parent": None,
        "beats_parent": None,
        "keeps_parent": False,
    }
    if _FEWEST_UNSEEN <= is_unseen.sum() < len(labels):
        unseen = metrics.summary(labels[is_unseen], probabilities[is_unseen], classes)
        scores["unseen_by_parent"] = unseen
    if (theirs := _parents(sources, parent)) is not None:
        both = np.stack([probabilities, theirs], axis=1)
        lead = metrics.interval(_lead, labels, both)
        least_lead, _ = lead
        scores["parent"] = metrics.summary(labels, theirs, classes) | {"lead_interval": lead}
        scores["beats_parent"] = bool(least_lead > 0)
    return scores


def warnings_of(scores: Scores, parent: Card) -> list[str]:
    own = scores["cross_validated"]
    found = []
    if not scores["beats_chance"]:
        return [
            f"It has not beaten chance, which is {scores['chance']:.0%}: the labels may not follow "
            "from the images, or there are too few. It will call nothing ok."
        ]
    if scores["keeps_parent"]:
        found.append(
            f"It has not beaten its parent, {parent.name}, by more than luck could, so it gives "
            "the parent's own labels, with a threshold from yours."
        )
    if scores["seen_by_parent"]:
        found.append(
            f"The parent was trained on {scores['seen_by_parent']:,} of these sources, which "
            "flatters every score that counts them."
        )
    least_recall = {name: min(recall["interval"]) for name, recall in own["recall"].items()}
    name = min(least_recall, key=least_recall.__getitem__)
    if least_recall[name] < _WEAK_RECALL:
        weakest = own["recall"][name]
        found.append(
            f"{name} most needs more labels: {weakest['count']:,} of its {weakest['of']:,} were "
            "recognised."
        )
    return found


def _beats_chance(labels: metrics.Labels, probabilities: Probabilities) -> bool:
    """By three standard errors, since folds that share sources vary more than a coin does."""
    counts = np.bincount(labels)
    named = np.bincount(probabilities.argmax(axis=1), minlength=len(counts)) / len(labels)
    error = np.sqrt(np.sum(named * (1 - named) / counts)) / len(counts)
    return bool(metrics.mpca(labels, probabilities) > 1 / len(counts) + 3 * error + 1e-9)


def parents_answer(sources: LabelledSources, parent: Card) -> Probabilities:
    """Read the parent's probabilities from the sources' rows."""
    return np.column_stack(list(map(sources.rows.numbers, probability_columns(parent.classes))))


def shared_classes(classes: Classes, parent: Card) -> NDArray[np.bool_]:
    """Find which of the parent's classes, down, each of the user's, across, is or is part of."""
    names = [
        # A number is a code, whose meaning only the user knows.
        "" if name[:1] in "+-0123456789" and name not in parent.classes else name
        for name in classes
    ]
    return np.equal.outer(np.array(parent.classes), read_labels(names, {}, parent.classes))


def _parents(sources: LabelledSources, parent: Card) -> Probabilities | None:
    """Its probabilities among the user's classes alone, if each is a different one of its own."""
    shared = shared_classes(sources.classes, parent)
    if shared.any(axis=1).sum() < len(sources.classes):
        return None
    chances = parents_answer(sources, parent) @ shared + 1e-6
    return chances / chances.sum(axis=1, keepdims=True)


def _lead(labels: metrics.Labels, both: NDArray[np.float64]) -> float:
    own, parents = both.swapaxes(0, 1)
    return metrics.mpca(labels, own) - metrics.mpca(labels, parents)
