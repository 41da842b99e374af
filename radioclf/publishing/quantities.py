"""A final catalogue's measurements as a paper gives them: each with its error, or as a limit."""

from typing import NamedTuple

import numpy as np

from radioclf.results.table import ResultTable
from radioclf.tables.numbers import Numbers

LOWER = ">"
UPPER = "<"

_ERRORS = {
    "flux_mjy": "flux_err_mjy",
    "total_flux_mjy": "total_flux_err_mjy",
    "power_w_hz": "power_err_w_hz",
    "las_arcsec": "las_err_arcsec",
    "bend_deg": "bend_err_deg",
    "spectral_index": "spectral_index_err",
}
_WHOLE_FLUXES = ("total_flux_mjy", "power_w_hz")
_UPPER_LIMITS = {"las_arcsec": "las_limit_arcsec", "size_kpc": "size_limit_kpc"}


class Quantity(NamedTuple):
    """`signs` are `LOWER` or `UPPER` for a limit, which has no error, and otherwise empty."""

    values: Numbers
    errors: Numbers
    signs: np.ndarray

    @classmethod
    def of(cls, rows: ResultTable, column: str) -> "Quantity":
        values = rows.result(column)
        signs = np.full(len(rows), "", object)
        if column in _WHOLE_FLUXES:
            signs[rows.result_truths("flux_is_limit")] = LOWER
        if column in _UPPER_LIMITS:
            is_larger = rows.result_truths("size_is_limit")
            is_unresolved = rows.result("las_arcsec") == 0
            signs[is_larger] = LOWER
            signs[is_unresolved] = UPPER
            # Of a point that may be part of something larger, the size is not known at all.
            upper = np.where(is_larger, np.nan, rows.result(_UPPER_LIMITS[column]))
            values = np.where(is_unresolved, upper, values)
        signs[np.isnan(values)] = ""
        has_error = np.isfinite(values) & (signs == "")
        return cls(values, np.where(has_error, rows.result(_ERRORS.get(column, "")), np.nan), signs)


def may_be_limit(column: str) -> bool:
    return column in (*_WHOLE_FLUXES, *_UPPER_LIMITS)
