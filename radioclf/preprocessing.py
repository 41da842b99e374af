"""The preprocessing that a model's card may name."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from radioclf import becker
from radioclf.emission import Emission
from radioclf.images.cutout import Cutout
from radioclf.views import posed_views

# From a cutout, the emission that the quality checks kept of it, and the card's input shape.
Preprocessing = Callable[[Cutout, Emission, Sequence[int]], NDArray[np.float32]]

# A name stands for fixed behaviour, since stored models depend on it. A change needs a new name.
PREPROCESSING: dict[str, Preprocessing] = {
    "posed-views-1": lambda _, emission, shape: posed_views(emission),
    "becker-1": lambda cutout, _, shape: becker.thresholded(cutout, shape[0]),
    "griese-becker-1": lambda cutout, _, shape: becker.clipped_and_thresholded(cutout, shape[0]),
}
