"""What the results of earlier releases lack, or have in another form. Only this module knows."""

import numpy as np
import pyarrow as pa

from radioclf import identity
from radioclf.identity import Places
from radioclf.schema import result_columns
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import parse_j_name
from radioclf.sky.survey import FIRST
from radioclf.tables.numbers import as_numbers

# 0.2.0 numbered its groups from 1 in every run. Later releases number them by their place.
_MOST_GROUPS_IN_A_RUN = 10**7
_BEAM_ARCSEC, _CUTOUT_ARCSEC, _SIZE_TOLERANCE = 5.4, 540, 0.2


def status_column(names: list[str]) -> int:
    return next((index for index, name in enumerate(names) if name.lower() == "status"), 0)


def column_names(table: pa.Table) -> list[str]:
    """Prefix the user's own columns whose names a later release has taken, as a run now does."""
    names, ours = table.column_names, list(result_columns(()))
    groups = [
        column
        for name, column in zip(names, table.columns, strict=True)
        if name.lower() == "group_id"
    ]
    is_from_0_2 = any((as_numbers(column) < _MOST_GROUPS_IN_A_RUN).any() for column in groups)
    last = "group_id" if is_from_0_2 else "threshold"
    # A table of this release has a source's centre, wherever that has been moved to.
    is_current = not is_from_0_2 and "source_ra_deg" in map(str.lower, names)
    later = [] if is_current else ours[ours.index(last) + 1 :]
    own = names[: status_column(names)]
    return [f"input_{name}" if name.lower() in later else name for name in own] + names[len(own) :]


def named_centres(source_names: list[str]) -> Coordinates:
    return np.reshape([parse_j_name(name) or (np.nan, np.nan) for name in source_names], (-1, 2))


def frequencies(is_other_survey: np.ndarray) -> np.ndarray:
    """Before the column ``frequency_mhz``, only a flag told that an image was not FIRST's."""
    return np.where(is_other_survey, np.nan, FIRST.mhz)


def places(stored: Places, source_names: list[str]) -> Places:
    """Take 0.3.0's centres from their names, and tell apart 0.2.0's groups of one number."""
    centre = stored.centre.copy()
    unknown = np.flatnonzero(np.isnan(centre[:, 0]))
    centre[unknown] = named_centres([source_names[row] for row in unknown])
    is_old = stored.group < _MOST_GROUPS_IN_A_RUN
    if not is_old.any():
        return stored._replace(centre=centre)
    rows = np.arange(len(centre))
    reach = np.fmin(stored.offset + (stored.size + _BEAM_ARCSEC) / 2, _CUTOUT_ARCSEC)
    by_group = identity.linked(stored.group, np.nan_to_num(stored.position), reach)
    # Runs on different lobes of a source still find the same brightest pixel.
    leads = (
        is_old & (by_group == rows) & np.isnan(centre[:, 0]) & np.isfinite(stored.position[:, 0])
    )
    by_peak = identity.linked(np.where(leads, stored.peak, np.nan), stored.position, reach)
    is_alike = abs(stored.size - stored.size[by_peak]) <= _SIZE_TOLERANCE * stored.size
    groups = identity.connected(by_group, np.where(is_alike, by_peak, rows))
    return stored._replace(centre=centre, group=np.where(is_old, groups, stored.group))
