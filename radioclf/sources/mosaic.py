"""Sources on local images, which are searched in fixed subimages so that rows share the work."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from radioclf.errors import Unclassifiable
from radioclf.identity import Views
from radioclf.images.local import LocalImages
from radioclf.images.subimages import Subimage
from radioclf.sky.positions import Position
from radioclf.source_table import SourceTable, distinct_rows
from radioclf.sources.background import Sky
from radioclf.sources.batches import Batch, searched
from radioclf.sources.matching import Found, find_at, is_on_source, sources_at
from radioclf.sources.measurements import measure
from radioclf.sources.segmentation import Segmentation

_BATCHES_KEPT = 2

Places = Mapping[int, Subimage | Unclassifiable]
"""By target: where to look for it, or why there is nowhere."""


class Mosaic:
    """Keeps the latest subimages. A row's answer never depends on the other rows."""

    def __init__(self, images: LocalImages) -> None:
        self._images = images
        self._kept: deque[Batch[Subimage]] = deque(maxlen=_BATCHES_KEPT)

    def everything_in(self, subimages: Mapping[int, Subimage]) -> Iterator[Found]:
        """List the sources that touch each subimage's own cell. Its margin is for context."""
        target_of = {one: target for target, one in subimages.items()}
        problems = dict[Subimage, Unclassifiable]()
        for segmentation, images in self._search(target_of, problems):
            islands = segmentation.islands
            is_own = np.zeros(len(segmentation.sources), bool)
            targets = np.zeros(len(segmentation.skies), np.intp)
            for subimage, image in images.items():
                pixels = np.flatnonzero(islands.pixels.spread(islands.image == image))
                pixels = pixels[
                    subimage.owns(segmentation.skies[image].cutout, islands.places[pixels])
                ]
                is_own[segmentation.source_of[islands.pixels.owner[pixels]]] = True
                targets[image] = target_of[subimage]
            if len(numbers := np.flatnonzero(is_own & segmentation.is_listed)):
                sources = measure(segmentation, numbers)
                sources.target = targets[segmentation.sources.image[numbers]]
                sources.ra_deg = sources.source_ra_deg
                sources.dec_deg = sources.source_dec_deg
                yield Found(sources, {})
        yield Found(SourceTable(), {target_of[one]: problem for one, problem in problems.items()})

    def at(self, positions: Mapping[int, Position]) -> Iterator[Found]:
        """Look for each target's source in the image that shows its position best."""
        places = dict(
            zip(positions, self._images.subimages_at(list(positions.values())), strict=True)
        )
        yield from (self._best_views(found, places) for found in self._look(positions, places))

    def _look(self, positions: Mapping[int, Position], places: Places) -> Iterator[Found]:
        targets_in = defaultdict(list)
        unread = dict[Subimage, Unclassifiable]()
        for target, place in places.items():
            if isinstance(place, Subimage):
                targets_in[place].append(target)
        for segmentation, images in self._search(targets_in, unread):
            columns = []
            for subimage, image in images.items():
                own = np.array([positions[target] for target in targets_in[subimage]])
                pixels = segmentation.skies[image].cutout.pixels_of(own)
                columns.append((targets_in[subimage], np.full(len(own), image), own, pixels))
            yield find_at(segmentation, *map(np.concatenate, zip(*columns, strict=True)))
        problems = {n: place for n, place in places.items() if isinstance(place, Unclassifiable)}
        problems |= {n: problem for one, problem in unread.items() for n in targets_in[one]}
        yield Found(SourceTable(), problems)

    def _best_views(self, found: Found, places: Places) -> Found:
        """Take each source from the subimage that holds its centre, so that its rows agree."""
        matches, problems = found
        if not matches.size:
            return found
        first, which = distinct_rows(matches.number)
        homes = self._images.subimages_at([_centre(matches, row) for row in first.tolist()])
        stays = np.ones(matches.size, bool)
        moved = []
        for number, (row, home) in enumerate(zip(first.tolist(), homes, strict=True)):
            if home == (subimage := places[matches.target[row]]):
                continue
            own = matches.take(which == number)
            stays[which == number] = False
            try:
                moved.append(_seen_as(own, self._best_view(matches.take([row]), subimage)))
            except Unclassifiable as problem:
                problems |= dict.fromkeys(own.target.tolist(), problem)
        return Found(SourceTable.stack([matches.take(stays), *moved]), problems)

    def _best_view(self, source: SourceTable, subimage: Subimage | Unclassifiable) -> SourceTable:
        """Follow one source by its brightest peak. Raises only if a rerun might see it better."""
        views = {subimage: source}
        while (subimage := self._images.subimages_at([_centre(source)])[0]) not in views:
            try:
                segmentation, image = self._search_one(subimage)
            except Unclassifiable as problem:
                if problem.is_final:
                    return source
                raise
            peak = segmentation.skies[image].cutout.pixels_of(source.peaks[:, 0])
            _, again = sources_at(segmentation, np.array([image]), peak)
            if not again.size or not is_on_source(again, peak)[0]:
                return source
            views[subimage] = source = again
        # Two subimages may each place the centre in the other.
        circle = list(views.values())[list(views).index(subimage) :]
        return max(circle, key=_merit)

    def _search_one(self, subimage: Subimage | Unclassifiable) -> tuple[Segmentation, int]:
        """Also gives its number in the segmentation. Raises if it cannot be read."""
        if isinstance(subimage, Unclassifiable):
            raise subimage
        unread = dict[Subimage, Unclassifiable]()
        batches = list(self._search([subimage], unread))
        if not batches:
            raise unread[subimage]
        return batches[0].segmentation, batches[0].images[subimage]

    def _search(
        self, subimages: Collection[Subimage], problems: dict[Subimage, Unclassifiable]
    ) -> Iterator[Batch[Subimage]]:
        unread = dict.fromkeys(subimages)
        for segmentation, images in list(self._kept):
            if wanted := {one: images[one] for one in unread if one in images}:
                unread = {one: None for one in unread if one not in wanted}
                yield Batch(segmentation, wanted)
        for batch in searched(((one, self._read(one)) for one in unread), problems):
            self._kept.append(batch)
            yield batch

    def _read(self, subimage: Subimage) -> Sky | Unclassifiable:
        try:
            return Sky.of(self._images.subimage(subimage))
        except Unclassifiable as problem:
            return problem


def _centre(sources: SourceTable, row: int = 0) -> Position:
    return Position(float(sources.source_ra_deg[row]), float(sources.source_dec_deg[row]))


def _merit(source: SourceTable) -> tuple[float, ...]:
    """How well its subimage shows one source. Where that subimage lies settles a tie."""
    view = Views(*source.view[0].tolist())
    merit = view.is_first, view.near, view.components, view.far, view.image_ra, view.image_dec
    return tuple(map(float, merit))


def _seen_as(rows: SourceTable, source: SourceTable) -> SourceTable:
    """Give the rows on a source another view of it."""
    moved = SourceTable(rows | source.take(np.zeros(rows.size, np.intp)))
    moved.target = rows.target
    moved.ra_deg = rows.ra_deg
    moved.dec_deg = rows.dec_deg
    moved.pixel = source.cutout[0].pixels_of(np.column_stack([rows.ra_deg, rows.dec_deg]))
    return moved
