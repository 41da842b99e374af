"""The preprocessing that a model's card may name: all that lies between a source and its array."""

from collections.abc import Callable, Sequence

from radioclf.model.card import IN_GRAPH
from radioclf.model.frame import frames_of
from radioclf.model.legacy import steps as legacy
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing import own_view
from radioclf.model.preprocessing.views import Images

Preprocessing = Callable[[Sequence[ModelInput], Sequence[int]], Images]
"""Takes a batch of sources and the card's input shape."""

OWN_VIEW = "own-view-1"


def _own_view_1(inputs: Sequence[ModelInput], _: Sequence[int]) -> Images:
    emissions = [own_view.at_model_beam(one.emission, one.cutout) for one in inputs]
    return own_view.own_views(emissions, [one.reliability for one in inputs])


def _in_graph_1(inputs: Sequence[ModelInput], shape: Sequence[int]) -> Images:
    return frames_of([one.cutout for one in inputs], shape[0])


# A name stands for fixed behaviour, since stored models depend on it. A change needs a new name.
PREPROCESSING: dict[str, Preprocessing] = {
    OWN_VIEW: _own_view_1,
    IN_GRAPH: _in_graph_1,
    **legacy.PREPROCESSING,
}
