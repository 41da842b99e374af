"""Training one network as in section 5.2 of the paper."""

import logging
import math
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import keras

from export.checkpoint import Checkpoint, Record
from radioclf.sky.survey import FIRST
from training.becker.batches import ROTATIONS, Batches
from training.becker.splits import Split
from training.jobs.backend import start_afresh
from training.jobs.progress import Progress, state_of
from training.jobs.runner import Job
from training.networks.architectures import ARCHITECTURES
from training.networks.costs import costs
from training.networks.normalisation import measure_normalisation

log = logging.getLogger(__name__)

EPOCHS = 16


@dataclass(frozen=True)
class Budget:
    """The central crop's side in pixels, and how many rotations of a source an epoch holds.

    With `bfloat16` the hidden layers compute in it while they learn. The weights, and the network
    that is scored and stored, are in single precision either way.
    """

    side: int = FIRST.cutout_pixels
    rotations: int = ROTATIONS
    epochs: int = EPOCHS
    bfloat16: bool = False

    @property
    def validation_rotations(self) -> int:
        return ROTATIONS if self.rotations == ROTATIONS else max(1, self.rotations // 3)


def job(name: str, folder: Path, key: str, budget: Budget, split: Split, seed: int) -> Job:
    settings = asdict(budget) | {
        "architecture": key,
        "seed": seed,
        "preprocessing": split.train.preprocessing,
        "sources": split.counts,
        "normalisation": "measured each epoch",
    }
    # Validating on an image takes about a quarter as long as training on it.
    images = (
        budget.rotations * len(split.train) + budget.validation_rotations * len(split.valid) // 4
    )
    seconds = 3 + costs(ARCHITECTURES[key], budget.side).training_seconds(budget.epochs * images)
    return Job(name, folder, partial(_train, name, key, budget, split, seed), settings, seconds)


def has_converged(history: Record) -> bool:
    """Whether a network ran every epoch, learnt the task, and had all but stopped improving.

    That is twice the accuracy of chance, and under 5% gained in the last quarter of the epochs,
    both on validation. The loss would not do, since its L2 penalty falls whatever is learnt.
    """
    entropy = history["val_cross_entropy"]
    return (
        len(entropy) >= EPOCHS
        and max(history["val_accuracy"]) >= 0.5
        and min(entropy) > 0.95 * min(entropy[: -len(entropy) // 4])
    )


def learning_rate(initial: float, losses: list[float]) -> float:
    """After epochs with these validation losses: halved whenever three in a row gained nothing."""
    rate = initial
    best = math.inf
    waited = 0
    for loss in losses:
        if loss < best - 0.001:
            best = loss
            waited = 0
        else:
            waited += 1
        if waited == 3:
            rate /= 2
            waited = 0
    return rate


def fit(
    name: str, key: str, budget: Budget, split: Split, seed: int, folder: Path
) -> tuple[keras.Model, Record]:
    """The network at its least validation loss, and its history. Goes on from any progress."""
    start_afresh(seed)
    architecture = ARCHITECTURES[key]
    keras.config.set_dtype_policy("mixed_bfloat16" if budget.bfloat16 else "float32")
    network = architecture.build(budget.side)
    keras.config.set_dtype_policy("float32")
    network.compile(
        keras.optimizers.Adam(architecture.learning_rate),
        "sparse_categorical_crossentropy",
        metrics=["accuracy", keras.metrics.SparseCategoricalCrossentropy("cross_entropy")],
    )
    best = [keras.Variable(weight.numpy(), trainable=False) for weight in network.weights]
    progress = Progress(folder, [*state_of(network), *best])
    history = progress.restore()
    losses = history.setdefault("val_loss", [])
    train = Batches(split.train, budget.side, budget.rotations, seed)
    valid = Batches(split.valid, budget.side, budget.validation_rotations, seed)

    for epoch in range(len(losses), budget.epochs):
        network.optimizer.learning_rate = learning_rate(architecture.learning_rate, losses)
        train.draw(epoch)
        for score, value in _epoch(network, train, valid).items():
            history.setdefault(score, []).append(value)
        if losses[-1] < min(losses[:-1], default=math.inf):
            _copy(network.weights, best)
        progress.save(history)
        text = "%s: epoch %d of %d, validation accuracy %.3f"
        log.info(text, name, epoch + 1, budget.epochs, history["val_accuracy"][-1])
    finished = architecture.build(budget.side)
    _copy(best, finished.weights)
    return finished, history


def _epoch(network: keras.Model, train: Batches, valid: Batches) -> dict[str, float]:
    trained = network.fit(train, shuffle=False, verbose=0).history
    measure_normalisation(network, (train[number][0] for number in range(len(train))))
    validated = network.evaluate(valid, verbose=0, return_dict=True)
    return (
        {score: value for score, (value,) in trained.items()}
        | {f"val_{score}": value for score, value in validated.items()}
        | {"learning_rate": float(network.optimizer.learning_rate.numpy())}
    )


def _copy(sources: list[keras.Variable], targets: list[keras.Variable]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.assign(source)


def _train(name: str, key: str, budget: Budget, split: Split, seed: int, folder: Path) -> Record:
    network, history = fit(name, key, budget, split, seed, folder)
    predictions = {
        part: (sample.labels, network.predict(Batches(sample, budget.side), verbose=0))
        for part, sample in ({"valid": split.valid} | split.tests).items()
    }
    train = split.train
    valid = split.valid
    data = f"{len(train):,} (and {len(valid):,} for validation) {train.origin}."
    saved = Checkpoint(folder).save(network, predictions, train.positions, valid.positions, data)
    return saved | {"history": history}
