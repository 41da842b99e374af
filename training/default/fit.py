"""Training one network by the recipe, without one fold or on all: a teacher, then its pupil."""

import logging
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from catalogs import CLASSES
from export.checkpoint import Checkpoint, Record
from radioclf.model.preprocessing.steps import OWN_VIEW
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


def job(recipe: Recipe, data: TrainingSet, held_out: int | None, folder: Path) -> Job:
    train = data.without(held_out)
    valid = [] if held_out is None else data.as_published(held_out)
    settings = asdict(recipe) | {
        "architecture": "default",
        "preprocessing": OWN_VIEW,
        "fold": held_out,
        "examples": len(train.examples),
    }
    work = partial(_train, recipe, train, valid, 0 if held_out is None else held_out + 1)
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
    recipe: Recipe, train: TrainingSet, valid: list[Example], seed: int, folder: Path
) -> Record:
    targets = _taught(recipe, train, seed, folder / "teacher")
    start_afresh(seed)
    network = small_network(recipe.width, recipe.dropout)
    network.compile(optimizer(recipe), partial(_loss, recipe))
    _fit(network, Batches(recipe, train, targets), recipe.steps, seed, folder)
    network = answering(network)
    predictions = {}
    if valid:
        probabilities = network.predict(views_of(one.specimen for one in valid), verbose=0)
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


def _taught(recipe: Recipe, data: TrainingSet, seed: int, folder: Path) -> NDArray[np.float32]:
    """Train the teacher, and mix its answers into the galaxies' targets."""
    folder.mkdir(exist_ok=True)
    start_afresh(seed)
    teacher = teacher_network(recipe.teacher, recipe.dropout, recipe.bfloat16)
    rate = schedule(recipe.teacher_steps, recipe.teacher_learning_rate)
    teacher.compile(keras.optimizers.AdamW(rate, weight_decay=0.05), partial(_loss, recipe))
    _fit(teacher, Batches(recipe, data, data.targets), recipe.teacher_steps, seed, folder)
    targets = data.targets.copy()
    classes = len(CLASSES)
    galaxies = (n for n, one in enumerate(data.examples) if one.kind in (*CLASSES, "simulated"))
    for rows in batched(galaxies, 64):
        logits = teacher.predict_on_batch(views_of(data.examples[n].specimen for n in rows))
        change = softmax(logits[:, :classes]) - targets[rows, :classes]
        targets[rows, :classes] += recipe.teacher_share * change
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
