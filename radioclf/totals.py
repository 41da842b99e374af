"""Each galaxy's whole flux, whether it and the size are limits, and the doubts that follow.

It works on plain arrays, so that a single result needs no table library.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.schema import COMPARED, IMAGE
from radioclf.sky.survey import FIRST, NVSS
from radioclf.status import Flag, Status, rules_out_trust

Columns = Mapping[str, np.ndarray]
"""By name, with NaN or no text in an empty cell."""
Mask = NDArray[np.bool_]

MEASURED = (
    *("status", "label", "flags", "message", "survey", "parts"),
    *("flux_mjy", "flux_err_mjy", "rms_mjy", "size_arcsec", "las_arcsec"),
    *("flux_given_mjy", "flux_given_from"),
)
"""The columns that `with_totals` reads. Those on a given flux, and ``parts``, may be left out."""

# Shares of the total flux that the image lacks.
_MUCH = 0.3
_MOST = 0.5
_NEARLY_ALL = 0.8
_SURE_SIGMA = 3
# FIRST probably misses much of a source that is resolved and, over a square of its size, fainter
# than so many sigmas, and of any source that is larger than this.
_RESOLVED_ARCSEC = 2 * FIRST.beam_arcsec
_FAINT_SIGMA = 2.5
_LARGE_ARCSEC = 120
# A lobe lies to one side of its galaxy's emission, by over so much, and this share of its size.
_ASIDE_ARCSEC = 15
_ASIDE_SHARE = 0.25

_REASONS = {
    Flag.MISSING_FLUX: "this image lacks most of its flux, so it may be part of a larger galaxy",
    Flag.ONE_BODY: "a coarser survey shows it in one body with the source in compared_partner",
    Flag.NO_NVSS: "NVSS could not be had, so the total flux is only what this image shows",
}


class _Total(NamedTuple):
    flux: np.ndarray
    error: np.ndarray
    origin: np.ndarray

    def unless(self, where: Mask, other: "_Total") -> "_Total":
        return _Total._make(np.where(where, *pair) for pair in zip(other, self, strict=True))

    def share_beyond(self, flux: np.ndarray) -> np.ndarray:
        """What share of it a flux lacks, or 0 if noise could explain the gap."""
        is_sure = self.flux - flux > _SURE_SIGMA * np.nan_to_num(self.error)
        return np.where(is_sure, 1 - flux / np.where(self.flux > 0, self.flux, np.nan), 0)


def with_totals(rows: Columns, comparisons: Sequence[Columns]) -> dict[str, np.ndarray]:
    """Give the schema's `TOTAL` columns, and the status, flags and message as they now stand."""
    flux = rows["flux_mjy"]
    origin = np.where(np.isfinite(flux), IMAGE, "").astype(object)
    total = _Total(flux, rows["flux_err_mjy"], origin)
    is_whole = np.zeros(len(flux), bool)
    missing = np.zeros(len(flux))
    for found in comparisons:
        coarse = _coarse_total(found)
        is_own = ~_holds(found["compared_flags"], "confused")
        missing = np.fmax(missing, np.where(is_own, coarse.share_beyond(flux), 0))
        # Of several coarser surveys, the one that shows the most flux has missed the least.
        serves = np.isfinite(coarse.flux) & (found["compared_flags"] == "")
        total = total.unless(serves & ~(is_whole & (total.flux >= coarse.flux)), coarse)
        is_whole |= serves

    if "flux_given_mjy" in rows:
        given = _Total(rows["flux_given_mjy"], np.full(len(flux), np.nan), rows["flux_given_from"])
        # It is that of whatever lies at the row's position.
        is_given = (given.flux > 0) & (origin != "") & (rows["parts"] == "")
        is_given &= ~_has(rows, Flag.OFF_CENTRE)
        total = total.unless(is_given, given)
        is_whole |= is_given
        missing = np.where(is_given, given.share_beyond(flux), missing)

    lacks_much = (missing > _MUCH) | (~is_whole & _is_resolved_out(rows))
    is_cut = _has(rows, Flag.LOWER_LIMIT)
    # Hot spots mark an FRII's ends however much lies unseen between them, and a point may vary.
    fades = (rows["label"] != "FRII") & (rows["las_arcsec"] > _RESOLVED_ARCSEC)
    columns = {
        "total_flux_mjy": total.flux,
        "total_flux_err_mjy": total.error,
        "total_flux_from": total.origin,
        "flux_is_limit": ~is_whole & (lacks_much | is_cut),
        "size_is_limit": is_cut | (missing > _MOST) | (lacks_much & fades),
    }
    return columns | _flagged(rows, _doubts(rows, comparisons, missing, is_whole))


