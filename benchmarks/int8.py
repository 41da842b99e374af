"""Whether quantising the default model to int8 would pay: ``python -m benchmarks.int8``."""

import statistics
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from radioclf.card import WEIGHTS_FILE
from radioclf.machine import usable_cores
from radioclf.model import Model, calibrate
from radioclf.runtime import open_session
from training.griese import training_galaxies


def compare() -> None:
    from onnxruntime import quantization

    model = Model()
    inputs = np.stack([model.preprocess(g.cutout, g.emission) for g in training_galaxies()])
    feeds = [{"inputs": inputs[start : start + 32]} for start in range(0, len(inputs), 32)]
    examples = iter(feeds[::5])
    with tempfile.TemporaryDirectory() as folder:
        quantised = Path(folder) / WEIGHTS_FILE
        quantization.quantize_static(
            model.folder / WEIGHTS_FILE,
            quantised,
            SimpleNamespace(get_next=lambda: next(examples, None)),
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        versions = {
            "float32": (model.folder / WEIGHTS_FILE).read_bytes(),
            "int8": quantised.read_bytes(),
        }

    labels = model.predict(inputs).argmax(axis=1)
    for name, weights in versions.items():
        session, rates = open_session(weights, gpu=False, threads=usable_cores()), []
        for _ in range(5):
            started = time.perf_counter()
            raw = np.concatenate([session.run(None, feed)[0] for feed in feeds])
            rates.append(len(inputs) / (time.perf_counter() - started))
        changed = (calibrate(raw, **model.card.calibration).argmax(axis=1) != labels).mean()
        print(f"{name}: {statistics.median(rates):.0f} images/s, {changed:.2%} of labels changed")


if __name__ == "__main__":
    compare()
