"""Splitting islands at the saddles between their peaks."""

import numpy as np

from radioclf.sources.islands import STEPS_AROUND, Islands, roots
from radioclf.sources.ragged import Indices

# A peak stands alone if it rises above its highest saddle by so many sigmas, and by this share.
_LEAST_SIGMA, _LEAST_SHARE = 4.0, 0.25


def deblended(islands: Islands, some: Indices) -> tuple[Islands, Indices]:
    """Split some of the islands. Also gives the island that each one came from."""
    pixels = islands.pixels.pick(some)[1]
    pixels = pixels[islands.cells[pixels].argsort()]
    peak = islands.pixels.spread(islands.peaks)
    peak[pixels] = pixels[_peaks(islands, pixels)]
    return islands.regrouped(peak)


def _peaks(islands: Islands, pixels: Indices) -> Indices:
    """For each of the `pixels`, which are in order, find the peak among them that it belongs to."""
    cells, own = islands.cells[pixels], np.arange(len(pixels))
    wanted = cells[:, None] + STEPS_AROUND
    around = cells.searchsorted(wanted).clip(max=len(cells) - 1)
    around = np.where(cells[around] == wanted, around, own[:, None])
    brightness = islands.brightness[pixels]
    peak = roots(around[own, brightness[around].argmax(axis=1)])

    one, slot = np.nonzero(brightness[peak[around]] > brightness[peak, None])
    other = around[one, slot]
    saddle = np.minimum(brightness[one], brightness[other])
    lower, higher = peak[one], peak[other]
    least = np.maximum(_LEAST_SIGMA * islands.rms[pixels[lower]], _LEAST_SHARE * brightness[lower])
    shallow = np.flatnonzero(brightness[lower] - saddle < least)
    highest_last = shallow[saddle[shallow].argsort()]
    own[lower[highest_last]] = higher[highest_last]
    return roots(own)[peak]
