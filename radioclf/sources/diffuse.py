"""Diffuse islands: those of the smoothed image, judged by themselves and by what lies near."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from radioclf.errors import Unclassifiable
from radioclf.images.cutout import Cutout
from radioclf.sources.artefacts import island_features
from radioclf.sources.background import Background, Sky
from radioclf.sources.components import Components
from radioclf.sources.hulls import along
from radioclf.sources.islands import Islands
from radioclf.sources.neighbours import side_by_side, within
from radioclf.sources.odds import Features
from radioclf.sources.ragged import Ragged, Real
from radioclf.sources.smoothing import cell_pixels, smoothed

_EDGE_SIGMA = 2.0
_FAINTEST_SIGMA = 3.0
_FEWEST_CELLS_ACROSS = 16
_CONTEXT_ARCSEC = 200.0


class Diffuse(NamedTuple):
    """The same islands as found in the smoothed images, and on the images' own pixels."""

    coarse: Islands
    islands: Islands

    @classmethod
    def find(cls, skies: Sequence[Sky]) -> Self | None:
        side = cell_pixels(skies[0])
        views = {}
        least = side * _FEWEST_CELLS_ACROSS
        wide = {n: sky for n, sky in enumerate(skies) if min(sky.cutout.pixels.shape) >= least}
        for number, view in zip(wide, smoothed(list(wide.values())) if wide else (), strict=True):
            with suppress(Unclassifiable):
                views[number] = _searchable(view)
        if not views:
            return None
        coarse = Islands.find(list(views.values()), _EDGE_SIGMA)
        coarse = coarse.take(np.flatnonzero(coarse.peak_sigma >= _FAINTEST_SIGMA))
        if not len(coarse):
            return None
        down, across = np.indices((side, side)).reshape(2, -1)
        rows, columns = (
            (side * cells[:, None] + steps).ravel()
            for cells, steps in ((coarse.rows, down), (coarse.columns, across))
        )
        image = np.array(list(views))[coarse.image]
        pixels = Ragged(coarse.pixels.counts * side**2)
        rms = np.empty(len(rows), np.float32)
        for sky, own in replace(coarse, skies=skies).by_image(pixels.spread(image)):
            rms[own] = sky.rms.at(rows[own], columns[own])
        brightness = coarse.brightness.repeat(side**2) * rms
        gain = 1 / coarse.rms[coarse.peaks].astype(float)
        return cls(coarse, Islands(skies, image, pixels, rows, columns, brightness, rms, gain))

    def features(self, real: Components) -> Features:
        """`real` are the components that were found at full resolution."""
        islands = self.islands
        own = island_features(self.coarse)
        image = islands.pixels.spread(islands.image)
        sigmas = np.nan_to_num(islands.read(image, islands.rows, islands.columns))
        sigmas /= islands.rms
        # With the stripes left in. A ripple that taking them out has made is not there.
        unfiltered = islands.pixels.sum(sigmas.clip(-4, 4)) / islands.pixels.counts
        return {
            **{name: own[name] for name in ("peak", "area", "annulus", "stripe")},
            "gain": np.log(islands.gain),
            "unfiltered": unfiltered,
            "finest_peak": np.arcsinh(islands.pixels.max(sigmas)),
            **_context(islands, real),
        }


def _searchable(view: Cutout) -> Sky:
    """The hollow round a large galaxy is no noise, so the noise is taken from far and wide."""
    background = Background.of(view.pixels, view.survey)
    return Sky.over(view, replace(background, rms=background.wide_rms), _EDGE_SIGMA)


def _context(islands: Islands, real: Components) -> Features:
    """A halo lies round a source, and a lobe in line with one. A bright one has sidelobes."""
    xy = islands.pixels.mean(islands.xy, islands.brightness)
    radius2 = islands.pixels.counts * islands.survey.pixel_arcsec**2 / np.pi
    reach = _CONTEXT_ARCSEC * islands.survey.beam_ratio
    one, other = within(
        side_by_side(xy, islands.image), side_by_side(real.centre, real.image), reach
    )
    near = real[other]
    step = xy[one] - real.centre[other]
    gap = np.maximum((along(xy[one]) - near.hull).max(axis=1), 0) / islands.survey.beam_ratio
    closeness = 1 / (1 + gap / 30)
    resolved = np.log(np.maximum(near.flux / near.peak, 1))
    in_line = (near.stretch * np.exp(-2j * np.angle(step))).real / (near.spread + 1e-9)

    def greatest(values: Real) -> Real:
        found = np.zeros(len(islands))
        np.maximum.at(found, one, values)
        return found

    return {
        "beside": greatest(1 / (1 + gap / 8)),
        "round_source": greatest(np.exp(-(abs(step) ** 2) / radius2[one])),
        "near_source": greatest(closeness),
        "near_resolved": greatest(closeness * resolved),
        "in_line": greatest(closeness * in_line * np.minimum(resolved, 1)),
        "near_bright": np.log1p(greatest(closeness * near.peak_sigma)),
    }
