"""An ONNX network, which takes a second look at the inputs that it is unsure of."""

import math

import numpy as np
from numpy.typing import NDArray

from radioclf.model import runtime
from radioclf.model.probabilities import softmax

Outputs = dict[str, NDArray]
"""By name, as ``docs/onnx.md`` lists them. A bare network may give ``probabilities`` alone."""

# The rows and columns of an input, whose channels come last.
_MIRRORS = ((-3,), (-2,), (-3, -2))
_GPU_BATCH = 64


def uncalibrated(outputs: Outputs) -> NDArray[np.float32]:
    """The network's own probabilities. A file with no calibration in it gives no others."""
    return outputs.get("uncalibrated", outputs["probabilities"])


class OnnxCnn:
    def __init__(self, weights: bytes, gpu: bool = False, threads: int = 1) -> None:
        self._session = runtime.open_session(weights, gpu, threads)
        # cuDNN plans afresh for each shape, so every batch on a GPU is filled up to one size.
        self.batch_size = _GPU_BATCH if gpu else None
        self._input = self._session.get_inputs()[0].name
        names = [output.name for output in self._session.get_outputs()]
        self._names = names if "probabilities" in names else ["probabilities", *names[1:]]

    @property
    def provider(self) -> str:
        return self._session.get_providers()[0]

    def run(self, inputs: NDArray[np.float32], mirror_below: float = 0) -> Outputs:
        """Under that confidence, all but the embedding are means over four mirror images."""
        outputs = self._once(inputs)
        unsure = np.flatnonzero(uncalibrated(outputs).max(axis=1) < mirror_below)
        if not len(unsure):
            return outputs
        again = self._once(np.concatenate([np.flip(inputs[unsure], axes) for axes in _MIRRORS]))
        for name in outputs.keys() - {"embedding"}:
            looks = np.stack([outputs[name][unsure], *np.split(again[name], len(_MIRRORS))])
            outputs[name][unsure] = (
                softmax(np.log(looks + 1e-30).mean(axis=0))
                if name in ("probabilities", "uncalibrated")
                else looks.mean(axis=0)
            )
        return outputs

    def _once(self, inputs: NDArray[np.float32]) -> Outputs:
        size = self.batch_size or len(inputs)
        batches = np.resize(inputs, (math.ceil(len(inputs) / size), size, *inputs.shape[1:]))
        outputs = [self._session.run(None, {self._input: batch}) for batch in batches]
        whole = (np.concatenate(parts)[: len(inputs)] for parts in zip(*outputs, strict=True))
        return dict(zip(self._names, whole, strict=True))
