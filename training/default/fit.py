"""Training one network by the recipe, without one fold or on all: a teacher, then its pupil."""

import logging
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from catalogs import CLASSES
from export.checkpoint import Checkpoint, Record
from radioclf.model.preprocessing.steps import OWN_VIEW
from radioclf.model.preprocessing.views import Images
from radioclf.model.probabilities import softmax
from radioclf.system.threads import batched
from training.data import griese
from training.data.specimens import views_of
from training.default.batches import Batches
from training.default.examples import Example
from training.default.recipe import Recipe
from training.default.training_set import TrainingSet
from training.jobs.backend import start_afresh
from training.jobs.progress import Progress, state_of
from training.jobs.runner import Job
from training.networks.muon import Muon
from training.networks.own_view import answering, small_network
from training.networks.teacher import teacher_network

log = logging.getLogger(__name__)

STEPS_BETWEEN_SAVES = 250

_SECONDS_A_STEP = 0.02
_TEACHER_SECONDS_A_STEP = 0.35


Teacher = Callable[[Images], NDArray]
"""From views of sources' own pixels to the probabilities of the classes."""


class Design(NamedTuple):
    """What tells one kind of network from another that follows the same recipe.

    `teacher` is given the recipe, the training set, the fold that it omits and the job's folder.
    """

    architecture: str
    preprocessing: str
    network: Callable[[int, float], keras.Model]
    batches: type[Batches]
    teacher: Callable[[Recipe, TrainingSet, int | None, Path], Teacher]


def _tuned_teacher(
    recipe: Recipe, data: TrainingSet, held_out: int | None, folder: Path
) -> Teacher:
    (folder / "teacher").mkdir(exist_ok=True)
    start_afresh(seed := _seed(held_out))
    teacher = teacher_network(recipe.teacher, recipe.dropout, recipe.bfloat16)
    rate = schedule(recipe.teacher_steps, recipe.teacher_learning_rate)
    teacher.compile(keras.optimizers.AdamW(rate, weight_decay=0.05), partial(_loss, recipe))
    batches = Batches(recipe, data, data.targets)
    _fit(teacher, batches, recipe.teacher_steps, seed, folder / "teacher")
    return lambda views: softmax(teacher.predict_on_batch(views)[:, : len(CLASSES)])


DEFAULT = Design("default", OWN_VIEW, small_network, Batches, _tuned_teacher)


def job(
    recipe: Recipe, data: TrainingSet, held_out: int | None, folder: Path, design: Design = DEFAULT
) -> Job:
    train = data.without(held_out)
    valid = [] if held_out is None else data.as_published(held_out)
    settings = asdict(recipe) | {
        "architecture": design.architecture,
        "preprocessing": design.preprocessing,
        "fold": held_out,
        "examples": len(train.examples),
    }
    work = partial(_train, design, recipe, train, valid, held_out)
    seconds = recipe.steps * _SECONDS_A_STEP + recipe.teacher_steps * _TEACHER_SECONDS_A_STEP
    return Job(folder.name, folder, work, settings, 10 + seconds)


def schedule(steps: int, rate: float) -> keras.optimizers.schedules.LearningRateSchedule:
    warm_up = max(1, steps // 15)
    return keras.optimizers.schedules.CosineDecay(
        0.0, steps - warm_up, warmup_target=rate, warmup_steps=warm_up
    )


def optimizer(recipe: Recipe) -> keras.optimizers.Optimizer:
    return Muon(schedule(recipe.steps, recipe.learning_rate), weight_decay=recipe.weight_decay)


def _train(
    design: Design,
    recipe: Recipe,
    train: TrainingSet,
    valid: list[Example],
    held_out: int | None,
    folder: Path,
) -> Record:
    targets = _taught(recipe, train, design.teacher(recipe, train, held_out, folder))
    start_afresh(seed := _seed(held_out))
    network = design.network(recipe.width, recipe.dropout)
    network.compile(optimizer(recipe), partial(_loss, recipe))
    _fit(network, design.batches(recipe, train, targets), recipe.steps, seed, folder)
    network = answering(network)
    predictions = {}
    if valid:
        views = design.batches.as_found(one.specimen for one in valid)
        probabilities = network.predict(views, verbose=0)
        truth = np.array([one.target.label for one in valid])
        predictions["valid"] = truth, probabilities["probabilities"]
    galaxies = sum(map(len, train.positions.values()))
    return Checkpoint(folder).save(
        network,
        predictions,
        train.real_positions,
        [one.specimen.position for one in valid],
        f"The {galaxies:,} training sources of {griese.CREDIT}, with dimmed and shrunk copies. "
        "Model-labelled sources, artefacts and noise from raw MiraBest and FR-DEEP fields. "
        f"Simulated blobs, rings, discs, X shapes and galaxies. Taught by {recipe.teacher}.",
    )


def _seed(held_out: int | None) -> int:
    return 0 if held_out is None else held_out + 1


def _taught(recipe: Recipe, data: TrainingSet, teacher: Teacher) -> NDArray[np.float32]:
    """Mix the teacher's answers into the galaxies' targets."""
    targets = data.targets.copy()
    classes = len(CLASSES)
    for rows in batched((n for n, one in enumerate(data.examples) if one.is_galaxy), 64):
        answers = teacher(views_of(data.examples[n].specimen for n in rows))
        targets[rows, :classes] += recipe.teacher_share * (answers - targets[rows, :classes])
    return targets.clip(np.minimum(data.targets, 0))


def _fit(network: keras.Model, batches: Batches, steps: int, seed: int, folder: Path) -> None:
    """Train a compiled network, going on from any progress in `folder`."""
    progress = Progress(folder, state_of(network))
    for start in range(progress.restore().get("steps", 0), steps, STEPS_BETWEEN_SAVES):
        # Seeded by the step, so that a resumed run does not see its first examples again.
        stream = batches.stream((seed, start))
        count = min(STEPS_BETWEEN_SAVES, steps - start)
        loss = sum(network.train_on_batch(*next(stream)) for _ in range(count)) / count
        progress.save({"steps": start + count})
        log.info("%s: step %d of %d, loss %.3f", folder, start + count, steps, loss)


def _loss(recipe: Recipe, targets: Any, logits: Any) -> Any:
    """Cross-entropy over the classes, and for each other output alone, where a target is known."""
    classes = len(CLASSES)
    smoothing = recipe.label_smoothing
    wanted = targets[:, :classes] * (1 - smoothing) + smoothing / classes
    of_classes = -wanted * ops.log_softmax(logits[:, :classes])
    of_flags = ops.softplus(logits[:, classes:]) - (targets * logits)[:, classes:]
    losses = ops.concatenate([of_classes, recipe.flag_weight * of_flags], axis=1)
    return ops.sum(ops.where(targets >= 0, losses, 0), axis=1)
