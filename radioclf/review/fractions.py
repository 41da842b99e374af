"""What share of the sources is in each class: by the model's labels, and by a random sample.

Nothing here guesses how labels were picked. The page draws its own sample, and for other labels
the user says so.
"""

import hashlib
from itertools import takewhile
from typing import Any

import numpy as np

from radioclf.results.decisions import DECISION_COLUMN, DECLARED, DRAWN, Decision
from radioclf.results.names import names_of
from radioclf.results.rows import ResultTable
from radioclf.results.spellings import other_name
from radioclf.results.truth import Truth
from radioclf.review.estimate import estimate, more_to_halve, more_to_quote
from radioclf.status import Status

_HOW_TO_SAMPLE = (
    "The model's counts include its mistakes. For fractions to quote, review the page's random "
    "sample ({:,} or more), or give --truth-is-random if your labels were picked at random."
)


def draw(rows: ResultTable) -> list[int]:
    """The counted sources in a random order, any start of which is a random sample.

    A source's place follows from its position. So every page of a catalogue draws the same
    sample, and what was drawn from part of a catalogue does not pass for a sample of the whole.
    """
    names = names_of(rows) if len(rows.positions) < len(rows) else []

    def lot(row: int) -> bytes:
        position = rows.positions.get(row)
        text = "{:.4f} {:.4f}".format(*position) if position else ascii(names[row])
        return hashlib.sha256(text.encode()).digest()

    return sorted(rows.sources[rows.counted[rows.sources]].tolist(), key=lot)


def random_sample(drawn: list[int], decisions: dict[int, Decision]) -> set[int]:
    """The draw as far as it was reviewed with none skipped, and what is declared to be random.

    A source that was already decided when the draw came to it is in the sample like any other.
    """
    reached = list(takewhile(decisions.__contains__, drawn))
    while reached and decisions[reached[-1]].sample != DRAWN:
        reached.pop()
    declared = (row for row in drawn if row in decisions and decisions[row].sample == DECLARED)
    return {*reached, *declared}


def class_fractions(rows: ResultTable, truth: Truth) -> dict[str, Any]:
    """For each class: the model's count, its bounds if `uncertain` sources may be anything, and
    with a random sample the corrected fraction. `note` says in words what to quote."""
    drawn = draw(rows)
    # A file of decisions holds only the sources that somebody chose to look at.
    is_extract = rows.own_columns[:3] == ["row", "name", DECISION_COLUMN]
    decisions = {} if is_extract else truth.by_source
    sample, total, size = random_sample(drawn, decisions), len(drawn), len(rows.classes)
    labels, is_ok = rows.labels[drawn], rows.status[drawn] == Status.OK
    counts, sure = (np.bincount(part, minlength=size + 1) for part in (labels, labels[is_ok]))

    index = {name: label for label, name in enumerate(rows.classes)}
    sampled, labelled = np.zeros((2, size, size + 1), int)
    for row in decisions.keys() & drawn:
        cell = rows.labels[row], index.get(decisions[row].label, size)
        labelled[cell] += 1
        sampled[cell] += row in sample
    found = estimate(counts[:size], sampled, labelled)

    doubtful, classes = int((~is_ok).sum()), {}
    names = [*rows.classes, other_name(rows.classes)] if found else rows.classes
    for label, name in enumerate(names if total else ()):
        classes[name] = {
            "count": int(counts[label]),
            "ok": int(sure[label]),
            "fraction": _rounded(counts[label] / total),
            "bounds": _rounded([sure[label] / total, (sure[label] + doubtful) / total]),
            "labelled": int(labelled[:, label].sum()),
            "corrected": found and _rounded(found.share[label]),
            "interval": found and _rounded([found.low[label], found.high[label]]),
        }
    is_complete = bool(found) and labelled.sum() == total
    more = more_to_halve(len(sample), total) if found and not is_complete else None
    widest = (found.high - found.low).max() if found else 0
    lacking = more_to_quote(len(sample), total, total - int(labelled.sum()), widest)
    if is_complete:
        note = f"All {total:,} sources are labelled: quote the corrected fractions."
    elif found and lacking:
        note = (
            f"A random sample of {len(sample):,} of the {total:,} sources is too small for "
            f"fractions to quote. Decide about {lacking:,} more."
        )
    elif found:
        note = (
            f"Quote the corrected fractions, from a random sample of {len(sample):,} of the "
            f"{total:,} sources. About {more:,} more would halve the intervals."
        )
    elif is_extract:
        note = "Give the results as well, for fractions."
    else:
        note = _HOW_TO_SAMPLE.format(lacking)
    if waiting := sum(
        decisions[row].sample == DRAWN for row in (decisions.keys() & drawn) - sample
    ):
        note += (
            f" Of the page's sample, {waiting:,} decisions follow a source that is undecided, and "
            "will count once you decide it on a page of these results."
        )
    return {
        "sources": total,
        "uncertain": doubtful,
        "basis": "labels" if found else None,
        "sample": total if is_complete else len(sample),
        "quotable": bool(found) and not lacking,
        "more_to_quote": lacking,
        "more_to_halve": more,
        "note": note,
        "classes": classes,
    }


def _rounded(shares: Any) -> Any:
    return np.round(shares, 6).tolist()
