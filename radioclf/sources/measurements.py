"""What an astronomer quotes of each source: its flux, size, direction and bend."""

import math

import numpy as np

from radioclf.result import Measurements
from radioclf.sky.first import CUTOUT_PIXELS, FWHM_PER_SIGMA, PIXEL_ARCSEC
from radioclf.sources.background import EDGE_SIGMA, Sky
from radioclf.sources.bend import bends_deg
from radioclf.sources.parts import DIRECTIONS, Complex, Real
from radioclf.sources.ragged import Indices
from radioclf.sources.stamps import DYNAMIC_RANGE, Stamps

# Up to this size a source has no ends to speak of, and its second moments give its size.
_SMALL_ARCSEC = 14.0
# A hot spot lies in this outermost share of a source's length.
_END_SHARE = 0.2
_LARGEST_BLOCK = 20
_BEND_FROM_ARCSEC, _BEND_FROM_SIGMA = 20.0, 10.0


def centres_of(stamps: Stamps) -> Complex:
    """Weighted by the root of the brightness, so that a hot spot does not draw one off the host."""
    each, xy, brightness = stamps.body
    weights = (brightness - 0.95 * each.spread(each.min(brightness))) / np.sqrt(brightness)
    return each.mean(xy, weights)


def measure(
    stamps: Stamps, centres: Complex, skies: list[Sky], components: Indices
) -> list[Measurements]:
    """`skies` has each source's."""
    unit = np.array([cutout.mjy_per_unit or np.nan for cutout in stamps.cutouts])
    beam = np.array([cutout.beam_pixels for cutout in stamps.cutouts])
    to_sky = (1, 1j) @ np.array([cutout.to_sky for cutout in stamps.cutouts])
    aperture, (widths, direction) = stamps.aperture, _widest(stamps)
    flux = aperture.each.sum(np.where(np.isnan(aperture.brightness), 0, aperture.brightness))
    scatter = list(map(_scatter, skies, centres.tolist(), aperture.each.counts.tolist()))

    axis = _deconvolved_axes(stamps, to_sky)
    axis = np.where(abs(axis) > _SMALL_ARCSEC, _on_sky(_ends(stamps, direction), to_sky), axis)
    has_arms = (abs(axis) >= _BEND_FROM_ARCSEC) & (stamps.peak >= _BEND_FROM_SIGMA * stamps.rms)
    if_resolved = np.where(axis, 1, np.nan)
    columns = {
        "components": components,
        "peak_mjy": (stamps.peak * unit).round(3),
        "rms_mjy": (stamps.rms * unit).round(3),
        "flux_mjy": (flux / beam * unit).round(3),
        "flux_err_mjy": (stamps.rms * scatter / beam * unit).round(3),
        "size_arcsec": ((widths + 1) * PIXEL_ARCSEC).round(1),
        "las_arcsec": abs(axis).round(1),
        "pa_deg": (np.degrees(np.arctan2(axis.real, axis.imag)) % 180).round(1) % 180 * if_resolved,
        "bend_deg": bends_deg(stamps, np.flatnonzero(has_arms)).round(1),
        "axis_ratio": _axis_ratios(stamps, centres).round(2) * if_resolved,
    }
    rows = zip(
        *([v if v == v else None for v in c.tolist()] for c in columns.values()), strict=True
    )
    return [Measurements(**dict(zip(columns, row, strict=True))) for row in rows]


def _on_sky(steps: Complex, to_sky: Complex) -> Complex:
    """`to_sky` has the arcseconds (east + i north) of a step along a row, and of one up."""
    return steps.real * to_sky[:, 0] + steps.imag * to_sky[:, 1]


def _widest(stamps: Stamps) -> tuple[Real, Complex]:
    """Each source's greatest width in pixels, and its direction."""
    widths = np.add(*np.hsplit(stamps.hull, 2))
    return widths.max(axis=1), DIRECTIONS[widths.argmax(axis=1)]


