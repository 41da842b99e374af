"""What two images say of one source: its spectral index, or the flux that the first misses."""

import math

import numpy as np

from radioclf.fluxes.photometry import GROWTH, Mask, Sum
from radioclf.fluxes.second_image import (
    LEAST_LEVER,
    Cells,
    is_for_total,
    is_much_coarser,
    lever,
    warned,
)
from radioclf.fluxes.surroundings import Original
from radioclf.fluxes.total_flux import total_flux
from radioclf.sky.survey import Survey
from radioclf.sources.background import Sky
from radioclf.sources.hulls import along
from radioclf.sources.ragged import Complex

_SEEN_SIGMA = 3
_MOST_BLANK = 0.03
_MOST_NEIGHBOURS = 0.1
_MOST_GAINED = 2
_USUAL_SCALE_ERROR = 0.1
# An aperture is wider than its source by about so many beams.
_APERTURE_BEAMS = 3


def compared_cells(source: Original, other: Sky) -> Cells:
    first = source.sky.cutout.survey
    second = other.cutout.survey
    cells: Cells = {
        "compared_survey": second.name,
        "compared_mhz": second.mhz or None,
        "compared_epoch": second.epoch,
        "compared_image": other.cutout.source,
    }
    mask = Mask(source.sky.cutout, source.own, other.cutout.beam)
    alone = mask.over(source.sky, source.own)
    there = mask.over(other)
    if there.blank > _MOST_BLANK:
        return cells | warned({"partly_blank": f"{there.blank:.0%} of the mask has no data"})
    if not (first.is_beam_known and second.is_beam_known and np.isfinite(alone.flux + there.flux)):
        return cells | warned({"uncalibrated": "the beam or the unit of an image is unknown"})
    here = mask.over(source.sky, _everything(source)) if len(source.neighbours) else alone
    if min(alone.flux, here.flux) <= 0:
        return cells | warned({"faint": "the source has no flux under its mask"})

    if math.isnan(source.flux_mjy):
        source = source._replace(flux_mjy=alone.flux * first.flux_scale)
    if is_for_total(first, second):
        measured, warnings = _as_galaxy(source, other, here)
    else:
        measured = _ratios(here, there, source, second)
        warnings = _confusion(source, other, alone, here, there)
    size = np.ptp(along(source.own), axis=0).max() * first.pixel_arcsec
    for cutout in (source.sky.cutout, other.cutout):
        if size - _APERTURE_BEAMS * first.beam_arcsec > cutout.survey.largest_arcsec:
            warnings["resolved_out"] = f"{cutout.survey.name} misses emission of this size"
        if not cutout.survey.mhz:
            warnings["no_frequency"] = f"the frequency of {cutout.source} is unknown: set RESTFRQ"
    return cells | warned(warnings) | measured


def _everything(source: Original) -> Complex:
    return np.union1d(source.own, source.neighbours) if len(source.neighbours) else source.own


def _as_galaxy(source: Original, other: Sky, here: Sum) -> tuple[Cells, dict[str, str]]:
    """Measure the flux that the first image misses, wherever it lies."""
    total, others, offset_arcsec, partner, is_outshone = total_flux(source, other)
    warnings = {}
    if total.blank > _MOST_BLANK:
        warnings["partly_blank"] = "the emission reaches the edge of the data"
    if others > max(total.flux, source.flux_mjy):
        warnings["confused"] = "other sources give most of the flux under the mask"
    elif is_outshone and total.flux > _MOST_GAINED * source.flux_mjy:
        warnings["confused"] = "the emission round it may be a brighter source's"
    if total.flux <= _SEEN_SIGMA * total.error:
        return {"compared_limit_mjy": max(total.flux, 0) + _SEEN_SIGMA * total.error}, warnings
    cells = {
        "compared_flux_mjy": total.flux,
        "compared_err_mjy": total.error,
        "compared_offset_arcsec": offset_arcsec,
        "compared_partner": partner.j_name if partner else "",
    }
    return cells | _missing(source.flux_mjy / total.flux, here, total), warnings


def _confusion(source: Original, other: Sky, alone: Sum, here: Sum, there: Sum) -> dict[str, str]:
    if (share := 1 - alone.flux / here.flux) > _MOST_NEIGHBOURS:
        return {"confused": f"neighbours give {share:.0%} of the flux under the mask"}
    cutout = source.sky.cutout
    if is_much_coarser(cutout.survey, other.cutout.survey):
        # A coarse survey sees emission that the first does not, and that may be another's.
        wider = Mask(cutout, source.own, other.cutout.beam, 2 * GROWTH)
        around = wider.over(other)
        expected = there.flux * wider.over(source.sky, _everything(source)).flux / here.flux
        if around.flux - expected > max(_MOST_NEIGHBOURS * there.flux, 2 * around.error):
            return {"confused": "the second survey has more emission just outside the mask"}
    return {}


def _ratios(here: Sum, there: Sum, source: Original, second: Survey) -> Cells:
    """Compare the sums under one mask. Neighbours in it are taken to have the source's spectrum."""
    first = source.sky.cutout.survey
    log_mhz = lever(first, second)
    has_index = abs(log_mhz) > LEAST_LEVER
    own_mjy = source.flux_mjy / first.flux_scale
    if there.flux <= _SEEN_SIGMA * there.error:
        ratio = (max(there.flux, 0) + _SEEN_SIGMA * there.error) / here.flux
        index = math.log(ratio) / log_mhz if has_index else math.nan
        return {"compared_limit_mjy": ratio * own_mjy, "spectral_index_limit": index}

    ratio = there.flux / here.flux
    flux = ratio * own_mjy
    cells = {"compared_flux_mjy": flux, "compared_err_mjy": flux * there.error / there.flux}
    if has_index:
        scales = (one.scale_error or _USUAL_SCALE_ERROR for one in (first, second))
        cells["spectral_index"] = math.log(ratio) / log_mhz
        cells["spectral_index_err"] = _relative_error(here, there) / abs(log_mhz)
        cells["spectral_index_scale_err"] = math.hypot(*scales) / abs(log_mhz)
    elif abs(log_mhz) <= LEAST_LEVER and second.beam_arcsec > first.beam_arcsec:
        cells |= _missing(first.flux_scale / ratio, here, there)
    return cells


def _missing(seen_share: float, here: Sum, there: Sum) -> Cells:
    error = seen_share * _relative_error(here, there)
    return {"missing_share": 1 - seen_share, "missing_share_err": error}


def _relative_error(here: Sum, there: Sum) -> float:
    return math.hypot(here.error / here.flux, there.error / there.flux)
