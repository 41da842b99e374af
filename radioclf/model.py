"""A model folder, loaded: its preprocessing, its ONNX network and its calibration."""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radioclf import runtime
from radioclf.card import WEIGHTS_FILE, Card, find_model
from radioclf.errors import RadioclfError
from radioclf.machine import usable_cores
from radioclf.preprocessing import PREPROCESSING


class Model:
    """Give the name of a shipped model, or the path of a model folder."""

    def __init__(
        self, name_or_path: str | Path = "default", gpu: bool = False, threads: int | None = None
    ) -> None:
        self.folder = find_model(name_or_path)
        self.card = Card.load(self.folder)
        self.gpu = gpu
        if self.card.preprocessing not in PREPROCESSING:
            raise RadioclfError(
                f"{self.folder} needs preprocessing {self.card.preprocessing!r}: upgrade radioclf"
            )
        self.preprocess = PREPROCESSING[self.card.preprocessing]
        self._session = runtime.open_session(self._weights(), gpu, threads or usable_cores())

    def __reduce__(self) -> tuple[type, tuple[Path, bool, int]]:
        """A copy goes to a worker, which has one core to itself."""
        return type(self), (self.folder, self.gpu, 1)

    @property
    def provider(self) -> str:
        """The ONNX Runtime provider that really runs the network."""
        return self._session.get_providers()[0]

    def predict(self, inputs: NDArray[np.float32]) -> NDArray[np.float64]:
        """Calibrated probabilities, of shape (sources, classes), for preprocessed inputs."""
        (probabilities,) = self._session.run(None, {self._session.get_inputs()[0].name: inputs})
        calibration = self.card.calibration
        return calibrate(probabilities, calibration["temperature"], calibration["bias"])

    def _weights(self) -> bytes:
        path = self.folder / WEIGHTS_FILE
        try:
            weights = path.read_bytes()
        except OSError as error:
            raise RadioclfError(f"cannot read {path}: {error.strerror}") from error
        if hashlib.sha256(weights).hexdigest() != self.card.sha256:
            raise RadioclfError(
                f"{path} is damaged or replaced: its hash is not the one in its card"
            )
        return weights


def calibrate(probabilities: NDArray, temperature: float, bias: list[float]) -> NDArray[np.float64]:
    """Divide the logits by a temperature, and add a bias for each class."""
    logits = np.log(probabilities.astype(np.float64) + 1e-30) / temperature + bias
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
