"""Several runs of ``hosts`` or of ``compare`` on one table.

A repeat replaces what it measured before, row by row. Another catalogue, frequency or image of the
same source adds columns of its own. Their order and names follow from what they hold, and not from
which came first.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from radioclf.results import cells
from radioclf.results.cells import numbers, texts
from radioclf.results.layout import copied_columns, in_order
from radioclf.schema import COMPARED, HOSTS
from radioclf.tables.numbers import Numbers

UNRECORDED = "an unrecorded catalogue"

_SAME_FREQUENCY = 0.01
_LONGEST_SUFFIX = 24


class Named(NamedTuple):
    """What was found in one catalogue or survey, and what to call it in a column's name."""

    name: str
    table: pa.Table


def by_catalogue(runs: Sequence[pa.Table]) -> list[Named]:
    """Gather the hosts of each catalogue. Those with redshifts come first."""
    if not runs:
        return []
    count = len(runs[0])
    entries = cells.stacked(runs, [count] * len(runs))
    row = np.tile(np.arange(count), len(runs))
    catalogues = texts(entries, "host_catalogue")
    is_outside = texts(entries, "host_status") == "no_coverage"
    best_first = _latest_first(is_outside)
    found = {}
    for catalogue in set(catalogues) - {""}:
        own = best_first[catalogues[best_first] == catalogue]
        table = _chosen(entries, cells.first_of_each(row, own, count))
        kept = {*HOSTS, *copied_columns(table["host_record"])}
        found[catalogue] = table.select([name for name in table.column_names if name in kept])

    def rank(catalogue: str) -> tuple[bool, bool, str]:
        has_redshifts = np.isfinite(numbers(found[catalogue], "host_z_given")).any()
        return catalogue == UNRECORDED, not has_redshifts, catalogue

    stems = {catalogue: PurePath(catalogue).name.partition(".")[0] for catalogue in found}
    return [Named(stems[one], in_order(found[one], HOSTS)) for one in sorted(found, key=rank)]


def by_survey(runs: Sequence[pa.Table], own_mhz: Numbers) -> list[Named]:
    """Gather the comparisons at each survey and frequency, that farthest from `own_mhz` first."""
    if not runs:
        return []
    count = len(runs[0])
    entries = cells.stacked(runs, [count] * len(runs))
    row = np.tile(np.arange(count), len(runs))
    surveys = texts(entries, "compared_survey")
    mhz = np.nan_to_num(numbers(entries, "compared_mhz"))
    is_made = is_compared(entries)
    fluxes = np.fmax(numbers(entries, "compared_flux_mjy"), numbers(entries, "compared_limit_mjy"))
    best_first = _latest_first(np.isnan(fluxes))
    images = np.where(np.isnan(fluxes), "", texts(entries, "compared_image"))
    found = []
    for survey in set(surveys[is_made]):
        band = _bands(row, mhz, is_made & (surveys == survey))
        for number in range(band.max() + 1):
            own = best_first[band[best_first] == number]
            place = _places(row[own], images[own])
            for image in range(place.max() + 1):
                table = _chosen(entries, cells.first_of_each(row, own[place == image], count))
                found.append((survey, float(np.median(mhz[own])), in_order(table, COMPARED)))

    reference = float(np.nanmedian(own_mhz)) if np.isfinite(own_mhz).any() else 1.0
    found.sort(key=lambda one: (-abs(np.log((one[1] or reference) / reference)), *one[:2]))
    bands_of = Counter(survey for survey, _ in {one[:2] for one in found})
    return [
        Named(survey if survey and bands_of[survey] == 1 else f"{survey} {median:.0f}", table)
        for survey, median, table in found
    ]


def is_compared(table: pa.Table) -> NDArray[np.bool_]:
    is_named = (texts(table, "compared_survey") != "") | (texts(table, "compared_flags") != "")
    return is_named | np.isfinite(numbers(table, "compared_mhz"))


def is_sought(table: pa.Table) -> NDArray[np.bool_]:
    return texts(table, "host_catalogue") != ""


def _latest_first(is_poor: NDArray[np.bool_]) -> NDArray[np.intp]:
    """A later failure, or a later tile that lacks the row, never replaces a measurement."""
    return np.lexsort((-np.arange(len(is_poor)), is_poor))


def _chosen(entries: pa.Table, chosen: NDArray[np.intp]) -> pa.Table:
    """Spare a copy where there was only one run, as there usually is."""
    is_all = len(entries) == len(chosen) and (chosen == cells.NO_ROW).sum() == 0
    return entries if is_all else cells.taken(entries, chosen)


def _bands(row: NDArray[np.intp], mhz: Numbers, is_own: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Number each row's frequencies in one survey from the lowest, with -1 for other entries.

    Pointings of one survey may differ in frequency, so only a row's own entries are compared.
    """
    own = np.flatnonzero(is_own)
    own = own[np.lexsort((mhz[own], row[own]))]
    starts_row = np.diff(row[own], prepend=-1) > 0
    starts_band = starts_row | (np.diff(mhz[own], prepend=0) > _SAME_FREQUENCY * mhz[own])
    running = starts_band.cumsum()
    band = np.full(len(row), -1)
    band[own] = running - np.maximum.accumulate(np.where(starts_row, running, 0))
    return band


def _places(row: NDArray[np.intp], images: np.ndarray) -> NDArray[np.intp]:
    """Number each row's images in order of name. An entry that names none counts as the first."""
    ranks = pc.rank(pa.array(images, pa.string()), tiebreaker="dense").to_numpy().astype(np.intp)
    row_keys = row * (ranks.max() + 1)
    named = np.unique((row_keys + ranks)[images != ""])
    return named.searchsorted(row_keys + ranks) - named.searchsorted(row_keys)


def suffixes_for(sets: Sequence[Named]) -> list[str]:
    """The first keeps the plain names, and the others get a suffix that makes theirs distinct."""
    used: set[str] = set()
    suffixes: list[str] = []
    for name, table in sets:
        word = re.sub(r"[\W_]+", "_", name.lower(), flags=re.ASCII).strip("_")
        suffix = f"_{word[:_LONGEST_SUFFIX] or 'other'}" if suffixes else ""
        while used.intersection(column + suffix for column in table.column_names):
            suffix += f"_{len(suffixes) + 1}"
        used.update(column + suffix for column in table.column_names)
        suffixes.append(suffix)
    return suffixes
