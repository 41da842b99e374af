"""One source, as a model is given it."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from radioclf.images.cutout import Cutout
from radioclf.model.head import shape_features
from radioclf.model.preprocessing.views import REACH_PIXELS, Emission
from radioclf.sources.ragged import Complex, Real

POINT = shape_features(
    size_arcsec=np.zeros(1),
    components=np.ones(1),
    axis_ratio=np.full(1, np.nan),
    bend_deg=np.full(1, np.nan),
)[0]
"""The shape of an unresolved source."""


@dataclass(frozen=True)
class ModelInput:
    """A model sees the source's `own` pixels and perhaps its `sky`, or else the whole cutout.

    Attributes
    ----------
    cutout
        Less the background. Without `own`, it is centred on the source and has a `local_rms`.
    neighbours
        The pixels of the cutout that belong to other sources, as ``column + i row``.
    shape
        The numbers that an adapted model's head takes. By default, those of a point.
    own
        The pixels that were measured, from the cutout's centre.
    reliability
        The probability that the finder gives the source of being real.
    sky
        All that stands out round the pixel `core`, also from the cutout's centre.
    """

    cutout: Cutout
    neighbours: Complex = field(default_factory=lambda: np.empty(0, complex))
    shape: Real = field(default_factory=POINT.copy)
    own: Emission | None = None
    reliability: float = 1
    sky: Emission | None = None
    core: complex = 0

    @property
    def emission(self) -> Emission:
        return self.own or Emission.of(self.cutout, REACH_PIXELS)

    def without(self, places: Complex) -> Self:
        """Hide some of the pixels."""

        def rest(emission: Emission) -> Emission:
            is_hidden = np.isin(np.round(emission.xy + self.cutout.centre), np.round(places))
            return emission.where(~is_hidden)

        if self.own:
            return replace(self, own=rest(self.own), sky=self.sky and rest(self.sky))
        pixels = self.cutout.pixels.copy()
        pixels[np.rint(places.imag).astype(np.intp), np.rint(places.real).astype(np.intp)] = 0
        return replace(self, cutout=replace(self.cutout, pixels=pixels))