def compared_columns(by_row: Sequence[Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """Make all of a comparison's columns from the cells that each row has."""
    columns = {}
    for name, column in COMPARED.items():
        if column.type is str:
            columns[name] = np.array([one.get(name, "") for one in by_row], object)
        else:
            columns[name] = np.array([one.get(name, np.nan) for one in by_row], float).round(3)
    return columns


def _coarse_total(found: Columns) -> _Total:
    """Release 0.4.0 named no image, and measured only under the finer image's mask."""
    is_total = np.isfinite(found["missing_share"]) & (found["compared_image"] != "")
    survey = found["compared_survey"]
    return _Total(
        flux=np.where(is_total, found["compared_flux_mjy"], np.nan),
        error=found["compared_err_mjy"],
        origin=np.where(survey == "", found["compared_image"], survey),
    )


def _is_resolved_out(rows: Columns) -> Mask:
    """Guess from the image alone."""
    beams = (rows["size_arcsec"] / FIRST.beam_arcsec) ** 2
    is_faint = rows["flux_mjy"] < _FAINT_SIGMA * rows["rms_mjy"] * beams
    las = rows["las_arcsec"]
    is_wide = (las > _LARGE_ARCSEC) | (is_faint & (las > _RESOLVED_ARCSEC))
    return is_wide & (rows["survey"] == FIRST.name)


def _doubts(
    rows: Columns, comparisons: Sequence[Columns], missing: np.ndarray, is_whole: Mask
) -> dict[Flag, Mask]:
    is_aside = np.zeros(len(missing), bool)
    has_partner = np.zeros(len(missing), bool)
    lacks_nvss = np.zeros(len(missing), bool)
    least_offset = np.fmax(_ASIDE_ARCSEC, _ASIDE_SHARE * rows["las_arcsec"])
    for found in comparisons:
        is_aside |= found["compared_offset_arcsec"] > least_offset
        has_partner |= found["compared_partner"] != ""
        has_failed = found["compared_flags"] == Status.FETCH_FAILED
        lacks_nvss |= has_failed & (found["compared_survey"] == NVSS.name)
    is_core = (rows["label"] == "Compact") | (rows["las_arcsec"] <= _RESOLVED_ARCSEC)
    return {
        Flag.MISSING_FLUX: (missing > _NEARLY_ALL) | ((missing > _MOST) & (is_core | is_aside)),
        Flag.ONE_BODY: has_partner,
        Flag.NO_NVSS: lacks_nvss & ~is_whole,
    }


def _flagged(rows: Columns, doubts: dict[Flag, Mask]) -> dict[str, np.ndarray]:
    """Raise these flags, and lower any of them that the facts no longer bear out."""
    status, flags, message = (rows[name].copy() for name in ("status", "flags", "message"))
    is_changed = np.any([where != _has(rows, flag) for flag, where in doubts.items()], axis=0)
    for row in np.flatnonzero(is_changed & (rows["label"] != "")).tolist():
        raised = [flag for flag, where in doubts.items() if where[row]]
        names = [name for name in flags[row].split() if name not in doubts] + raised
        reasons = [one for one in message[row].split("; ") if one and one not in _REASONS.values()]
        flags[row] = " ".join(names)
        message[row] = "; ".join([*reasons, *map(_REASONS.__getitem__, raised)])
        is_doubted = rules_out_trust(names, rows["label"][row] == "Compact")
        status[row] = (Status.UNCERTAIN if is_doubted else Status.OK).value
    return {"status": status, "flags": flags, "message": message}


def _has(rows: Columns, flag: Flag) -> Mask:
    return _holds(rows["flags"], flag)


def _holds(cells: np.ndarray, word: str) -> Mask:
    return np.array([word in cell for cell in cells.tolist()], bool)
