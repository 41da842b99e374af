"""Carrying out reviewers' merges and splits, and measuring and classifying what they leave."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from radioclf import identity
from radioclf.classifier import Classifier
from radioclf.errors import RadioclfError, Unclassifiable
from radioclf.pipeline import Pipeline
from radioclf.publishing.moves import APART, Moves
from radioclf.results import cells, refinding
from radioclf.results.cells import NO_ROW
from radioclf.results.names import names_of
from radioclf.results.originals import Originals, Refound
from radioclf.results.record import ADD, NOT_REAL, Edit, Record
from radioclf.results.threshold import thresholds_of
from radioclf.results.truth import Truth
from radioclf.schema import FINAL, result_columns
from radioclf.sources.segmentation import Segmentation
from radioclf.status import Flag


class Remeasured(NamedTuple):
    """A galaxy that has been measured and classified again.

    Attributes
    ----------
    source, joined
        The source that it was, or `NO_ROW` if it was split off, and those that it took in.
    rows, measured
        The rows of the results that lie on it, or one `NO_ROW`, and new results for each.
    """

    source: int
    joined: list[int]
    rows: list[int]
    measured: pa.Table
    record: Record


class Regrouper:
    def __init__(self, truth: Truth, originals: Originals) -> None:
        self._truth = truth
        self._rows = truth.rows
        self._originals = originals

    def edited(self) -> list[Remeasured]:
        """Carry out the pending edits. Those that touch the same sources are made together."""
        edits = self._truth.pending
        if not edits:
            return []
        seen: dict[int, tuple[Segmentation, int]] = {}
        for found in self._found_again(sorted({edit.row for edit in edits})):
            in_parts = found.segmentation.in_parts()
            places = ((in_parts, image) for image in found.image.tolist())
            seen.update(zip(found.rows.tolist(), places, strict=True))
        links = [(edit.row, self._other_end(edit, *seen[edit.row])) for edit in edits]
        nodes, ends = np.unique(links, return_inverse=True)
        one, other = ends.reshape(-1, 2).T
        clusters = defaultdict(list)
        for edit, cluster in zip(
            edits, identity.clusters(len(nodes), one, other)[one], strict=True
        ):
            clusters[cluster].append(edit)
        return [
            galaxy
            for together in clusters.values()
            for galaxy in self._carried_out(together, *seen[together[0].row])
        ]

    def revived(self, sources: list[int]) -> Iterator[Remeasured]:
        """Measure sources that an earlier export left out, and of which it kept only the place."""
        for found in self._found_again(sources):
            for source, number in zip(found.rows.tolist(), found.number.tolist(), strict=True):
                measured = self._classified(found.segmentation, number, [source])
                if self._rows.is_edited[source]:
                    measured = _as_edited(measured, self._rows.text("parts")[source], is_real=True)
                yield Remeasured(source, [], [source], measured, self._truth.records[source])

    def _found_again(self, rows: list[int]) -> list[Refound]:
        problems: dict[int, Unclassifiable] = {}
        batches = list(self._originals.search(rows, problems))
        causes = {row: "it has no source" for one in batches for row in one.rows[one.number < 0]}
        if causes := causes | {row: str(problem) for row, problem in problems.items()}:
            row, cause = min(causes.items())
            if not self._rows.status[row]:
                cause += ". An earlier export left it out, so you can also add the results to it"
            raise RadioclfError(f"cannot measure {self._name(row)} again: {cause}")
        return batches

    def _other_end(self, edit: Edit, segmentation: Segmentation, image: int) -> int:
        """Name the owner of an edit's part by its row or, if it has none, below 0 by its place."""
        owner = segmentation.source_of[[self._island(segmentation, image, edit)]]
        (row,) = self._listed.rows_of(segmentation, owner)
        (place,) = identity.group_ids(np.array([edit.part]))
        return int(row if row != NO_ROW else -place)

    def _carried_out(
        self, edits: list[Edit], before: Segmentation, image: int
    ) -> Iterator[Remeasured]:
        number_of = self._source_numbers(edits, before, image)
        moves = Moves(before)
        for edit in edits:
            part = self._island(before, image, edit)
            moves.note(edit, number_of[edit.row], part, is_void=self._is_overruled(edit))
        after = moves.carried_out()

        # Each source that was touched lives on in one galaxy, which keeps the first one's row.
        donors = np.setdiff1d(moves.sources, list(number_of.values()))
        touched = {number: row for row, number in number_of.items()}
        touched |= dict(zip(donors.tolist(), self._listed.rows_of(before, donors), strict=True))
        heir_of = {number: int(after.source_of[moves.anchor(number)]) for number in touched}
        sources_in: dict[int, list[int]] = defaultdict(list)
        for number, source in touched.items():
            if source != NO_ROW and all(source not in one for one in sources_in.values()):
                sources_in[heir_of[number]].append(int(source))
        for island in moves.islands_sent(APART):
            sources_in.setdefault(int(after.source_of[island]), [])

        rows_on = self._rows_on(sources_in, after, image)
        galaxies = np.array(sorted(sources_in))
        parts = refinding.parts_cells(after, galaxies)
        rejoined = after.rejoined()
        for galaxy, own_parts in zip(galaxies.tolist(), parts, strict=True):
            source, *joined = sources_in[galaxy] or [NO_ROW]
            rows = rows_on[galaxy] or [NO_ROW]
            measured = self._classified(rejoined, galaxy, rows, edits[0].row)
            is_real = source == NO_ROW or source in number_of or self._rows.is_galaxy[source]
            own_moves = {
                part
                for edit, part in zip(edits, moves.parts, strict=True)
                if galaxy == after.source_of[part]
                or galaxy in (heir_of[number_of[edit.row]], heir_of[before.source_of[part]])
            }
            changes = tuple(compress(edits, (part in own_moves for part in moves.parts)))
            record = self._record(source, joined, changes)
            yield Remeasured(source, joined, rows, _as_edited(measured, own_parts, is_real), record)

    def _source_numbers(
        self, edits: list[Edit], before: Segmentation, image: int
    ) -> dict[int, int]:
        """Find the edited sources. Of two that take each other in, one that is real comes first."""
        rows = sorted(dict.fromkeys(edit.row for edit in edits), key=self._is_called_not_real)
        pixels = np.nan_to_num(before.skies[image].cutout.pixels_of(self._rows.centres[rows]))
        numbers, _ = refinding.sources_centred_at(before, np.full(len(rows), image), pixels)
        if (numbers < 0).any():
            raise RadioclfError(f"{self._name(rows[numbers.argmin()])} has no source to edit")
        return dict(zip(rows, numbers.tolist(), strict=True))

    def _is_called_not_real(self, source: int) -> bool:
        standing = self._truth.by_source.get(source)
        return standing is not None and standing.label == NOT_REAL

    def _is_overruled(self, edit: Edit) -> bool:
        """Tell whether an earlier export has carried out a later edit of the same part."""
        return any(
            done.time > edit.time
            and (done.action == ADD or done.on == edit.on)
            and done.is_on_part_of(edit)
            for record in self._truth.recorded.values()
            for done in record.edits
        )

    def _rows_on(
        self, sources_in: dict[int, list[int]], after: Segmentation, image: int
    ) -> dict[int, list[int]]:
        """A row that was asked about by position goes with the part that it lies on."""
        rows_on = defaultdict(list)
        for galaxy, sources in sources_in.items():
            for row in (row for source in sources for row in self._rows_of_source(source)):
                (island,) = refinding.islands_at(after, image, self._rows.coordinates[[row]])
                under = int(after.source_of[island])
                is_moved = self._is_asked(row) and island >= 0 and under in sources_in
                rows_on[under if is_moved else galaxy].append(row)
        return rows_on

    def _rows_of_source(self, source: int) -> list[int]:
        others = np.flatnonzero(self._rows.source_of == source).tolist()
        return list(dict.fromkeys([source, *others]))

    def _is_asked(self, row: int) -> bool:
        """A row from a survey lies at its source's centre, and moves with it."""
        return row != NO_ROW and tuple(self._rows.coordinates[row]) != tuple(
            self._rows.centres[row]
        )

    def _classified(
        self, segmentation: Segmentation, number: int, rows: list[int], like: int | None = None
    ) -> pa.Table:
        """Classify one source for each of some rows, with the beam of the row that it is `like`."""
        is_asked = np.array(list(map(self._is_asked, rows)))
        positions = np.where(is_asked[:, None], self._rows.coordinates[rows], np.nan)
        beams = [self._originals.beams[rows[0] if like is None else like]] * len(rows)
        numbers = np.full(len(rows), number)
        return refinding.classified(segmentation, numbers, positions, beams, self._pipeline)

    def _record(self, source: int, joined: list[int], changes: tuple[Edit, ...]) -> Record:
        def of(row: int) -> Record:
            return self._truth.records.get(row, Record())

        own = of(source)
        if source != NO_ROW and not self._rows.is_edited[source]:
            own = replace(own, was=self._rows.positions[source])
        lobes = (of(row).as_lobe(self._rows.positions[row]) for row in joined)
        return Record.merged([own, *lobes, Record(edits=changes)])

    def _island(self, segmentation: Segmentation, image: int, edit: Edit) -> int:
        (island,) = refinding.islands_at(segmentation, image, np.array([edit.part]))
        if island < 0:
            raise RadioclfError(f"the image of {self._name(edit.row)} has no part at {edit.part}")
        return int(island)

    def _name(self, row: int) -> str:
        return (
            names_of(self._rows)[row] if self._rows.status[row] else str(self._rows.positions[row])
        )

    @cached_property
    def _listed(self) -> refinding.Listed:
        return refinding.Listed(self._rows)

    @cached_property
    def _pipeline(self) -> Pipeline:
        if not self._rows.folder:
            raise RadioclfError(
                f"merged and split sources must be classified by the model of {self._rows.name}: "
                "give it with --model, or classify again, which the decisions will survive"
            )
        return Classifier(self._rows.folder, threshold=thresholds_of(self._rows).used).pipeline


def _as_edited(measured: pa.Table, parts: str, is_real: bool) -> pa.Table:
    """Add the parts. What a reviewer has made a source is in doubt, but never dropped unasked."""
    columns = {"parts": np.full(len(measured), parts, object)}
    if is_real:
        flags = (
            one.replace(Flag.ARTEFACT, Flag.MARGINAL) for one in cells.texts(measured, "flags")
        )
        columns["flags"] = np.fromiter(flags, object)
    return cells.with_columns(measured, cells.table_of(columns, result_columns(()) | FINAL))
