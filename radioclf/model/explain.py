"""Which pixels decided a class: hide a patch of the emission, and classify the rest."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, Unclassifiable
from radioclf.images.cutout import Cutout
from radioclf.model.inputs import inputs_for
from radioclf.model.model import Model
from radioclf.model.preprocessing.views import Emission
from radioclf.sources.matching import source_at
from radioclf.system.threads import batched

_MOST_PATCHES = 400
# A patch must hide a whole part, such as a hot spot: the model sees through a smaller hole.
_SMALLEST_RADIUS = 3.0
_RADII_IN_A_SOURCE = 7
_REACH_PIXELS = 100
_SPECK_SIGMA = 1.0


def explain(model: Model, cutout: Cutout) -> NDArray[np.float64]:
    """For each pixel, find how far the label's probability falls when a patch hides it.

    It is negative where the pixel speaks against the label, and NaN where nothing was hidden.
    """
    try:
        source = source_at(cutout)
    except Unclassifiable as problem:
        raise RadioclfError(f"there is no class to explain: {problem}") from problem
    if not source.size:
        raise RadioclfError("there is no class to explain: there is no source at the position")
    (whole,) = inputs_for(source, model.card)
    seen = whole.cutout
    emission = whole.emission
    size = min(source.size_arcsec[0] / seen.survey.pixel_arcsec, _REACH_PIXELS)
    radius = max(_SMALLEST_RADIUS, size / _RADII_IN_A_SOURCE)
    places = emission.xy + seen.centre
    covers = abs(emission.xy - _patch_centres(emission)[:, None]) <= radius
    shown = chain([whole], (whole.without(places[patch]) for patch in covers))
    first, *hidden = np.concatenate(
        [model.classify(some).probabilities for some in batched(shown, 32)]
    )

    falls = (first - hidden)[:, first.argmax()] @ covers
    times = covers.sum(axis=0)
    by_place = dict(
        zip(
            np.round(places).tolist(),
            (falls / np.where(times, times, np.nan)).tolist(),
            strict=True,
        )
    )
    # The model's pixels need not be the image's.
    rows, columns = np.indices(cutout.pixels.shape).reshape(2, -1)
    in_view = np.round(seen.pixels_of(cutout.coordinates_at(columns + 1j * rows)))
    return np.reshape(
        [by_place.get(place, np.nan) for place in in_view.tolist()], cutout.pixels.shape
    )


def _patch_centres(emission: Emission) -> NDArray[np.complex128]:
    """On the finest grid that keeps their number down."""
    if not len(emission.xy):
        raise RadioclfError("there is no class to explain: the model sees no emission")
    xy = emission.xy[emission.excess >= min(emission.excess.max(), _SPECK_SIGMA)]
    step = 1
    while len(centres := np.unique(np.round((xy - xy[0]) / step)) * step + xy[0]) > _MOST_PATCHES:
        step += 1
    return centres
