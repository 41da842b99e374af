"""All that reviewers said of one galaxy, and what that comes to.

verdicts.js has the same rules for the page, and tests hold the two equal.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple, Self

from radioclf.sky.positions import Position

NOT_REAL = "artefact"
ADD = "add"
REMOVE = "remove"
SAME_PART_ARCSEC = 2

Seen = tuple[int, ...] | None
"""The times of the decisions that the page showed when one was made, or None if that is unknown."""


class Decision(NamedTuple):
    """A reviewer's label on a row.

    Attributes
    ----------
    sample
        How the source was picked, if that was at random.
    time, rank
        In ms since 1970. Those that have none have 0, and are ranked as they were given.
    named
        If not, the `reviewer` is called after the file or column, which is also the `origin`.
    is_on_lobe
        Whether it was given to a source that has since been joined to this one.
    """

    row: int
    label: str
    sample: str
    time: int
    origin: str
    reviewer: str = ""
    named: bool = False
    rank: int = 0
    seen: Seen = None
    is_on_lobe: bool = False


class Edit(NamedTuple):
    """A reviewer's change to the source of a row, which lay `on` a position.

    A part is named by the position of its peak.
    """

    time: int
    reviewer: str
    row: int
    action: str
    part: Position
    on: Position
    seen: Seen = None

    @property
    def key(self) -> tuple[Any, ...]:
        """What its copies share, even if the reviewer has changed their name since."""
        return self.time or self.reviewer, self.action, self.part

    def is_on_part_of(self, other: "Edit") -> bool:
        return self.part.arcsec_to(other.part) < SAME_PART_ARCSEC


@dataclass(frozen=True)
class Record:
    """It is kept whole in the column ``decision_record``, so that later decisions can join it.

    Attributes
    ----------
    edits
        Every one that changed this galaxy, also those that took a part for another.
    was, joined
        Where the row of an edited galaxy lay before, and where the rows lay that it took in.
    note
        A dispute over parts that an earlier release kept only in words.
    """

    labels: tuple[Decision, ...] = ()
    edits: tuple[Edit, ...] = ()
    was: Position | None = None
    joined: tuple[Position, ...] = ()
    note: str = ""

    @classmethod
    def merged(cls, records: Iterable[Self]) -> Self:
        """Keep each decision once. One with no time ranks as it was last given."""
        records = list(records)
        labels: dict[tuple[Any, ...], Decision] = {}
        for one in (one for record in records for one in record.labels):
            key = one.reviewer, one.label, one.time
            if not one.time:
                labels.pop(key, None)
            labels.setdefault(key, one)
        ranked = (
            one if one.time else one._replace(rank=rank) for rank, one in enumerate(labels.values())
        )
        edits = {one.key: one for record in reversed(records) for one in record.edits}
        return cls(
            labels=tuple(sorted(ranked, key=_age)),
            edits=tuple(sorted(edits.values(), key=lambda one: (one.time, one.reviewer, one.part))),
            was=next((record.was for record in records if record.was), None),
            joined=tuple(sorted({at for record in records for at in record.joined})),
            note=next((record.note for record in records if record.note), ""),
        )

    @property
    def positions(self) -> list[Position]:
        return [*filter(None, [self.was]), *self.joined]

    def as_lobe(self, position: Position) -> Self:
        """Turn it into the record of a source that another has taken in."""
        labels = tuple(one._replace(is_on_lobe=True) for one in self.labels)
        return replace(self, labels=labels, was=None, joined=(*self.joined, self.was or position))

    @cached_property
    def current(self) -> list[Decision]:
        """Each reviewer's latest label on the galaxy as it now is, the latest last."""
        fresh = [one for one in self.labels if not self._is_outdated(one)]
        on_galaxy = [one for one in fresh if not one.is_on_lobe]
        reviewers = {one.reviewer for one in on_galaxy}
        # Of a lobe, Not real says only that it is no source of its own.
        on_lobes = [
            one
            for one in fresh
            if one.is_on_lobe and one.label != NOT_REAL and one.reviewer not in reviewers
        ]
        return latest_of_each(on_galaxy + on_lobes)

    @cached_property
    def held(self) -> list[Decision]:
        """The `current` labels that nobody has seen and overruled."""
        return [
            one
            for index, one in enumerate(self.current)
            if not any(_overrules(later, one) for later in self.current[index + 1 :])
        ]

    @property
    def standing(self) -> Decision | None:
        """The latest, except that nobody's galaxy is dropped on another's word."""
        classes = [one for one in self.held if one.label != NOT_REAL]
        return next(reversed(classes or self.held), None)

    @property
    def is_in_conflict(self) -> bool:
        return len({one.label for one in self.held}) > 1

    @property
    def is_settled(self) -> bool:
        return not self.is_in_conflict and len({one.label for one in self.current}) > 1

    @property
    def needs_label(self) -> bool:
        """Whether it had a label, which an edit has outdated."""
        return not self.current and any(map(self._is_outdated, self.labels))

    @property
    def disputes(self) -> list[tuple[Edit, Edit]]:
        """The pairs of edits by which two reviewers want one part in two places."""
        held = [
            one
            for index, one in enumerate(self.edits)
            if not any(_replaces(later, one) for later in self.edits[index + 1 :])
        ]
        # Whoever labels the galaxy with both in view accepts what came of them.
        accepted = [set(label.seen or ()) for label in self.current]
        return [
            (one, other)
            for one, other in combinations(held, 2)
            if _clash(one, other) and not any({one.time, other.time} <= seen for seen in accepted)
        ]

    def keeps(self, is_artefact: bool, other_class: str) -> bool:
        """Tell whether the source is a galaxy, given whether the model takes it for an artefact."""
        if self.standing and self.standing.label == NOT_REAL:
            return False
        is_rescued = any(one.label not in (other_class, NOT_REAL) for one in self.held)
        return not is_artefact or is_rescued

    def _is_outdated(self, label: Decision) -> bool:
        """A label describes the source as its reviewer saw it. One with no time is of any."""
        known = [one for one in self.edits if _was_shown(one, label)]
        unknown = (one for one in self.edits if one not in known)
        is_covered = all(any(_agree(one, other) for other in known) for one in unknown)
        return bool(label.time) and not is_covered


