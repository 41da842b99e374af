"""From targets to rows of results: find each one's source, classify it, and decide its status."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from radioclf import __version__
from radioclf.errors import RadioclfError, Unclassifiable
from radioclf.fluxes.nvss import Nvss, Wanted
from radioclf.identity import MOST_PEAKS, Views
from radioclf.images.given import ImageFile
from radioclf.images.local import LocalImages
from radioclf.images.subimages import Subimage
from radioclf.model.classify import REASONS, add_classes, survey_flags
from radioclf.model.head import SHAPE_FEATURES
from radioclf.model.inputs import ON_POSITION
from radioclf.model.model import Model
from radioclf.remote.nvss_catalogue import POSITIONS_AT_ONCE
from radioclf.schema import COMPARED, EMBEDDING, Column, probability_columns, result_columns
from radioclf.sky.positions import Position
from radioclf.source_table import SourceTable, distinct_rows, objects
from radioclf.sources.lookup import Lookup
from radioclf.sources.matching import Found, is_host_or_component, is_on_source, offsets_arcsec
from radioclf.sources.records import island_records, pixel_records
from radioclf.sources.unplaced import without_assumptions
from radioclf.status import Flag, decide
from radioclf.system.threads import batched, map_ahead
from radioclf.target import Target
from radioclf.totals import compared_columns

VIEWS = ("view", "peaks")
"""The extras by which detections of one source are compared."""
ISLANDS = "islands"
PIXEL_RUNS = ("aperture_runs", "island_runs")
RECORDS = {ISLANDS: np.float64} | dict.fromkeys(PIXEL_RUNS, np.int64)
"""The extras that hold a list of any length in each row, with its type. Only for subimages."""

# In a crowded field, each source's input holds the pixels of hundreds of neighbours.
_SOURCES_AT_ONCE = 512
DOWNLOADS_AHEAD = 256


class Block(NamedTuple):
    """Some tasks of a run, and their rows. A row's ``target`` counts among these tasks."""

    tasks: list[int]
    rows: SourceTable


