"""The sources that a table's labels can teach, each once, with what the network made of it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, UsageError
from radioclf.learning.embedder import Embedder
from radioclf.model.adapting import FOLDS
from radioclf.model.head import Features
from radioclf.model.metrics import Labels
from radioclf.results.table import NO_CLASS, ResultTable
from radioclf.schema import EMBEDDING, Classes
from radioclf.sky.survey import Survey
from radioclf.status import Flag, Status
from radioclf.tables.arrow import to_matrix

FEWEST_IN_A_CLASS = FOLDS
FEWEST_IN_ALL = 20
MOST_CLASSES = 30


@dataclass(frozen=True)
class LabelledSources:
    """`rows` has one for each source. `left_out` counts the labelled rows that teach nothing."""

    rows: ResultTable
    names: list[str]
    surveys: set[Survey]
    left_out: dict[str, int]

    @classmethod
    def of(cls, table: ResultTable, names: list[str], embedder: Embedder) -> Self:
        """Gather the sources. `names` has a label, or "", for each row of the `table`."""
        labelled = np.flatnonzero(names)
        reasons = _reasons_to_leave(table)[labelled]
        usable = labelled[reasons == ""]
        left_out = Counter(filter(None, reasons.tolist()))
        is_unreadable = (table.status == Status.BAD_INPUT) & np.isfinite(table.coordinates[:, 0])
        messages = table.text("message")
        unseen = [messages[row] for row in labelled[is_unreadable[labelled]]]
        _check_left([names[row] for row in usable], left_out, names, unseen)

        again = embedder.classify_again(table, usable)
        left_out["whose source is not in its image now"] += len(again.problems)
        unseen += map(str, again.problems.values())
        _check_left([names[row] for row in again.rows], left_out, names, unseen)
        seen = again.table
        said: dict[int, list[str]] = {}
        for index, (row, source) in enumerate(
            zip(again.rows, seen.source_of.tolist(), strict=True)
        ):
            if seen.counted[index]:
                said.setdefault(source, []).append(names[row])
            else:
                left_out["with no source"] += 1
        agreed = {source: labels[0] for source, labels in said.items() if len(set(labels)) == 1}
        for source, labels in said.items():
            if source in agreed:
                left_out["on a source that another row has"] += len(labels) - 1
            else:
                left_out["in conflict"] += len(labels)
        _check_left(list(agreed.values()), left_out, names, unseen)
        # In order of position, so that sorting the table changes nothing.
        sources = sorted(agreed, key=seen.positions.__getitem__)
        return cls(
            rows=seen.take(sources),
            names=[agreed[source] for source in sources],
            surveys={again.surveys[source] for source in sources},
            left_out={why: count for why, count in left_out.items() if count},
        )

    @cached_property
    def classes(self) -> Classes:
        return tuple(sorted(set(self.names), key=str.casefold))

    @cached_property
    def labels(self) -> Labels:
        return np.array([self.classes.index(name) for name in self.names], np.intp)

    @cached_property
    def features(self) -> Features:
        columns = (self.rows.table[name].combine_chunks() for name in (EMBEDDING, "shape_features"))
        return np.hstack(list(map(to_matrix, columns)))

    def commonest_share(self, outcomes: NDArray[np.bool_]) -> float:
        """The highest share of true `outcomes` within any one class."""
        return max(outcomes[self.labels == k].mean() for k in range(len(self.classes)))


def check_enough(
    names: list[str],
    what: str,
    left_out: Mapping[str, int] | None = None,
    given: Iterable[str] = (),
) -> None:
    """Every class that was `given` counts, even if none of its labels is left."""
    counts = Counter(dict.fromkeys(filter(None, given), 0))
    counts.update(filter(None, names))
    held = ", ".join(f"{count:,} {name}" for name, count in counts.most_common(8)) or "none"
    if len(counts) > MOST_CLASSES:
        raise UsageError(
            f"the labels have {len(counts):,} values ({held}, ...), and a model can learn up to "
            f"{MOST_CLASSES} classes: is that the right column?"
        )
    scarce = [name for name, count in counts.items() if count < FEWEST_IN_A_CLASS]
    if scarce or len(counts) < 2 or counts.total() < FEWEST_IN_ALL:
        lost = ", ".join(f"{count:,} {why}" for why, count in (left_out or {}).items() if count)
        if lost:
            held += f"; left out: {lost}"
        raise UsageError(
            f"too few {what} ({held}): it takes two or more "
            f"classes, with {FEWEST_IN_A_CLASS} sources in each and {FEWEST_IN_ALL} in all"
            + (f'. To leave a class out, add --truth-map "{scarce[0]}="' if scarce else "")
        )


def _check_left(
    names: list[str], left_out: Mapping[str, int], given: list[str], image_problems: list[str]
) -> None:
    """Blame the images, and not the labels, where images are at fault."""
    try:
        check_enough(names, "usable labels", left_out, given)
    except UsageError:
        if not image_problems:
            raise
        raise RadioclfError(
            f"the images of {len(image_problems):,} labelled rows cannot be used, which leaves too "
            f"few: {image_problems[0]}"
        ) from None


def _reasons_to_leave(rows: ResultTable) -> NDArray[np.str_]:
    """By row, or "" for one that can be used."""
    conditions = {
        "whose position or image cannot be used": rows.status == Status.BAD_INPUT,
        "with no source": (rows.labels == NO_CLASS) | np.isnan(rows.coordinates).any(axis=1),
        "on an artefact": rows.flagged(Flag.ARTEFACT),
        "beside their source, and not on it": rows.flagged(Flag.OFF_CENTRE),
    }
    return np.select(list(conditions.values()), list(conditions), "")
