"""Time Becker et al.'s pipeline on FITS files: ``python -m benchmarks.paper_pipeline FOLDER``.

The weights are untrained, which does not change the speed. Start-up is not counted.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

from radioclf.images.folders import find_fits
from radioclf.system.threads import batched
from training.networks.architectures import ARCHITECTURES


def prepare(path: Path) -> NDArray[np.float32]:
    pixels = np.nan_to_num(fits.getdata(path)).astype(np.float32)
    pixels = (pixels - pixels.min()) / (np.ptp(pixels) or 1)
    pixels[pixels < pixels.mean() + 3 * pixels.std()] = 0
    return pixels[..., None]


def measure(files: list[Path]) -> dict[str, float]:
    """Images a second, for the whole pipeline and for its network alone."""
    network = ARCHITECTURES["CXP"].build()
    network.predict_on_batch(np.stack([prepare(file) for file in files[:32]]))
    started = time.perf_counter()
    in_network = 0.0
    for batch in batched(files, 32):
        inputs = np.stack([prepare(file) for file in batch])
        ready = time.perf_counter()
        network.predict_on_batch(inputs)
        in_network += time.perf_counter() - ready
    return {
        "pipeline": len(files) / (time.perf_counter() - started),
        "network": len(files) / in_network,
    }


if __name__ == "__main__":
    print(json.dumps(measure(find_fits(sys.argv[1:])[:1024])))
