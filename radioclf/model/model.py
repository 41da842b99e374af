"""A model folder, loaded: its preprocessing, its ONNX network and its calibration."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, UsageError
from radioclf.model.card import WEIGHTS_FILE, Card, find_model
from radioclf.model.cnn import GPU_BATCH, Cnn, OnnxCnn, Outputs, uncalibrated
from radioclf.model.head import Head
from radioclf.model.inputs import check_steps, inputs_for
from radioclf.model.model_input import POINT, ModelInput
from radioclf.model.preprocessing.steps import PREPROCESSING
from radioclf.model.probabilities import calibrate
from radioclf.model.reference import TOLERANCE, reference_cutouts
from radioclf.model.trained_on import TrainedOn
from radioclf.sources.matching import source_at
from radioclf.status import NETWORK_FLAGS
from radioclf.system.machine import usable_cores


class Prediction(NamedTuple):
    """A row for each input. What the network does not give has no columns.

    `probabilities` are calibrated, and `flags` are those of the `NETWORK_FLAGS`. `frii` is the
    chance of being FRII and not FRI, whatever the class. `opinions` are the probabilities from
    the source's own pixels and from the sky round it, as (input, view, class).
    """

    probabilities: NDArray[np.float64]
    flags: NDArray
    embeddings: NDArray
    frii: NDArray
    opinions: NDArray[np.float64]


class Model:
    """Give the name of a shipped model, or the path of a model folder.

    With a `cnn` that another process holds, the network is not loaded here.
    """

    def __init__(
        self,
        name_or_path: str | Path = "default",
        gpu: bool = False,
        threads: int | None = None,
        device: int = 0,
        gpu_batch: int = GPU_BATCH,
        cnn: Cnn | None = None,
    ) -> None:
        self.folder = find_model(name_or_path)
        self.card = Card.load(self.folder)
        self.gpu = gpu
        self.device = device
        self._gpu_batch = gpu_batch
        self._borrowed = cnn
        check_steps(self.card)
        self.trained_on = TrainedOn.load(self.folder)
        self._head = Head.load(self.card.head)
        threads = threads or usable_cores()
        self.cnn = cnn or OnnxCnn(self._weights(), gpu, threads, device, gpu_batch)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy goes to a worker, which has one core to itself."""
        return type(self), (self.folder, self.gpu, 1, self.device, self._gpu_batch, self._borrowed)

    @property
    def provider(self) -> str:
        """The ONNX Runtime provider that really runs the network."""
        return self.cnn.provider

    def classify(self, inputs: Sequence[ModelInput]) -> Prediction:
        shapes = np.array([one.shape for one in inputs])
        return self.predict(self.preprocess(inputs), shapes)

    def preprocess(self, inputs: Sequence[ModelInput]) -> NDArray[np.float32]:
        """Make the batch of arrays that the network takes."""
        return PREPROCESSING[self.card.preprocessing](inputs, self.card.input_shape)

    def predict(self, arrays: NDArray[np.float32], shapes: NDArray | None = None) -> Prediction:
        """Run the network. An adapted head also takes the `shapes`, by default a point's."""
        outputs = self.cnn.run(arrays, self.card.mirror_below)
        nothing = np.empty((len(arrays), 0))
        raw: NDArray = uncalibrated(outputs)
        flags = outputs.get("doubts", nothing)
        embeddings = outputs.get("embedding", nothing)
        if self._head:
            shapes = np.tile(POINT, (len(arrays), 1)) if shapes is None else shapes
            if (features := np.hstack([embeddings, shapes])).shape[1] != len(self._head.weights):
                raise RadioclfError(f"the network in {self.folder} does not fit its card's head")
            raw = self._head.probabilities(features, raw)
        if raw.shape[1:] != (len(self.card.classes),):
            raise RadioclfError(f"the network in {self.folder} does not give its card's classes")
        if self.card.doubts and flags.shape[1:] != (len(NETWORK_FLAGS),):
            raise RadioclfError(f"the network in {self.folder} does not give its card's doubts")
        if self._head or "uncalibrated" not in outputs:
            calibrated = calibrate(raw, **self.card.calibration)
        else:
            calibrated = outputs["probabilities"].astype(np.float64)
        frii = outputs.get("frii", nothing)
        return Prediction(calibrated, flags, embeddings, frii, self._opinions(outputs, nothing))

    def _opinions(self, outputs: Outputs, nothing: NDArray) -> NDArray[np.float64]:
        """They are of the network's classes, so an adapted model has none."""
        if self._head or "opinions" not in outputs:
            return nothing
        each = outputs["opinions"].reshape(-1, len(self.card.classes))
        return calibrate(each, **self.card.calibration).reshape(len(nothing), -1, each.shape[1])

    @cached_property
    def embedding_size(self) -> int:
        return self.predict(np.zeros((1, *self.card.input_shape), "f")).embeddings.shape[1]

    def check_embeds(self) -> None:
        if not self.embedding_size:
            raise UsageError(
                f"the model {self.card.name} gives no embeddings: use default or ensemble"
            )

    def reference_outputs(self) -> NDArray[np.float64]:
        """Classify the reference images: each as it is, and then the source that is found in it."""
        cutouts = reference_cutouts(self.card.resolution)
        found = [inputs_for(source_at(one), self.card)[0] for one in cutouts]
        return self.classify([*map(ModelInput, cutouts), *found]).probabilities

    def verify(self) -> float | None:
        """Return how far its outputs lie from its card's, if that has any. Raises if far."""
        if self.card.reference is None:
            return None
        # The cards of 0.2.0 and 0.3.0 have only the first half.
        outputs = self.reference_outputs()
        if 2 * len(self.card.reference) == len(outputs):
            outputs = outputs[: len(self.card.reference)]
        if np.shape(self.card.reference) != outputs.shape:
            raise RadioclfError(f"the reference outputs in the card of {self.folder} are damaged")
        if not (gap := float(abs(outputs - self.card.reference).max())) <= TOLERANCE:
            raise RadioclfError(
                f"on {self.provider}, {self.folder} gives probabilities up to {gap:.2g} away from "
                "those in its card"
            )
        return gap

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
