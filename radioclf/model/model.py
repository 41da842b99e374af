"""A model folder, loaded: its preprocessing, its ONNX network and its calibration."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, UsageError
from radioclf.images.cutout import Cutout
from radioclf.machine import usable_cores
from radioclf.model.card import WEIGHTS_FILE, Card, find_model
from radioclf.model.head import Head, features_of
from radioclf.model.logits import calibrate
from radioclf.model.network import Network
from radioclf.model.preprocessing import CENTRED_ON_HOST, PREPROCESSING, views
from radioclf.model.reference import TOLERANCE, reference_cutouts
from radioclf.model.trained_on import TrainedOn
from radioclf.result import Measurements
from radioclf.sources.source import Source
from radioclf.status import DOUBTS


class Answers(NamedTuple):
    """A row for each input. What the network does not give has no columns.

    `probabilities` are calibrated, and `doubts` are in the order of `DOUBTS`.
    """

    probabilities: NDArray[np.float64]
    doubts: NDArray
    embeddings: NDArray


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
        self.trained_on = TrainedOn.load(self.folder)
        self._head = Head.load(self.card.head)
        self.network = Network(self._weights(), gpu, threads or usable_cores())

    def __reduce__(self) -> tuple[type, tuple[Path, bool, int]]:
        """A copy goes to a worker, which has one core to itself."""
        return type(self), (self.folder, self.gpu, 1)

    @property
    def provider(self) -> str:
        """The ONNX Runtime provider that really runs the network."""
        return self.network.provider

    @property
    def is_centred_on_host(self) -> bool:
        """Whether it is shown the sky round a source's likely host, and not round its centre."""
        return self.card.preprocessing in CENTRED_ON_HOST

    def preprocess(self, cutouts: Iterable[Cutout]) -> NDArray[np.float32]:
        """A batch of inputs for the network."""
        return PREPROCESSING[self.card.preprocessing](cutouts, self.card.input_shape)

    def inputs_for(self, shown: Sequence[tuple[Source, bool]]) -> NDArray[np.float32]:
        """`preprocess` for sources, each of which is shown with its neighbours or without."""
        if self.card.preprocessing == "posed-views-2":
            return views.posed_views([views.Emission.of_source(*one) for one in shown])
        return self.preprocess(source.cutout(neighbours) for source, neighbours in shown)

    def answer(self, inputs: NDArray[np.float32], measured: Sequence[Measurements] = ()) -> Answers:
        """For a batch of preprocessed inputs. An adapted model also takes their measurements."""
        outputs = self.network.run(inputs, self.card.mirror_below)
        nothing = np.empty((len(inputs), 0))
        raw: NDArray = outputs["probabilities"]
        doubts = outputs.get("doubts", nothing)
        embeddings = outputs.get("embedding", nothing)
        if self._head:
            features = features_of(embeddings, measured or [Measurements()] * len(inputs))
            if features.shape[1] != len(self._head.weights):
                raise RadioclfError(f"the network in {self.folder} does not fit its card's head")
            raw = self._head.probabilities(features, raw)
        if raw.shape[1:] != (len(self.card.classes),):
            raise RadioclfError(f"the network in {self.folder} does not give its card's classes")
        if self.card.doubts and doubts.shape[1:] != (len(DOUBTS),):
            raise RadioclfError(f"the network in {self.folder} does not give its card's doubts")
        calibration = self.card.calibration
        probabilities = calibrate(raw, calibration["temperature"], calibration["bias"])
        return Answers(probabilities, doubts, embeddings)

    def predict(self, inputs: NDArray[np.float32]) -> NDArray[np.float64]:
        return self.answer(inputs).probabilities

    def embedding_size(self) -> int:
        """Raises if its network gives none."""
        if size := self.answer(np.zeros((1, *self.card.input_shape), "f")).embeddings.shape[1]:
            return size
        raise UsageError(f"the model {self.card.name} gives no embeddings: use default or ensemble")

    def reference_outputs(self) -> NDArray[np.float64]:
        """Its probabilities, here and now, for the cutouts of `radioclf.model.reference`."""
        return self.predict(self.preprocess(reference_cutouts()))

    def verify(self) -> float | None:
        """How far its outputs lie from its card's, or None if the card has none. Raises if far."""
        if self.card.reference is None:
            return None
        outputs = self.reference_outputs()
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
