"""The filter layer on radio galaxies: a GFNN against its trainable twin, on one Griese fold."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np

from catalogs import CLASSES
from export.checkpoint import Checkpoint, Record
from radioclf.model.preprocessing.steps import OWN_VIEW
from training.becker.batches import ROTATIONS, Batches
from training.becker.samples import from_griese
from training.data import griese
from training.data.specimens import at_centres
from training.default import batches as default_batches
from training.default import descent
from training.default.examples import Example, Target
from training.default.recipe import Recipe
from training.default.training_set import TrainingSet
from training.fatehi.race import Batch, Contender, race
from training.jobs.backend import start_afresh
from training.jobs.runner import Job
from training.networks.architectures import ARCHITECTURES
from training.networks.costs import BATCH_SIZE, costs
from training.networks.filters import with_filter_layer, with_trainable_twin
from training.networks.own_view import small_network

DEFAULT = "default"
COMPARED = ("MCRG", "CXP", DEFAULT)

_DEFAULT_SECONDS_A_STEP = 0.03


@dataclass(frozen=True)
class Budget:
    """`steps` are an epoch's. `side` is the central crop, for all but the default network."""

    steps: int
    epochs: int
    side: int | None = None


class _Setup(NamedTuple):
    network: keras.Model
    optimizer: Callable[[], keras.optimizers.Optimizer]
    batches: Callable[[int], Iterable[Batch]]
    """An endless stream for each epoch."""
    validation: list[Batch]


def job(key: str, folder: Path, budget: Budget, fold: int, seed: int) -> Job:
    steps = budget.steps * budget.epochs
    if budget.side:
        seconds = 2 * costs(ARCHITECTURES[key], budget.side).training_seconds(steps * BATCH_SIZE)
    else:
        seconds = steps * _DEFAULT_SECONDS_A_STEP
    settings = asdict(budget) | {
        "architecture": key,
        "first_layer": "16 fixed filters",
        "normalisation": "measured each epoch",
        "fold": fold,
        "seed": seed,
        "preprocessing": OWN_VIEW if key == DEFAULT else "griese-becker-2",
    }
    name = f"radio {key} fold {fold}"
    return Job(name, folder, partial(_train, name, key, budget, fold, seed), settings, 15 + seconds)


def _train(name: str, key: str, budget: Budget, fold: int, seed: int, folder: Path) -> Record:
    train, valid = (
        [galaxy for galaxy in griese.training_galaxies() if (galaxy.fold == fold) is held_out]
        for held_out in (False, True)
    )
    start_afresh(seed)
    if budget.side:
        setup = _registered(key, budget.side, train, valid, seed)
    else:
        setup = _default(budget.steps * budget.epochs, train, valid, seed)
    pair = {
        "baseline": Contender(with_trainable_twin(setup.network), setup.optimizer()),
        "gfnn": Contender(with_filter_layer(setup.network), setup.optimizer()),
    }

    def epoch(number: int) -> Iterable[Batch]:
        return islice(setup.batches(number), budget.steps)

    record = race(name, pair, budget.epochs, epoch, lambda: setup.validation, folder)
    return record | Checkpoint(folder).save(
        pair["gfnn"].network,
        {"valid": pair["gfnn"].predictions(setup.validation)},
        [galaxy.position for galaxy in train],
        [galaxy.position for galaxy in valid],
        f"{len(train):,} (and {len(valid):,} for validation) images of {griese.CREDIT}.",
    )


def _registered(
    key: str, side: int, train: list[griese.Galaxy], valid: list[griese.Galaxy], seed: int
) -> _Setup:
    """With the preprocessing, rotations and learning rate of Becker et al."""
    turned = Batches(from_griese(train), side, ROTATIONS, seed)

    def whole_batches(epoch: int) -> Iterable[Batch]:
        for lap in count():
            turned.draw(epoch, lap)
            yield from (turned[number] for number in range(len(turned) - 1))

    upright = Batches(from_griese(valid), side)
    return _Setup(
        ARCHITECTURES[key].build(side),
        partial(keras.optimizers.Adam, ARCHITECTURES[key].learning_rate),
        whole_batches,
        [upright[number] for number in range(len(upright))],
    )


def _default(
    steps: int, train: list[griese.Galaxy], valid: list[griese.Galaxy], seed: int
) -> _Setup:
    """With its own views, warps and optimiser, but only the labelled images and their classes."""
    recipe = Recipe(steps=steps, batch=dict.fromkeys(CLASSES, 8))
    logits = small_network(recipe.width, recipe.dropout)
    data = TrainingSet(_as_published(train), {})
    held_out = _as_published(valid)
    source = default_batches.Batches(recipe, data, data.targets)

    def batches(epoch: int) -> Iterable[Batch]:
        for views, targets in source.stream((seed, epoch)):
            yield views, targets[:, : len(CLASSES)].argmax(axis=1)

    truth = np.array([one.target.label for one in held_out])
    return _Setup(
        keras.Model(logits.input, keras.ops.softmax(logits.output[:, : len(CLASSES)])),
        partial(descent.optimizer, recipe, steps),
        batches,
        [(source.as_found(one.specimen for one in held_out), truth)],
    )


def _as_published(galaxies: list[griese.Galaxy]) -> list[Example]:
    found = zip(galaxies, at_centres(galaxy.in_noise for galaxy in galaxies), strict=True)
    return [
        Example(one, Target(galaxy.label), CLASSES[galaxy.label], 0, number)
        for number, (galaxy, one) in enumerate(found)
        if one
    ]
