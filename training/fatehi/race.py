"""Training a pair of networks in alternation, so that both meet the same machine.

The two take turns at each batch, and at going first. Only their training steps are timed: not
reading the data, not validation, and the first step, which compiles, apart. So is the first step
of a run that goes on after a stop.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import keras
import numpy as np
from numpy.typing import NDArray

from export.checkpoint import Predictions, Record
from radioclf.model import metrics
from training.jobs.progress import Progress, state_of
from training.networks.normalisation import MEASURED_BATCHES, measure_normalisation

log = logging.getLogger(__name__)

Batch = tuple[NDArray[np.float32], NDArray[np.intp]]


@dataclass
class Contender:
    """`history` has Table 3.2's variables for each epoch."""

    network: keras.Model
    optimizer: keras.optimizers.Optimizer
    compile_seconds: float = 0.0
    history: dict[str, list[float]] = field(default_factory=dict)
    _has_stepped: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self.network.compile(
            self.optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"]
        )

    def step(self, batch: Batch) -> tuple[float, float, float]:
        """Its seconds, loss and accuracy."""
        self.network.reset_metrics()
        start = time.perf_counter()
        loss, accuracy = map(float, self.network.train_on_batch(*batch))
        seconds = time.perf_counter() - start
        if not self._has_stepped:
            self._has_stepped = True
            self.compile_seconds = seconds
            seconds = 0.0
        return seconds, loss, accuracy

    def predictions(self, valid: Iterable[Batch]) -> Predictions:
        labels, rows = zip(*((y, self.network.predict_on_batch(x)) for x, y in valid), strict=True)
        return np.concatenate(labels), np.concatenate(rows)

    def end_epoch(self, steps: list[tuple[float, float, float]], valid: Iterable[Batch]) -> None:
        truth, probabilities = self.predictions(valid)
        seconds, loss, accuracy = np.transpose(steps)
        epoch = {
            "ep_tr_ti": seconds.sum(),
            "ep_tr_ac_tr": accuracy.mean(),
            "ep_tr_ac_vl": metrics.mpca(truth, probabilities),
            "ep_tr_ls_ti": loss.mean(),
            "ep_tr_ls_vl": -np.log(probabilities[np.arange(len(truth)), truth] + 1e-7).mean(),
        }
        for name, value in epoch.items():
            self.history.setdefault(name, []).append(float(value))

    def record(self) -> Record:
        learnable = sum(int(np.prod(weight.shape)) for weight in self.network.trainable_weights)
        return {"learnable": learnable, "compile_seconds": self.compile_seconds} | self.history


def race(
    name: str,
    pair: dict[str, Contender],
    epochs: int,
    train: Callable[[int], Iterable[Batch]],
    valid: Callable[[], Iterable[Batch]],
    folder: Path,
) -> Record:
    """`train` gives an epoch's batches from its number. Goes on from any progress in `folder`."""
    progress = Progress(folder, [each for one in pair.values() for each in state_of(one.network)])
    notes = progress.restore()
    for role, (history, compile_seconds) in notes.get("contenders", {}).items():
        pair[role].history = history
        pair[role].compile_seconds = compile_seconds
    order = list(pair)
    for epoch in range(notes.get("epochs", 0), epochs):
        steps: dict[str, list[tuple[float, float, float]]] = {role: [] for role in pair}
        latest: deque[NDArray[np.float32]] = deque(maxlen=MEASURED_BATCHES)
        for batch in train(epoch):
            latest.append(batch[0])
            order.reverse()
            for role in order:
                steps[role].append(pair[role].step(batch))
        for role, contender in pair.items():
            measure_normalisation(contender.network, latest)
            contender.end_epoch(steps[role], valid())
        contenders = {role: (one.history, one.compile_seconds) for role, one in pair.items()}
        progress.save({"epochs": epoch + 1, "contenders": contenders})
        scores = (f"{role} {one.history['ep_tr_ac_vl'][-1]:.3f}" for role, one in pair.items())
        log.info("%s: epoch %d of %d, validation %s", name, epoch + 1, epochs, ", ".join(scores))
    return {role: contender.record() for role, contender in pair.items()}
