"""What share of the sources is in each class: by the model's labels, and by a random sample.

Nothing here guesses how labels were picked. The page draws its own sample, and for other labels
the user says so.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from radioclf.publishing.regrouping import Remeasured
from radioclf.results.cells import NO_ROW, texts
from radioclf.results.decisions import DECLARED, DRAWN
from radioclf.results.names import names_of
from radioclf.results.record import NOT_REAL, Decision, Record
from radioclf.results.shapes import UNCLASSIFIED, is_shapeless
from radioclf.results.spellings import other_name
from radioclf.results.table import NO_CLASS, ResultTable
from radioclf.results.truth import Truth
from radioclf.review.estimate import Estimate, among_galaxies, more_to_halve, more_to_quote
from radioclf.status import Flag, Status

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


class _Review(NamedTuple):
    """What reviewers made of the sources. One that was split off has a number past the last row.

    Attributes
    ----------
    decisions
        The one that stands. A source that was joined to another is decided as not real.
    galaxies
        The model's class of each source that ``export`` lists, after any edit.
    shapeless
        The sources that it leaves unclassified, unless they are decided.
    """

    decisions: dict[int, Decision]
    galaxies: dict[int, int]
    shapeless: set[int]

    @classmethod
    def of(
        cls, rows: ResultTable, records: dict[int, Record], edited: Sequence[Remeasured]
    ) -> "_Review":
        classed = rows.sources[rows.labels[rows.sources] != NO_CLASS]
        labels = dict(zip(classed.tolist(), rows.labels[classed].tolist(), strict=True))
        artefacts = set(np.flatnonzero(rows.flagged(Flag.ARTEFACT)).tolist())
        shapeless = set(np.flatnonzero(is_shapeless(rows)).tolist())
        records = dict(records)
        for number, one in enumerate(edited):
            source = len(rows) + number if one.source == NO_ROW else one.source
            labels[source] = rows.classes.index(texts(one.measured, "label")[0])
            records[source] = one.record
            if Flag.ARTEFACT not in texts(one.measured, "flags")[0]:
                artefacts.discard(source)
            shapeless.discard(source)
            if is_shapeless(ResultTable(one.measured))[0]:
                shapeless.add(source)
            for lobe in one.joined:
                records[lobe] = Record((Decision(lobe, NOT_REAL, sample="", time=0, origin=""),))
        other = other_name(rows.classes)
        unreviewed = Record()
        galaxies = {
            source: label
            for source, label in labels.items()
            if records.get(source, unreviewed).keeps(source in artefacts, other)
        }
        decisions = {row: one.standing for row, one in records.items() if one.standing}
        return cls(decisions, galaxies, shapeless)


def class_fractions(truth: Truth, edited: Sequence[Remeasured] = ()) -> dict[str, Any]:
    """Count the galaxies that ``export`` would list and, from a random sample, correct the counts.

    `bounds` let each ``uncertain`` source be anything, and `note` says in words what to quote.
    """
    rows = truth.rows
    decisions, galaxies, shapeless = _Review.of(
        rows, {} if rows.is_extract else truth.records, edited
    )
    drawn = draw(rows)
    sample = random_sample(drawn, decisions)

    # The outcomes are the classes, then Other, and then no galaxy at all.
    size = len(rows.classes)
    other = size
    not_real = size + 1
    outcome_of = {name: label for label, name in enumerate(rows.classes)} | {NOT_REAL: not_real}
    outcomes = {row: outcome_of.get(one.label, other) for row, one in decisions.items()}
    final = {row: outcomes.get(row, label) for row, label in galaxies.items()}
    labelled = np.zeros((size, not_real + 1), int)
    sampled = np.zeros_like(labelled)
    for row in decisions.keys() & drawn:
        labelled[rows.labels[row], outcomes[row]] += 1
        if row in sample:
            sampled[rows.labels[row], outcomes[row]] += 1

    def tally(labels: Any) -> np.ndarray:
        return np.bincount(np.fromiter(labels, np.intp), minlength=other + 1)

    added = tally(final[row] for row in final.keys() - set(drawn))
    found = among_galaxies(tally(rows.labels[drawn])[:size], sampled, labelled, added)

    total = len(galaxies)
    is_ok = np.append(rows.status == Status.OK, np.zeros(len(edited), bool))
    choices = [*rows.classes, other_name(rows.classes)]
    by_model = {
        row: UNCLASSIFIED if row in shapeless else choices[label] for row, label in galaxies.items()
    }
    decided = {
        row: UNCLASSIFIED if decisions[row].label == UNCLASSIFIED else choices[outcomes[row]]
        for row in galaxies.keys() & decisions.keys()
    }
    counts = Counter(by_model.values())
    sure = Counter(name for row, name in by_model.items() if is_ok[row])
    doubtful = total - sure.total()
    yours = Counter(decided.values())
    finals = Counter((by_model | decided).values())
    names = list(choices if found or finals[choices[other]] else rows.classes)
    if UNCLASSIFIED in (counts + finals).keys() - names:
        names.append(UNCLASSIFIED)
    # A sample deals the unclassified out among the choices, so their own corrected share is 0.
    share, low, high = np.pad(found or np.zeros((3, len(choices))), ((0, 0), (0, 1)))
    classes = {}
    for name in names if total else ():
        label = choices.index(name) if name in choices else -1
        classes[name] = {
            "count": counts[name],
            "ok": sure[name],
            "fraction": _rounded(counts[name] / total),
            "bounds": _rounded([sure[name] / total, (sure[name] + doubtful) / total]),
            "labelled": yours[name],
            "final": finals[name],
            "corrected": found and _rounded(share[label]),
            "interval": found and _rounded([low[label], high[label]]),
        }
    undecided = len(drawn) - int(labelled.sum())
    waiting = sum(decisions[row].sample == DRAWN for row in (decisions.keys() & drawn) - sample)
    advice = _advice(found, len(sample & galaxies.keys()), total, undecided)
    if rows.is_extract:
        advice["note"] = "Give the results as well, for fractions."
    if waiting:
        advice["note"] += (
            f" Of the page's sample, {waiting:,} decisions follow a source that is undecided, and "
            "will count once you decide it on a page of these results."
        )
    return {"sources": total, "uncertain": doubtful} | advice | {"classes": classes}


def _advice(found: Estimate | None, sample: int, total: int, undecided: int) -> dict[str, Any]:
    is_complete = bool(found) and not undecided
    more = more_to_halve(sample, total) if found and not is_complete else None
    widest = (found.high - found.low).max() if found else 0
    lacking = more_to_quote(sample, total, undecided, widest)
    if is_complete:
        note = f"All {total:,} sources are labelled: quote the corrected fractions."
    elif found and lacking:
        note = (
            f"A random sample of {sample:,} of the {total:,} sources is too small for "
            f"fractions to quote. Decide about {lacking:,} more."
        )
    elif found:
        note = (
            f"Quote the corrected fractions, from a random sample of {sample:,} of the "
            f"{total:,} sources. About {more:,} more would halve the intervals."
        )
    else:
        note = _HOW_TO_SAMPLE.format(lacking)
    return {
        "basis": "labels" if found else None,
        "sample": total if is_complete else sample,
        "quotable": bool(found) and not lacking,
        "more_to_quote": lacking,
        "more_to_halve": more,
        "note": note,
    }


def _rounded(shares: Any) -> Any:
    return np.round(shares, 6).tolist()
