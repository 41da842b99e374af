"""Which sources show too little for a class, and which would repay a person's look."""

import numpy as np
from numpy.typing import NDArray

from radioclf.results.table import ResultTable
from radioclf.sky.survey import FIRST
from radioclf.status import Flag, Status

UNCLASSIFIED = "Unclassified"
"""The final label of a source that `is_shapeless`, until a reviewer gives another."""
PLAIN_SIGMA = 20

_RESOLVED_ARCSEC = 2 * FIRST.beam_arcsec
# The picture can settle these doubts, and they bear on the class or on what the source is.
_FOR_THE_EYE = (
    Flag.LOW_CONFIDENCE,
    Flag.INDISTINCT,
    Flag.UNFAMILIAR,
    Flag.VIEWS_DIFFER,
    Flag.DOUBTFUL_ASSOCIATION,
    Flag.MULTIPLE,
    Flag.CROWDED,
    Flag.MISSING_FLUX,
    Flag.ONE_BODY,
)


def is_shapeless(rows: ResultTable) -> NDArray[np.bool_]:
    """A faint point is still seen to be small, but structure in a faint source may be noise."""
    is_point = np.array(rows.text("label"), object) == "Compact"
    is_plain = ~is_point & (rows.result("las_arcsec") > _RESOLVED_ARCSEC)
    is_plain &= rows.result("peak_mjy") >= PLAIN_SIGMA * rows.result("rms_mjy")
    shows_none = rows.flagged(Flag.FAINT) & ~is_point
    shows_none |= rows.flagged(Flag.INDISTINCT) & ~is_plain
    return shows_none & (rows.status == Status.UNCERTAIN) & (UNCLASSIFIED not in rows.classes)


def is_worth_a_look(rows: ResultTable) -> NDArray[np.bool_]:
    """Whether a person could decide an ``uncertain`` source, and so change the catalogue."""
    is_in_doubt = np.any([rows.flagged(flag) for flag in _FOR_THE_EYE], axis=0)
    is_visible = ~rows.flagged(Flag.FAINT) & ~is_shapeless(rows)
    return rows.counted & is_in_doubt & is_visible