def latest_of_each(decisions: Iterable[Decision]) -> list[Decision]:
    """Find each reviewer's latest decision on one source, the latest last."""
    ordered = sorted(decisions, key=_age)
    # A second look changes the label, and not how the source was picked.
    _, picked = min(((one.time, one.sample) for one in ordered if one.sample), default=(0, ""))
    # With no name on it, a decision of the same label and time as another is a copy of that one.
    originals = {(one.time, one.label): one for one in ordered}
    distinct = [
        one for one in ordered if one.named or not one.time or one is originals[one.time, one.label]
    ]
    latest = {one.reviewer: one for one in distinct}
    return [one._replace(sample=picked) for one in distinct if one is latest[one.reviewer]]


def _age(one: Decision) -> tuple[Any, ...]:
    return one.time, one.rank, one.label, one.named, one.reviewer


def _overrules(later: Decision, earlier: Decision) -> bool:
    return later.label != earlier.label and earlier.time in (later.seen or ())


def _was_shown(edit: Edit, label: Decision) -> bool:
    if edit.time > label.time:
        return False
    return label.seen is None or edit.time in label.seen or edit.reviewer == label.reviewer


def _agree(one: Edit, other: Edit) -> bool:
    """Two reviewers may make the same change, or join two lobes from opposite ends."""
    if one.action != other.action:
        return False
    if one.is_on_part_of(other):
        return one.on == other.on
    return one.action == ADD and one.on != other.on and one.reviewer != other.reviewer


def _replaces(later: Edit, earlier: Edit) -> bool:
    is_knowing = later.reviewer == earlier.reviewer or earlier.time in (later.seen or ())
    return is_knowing and later.is_on_part_of(earlier)


def _clash(one: Edit, other: Edit) -> bool:
    if not one.is_on_part_of(other):
        return False
    if one.on == other.on:
        return one.action != other.action
    return one.action == other.action == ADD