@dataclass(frozen=True)
class Pipeline:
    """Can be pickled, to run in another process or on another machine.

    A target gives one row, except for a subimage, which gives one for each of its sources. Beside
    its `columns`, a row has its ``target``'s number, ``is_final``, and the `extras`.
    """

    model: Model
    lookup: Lookup
    threshold: float
    batch_size: int
    extras: tuple[str, ...] = ()
    nvss: Nvss | None = None

    @property
    def columns(self) -> dict[str, Column]:
        return result_columns(self.model.card.classes) | (COMPARED if self.nvss else {})

    def run(self, targets: Sequence[Target]) -> SourceTable:
        """Classify in this thread, with at most one request in flight."""
        return self._rows(targets, self.lookup.find(targets), threads=1)

    def stream(self, targets: Iterable[Target], threads: int) -> Iterator[SourceTable]:
        """Classify in order, while other threads download the next cutouts."""
        batches = map_ahead(
            lambda target: (target, self.lookup.read(target)), targets, threads, DOWNLOADS_AHEAD
        )
        if self.nvss:
            batches = batched(chain.from_iterable(batches), POSITIONS_AT_ONCE)
        for ready in batches:
            some, images = zip(*ready, strict=True)
            yield self._rows(some, self.lookup.among(some, enumerate(images)), threads)

    def on(self, image: ImageFile) -> Self:
        """Make the pipeline for positions in this one image. It downloads nothing."""
        nvss = None if self.nvss and self.nvss.is_downloaded else self.nvss
        return replace(self, lookup=self.lookup.on(image), nvss=nvss)

    def blank_rows(self, targets: Sequence[int]) -> SourceTable:
        """Make rows that say only how they were made."""
        count = len(targets)
        rows = SourceTable(target=np.array(targets, np.int64), is_final=np.ones(count, bool))
        for name, column in self.columns.items():
            if column.type is str:
                rows[name] = np.full(count, "", object)
            else:
                rows[name] = np.full(count, np.nan)
        for name in self.extras:
            rows[name] = self._blank_extra(name, count)
        rows.model[:] = self.model.card.identity
        rows.threshold[:] = self.threshold
        rows.radioclf_version[:] = __version__
        rows.given_beam[:] = self.lookup.beam.as_option if self.lookup.beam else ""
        return rows

    def _blank_extra(self, name: str, count: int) -> NDArray:
        if name in RECORDS:
            return objects(np.empty(0, RECORDS[name]) for _ in range(count))
        if name == EMBEDDING:
            return np.full((count, self.model.embedding_size), np.nan, np.float32)
        widths = {
            "view": len(Views._fields),
            "peaks": 2 * MOST_PEAKS,
            "shape_features": SHAPE_FEATURES,
        }
        return np.full((count, widths[name]), np.nan)

    def _rows(
        self, targets: Sequence[Target], batches: Iterable[Found], threads: int
    ) -> SourceTable:
        tables: list[SourceTable] = []
        wanted = []
        for matches, problems in batches:
            if matches.size:
                wanted += self._wanted_in_nvss(matches, targets, sum(one.size for one in tables))
                rows = self.classified(matches, targets)
                self._add_records(rows, matches, targets)
                tables.append(rows)
            if problems:
                tables.append(self._unclassified(problems, targets))
        rows = SourceTable.stack(tables or [self.blank_rows([])])
        if self.nvss and wanted:
            pairs = zip(wanted, self.nvss.compared(wanted, threads), strict=True)
            cells_of = {row: cells for one, cells in pairs for row in one.rows}
            rows.update(compared_columns([cells_of.get(row, {}) for row in range(rows.size)]))
        return without_assumptions(rows, targets)

    def _wanted_in_nvss(
        self, matches: SourceTable, targets: Sequence[Target], first_row: int
    ) -> list[Wanted]:
        if not self.nvss:
            return []
        # A run on local files sends nothing.
        own = (targets[number] for number in matches.target.tolist())
        is_remote = self.nvss.is_downloaded
        rows = np.flatnonzero([bool(one.position) if is_remote else one.is_placed for one in own])
        return self.nvss.wanted(matches.take(rows), first_row + rows)

    def classified(self, matches: SourceTable, targets: Sequence[Target]) -> SourceTable:
        """Make a row of results for each measured source that a target has matched."""
        rows = self._with_answers(matches)
        self._flag_positions(rows, [targets[number] for number in rows.target.tolist()])
        return self._results(rows)

    def _results(self, rows: SourceTable) -> SourceTable:
        """Decide each status, and keep the columns of results. Those that it lacks stay empty."""
        self._decide(rows)
        results = self.blank_rows(rows.target.tolist())
        for name in results.keys() & rows.keys():
            results[name][:] = rows[name].reshape(results[name].shape)
        return results

    def _with_answers(self, matches: SourceTable) -> SourceTable:
        """Show the model each source once, however many rows lie on it."""
        keys = [matches.segmentation, matches.number]
        if self.model.card.centring == ON_POSITION:
            keys.append(matches.pixel)
        first, which = distinct_rows(*keys)
        parts = [matches.take(some) for some in batched(first.tolist(), _SOURCES_AT_ONCE)]
        for part in parts:
            add_classes(part, self.model, self.batch_size)
        sources = SourceTable.stack(parts)
        centres = map(Position, sources.source_ra_deg.tolist(), sources.source_dec_deg.tolist())
        sources.source_name = objects(centre.j_name for centre in centres)
        rows = sources.take(which)
        rows.target = matches.target
        rows.pixel = matches.pixel
        rows.ra_deg = matches.ra_deg
        rows.dec_deg = matches.dec_deg
        return rows

    def _flag_positions(self, rows: SourceTable, targets: list[Target]) -> None:
        """Add the offset, and the flags that depend on a row's own position."""
        rows.flags = objects(
            flags | target.flags if target.flags else flags
            for flags, target in zip(rows.flags, targets, strict=True)
        )
        positions = np.column_stack([rows.ra_deg, rows.dec_deg])
        centres = np.column_stack([rows.source_ra_deg, rows.source_dec_deg])
        is_known = self.model.trained_on.has(positions, rows.size_arcsec)
        is_known |= self.model.trained_on.has(centres, rows.size_arcsec)
        rows.flag(Flag.IN_TRAINING, is_known, REASONS[Flag.IN_TRAINING])

        rows.offset_arcsec = offsets_arcsec(rows, rows.pixel).round(1)
        rounding = np.array([target.rounding_arcsec for target in targets])
        is_on = is_on_source(rows, rows.pixel, rounding)
        # The centre of a file makes no claim to be the host.
        asked = np.flatnonzero(is_on & [target.position is not None for target in targets])
        if len(asked):
            some = rows.take(asked)
            is_on[asked] = is_host_or_component(some, some.pixel, rounding[asked])
        is_beside = (rows.offset_arcsec > 0) & ~is_on
        reason = 'the source lies {:.0f}" from the position'
        rows.flag(Flag.OFF_CENTRE, is_beside, reason, rows.offset_arcsec)

    def _decide(self, rows: SourceTable) -> None:
        """Add the label and the status, and turn the flags into text."""
        card = self.model.card
        rows.update(zip(probability_columns(card.classes), rows.probabilities.T, strict=True))
        rows.label = objects(card.classes)[rows.probabilities.argmax(axis=1)]
        rows.confidence = rows.probabilities.max(axis=1)
        decided = []
        for probabilities, flags in zip(rows.probabilities.tolist(), rows.flags, strict=True):
            by_class = dict(zip(card.classes, probabilities, strict=True))
            decided.append(decide(by_class, flags, self.threshold, card.point_like))
        rows.status, rows.flags, rows.message = map(objects, zip(*decided, strict=True))

    def _add_records(
        self, rows: SourceTable, matches: SourceTable, targets: Sequence[Target]
    ) -> None:
        if ISLANDS in self.extras:
            rows.islands = island_records(matches)
        if not set(PIXEL_RUNS) & set(self.extras):
            return
        images = cast(LocalImages, self.lookup.images)
        footprints = [cast(Subimage, targets[number].where).footprint for number in matches.target]
        try:
            grid_of = {one: images.grid(one) for one in dict.fromkeys(footprints)}
        except Unclassifiable as problem:
            raise RadioclfError(f"{problem}. Run the same command again to go on") from problem
        grids = [grid_of[one] for one in footprints]
        shapes = [(one.cells.height, one.cells.width) for one in footprints]
        rows.aperture_runs, rows.island_runs = pixel_records(matches, grids, shapes)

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
            for name, cell in problem.cells.items():
                rows[name][row] = cell
            if position := targets[number].position or problem.position:
                rows.ra_deg[row], rows.dec_deg[row] = position
            rows.status[row] = problem.status.value
            rows.is_final[row] = problem.is_final
            rows.flags[row] = " ".join(flags)
            rows.message[row] = "; ".join([str(problem), *flags.values()])
        return rows
