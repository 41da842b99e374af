"""The preprocessing that a model's card may name: all that lies between a source and its array."""

from collections.abc import Callable, Sequence

import numpy as np

from radioclf.model.card import IN_GRAPH
from radioclf.model.frame import frames_of
from radioclf.model.legacy import steps as legacy
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing import own_view, sky_view
from radioclf.model.preprocessing.views import Emission, Images

Preprocessing = Callable[[Sequence[ModelInput], Sequence[int]], Images]
"""Takes a batch of sources and the card's input shape."""

OWN_VIEW = "own-view-1"
TWO_VIEWS = "two-views-1"
TWO_VIEWS_SHAPE = (*own_view.SHAPE[:2], own_view.SHAPE[2] + sky_view.SHAPE[2])
OF_OWN_PIXELS = (OWN_VIEW, TWO_VIEWS)
"""Those of the source models that are shown the pixels that were measured."""


def _own_view_1(inputs: Sequence[ModelInput], _: Sequence[int]) -> Images:
    emissions = [own_view.softened(one.emission, one.cutout) for one in inputs]
    return own_view.own_views(emissions, [one.reliability for one in inputs])


def _two_views_1(inputs: Sequence[ModelInput], shape: Sequence[int]) -> Images:
    skies = [one.sky and sky_view.about_core(one.sky, one.core, one.cutout) for one in inputs]
    return two_views(_own_view_1(inputs, shape), skies)


def two_views(own: Images, skies: Sequence[Emission | None]) -> Images:
    """The channels of the sky follow the source's own, and are 0 where it is not shown."""
    around = np.zeros((len(own), *sky_view.SHAPE), np.float32)
    if shown := {row: sky for row, sky in enumerate(skies) if sky}:
        around[list(shown)] = sky_view.sky_views(list(shown.values()))
    return np.concatenate([own, around], axis=3)


def _in_graph_1(inputs: Sequence[ModelInput], shape: Sequence[int]) -> Images:
    return frames_of([one.cutout for one in inputs], shape[0])


# A name stands for fixed behaviour, since stored models depend on it. A change needs a new name.
PREPROCESSING: dict[str, Preprocessing] = {
    OWN_VIEW: _own_view_1,
    TWO_VIEWS: _two_views_1,
    IN_GRAPH: _in_graph_1,
    **legacy.PREPROCESSING,
}
