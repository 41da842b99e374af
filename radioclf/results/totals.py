"""Each galaxy's whole flux: the user's, or else a coarser survey's, or else the image's."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from radioclf.results.cells import numbers, table_of, texts
from radioclf.schema import TOTAL
from radioclf.status import Flag
from radioclf.tables.arrow import as_text
from radioclf.tables.numbers import Numbers, matches

IMAGE = "image"


def has_totals(measured: pa.Table, comparisons: Iterable[pa.Table]) -> bool:
    """Tell whether any flux is known beside the images' own."""
    totals = [numbers(measured, "flux_given_mjy"), *map(_totals_in, comparisons)]
    return bool(np.isfinite(totals).any())


def total_columns(measured: pa.Table, comparisons: Iterable[pa.Table]) -> pa.Table:
    """Of several coarser surveys, the one that shows the most flux has missed the least."""
    flux = numbers(measured, "flux_mjy")
    error = numbers(measured, "flux_err_mjy")
    origin = np.where(np.isfinite(flux), IMAGE, "").astype(object)
    most = np.zeros(len(measured))
    for found in comparisons:
        total = _totals_in(found)
        is_more = total > most
        flux[is_more] = most[is_more] = total[is_more]
        error[is_more] = numbers(found, "compared_err_mjy")[is_more]
        surveys = texts(found, "compared_survey")
        origin[is_more] = np.where(surveys == "", texts(found, "compared_image"), surveys)[is_more]

    given = numbers(measured, "flux_given_mjy")
    columns = texts(measured, "flux_given_from")
    is_given = (given > 0) & (origin != "") & (texts(measured, "parts") == "")
    if "flags" in measured.column_names:
        # It is that of whatever lies at the row's position.
        is_given &= ~matches(as_text(measured["flags"]), Flag.OFF_CENTRE)
    found_columns = {
        "total_flux_mjy": np.where(is_given, given, flux),
        "total_flux_err_mjy": np.where(is_given, np.nan, error),
        "total_flux_from": np.where(is_given, columns, origin),
        "flux_given_mjy": given,
        "flux_given_from": columns,
    }
    return table_of(found_columns, TOTAL)


def _totals_in(comparison: pa.Table) -> Numbers:
    """Release 0.4.0 named no image, and measured only under the finer image's mask."""
    is_total = np.isfinite(numbers(comparison, "missing_share"))
    is_total &= texts(comparison, "compared_image") != ""
    is_total &= texts(comparison, "compared_flags") == ""
    return np.where(is_total, numbers(comparison, "compared_flux_mjy"), np.nan)
