"""The job that trains a model's networks by the recipe, without one fold or on all."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np

from export.checkpoint import Checkpoint, Record
from export.onnx import outputs_of
from radioclf.model.preprocessing.views import Images
from training.data import griese, samudre
from training.data.specimens import Specimen
from training.default.descent import Learner
from training.default.examples import Example
from training.default.recipe import Recipe
from training.default.training_set import Targets, TrainingSet
from training.jobs.progress import PROGRESS_FILE
from training.jobs.runner import Job

_SECONDS_A_STEP = 0.04


class Design(NamedTuple):
    """What tells one model from another that follows the same recipe.

    Attributes
    ----------
    settings
        What its checkpoints record of it, such as its ``preprocessing``.
    targets
        Is given the training set, and the fold that this omits.
    answering
        Makes the model of the trained `learners`.
    as_found
        Makes that model's inputs.
    """

    settings: Record
    learners: tuple[Learner, ...]
    targets: Callable[[TrainingSet, int | None], Targets]
    answering: Callable[..., keras.Model]
    as_found: Callable[[Iterable[Specimen]], Images]


def job(
    design: Design, recipe: Recipe, data: TrainingSet, held_out: int | None, folder: Path
) -> Job:
    train = data.without(held_out)
    valid = [] if held_out is None else data.as_published(held_out)
    settings = asdict(recipe) | design.settings
    settings |= {"fold": held_out, "examples": len(train.examples)}
    work = partial(_train, design, recipe, train, valid, held_out)
    steps = sum(learner.steps for learner in design.learners)
    return Job(folder.name, folder, work, settings, 10 + steps * _SECONDS_A_STEP)


def _train(
    design: Design,
    recipe: Recipe,
    train: TrainingSet,
    valid: list[Example],
    held_out: int | None,
    folder: Path,
) -> Record:
    targets = design.targets(train, held_out)
    seed = 0 if held_out is None else held_out + 1
    networks = [one.trained(recipe, train, targets, seed, folder) for one in design.learners]
    model = design.answering(*networks)
    predictions = {}
    if valid:
        answers = outputs_of(model, design.as_found(one.specimen for one in valid))
        truth = np.array([one.target.label for one in valid])
        predictions["valid"] = truth, answers["probabilities"]
    galaxies = sum(map(len, train.positions.values()))
    record = Checkpoint(folder).save(
        model,
        predictions,
        train.real_positions,
        [one.specimen.position for one in valid],
        f"{galaxies:,} sources from {griese.CREDIT}, and from {samudre.CREDIT}, with dimmed and "
        "shrunk copies. Model-labelled sources, artefacts and noise from raw MiraBest and FR-DEEP "
        "fields. Simulated blobs, rings, discs, X shapes and galaxies.",
    )
    for progress in folder.glob(f"*/{PROGRESS_FILE}"):
        progress.unlink()
    return record
