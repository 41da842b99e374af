"""Training one network on a stream of batches, in a way that can be stopped and taken up again."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import keras
from keras import ops

from catalogs import CLASSES
from training.default.batches import Batches
from training.default.recipe import Recipe
from training.default.training_set import Targets, TrainingSet
from training.jobs.backend import start_afresh
from training.jobs.progress import Progress, state_of
from training.networks.muon import Muon

log = logging.getLogger(__name__)

STEPS_BETWEEN_SAVES = 250


class Learner(NamedTuple):
    """A network that is yet to be built, and the views that it learns from."""

    name: str
    network: Callable[[int, float], keras.Model]
    batches: type[Batches]
    width: int
    steps: int

    def trained(
        self, recipe: Recipe, data: TrainingSet, targets: Targets, seed: int, folder: Path
    ) -> keras.Model:
        """It goes on from any progress that it has left under `folder`."""
        start_afresh(seed)
        network = self.network(self.width, recipe.dropout)
        network.compile(optimizer(recipe, self.steps), partial(loss, recipe))
        (folder := folder / self.name).mkdir(exist_ok=True)
        _fit(network, self.batches(recipe, data, targets), self.steps, seed, folder)
        return network


def optimizer(recipe: Recipe, steps: int) -> keras.optimizers.Optimizer:
    warm_up = max(1, steps // 15)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warm_up, warmup_target=recipe.learning_rate, warmup_steps=warm_up
    )
    return Muon(rate, weight_decay=recipe.weight_decay)


def loss(recipe: Recipe, targets: Any, logits: Any) -> Any:
    """Cross-entropy over the classes, and for each other output alone, where a target is known.

    If several classes have a target of 1, the network may share its answer among them as it likes.
    """
    classes = len(CLASSES)
    logarithms = ops.log_softmax(logits[:, :classes])
    wanted = targets[:, :classes]
    shares = wanted * (ops.stop_gradient(ops.exp(logarithms)) + 1e-9)
    is_set = ops.sum(wanted, axis=1, keepdims=True) > 1.5
    wanted = ops.where(is_set, shares / ops.sum(shares, axis=1, keepdims=True), wanted)
    wanted = wanted * (1 - recipe.label_smoothing) + recipe.label_smoothing / classes
    of_flags = ops.softplus(logits[:, classes:]) - (targets * logits)[:, classes:]
    losses = ops.concatenate([-wanted * logarithms, recipe.flag_weight * of_flags], axis=1)
    return ops.sum(ops.where(targets >= 0, losses, 0), axis=1)


def _fit(network: keras.Model, batches: Batches, steps: int, seed: int, folder: Path) -> None:
    progress = Progress(folder, state_of(network))
    for start in range(progress.restore().get("steps", 0), steps, STEPS_BETWEEN_SAVES):
        # Seeded by the step, so that a resumed run does not see its first examples again.
        stream = batches.stream((seed, start))
        count = min(STEPS_BETWEEN_SAVES, steps - start)
        mean = sum(network.train_on_batch(*next(stream)) for _ in range(count)) / count
        progress.save({"steps": start + count})
        log.info("%s: step %d of %d, loss %.3f", folder, start + count, steps, mean)
