"""Labels that the picture does not support, and the other classes that each one allows.

A catalogue's FRII may be a point that only sharper images have resolved, and MiraBest's "standard"
FRIs include bent ones. Such a galaxy is taught as one of a set of classes. Scores are never
against these sets.
"""

from pathlib import Path

import numpy as np

from catalogs import CLASSES
from radioclf.model.probabilities import softmax
from training.data.specimens import Specimen
from training.default.batches import Batches
from training.default.descent import Learner
from training.default.examples import BENT, COMPACT, FRI, FRII, RESOLVED_ARCSEC
from training.default.recipe import Recipe
from training.default.training_set import Targets, TrainingSet
from training.networks.own_view import small_network


def with_label_sets(recipe: Recipe, data: TrainingSet, seed: int, folder: Path) -> Targets:
    """A scout learns from half the galaxies, and judges the labels of the other half.

    Both halves are of `data`, so a fold that is held out has no say in them.
    """
    targets = data.targets.copy()
    for half in (0, 1):
        seen = data.half(half)
        learner = Learner(f"scout{half}", small_network, Batches, recipe.width, recipe.scout_steps)
        scout = learner.trained(recipe, seen, seen.targets, seed, folder)
        unseen = data.half(1 - half).originals
        logits = scout.predict(Batches.as_found(one.specimen for one in unseen), verbose=0)
        answers = softmax(logits[:, : len(CLASSES)])
        others = {
            (one.fold, one.galaxy): int(answer.argmax())
            for one, answer in zip(unseen, answers, strict=True)
            if answer.max() > recipe.scout_confidence
            and answer.argmax() in allowed(one.target.label, one.specimen)
        }
        for target, one in zip(targets, data.examples, strict=True):
            target[others.get((one.fold, one.galaxy), [])] = 1
    # Over half of Ma et al.'s Bent sources that the curated set has are FRI there.
    is_loose = [not one.is_curated and one.target.label == BENT for one in data.examples]
    targets[np.array(is_loose), FRI] = 1
    return targets


def allowed(label: int, found: Specimen) -> set[int]:
    """No label allows FRI for FRII, or the reverse."""
    if label == COMPACT:
        return {COMPACT}
    if found.size_arcsec < RESOLVED_ARCSEC:
        return {label, COMPACT}
    return {FRI, FRII, BENT} if label == BENT else {label, BENT}