def _axis_ratios(stamps: Stamps, centres: Complex) -> Real:
    """Width over length, as the image shows them."""
    each, xy, brightness = stamps.body
    offsets, weights = xy - each.spread(centres), np.sqrt(brightness)
    spread = each.sum(weights * (offsets.real**2 + offsets.imag**2))
    stretch = abs(each.sum(weights * offsets * offsets))
    return np.sqrt(np.maximum(spread - stretch, 0) / (spread + stretch + 1e-30))


def _scatter(sky: Sky, centre: complex, area: int) -> float:
    """How much sums over so many pixels vary nearby, in sigmas. Stripes add to the noise."""
    side, near = (
        min(round(math.sqrt(area)), _LARGEST_BLOCK),
        sky.cutout.square(centre, CUTOUT_PIXELS / 2),
    )
    pixels, ones = sky.cutout.pixels[near], np.ones(side, np.float32)
    down, across = pixels.shape[0] // side, pixels.shape[1] // side
    strips = ones @ pixels[: down * side, : across * side].reshape(down, side, across * side)
    top, left = (lines.start + side // 2 for lines in near)
    noise = sky.rms.at(top + side * np.arange(down)[:, None], left + side * np.arange(across))
    sums = np.sort(strips.reshape(-1, side) @ ones / noise.ravel())
    count = int(sums.searchsorted(np.float32(np.inf)))
    # Sources only add, so the lower half is noise. No noise is less correlated than the beam.
    spread = float(sums[count // 2] - sums[round(0.16 * count)]) if count else 0
    return max(spread / side, 0.75 * math.sqrt(sky.cutout.beam_pixels)) * math.sqrt(area)


def _deconvolved_axes(stamps: Stamps, to_sky: Complex) -> Complex:
    """The long axis of the Gaussian that the beam would blur into each, as east + i north.

    Its length is the FWHM in arcseconds, and 0 if noise could make a point look so.
    """
    each, xy, brightness = stamps.body
    offsets = _on_sky(xy - each.spread(each.mean(xy, brightness)), each.spread(to_sky))
    # The mask cuts a Gaussian off at this share of its peak, and so narrows it by a known factor.
    cut = np.clip(EDGE_SIGMA * stamps.rms / stamps.peak, 1 / DYNAMIC_RANGE, 0.9)
    scale = FWHM_PER_SIGMA**2 / (1 + cut * np.log(cut) / (1 - cut))
    spread = scale * each.mean(offsets.real**2 + offsets.imag**2, brightness)
    stretch = scale * each.mean(offsets * offsets, brightness)

    major, minor, pa_deg = np.array([cutout.beam for cutout in stamps.cutouts]).T
    spread -= major**2 + minor**2
    stretch -= (major**2 - minor**2) * np.exp(2j * np.radians(90 - pa_deg))
    squared = (spread + abs(stretch)) / 2
    is_resolved = squared >= major**2 * (0.1 + 6 * stamps.rms / stamps.peak)
    return np.sqrt(squared * is_resolved) * np.exp(0.5j * np.angle(stretch))


def _ends(stamps: Stamps, direction: Complex) -> Complex:
    """The step in pixels between hot spots or, where a source fades, its edges less the beam."""
    each, xy, brightness = stamps.body
    beam = np.array([cutout.beam.minor_arcsec for cutout in stamps.cutouts]) / PIXEL_ARCSEC
    reach = (xy * each.spread(direction.conj())).real
    length, ends = each.max(reach) - each.min(reach), []
    for sign in (1, -1):
        depth = each.spread(each.max(sign * reach)) - sign * reach
        is_outer = depth < each.spread(np.minimum(_END_SHARE * length + beam, length / 2))
        brightest = each.argmax(brightness * is_outer)
        tips, tip = each.where(depth < each.spread(beam / 2))
        edge = tips.sum(xy[tip]) / tips.counts - sign * direction * beam / 4
        ends.append(np.where(stamps.is_summit[brightest], stamps.refined(brightest), edge))
    return ends[0] - ends[1]
