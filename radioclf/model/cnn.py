"""An ONNX network, which takes a second look at the inputs that it is unsure of."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from radioclf.model import runtime
from radioclf.model.probabilities import softmax

Outputs = dict[str, NDArray]
"""By name, as ``docs/onnx.md`` lists them. A bare network may give ``probabilities`` alone."""

GPU_BATCH = 512

# The rows and columns of an input, whose channels come last.
_MIRRORS = ((-3,), (-2,), (-3, -2))
_LEAST_GPU_BATCH = 16


def uncalibrated(outputs: Outputs) -> NDArray[np.float32]:
    """The network's own probabilities. A file with no calibration in it gives no others."""
    return outputs.get("uncalibrated", outputs["probabilities"])


class Cnn(ABC):
    provider: str
    """The ONNX Runtime provider that really runs it."""

    @abstractmethod
    def once(self, inputs: NDArray[np.float32]) -> Outputs:
        """Run the network on the inputs as they are."""

    def run(self, inputs: NDArray[np.float32], mirror_below: float = 0) -> Outputs:
        """Under that confidence, all but the embedding are means over four mirror images."""
        outputs = self.once(inputs)
        unsure = np.flatnonzero(uncalibrated(outputs).max(axis=1) < mirror_below)
        if not len(unsure):
            return outputs
        again = self.once(np.concatenate([np.flip(inputs[unsure], axes) for axes in _MIRRORS]))
        for name in outputs.keys() - {"embedding"}:
            looks = np.stack([outputs[name][unsure], *np.split(again[name], len(_MIRRORS))])
            outputs[name][unsure] = (
                softmax(np.log(looks + 1e-30).mean(axis=0))
                if name in ("probabilities", "uncalibrated")
                else looks.mean(axis=0)
            )
        return outputs


class OnnxCnn(Cnn):
    """On a GPU, `most_at_once` limits the batches, and so its memory."""

    def __init__(
        self,
        weights: bytes,
        gpu: bool = False,
        threads: int = 1,
        device: int = 0,
        most_at_once: int = GPU_BATCH,
    ) -> None:
        self._session = runtime.open_session(weights, gpu, threads, device)
        self.provider = self._session.get_providers()[0]
        self._most_on_gpu = most_at_once if gpu else None
        self._input = self._session.get_inputs()[0].name
        names = [output.name for output in self._session.get_outputs()]
        self._names = names if "probabilities" in names else ["probabilities", *names[1:]]

    def once(self, inputs: NDArray[np.float32]) -> Outputs:
        batches = _in_few_shapes(inputs, self._most_on_gpu) if self._most_on_gpu else [inputs]
        outputs = [self._session.run(None, {self._input: batch}) for batch in batches]
        whole = (np.concatenate(parts)[: len(inputs)] for parts in zip(*outputs, strict=True))
        return dict(zip(self._names, whole, strict=True))


def _in_few_shapes(inputs: NDArray[np.float32], most: int) -> Iterator[NDArray[np.float32]]:
    """cuDNN plans afresh for each shape, so the last batch is filled up to a power of two."""
    for start in range(0, len(inputs), most):
        batch = inputs[start : start + most]
        size = min(max(2 ** math.ceil(math.log2(len(batch))), _LEAST_GPU_BATCH), most)
        yield batch if len(batch) == size else np.resize(batch, (size, *batch.shape[1:]))
