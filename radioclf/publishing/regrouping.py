"""Carrying out reviewers' merges and splits, and measuring and classifying what they leave."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from radioclf import identity
from radioclf.errors import RadioclfError, Unclassifiable
from radioclf.pipeline import Pipeline
from radioclf.results.edits import ADD, Edit
from radioclf.results.names import names_of
from radioclf.results.originals import Originals, Refound, islands_at, sources_centred_at
from radioclf.results.rows import ResultTable
from radioclf.sky.matching import SkyIndex
from radioclf.sky.positions import Position
from radioclf.source_table import SourceTable, objects
from radioclf.sources.association import associate
from radioclf.sources.measurements import components_of, measure
from radioclf.sources.ragged import Indices
from radioclf.sources.segmentation import Segmentation
from radioclf.target import Target

NEW = -1
"""In the place of a row, for a source that was split off."""


@dataclass
class Regrouped:
    """What the edits came to.

    Attributes
    ----------
    sources
        Tables of results, with the ``row`` that each replaces, ``edited_by``, ``parts`` and
        ``disagreement``.
    merged_into
        The rows that are gone, each with the row that took its source in.
    """

    sources: list[SourceTable] = field(default_factory=list)
    merged_into: dict[int, int] = field(default_factory=dict)


class Regrouper:
    def __init__(self, rows: ResultTable, originals: Originals, pipeline: Pipeline) -> None:
        self._rows, self._originals, self._pipeline = rows, originals, pipeline
        self._listed = rows.sources[np.isfinite(rows.centres[rows.sources, 0])]
        self._centres = SkyIndex(rows.centres[self._listed])

    def apply(self, edits: list[Edit]) -> Regrouped:
        """Edits that touch the same sources are made together, in the image of the first."""
        seen, links = self._found_again(sorted({edit.row for edit in edits})), []
        for edit in edits:
            segmentation, image = seen[edit.row]
            owner = segmentation.source_of[self._island(segmentation, image, edit)]
            (other,) = self._rows_of(segmentation, np.array([owner]))
            part = int(identity.group_ids(np.array([edit.part]))[0])
            links.append((edit.row, other if other >= 0 else -part))
        nodes, ends = np.unique(links, return_inverse=True)
        cluster = identity.clusters(len(nodes), *ends.reshape(-1, 2).T)[ends.reshape(-1, 2)[:, 0]]
        done = Regrouped()
        for number in np.unique(cluster):
            together = [edit for edit, own in zip(edits, cluster, strict=True) if own == number]
            self._carry_out(together, *seen[together[0].row], done)
        return done

    def _found_again(self, rows: list[int]) -> dict[int, tuple[Segmentation, int]]:
        problems: dict[int, Unclassifiable] = {}
        batches: list[Refound] = list(self._originals.search(rows, problems))
        if problems:
            row, problem = min(problems.items())
            raise RadioclfError(f"cannot measure {self._names[row]} again: {problem}")
        return {
            int(row): (in_parts, int(image))
            for found in batches
            for in_parts in [found.segmentation.in_parts()]
            for row, image in zip(found.rows, found.image, strict=True)
        }

    def _carry_out(
        self, edits: list[Edit], before: Segmentation, image: int, done: Regrouped
    ) -> None:
        edited = list(dict.fromkeys(edit.row for edit in edits))
        pixels = before.skies[image].cutout.pixels_of(self._rows.centres[edited])
        numbers = sources_centred_at(before, np.full(len(edited), image), np.nan_to_num(pixels))[0]
        if (numbers < 0).any():
            raise RadioclfError(f"{self._names[edited[numbers.argmin()]]} has no source to edit")
        source_of_row = dict(zip(edited, numbers.tolist(), strict=True))
        said = defaultdict[int, dict[tuple[str, int], Edit]](dict)
        for edit in edits:
            part = self._island(before, image, edit)
            # The page shows a source's own islands in parts, and those of others whole.
            is_own = before.source_of[part] == source_of_row[edit.row]
            is_with = (before.whole == before.whole[part]) & (
                before.source_of == before.source_of[part]
            )
            for island in [part] if is_own else np.flatnonzero(is_with).tolist():
                said[island].pop((edit.reviewer, edit.row), None)
                said[island][edit.reviewer, edit.row] = edit
        moves = {
            island: _destination(before.source_of[island], list(own.values()), source_of_row)
            for island, own in said.items()
        }
        after = before.regrouped(_labels(before, moves))

        old = np.union1d(before.source_of[list(moves)], numbers)
        row_of = dict(zip(old.tolist(), self._rows_of(before, old).tolist(), strict=True))
        row_of |= {number: row for row, number in source_of_row.items()}
        heirs: dict[int, int] = {}
        # An edited source keeps its row before any that only gave a part.
        for number in sorted(row_of, key=lambda one: one not in source_of_row.values()):
            if (row := row_of[number]) >= 0:
                heir = int(after.source_of[_anchor(before, number, moves)])
                if heirs.setdefault(heir, row) != row:
                    done.merged_into[row] = heirs[heir]
        split_off = after.source_of[[island for island, to in moves.items() if to < 0]]
        heirs = dict.fromkeys(split_off[after.is_galaxy[split_off]].tolist(), NEW) | heirs
        results = self._classified(after, dict(sorted(heirs.items())))
        results["edited_by"] = np.full(results.size, _reviewers(edits), object)
        results["disagreement"] = np.full(results.size, self._disputes(said), object)
        done.sources.append(results)

    def _classified(self, segmentation: Segmentation, rows: dict[int, int]) -> SourceTable:
        """A row that was asked about by position keeps it, and one from a survey moves."""
        sources = measure(segmentation.rejoined(), np.array(list(rows)))
        sources.update(target=np.arange(len(rows)), row=np.array(list(rows.values())))
        places = np.column_stack([sources["source_ra_deg"], sources["source_dec_deg"]])
        is_asked = (sources["row"] != NEW) & (self._rows.places.offset[sources["row"]] > 0)
        places[is_asked] = self._rows.coordinates[sources["row"][is_asked]]
        sources["ra_deg"], sources["dec_deg"] = places.T
        sources["pixel"] = np.where(
            is_asked, sources["cutout"][0].pixels_of(places), sources["centre"]
        )
        results = self._pipeline.classified(sources, [Target(Position(*at)) for at in places])
        parts = components_of(SourceTable(sources, segmentation=np.full(len(rows), segmentation)))
        texts = objects(
            f"{ra:.5f} {dec:.5f}" for ra, dec in zip(parts["ra_deg"], parts["dec_deg"], strict=True)
        )
        results["parts"] = objects("; ".join(texts[parts["number"] == number]) for number in rows)
        results["row"] = sources["row"]
        return results

    def _island(self, segmentation: Segmentation, image: int, edit: Edit) -> int:
        (island,) = islands_at(segmentation, image, np.array([edit.part]))
        if island < 0:
            raise RadioclfError(f"the image of {self._names[edit.row]} has no part at {edit.part}")
        return int(island)

    def _rows_of(self, segmentation: Segmentation, numbers: Indices) -> Indices:
        """Find the row of each of some sources, or -1 if the table does not list it."""
        segments = segmentation.segments(numbers)
        centres = segments.coordinates_at(segments.centre[:, None])[:, 0]
        slack = segmentation.survey.beam_arcsec + 0.15 * segmentation.sources.length[numbers]
        return np.append(self._listed, -1)[self._centres.nearest(centres, slack)]

    def _disputes(self, said: dict[int, dict[tuple[str, int], Edit]]) -> str:
        """Say where reviewers want one part in two places."""
        lines = []
        for own in said.values():
            edits = list(own.values())
            given_to = {edit.row for edit in edits if edit.action == ADD}
            clash = len(given_to) > 1 or any(e.action != ADD and e.row in given_to for e in edits)
            if clash and len({edit.reviewer for edit in edits}) > 1:
                wishes = (f"{e.reviewer}: {e.action} ({self._names[e.row]})" for e in edits)
                lines.append(f"the part at {edits[0].part}: {', '.join(wishes)}")
        return "; ".join(dict.fromkeys(lines))

    @cached_property
    def _names(self) -> list[str]:
        return names_of(self._rows)


def _destination(owner: int, edits: list[Edit], source_of_row: dict[int, int]) -> int:
    """Give the source that a part ends in, or -1 for none. The latest edit on it stands."""
    latest = {source_of_row[edit.row]: edit for edit in edits}
    additions = [(edit.time, source) for source, edit in latest.items() if edit.action == ADD]
    return max(additions)[1] if additions else -1 if owner in latest else int(owner)


def _anchor(segmentation: Segmentation, source: int, moves: dict[int, int]) -> int:
    """Choose the island by which a source lives on: its brightest, of those that stay if any do."""
    _, islands = segmentation.islands_of(np.array([source]))
    flux = segmentation.components.flux
    return max(islands.tolist(), key=lambda one: (moves.get(one, source) == source, flux[one]))


def _labels(segmentation: Segmentation, moves: dict[int, int]) -> Indices:
    """Link each island to its source's anchor, so that two sources that take each other merge."""
    source_of = segmentation.source_of
    links = np.unique(source_of, return_index=True)[1][source_of]
    for source in {*source_of[list(moves)].tolist(), *moves.values()} - {-1}:
        anchor = _anchor(segmentation, source, moves)
        links[source_of == source] = anchor
    for island, source in moves.items():
        links[island] = _anchor(segmentation, source, moves) if source >= 0 else island
    # What is split off may itself be a galaxy of several parts.
    if len(free := np.array(sorted(one for one, to in moves.items() if to < 0), np.intp)):
        _, group, _ = associate(segmentation.components[free], segmentation.finder)
        links[free] = free[np.unique(group, return_index=True)[1][group]]
    return identity.connected(links)


def _reviewers(edits: list[Edit]) -> str:
    return ", ".join(sorted({edit.reviewer for edit in edits}))
