"""A trained network in its folder, with its predictions for sources that it did not train on."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from radioclf.errors import UsageError
from radioclf.model.metrics import Labels, Probabilities
from radioclf.model.trained_on import TrainedOn
from radioclf.sky.positions import Position
from radioclf.system.files import replacing

if TYPE_CHECKING:
    import keras

Record = dict[str, Any]
Predictions = tuple[Labels, Probabilities]

RECORD_FILE = "record.json"
_NETWORK_FILE = "network.keras"
_PREDICTIONS_FILE = "predictions.npz"


@dataclass(frozen=True)
class Checkpoint:
    folder: Path

    @cached_property
    def record(self) -> Record:
        if not (is_finished(self.folder) and (self.folder / _NETWORK_FILE).is_file()):
            raise UsageError(
                f"{self.folder} is no finished checkpoint: it needs a {_NETWORK_FILE} and the "
                f"{RECORD_FILE} of a training that ran to its end"
            )
        return read_record(self.folder)

    @property
    def settings(self) -> Record:
        return self.record["settings"]

    @property
    def input_shape(self) -> list[int]:
        return self.record["input_shape"]

    @property
    def parts(self) -> list[str]:
        """``valid``, then the test sets."""
        return self.record["parts"]

    @property
    def trained_on(self) -> TrainedOn:
        return TrainedOn.load(self.folder)

    def network(self) -> "keras.Model":
        """From a batch of inputs to class probabilities, or to named outputs."""
        import keras

        import export.filter_layer  # noqa: F401  (Keras loads only the layers that it knows of)

        return keras.models.load_model(self.folder / _NETWORK_FILE)

    def predictions(self, part: str) -> Predictions:
        with np.load(self.folder / _PREDICTIONS_FILE) as stored:
            return stored[f"{part}_truth"], stored[part].astype(np.float64)

    def save(
        self,
        network: "keras.Model",
        predictions: dict[str, Predictions],
        train: Sequence[Position],
        valid: Sequence[Position],
        data: str,
    ) -> Record:
        """Returns what the job's record must hold. `data` says in words what it learnt from."""
        import keras

        # Wrapping it anew drops the optimiser, whose state is twice the size of the weights.
        bare = keras.Model(network.input, network.output, name=network.name)
        bare.save(self.folder / _NETWORK_FILE)
        arrays: dict[str, Any] = {
            part: probabilities for part, (_, probabilities) in predictions.items()
        }
        arrays |= {f"{part}_truth": truth for part, (truth, _) in predictions.items()}
        np.savez(self.folder / _PREDICTIONS_FILE, allow_pickle=False, **arrays)
        # Validation picks the epoch and the calibration, so the model has learnt from it too.
        TrainedOn([*train, *valid]).save(self.folder)
        return {
            "data": data,
            "input_shape": list(network.input_shape[1:]),
            "parameters": network.count_params(),
            "parts": list(predictions),
            "validated_on": hashlib.sha256(np.array(valid).tobytes()).hexdigest(),
        }


def mean_predictions(members: Sequence[Checkpoint], part: str) -> Predictions:
    """An ensemble's. The paper sums the probabilities, which ranks the classes alike."""
    truths, probabilities = zip(*(member.predictions(part) for member in members), strict=True)
    return truths[0], np.mean(probabilities, axis=0)


def is_finished(folder: Path) -> bool:
    """A record has its `settings` from the start, and gets its `seconds` when all is written."""
    return (folder / RECORD_FILE).is_file() and "seconds" in read_record(folder)


def read_record(folder: Path) -> Record:
    return json.loads((folder / RECORD_FILE).read_bytes())


def write_json(path: Path, content: Record) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(content, indent=1) + "\n", "utf-8")
