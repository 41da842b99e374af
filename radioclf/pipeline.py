"""From targets to rows of results: find each one's source, classify it, and decide its status."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from radioclf import __version__
from radioclf.errors import Unclassifiable
from radioclf.identity import MOST_PEAKS, Views
from radioclf.model.classify import add_classes, survey_flags
from radioclf.model.head import SHAPE_FEATURES
from radioclf.model.inputs import ON_POSITION
from radioclf.model.model import Model
from radioclf.schema import EMBEDDING, probability_columns, result_columns
from radioclf.sky.positions import Position
from radioclf.source_table import SourceTable, distinct_rows, objects
from radioclf.sources.lookup import Lookup
from radioclf.sources.matching import Found, is_host_or_component, is_on_source, offsets_arcsec
from radioclf.status import Flag, decide
from radioclf.system.threads import batched, map_ahead
from radioclf.target import Target

# In a crowded field, each source's input holds the pixels of hundreds of neighbours.
_SOURCES_AT_ONCE = 512


class Block(NamedTuple):
    """Some tasks of a run, and their rows. A row's ``target`` counts among these tasks."""

    tasks: list[int]
    rows: SourceTable


@dataclass(frozen=True)
class Pipeline:
    """Can be pickled, to run in another process or on another machine.

    A target gives one row, except for a subimage, which gives one for each of its sources. Beside
    the schema's columns, a row has its ``target``'s number, ``is_final``, and the `extras`.
    """

    model: Model
    lookup: Lookup
    threshold: float
    batch_size: int
    extras: tuple[str, ...] = ()

    def run(self, targets: Sequence[Target]) -> SourceTable:
        """Classify in this thread, with at most one request in flight."""
        return self._rows(targets, self.lookup.find(targets))

    def stream(self, targets: Iterable[Target], threads: int) -> Iterator[SourceTable]:
        """Classify in order, while other threads download the next cutouts."""
        for ready in map_ahead(lambda one: (one, self.lookup.read(one)), targets, threads, 256):
            some, images = zip(*ready, strict=True)
            yield self._rows(some, self.lookup.among(some, enumerate(images)))

    def blank_rows(self, targets: Sequence[int]) -> SourceTable:
        """Make rows that say only how they were made."""
        count, card = len(targets), self.model.card
        rows = SourceTable(target=np.array(targets, np.int64), is_final=np.ones(count, bool))
        for name, column in result_columns(card.classes).items():
            rows[name] = (
                np.full(count, "", object) if column.type is str else np.full(count, np.nan)
            )
        for name in self.extras:
            kind = np.float32 if name == EMBEDDING else float
            rows[name] = np.full((count, self._widths[name]), np.nan, kind)
        rows.model[:], rows.threshold[:] = card.identity, self.threshold
        rows.radioclf_version[:] = __version__
        rows.given_beam[:] = self.lookup.beam.as_option if self.lookup.beam else ""
        return rows

    @cached_property
    def _widths(self) -> dict[str, int]:
        widths = {
            "view": len(Views._fields),
            "peaks": 2 * MOST_PEAKS,
            "shape_features": SHAPE_FEATURES,
        }
        return widths | {EMBEDDING: self.model.embedding_size}

    def _rows(self, targets: Sequence[Target], batches: Iterable[Found]) -> SourceTable:
        tables = []
        for matches, problems in batches:
            if matches.size:
                tables.append(self.classified(matches, targets))
            if problems:
                tables.append(self._unclassified(problems, targets))
        return SourceTable.stack(tables or [self.blank_rows([])])

    def classified(self, matches: SourceTable, targets: Sequence[Target]) -> SourceTable:
        """Make a row of results for each measured source that a target has matched."""
        keys = [matches.segmentation, matches.number]
        if self.model.card.centring == ON_POSITION:
            keys.append(matches.pixel)
        first, which = distinct_rows(*keys)
        parts = [matches.take(some) for some in batched(first.tolist(), _SOURCES_AT_ONCE)]
        for part in parts:
            add_classes(part, self.model, self.batch_size)
        sources = SourceTable.stack(parts)
        centres = zip(sources.source_ra_deg.tolist(), sources.source_dec_deg.tolist(), strict=True)
        sources.source_name = objects(Position(*centre).j_name for centre in centres)
        rows = sources.take(which)
        rows.update((name, matches[name]) for name in ("target", "ra_deg", "dec_deg", "pixel"))
        self._flag_positions(rows, [targets[number] for number in rows.target.tolist()])

        card, probabilities = self.model.card, rows.probabilities
        rows.update(zip(probability_columns(card.classes), probabilities.T, strict=True))
        rows.label = objects(card.classes)[probabilities.argmax(axis=1)]
        rows.confidence = probabilities.max(axis=1)
        decided = (
            decide(
                dict(zip(card.classes, own, strict=True)), flags, self.threshold, card.point_like
            )
            for own, flags in zip(probabilities.tolist(), rows.flags, strict=True)
        )
        rows.status, rows.flags, rows.message = map(objects, zip(*decided, strict=True))
        results = self.blank_rows(rows.target.tolist())
        for name in results.keys() & rows.keys():
            results[name][:] = rows[name].reshape(results[name].shape)
        return results

    def _flag_positions(self, rows: SourceTable, targets: list[Target]) -> None:
        """Add the offset, and the flags that depend on a row's own position."""
        rows.flags = objects(
            flags | target.flags if target.flags else flags
            for flags, target in zip(rows.flags, targets, strict=True)
        )
        is_known = [
            self.model.trained_on.has(np.column_stack([rows[ra], rows[dec]]), rows.size_arcsec)
            for ra, dec in (("ra_deg", "dec_deg"), ("source_ra_deg", "source_dec_deg"))
        ]
        rows.flag(
            Flag.IN_TRAINING, np.any(is_known, axis=0), "the model was trained on this source"
        )
        rows.offset_arcsec = offsets = offsets_arcsec(rows, rows.pixel).round(1)
        rounding = np.array([target.rounding_arcsec for target in targets])
        is_on = is_on_source(rows, rows.pixel, rounding)
        # The centre of a file makes no claim to be the host.
        asked = np.flatnonzero(is_on & [target.position is not None for target in targets])
        if len(asked):
            some = rows.take(asked)
            is_on[asked] = is_host_or_component(some, some.pixel, rounding[asked])
        is_beside = (offsets > 0) & ~is_on
        rows.flag(Flag.OFF_CENTRE, is_beside, 'the source lies {:.0f}" from the position', offsets)

    def _unclassified(
        self, problems: dict[int, Unclassifiable], targets: Sequence[Target]
    ) -> SourceTable:
        rows = self.blank_rows(list(problems))
        for row, (number, problem) in enumerate(problems.items()):
            flags = targets[number].flags
            if problem.survey:
                flags = flags | survey_flags(self.model.card, problem.survey)
                rows.survey[row] = problem.survey.name
                rows.frequency_mhz[row] = problem.survey.mhz or np.nan
            position = targets[number].position or problem.position or (np.nan, np.nan)
            cells = dict(problem.cells) | dict(zip(("ra_deg", "dec_deg"), position, strict=True))
            cells |= {"status": problem.status.value, "is_final": problem.is_final}
            cells |= {
                "flags": " ".join(flags),
                "message": "; ".join([str(problem), *flags.values()]),
            }
            for name, cell in cells.items():
                rows[name][row] = cell
        return rows
