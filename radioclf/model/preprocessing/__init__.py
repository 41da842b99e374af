"""The preprocessing that a model's card may name: all that lies between a cutout and its input."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from radioclf.images.cutout import Cutout
from radioclf.model.preprocessing import becker, views

Inputs = NDArray[np.float32]
Preprocessing = Callable[[Iterable[Cutout], Sequence[int]], Inputs]
"""Takes a batch of cutouts and the card's input shape."""


def _posed_views_2(cutouts: Iterable[Cutout], _: Sequence[int]) -> Inputs:
    return views.posed_views([views.Emission.of(one, views.REACH_PIXELS) for one in cutouts])


def _posed_views_1(cutouts: Iterable[Cutout], _: Sequence[int]) -> Inputs:
    from radioclf.model.preprocessing.views_1.views import posed_views, shown_emission

    return np.stack([posed_views(shown_emission(cutout)) for cutout in cutouts])


def _each(prepare: Callable[[Cutout, int], Inputs]) -> Preprocessing:
    return lambda cutouts, shape: np.stack([prepare(cutout, shape[0]) for cutout in cutouts])


# A name stands for fixed behaviour, since stored models depend on it. A change needs a new name.
PREPROCESSING: dict[str, Preprocessing] = {
    "posed-views-2": _posed_views_2,
    "posed-views-1": _posed_views_1,
    "becker-1": _each(becker.thresholded),
    "griese-becker-1": _each(becker.clipped_and_thresholded),
}
