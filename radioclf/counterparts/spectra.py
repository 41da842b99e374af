"""What two images say of one source: its spectral index, or the flux that the first misses."""

import math
from typing import Any

import numpy as np

from radioclf.counterparts.photometry import GROWTH, Mask, Sum
from radioclf.sky.survey import Survey
from radioclf.sources.background import Sky
from radioclf.sources.hulls import along
from radioclf.sources.ragged import Complex

Cells = dict[str, Any]
"""By the schema's names. Fluxes are multiples of the row's own, which is not known here."""

_SEEN_SIGMA = 3
_MOST_BLANK = 0.03
_MOST_NEIGHBOURS = 0.1
# Closer frequencies than this give no index, and their fluxes should agree.
_LEAST_LEVER = math.log(1.15)
_USUAL_SCALE_ERROR = 0.1
_MUCH_COARSER = 2
# An aperture is wider than its source by about so many beams.
_APERTURE_BEAMS = 3


def compared_cells(sky: Sky, own: Complex, everything: Complex, other: Sky) -> Cells:
    """Compare a source's `own` pixels. Neighbours in the mask are taken to have its spectrum."""
    first = sky.cutout.survey
    second = other.cutout.survey
    mask = Mask(sky.cutout, own, other.cutout.beam)
    here = mask.over(sky, everything)
    there = mask.over(other)
    alone = here if len(own) == len(everything) else mask.over(sky, own)
    cells: Cells = {
        "compared_survey": second.name,
        "compared_mhz": second.mhz or None,
        "compared_epoch": second.epoch,
        "compared_image": other.cutout.source,
    }
    if there.blank > _MOST_BLANK:
        return cells | warned({"partly_blank": f"{there.blank:.0%} of the mask has no data"})
    if not (first.is_beam_known and second.is_beam_known and np.isfinite(here.flux + there.flux)):
        return cells | warned({"uncalibrated": "the beam or the unit of an image is unknown"})
    if min(alone.flux, here.flux) <= 0:
        return cells | warned({"faint": "the source has no flux under its mask"})

    warnings = {}
    if (share := 1 - alone.flux / here.flux) > _MOST_NEIGHBOURS:
        warnings["confused"] = f"neighbours give {share:.0%} of the flux under the mask"
    elif second.beam_arcsec > _MUCH_COARSER * first.beam_arcsec:
        # A coarse survey sees emission that the first does not, and that may be another's.
        wider = Mask(sky.cutout, own, other.cutout.beam, 2 * GROWTH)
        around = wider.over(other)
        beyond = around.flux - there.flux * wider.over(sky, everything).flux / here.flux
        if beyond > max(_MOST_NEIGHBOURS * there.flux, 2 * around.error):
            warnings["confused"] = "the second survey has more emission just outside the mask"
    size = np.ptp(along(own), axis=0).max() * first.pixel_arcsec
    for cutout in (sky.cutout, other.cutout):
        if size - _APERTURE_BEAMS * first.beam_arcsec > cutout.survey.largest_arcsec:
            warnings["resolved_out"] = f"{cutout.survey.name} misses emission of this size"
        if not cutout.survey.mhz:
            warnings["no_frequency"] = f"the frequency of {cutout.source} is unknown: set RESTFRQ"
    cells["flux_mjy"] = alone.flux * first.flux_scale
    return cells | warned(warnings) | _ratios(here, there, first, second)


def _ratios(here: Sum, there: Sum, first: Survey, second: Survey) -> Cells:
    lever = math.log(second.mhz / first.mhz) if first.mhz and second.mhz else math.nan
    has_index = abs(lever) > _LEAST_LEVER
    if there.flux <= _SEEN_SIGMA * there.error:
        ratio = (max(there.flux, 0) + _SEEN_SIGMA * there.error) / here.flux
        index = math.log(ratio) / lever if has_index else math.nan
        return {"compared_limit_mjy": ratio / first.flux_scale, "spectral_index_limit": index}

    ratio = there.flux / here.flux
    multiple = ratio / first.flux_scale
    error = math.hypot(there.error / there.flux, here.error / here.flux)
    cells = {"compared_flux_mjy": multiple, "compared_err_mjy": multiple * there.error / there.flux}
    if has_index:
        scales = (one.scale_error or _USUAL_SCALE_ERROR for one in (first, second))
        cells["spectral_index"] = math.log(ratio) / lever
        cells["spectral_index_err"] = error / abs(lever)
        cells["spectral_index_scale_err"] = math.hypot(*scales) / abs(lever)
    elif abs(lever) <= _LEAST_LEVER and second.beam_arcsec > first.beam_arcsec:
        cells["missing_share"] = 1 - 1 / multiple
        cells["missing_share_err"] = error / multiple
    return cells


def warned(reasons: dict[str, str]) -> Cells:
    return {"compared_flags": " ".join(reasons), "compared_message": "; ".join(reasons.values())}
