"""The threshold of a table of results, which not every table records."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from radioclf.results.table import NO_CLASS, ResultTable
from radioclf.status import Flag


class Thresholds(NamedTuple):
    """Stacked runs may have `recorded` several. With none, `used` gives the same statuses."""

    recorded: list[float]
    used: float


def thresholds_of(rows: ResultTable) -> Thresholds:
    stated = rows.result("threshold")
    if recorded := np.unique(stated[np.isfinite(stated)]).tolist():
        return Thresholds(recorded, recorded[0])
    confidence = rows.probabilities.max(axis=1)
    is_low = rows.flagged(Flag.LOW_CONFIDENCE)
    too_low = confidence[is_low].max(initial=-1)
    enough = float(confidence[(rows.labels != NO_CLASS) & ~is_low].min(initial=1))
    # Stacking may have taken the header from another run.
    with suppress(KeyError, ValueError):
        if too_low < (in_header := float(rows.meta["thresh"])) <= enough:
            return Thresholds([in_header], in_header)
    fits_card = rows.card and too_low < rows.card.threshold <= enough
    return Thresholds([], rows.card.threshold if rows.card and fits_card else enough)
