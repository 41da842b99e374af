"""Fixed inputs, whose outputs a card stores so that a model can be checked on any machine.

Stored cards depend on these pixels, so they must never change. That is why they owe nothing to
the simulator, and why the noise is from NumPy's frozen legacy generator.
"""

import numpy as np

from radioclf.images.cutout import Cutout
from radioclf.sky.positions import Position
from radioclf.sky.survey import Survey

TOLERANCE = 1e-3

# Each blob is a Gaussian: its offset and sigma in pixels, and its peak in units of the noise.
_SOURCES = (
    [(0j, 1.4, 30)],
    [(0j, 1.5, 60), *((step * (3 + 1j), 1.5 + abs(step) / 2, 12) for step in (-4, -2, 1, 3))],
    [(11 + 8j, 1.8, 90), (8 + 6j, 3.0, 20), (-12 - 7j, 1.8, 70), (-9 - 5j, 3.0, 15)],
    [(0j, 1.5, 40), *((x + 0.08j * x**2, 2.5, 14) for x in (-13, -9, -5, 4, 8, 12))],
    [(2 + 1j, 1.6, 9), (-3 - 2j, 1.6, 7)],
    [(0j, 2.5, 20), (7j, 3.0, 16), (6 + 12j, 2.0, 25), (70 - 40j, 1.4, 15)],
)


def reference_cutouts(survey: Survey) -> list[Cutout]:
    rows, columns = np.indices((300, 300)) - 149.5
    xy = columns + 1j * rows
    cutouts = []
    for seed, blobs in enumerate(_SOURCES):
        pixels = np.random.RandomState(seed).standard_normal(xy.shape)
        for offset, sigma, peak in blobs:
            pixels += peak * np.exp(-0.5 * (abs(xy - offset) / sigma) ** 2)
        cutouts.append(
            Cutout.of_array(pixels.astype(np.float32), Position(0, 0), survey, "reference")
        )
    return cutouts
