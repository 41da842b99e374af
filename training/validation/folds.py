"""The labelled images, each classified by the network that was trained without its fold."""

from pathlib import Path
from typing import Any

import numpy as np

from catalogs import CLASSES, ma
from radioclf.model import metrics
from radioclf.model.calibration import calibrated_fields
from radioclf.model.model import Model
from radioclf.model.probabilities import calibrate
from radioclf.sky.matching import SkyIndex
from training.data import griese


def scores(fold_models: list[Path]) -> dict[str, Any]:
    galaxies = griese.training_galaxies()
    models = list(map(Model, fold_models))
    truth = griese.labels(galaxies)
    folds = np.array([galaxy.fold for galaxy in galaxies])
    probabilities = np.empty((len(galaxies), len(CLASSES)))
    for fold, model in enumerate(models):
        own = [galaxy for galaxy in galaxies if galaxy.fold == fold]
        probabilities[folds == fold] = griese.predict(model, own)
    accepted, right = _promise_kept(truth, probabilities, folds)
    rows, murg = _murg_labels(galaxies)
    return {
        "out_of_fold": metrics.summary(truth, probabilities, CLASSES),
        "threshold": models[0].card.threshold,
        "above_a_threshold_from_other_folds": metrics.proportion(accepted),
        "right_above_it": metrics.proportion(right[accepted]),
        "murg_agrees_with_griese": metrics.proportion(murg == truth[rows]),
        "against_murg": metrics.summary(murg, probabilities[rows], CLASSES),
    }


def _promise_kept(
    truth: metrics.Labels, probabilities: metrics.Probabilities, folds: metrics.Labels
) -> tuple[Any, Any]:
    """Which are accepted, and which right, when the other folds set calibration and threshold."""
    accepted, right = np.empty((2, len(truth)), bool)
    for held in (folds == fold for fold in np.unique(folds)):
        fields = calibrated_fields(truth[~held], probabilities[~held], CLASSES)
        own = calibrate(probabilities[held], **fields["calibration"])
        accepted[held] = own.max(axis=1) >= fields["threshold"]
        right[held] = metrics.is_right(truth[held], own)
    return accepted, right


def _murg_labels(galaxies: list[griese.Galaxy]) -> tuple[metrics.Labels, metrics.Labels]:
    """For each MURG source within 10" of a galaxy: that galaxy's index, and MURG's label."""
    sources = ma.murg()
    rows = SkyIndex([galaxy.position for galaxy in galaxies]).nearest([s.position for s in sources])
    return rows[rows >= 0], np.array([source.label for source in sources])[rows >= 0]
