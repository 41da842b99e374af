"""The steps that only stored cards name."""

from collections.abc import Sequence

import numpy as np

from radioclf.identity import MOST_PEAKS
from radioclf.images import resample
from radioclf.model.legacy import posed_views_2
from radioclf.model.legacy.shape import shape_features_0, shape_features_1, sizes_arcsec
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing import becker
from radioclf.model.preprocessing.views import Images
from radioclf.sources.ragged import Complex
from radioclf.sources.segments import Segments

# A peak stands in for the host if it is off centre by under this share of the size, or so little.
_HOST_SHARE = 0.25
_HOST_ARCSEC = 3


def _posed_views_1(inputs: Sequence[ModelInput], _: Sequence[int]) -> Images:
    # It needs SciPy, which is slow to import.
    from radioclf.model.legacy.posed_views_1.views import posed_views, shown_emission

    return np.stack([posed_views(shown_emission(one.cutout)) for one in inputs])


def _posed_views_2(inputs: Sequence[ModelInput], _: Sequence[int]) -> Images:
    return posed_views_2.posed_views([one.emission for one in inputs])


def _becker_1(inputs: Sequence[ModelInput], shape: Sequence[int]) -> Images:
    return np.stack([becker.thresholded(one.cutout, shape[0]) for one in inputs])


def _griese_becker_1(inputs: Sequence[ModelInput], shape: Sequence[int]) -> Images:
    frames = [becker.clipped_and_thresholded(one.cutout, shape[0], slack=0) for one in inputs]
    return np.stack(frames)


def _griese_becker_2(inputs: Sequence[ModelInput], shape: Sequence[int]) -> Images:
    return np.stack([becker.clipped_and_thresholded(one.cutout, shape[0]) for one in inputs])


def _central_peaks(segments: Segments, _: Complex) -> Complex:
    """The peak nearest each centre, or that centre if none is near."""
    each, peaks = segments.peaks(MOST_PEAKS)
    offsets = peaks - each.spread(segments.centre)
    nearest = offsets[each.argmax(-abs(offsets))]
    reach = np.maximum(_HOST_SHARE * sizes_arcsec(segments).round(1), _HOST_ARCSEC)
    is_near = abs(nearest) * segments.survey.pixel_arcsec <= reach
    return segments.centre + np.where(is_near, nearest, 0)


PREPROCESSING = {
    "posed-views-1": _posed_views_1,
    "posed-views-2": _posed_views_2,
    "becker-1": _becker_1,
    "griese-becker-1": _griese_becker_1,
    "griese-becker-2": _griese_becker_2,
}
CENTRINGS = {"central-peak-1": _central_peaks}
RESAMPLINGS = {"first-beam-1": resample.to_least_beam}
SHAPES = {"shape-0": shape_features_0, "shape-1": shape_features_1}
