"""Two tables of results, scored on the same sources."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import RadioclfError
from radioclf.model import metrics
from radioclf.results.decisions import sources_at
from radioclf.results.table import ResultTable
from radioclf.results.truth import Truth


def compare(rows: ResultTable, other: ResultTable, truth: Truth) -> dict[str, Any]:
    """Each source counts once, as the paired test takes them for independent."""
    said = {
        row: decision.label
        for row, decision in truth.by_source.items()
        if decision.label in rows.classes and rows.counted[row]
    }
    ours = np.array(sorted(said), np.intp)
    theirs = sources_at(rows.take(ours), other)
    # A source that the other lacks is at -1, which picks the False on the end.
    shared = np.append(other.counted, False)[theirs]
    if not shared.any():
        raise RadioclfError(f"{other.name} has a class for none of the sources that you labelled")
    ours = ours[shared]
    theirs = theirs[shared]
    wanted = np.array([said[row] for row in ours.tolist()])

    def is_right(table: ResultTable, which: NDArray[np.intp]) -> NDArray[np.bool_]:
        return np.array(table.classes)[table.labels[which]] == wanted

    first = is_right(rows, ours)
    second = is_right(other, theirs)
    unseen = ~rows.in_training[ours] & ~other.in_training[theirs]
    return metrics.paired(first, second) | {
        "results": other.name,
        "model": ", ".join(other.models),
        "unmatched": int((~shared).sum()),
        "not_in_training": metrics.paired(first[unseen], second[unseen]) if unseen.any() else None,
    }
