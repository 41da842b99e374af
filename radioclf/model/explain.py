"""Which pixels decided a class: hide a patch of the emission, and classify the rest."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, Unclassifiable
from radioclf.images.cutout import Cutout
from radioclf.model.model import Model
from radioclf.model.preprocessing.views import Emission
from radioclf.sky.first import PIXEL_ARCSEC
from radioclf.sources.fields import source_at
from radioclf.sources.flags import MAX_SIZE_ARCSEC
from radioclf.threads import batched

_MOST_PATCHES = 400
# A patch must hide a whole part, such as a hot spot: the model sees through a smaller hole.
_SMALLEST_RADIUS = 3.0
_RADII_IN_A_SOURCE = 7
_SPECK_SIGMA = 1.0


def explain(model: Model, cutout: Cutout) -> NDArray[np.float64]:
    """For each pixel, how far the label's probability falls, on average, when a patch hides it.

    It is negative where the pixel speaks against the label, and NaN where nothing was hidden.
    """
    try:
        source = source_at(cutout)
    except Unclassifiable as problem:
        raise RadioclfError(f"there is no class to explain: {problem}") from problem
    if not source:
        raise RadioclfError("there is no class to explain: there is no source at the position")
    centre = source.central_peak if model.is_centred_on_host else source.centre
    cutout = replace(source.field, centre=centre, local_rms=source.rms)

    def predict(cutouts: list[Cutout]) -> NDArray[np.float64]:
        measured = [source.measurements] * len(cutouts)
        return model.answer(model.preprocess(cutouts), measured).probabilities

    emission, whole = Emission.of(cutout), predict([cutout])[0]
    centres = _patch_centres(emission)
    size = min(source.measurements.size_arcsec or 0, MAX_SIZE_ARCSEC) / PIXEL_ARCSEC
    radius = max(_SMALLEST_RADIUS, size / _RADII_IN_A_SOURCE)

    def without(centre: complex) -> Cutout:
        pixels = cutout.pixels.copy()
        pixels[_indices(cutout, emission.xy[abs(emission.xy - centre) <= radius])] = 0
        return replace(cutout, pixels=pixels)

    hidden = np.concatenate(list(map(predict, batched(map(without, centres), 32))))
    falls = (whole - hidden)[:, whole.argmax()]
    covers = abs(emission.xy[:, None] - centres) <= radius
    tried = covers.any(axis=1)
    importance = np.full(cutout.pixels.shape, np.nan)
    importance[_indices(cutout, emission.xy[tried])] = (covers @ falls)[tried] / covers[tried].sum(
        1
    )
    return importance


def _patch_centres(emission: Emission) -> NDArray[np.complex128]:
    """On the finest grid that keeps their number down."""
    near = emission.where(abs(emission.xy) < MAX_SIZE_ARCSEC / PIXEL_ARCSEC)
    xy = near.xy[near.excess >= min(near.excess.max(), _SPECK_SIGMA)]
    step = 1
    while len(centres := np.unique(np.round((xy - xy[0]) / step)) * step + xy[0]) > _MOST_PATCHES:
        step += 1
    return centres


def _indices(cutout: Cutout, xy: NDArray[np.complex128]) -> tuple[NDArray[np.intp], ...]:
    pixels = np.round(xy + cutout.centre)
    return pixels.imag.astype(np.intp), pixels.real.astype(np.intp)
