"""A training's state between two epochs, from which a stopped run goes on exactly."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from export.checkpoint import Record
from radioclf.system.files import replacing

if TYPE_CHECKING:
    import keras

PROGRESS_FILE = "progress.npz"


@dataclass(frozen=True)
class Progress:
    """The values of `variables`, and the trainer's own notes, in one file in the job's folder."""

    folder: Path
    variables: Sequence["keras.Variable"]

    def restore(self) -> Record:
        """Set the variables as they were last saved, and return the notes: none at the start."""
        if not (self.folder / PROGRESS_FILE).exists():
            return {}
        with np.load(self.folder / PROGRESS_FILE) as stored:
            for number, variable in enumerate(self.variables):
                variable.assign(stored[f"arr_{number}"])
            return json.loads(stored["notes"].item())

    def save(self, notes: Record) -> None:
        values = (variable.numpy() for variable in self.variables)
        with replacing(self.folder / PROGRESS_FILE) as temporary, temporary.open("wb") as file:
            np.savez(file, *values, notes=json.dumps(notes))


def state_of(network: "keras.Model") -> list["keras.Variable"]:
    """All that training changes in a compiled network: weights, dropout's seeds and optimiser."""
    if not network.optimizer.built:
        network.optimizer.build(network.trainable_variables)
    return [*network.variables, *network.optimizer.variables]
