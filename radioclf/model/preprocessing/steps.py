"""The preprocessing that a model's card may name: all that lies between a source and its array."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from radioclf.images.cutout import Cutout
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing import becker, own_view, views
from radioclf.model.preprocessing.views import Images

Preprocessing = Callable[[Sequence[ModelInput], Sequence[int]], Images]
"""Takes a batch of sources and the card's input shape."""

OWN_VIEW = "own-view-1"


def _own_view_1(inputs: Sequence[ModelInput], _: Sequence[int]) -> Images:
    emissions = [own_view.at_model_beam(one.emission, one.cutout) for one in inputs]
    return own_view.own_views(emissions, [one.reliability for one in inputs])


def _posed_views_1(cutout: Cutout, _: int) -> Images:
    from radioclf.model.preprocessing.views_1.views import posed_views, shown_emission

    return posed_views(shown_emission(cutout))


def _each(prepare: Callable[[Cutout, int], Images]) -> Preprocessing:
    return lambda inputs, shape: np.stack([prepare(one.cutout, shape[0]) for one in inputs])


# A name stands for fixed behaviour, since stored models depend on it. A change needs a new name.
PREPROCESSING: dict[str, Preprocessing] = {
    OWN_VIEW: _own_view_1,
    "posed-views-2": lambda inputs, _: views.posed_views([one.emission for one in inputs]),
    "posed-views-1": _each(_posed_views_1),
    "becker-1": _each(becker.thresholded),
    "griese-becker-2": _each(becker.clipped_and_thresholded),
    "griese-becker-1": _each(partial(becker.clipped_and_thresholded, slack=0)),
}
