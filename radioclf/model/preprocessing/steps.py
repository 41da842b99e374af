"""The preprocessing that a model's card may name: all that lies between a source and its array."""

from collections.abc import Callable, Sequence

import numpy as np

from radioclf.model.legacy import steps as legacy
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing import becker, own_view
from radioclf.model.preprocessing.views import Images

Preprocessing = Callable[[Sequence[ModelInput], Sequence[int]], Images]
"""Takes a batch of sources and the card's input shape."""

OWN_VIEW = "own-view-1"


def _own_view_1(inputs: Sequence[ModelInput], _: Sequence[int]) -> Images:
    emissions = [own_view.at_model_beam(one.emission, one.cutout) for one in inputs]
    return own_view.own_views(emissions, [one.reliability for one in inputs])


def _becker_1(inputs: Sequence[ModelInput], shape: Sequence[int]) -> Images:
    return np.stack([becker.thresholded(one.cutout, shape[0]) for one in inputs])


def _griese_becker_2(inputs: Sequence[ModelInput], shape: Sequence[int]) -> Images:
    return np.stack([becker.clipped_and_thresholded(one.cutout, shape[0]) for one in inputs])


# A name stands for fixed behaviour, since stored models depend on it. A change needs a new name.
PREPROCESSING: dict[str, Preprocessing] = {
    OWN_VIEW: _own_view_1,
    "becker-1": _becker_1,
    "griese-becker-2": _griese_becker_2,
    **legacy.PREPROCESSING,
}
