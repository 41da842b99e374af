"""What tells a real island from a sidelobe, a stripe or a peak of the noise.

Those have negative twins, and the rule is fitted to the twins. So what lies round an island counts
by its size and never by its sign, or the rule would learn that the real sky has no deep holes.
"""

import cmath

import numpy as np

from radioclf.images.projections import transformed
from radioclf.sources.background import Sky, sample
from radioclf.sources.islands import Islands
from radioclf.sources.odds import Features
from radioclf.sources.ragged import Complex

# Steps from a peak, in an image that has a round beam of three pixels.
_PATCH = np.add.outer(np.arange(-2, 3), 1j * np.arange(-2, 3)).ravel()
_BEAM = 0.5 ** (2 * abs(_PATCH) / 3) ** 2
_RING = np.array([cmath.rect(4.2, step * np.pi / 8) for step in range(16)])
# Lines through the peak, from just outside the beam to seven beams either way.
_LINES = np.outer(np.exp(1j * np.pi * np.arange(16) / 16), np.r_[-22:-3:2, 4:23:2]) * (1 + 1e-6)
_STEPS = np.concatenate([_PATCH, _RING, _LINES.ravel()])
_SOURCE_SIGMA = 5
# The sides of the squares in which a bright neighbour, or a deep hole, is looked for.
_EXTREME_BOXES = (3, 9)


def island_features(islands: Islands) -> Features:
    rows = islands.rows[islands.peaks]
    columns = islands.columns[islands.peaks]
    steps = np.array(list(map(_steps_in, islands.skies)))
    down, across = (
        np.rint(part).astype(np.intp)[islands.image] for part in (steps.imag, steps.real)
    )
    down += rows[:, None]
    across += columns[:, None]
    sigmas = islands.read(islands.image, down, across)
    surroundings = np.empty((1 + len(_EXTREME_BOXES), len(islands)), np.float32)
    for sky, own in islands.by_image(islands.image):
        sigmas[own] /= sky.rms.at(down[own], across[own])
        extremes = map(sky.background.extreme_within, _EXTREME_BOXES)
        maps = np.array([sky.background.wide_rms, *extremes])
        surroundings[:, own] = sample(maps, sky.cutout.pixels.shape, rows[own], columns[own])
    wide, near, far = surroundings
    sigmas[np.isnan(sigmas)] = 0
    patch, ring, lines = np.split(sigmas, np.cumsum([len(_PATCH), len(_RING)]), axis=1)
    lines = np.where(abs(lines) > _SOURCE_SIGMA, 0, lines).reshape(-1, *_LINES.shape)
    height = np.dot(patch, _BEAM) / np.sum(_BEAM**2)
    peak = islands.peak_sigma
    rms = islands.rms[islands.peaks]
    return {
        "peak": np.log(peak),
        "fitted_peak": np.log(np.maximum(height, 1)),
        "misfit": np.log((patch - np.outer(height, _BEAM)).std(axis=1) / peak + 0.02),
        "annulus": np.arcsinh(np.median(ring, axis=1)),
        "area": np.log(islands.pixels.counts / islands.survey.oversampling**2),
        "stripe": lines.mean(axis=2).max(axis=1),
        "roughness": lines.std(axis=(1, 2)),
        "raised_noise": np.log(rms / wide),
        "extreme_near": np.log1p(near / rms / peak),
        "extreme_far": np.log1p(far / rms / peak),
    }


def _steps_in(sky: Sky) -> Complex:
    """Stretch the steps to the survey's own beam and pixels."""
    survey = sky.cutout.survey
    major, minor, pa_deg = survey.beam
    if major == minor:
        return _STEPS * survey.oversampling
    on_sky = (
        (_STEPS.real * major + 1j * _STEPS.imag * minor)
        / 3
        * cmath.rect(1, np.radians(90 - pa_deg))
    )
    return transformed(on_sky, np.linalg.inv(sky.cutout.to_sky))
