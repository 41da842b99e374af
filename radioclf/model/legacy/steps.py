"""The steps that only stored cards name."""

from collections.abc import Sequence

import numpy as np

from radioclf.images import resample
from radioclf.model.legacy import posed_views_2
from radioclf.model.legacy.shape import shape_features_0, shape_features_1
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing import becker
from radioclf.model.preprocessing.views import Images


def _posed_views_1(inputs: Sequence[ModelInput], _: Sequence[int]) -> Images:
    # It needs SciPy, which is slow to import.
    from radioclf.model.legacy.posed_views_1.views import posed_views, shown_emission

    return np.stack([posed_views(shown_emission(one.cutout)) for one in inputs])


def _posed_views_2(inputs: Sequence[ModelInput], _: Sequence[int]) -> Images:
    return posed_views_2.posed_views([one.emission for one in inputs])


def _griese_becker_1(inputs: Sequence[ModelInput], shape: Sequence[int]) -> Images:
    frames = [becker.clipped_and_thresholded(one.cutout, shape[0], slack=0) for one in inputs]
    return np.stack(frames)


PREPROCESSING = {
    "posed-views-1": _posed_views_1,
    "posed-views-2": _posed_views_2,
    "griese-becker-1": _griese_becker_1,
}
RESAMPLINGS = {"first-beam-1": resample.to_least_beam}
SHAPES = {"shape-0": shape_features_0, "shape-1": shape_features_1}
