"""Sources on local images, which are searched in fixed subimages so that rows share the work."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from radioclf.errors import NoSource, Unclassifiable
from radioclf.images.local import LocalImages
from radioclf.images.subimages import Subimage
from radioclf.sky.positions import Position
from radioclf.source_table import SourceTable
from radioclf.sources.background import Sky
from radioclf.sources.batches import Batch, searched
from radioclf.sources.matching import Found, find_at, is_on_source, sources_at
from radioclf.sources.measurements import measure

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
        target_of, problems = (
            {one: target for target, one in subimages.items()},
            dict[Subimage, Unclassifiable](),
        )
        for segmentation, images in self._search(target_of, problems):
            islands, is_own = segmentation.islands, np.zeros(len(segmentation.sources), bool)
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
                sources.update(
                    target=targets[segmentation.sources.image[numbers]], pixel=sources["centre"]
                )
                sources.update(ra_deg=sources["source_ra_deg"], dec_deg=sources["source_dec_deg"])
                yield Found(sources, {})
        yield Found(SourceTable(), {target_of[one]: problem for one, problem in problems.items()})

    def at(self, positions: Mapping[int, Position]) -> Iterator[Found]:
        """Look in each position's likeliest image, and compare images only if that lacks sky."""
        likely, is_sure = self._images.likely_subimages(np.array(list(positions.values())))
        places = {
            target: one for target, one in zip(positions, likely, strict=True) if one is not None
        }
        unsure = {target for target, sure in zip(positions, is_sure, strict=True) if not sure}
        settled = set()
        for matches, problems in self._look(positions, places):
            if matches.size:
                seen = zip(
                    matches["target"].tolist(), matches["cutout"], matches["pixel"], strict=True
                )
                matches = matches.take([n not in unsure or one.is_whole(at) for n, one, at in seen])
            problems = {
                target: problem
                for target, problem in problems.items()
                if target not in unsure or problem is places[target] or _is_whole(problem)
            }
            settled |= {*matches.get("target", ()), *problems}
            yield self._best_views(Found(matches, problems), places)
        places = {n: self._subimage_at(at) for n, at in positions.items() if n not in settled}
        yield from (self._best_views(found, places) for found in self._look(positions, places))

    def _look(self, positions: Mapping[int, Position], places: Places) -> Iterator[Found]:
        targets_in, unread = defaultdict(list), dict[Subimage, Unclassifiable]()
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
        first, which = matches.distinct("number")
        centres = np.column_stack([matches["source_ra_deg"], matches["source_dec_deg"]])[first]
        homes = zip(first.tolist(), *self._images.likely_subimages(centres), strict=True)
        stays, moved = np.ones(matches.size, bool), []
        for number, (row, home, is_sure) in enumerate(homes):
            subimage = places[matches["target"][row]]
            if home == subimage and (
                is_sure or matches["cutout"][row].is_whole(matches["centre"][row])
            ):
                continue
            own = matches.take(which == number)
            stays[which == number] = False
            try:
                moved.append(_seen_as(own, self._best_view(matches.take([row]), subimage)))
            except Unclassifiable as problem:
                problems |= dict.fromkeys(own["target"].tolist(), problem)
        return Found(SourceTable.stack([matches.take(stays), *moved]), problems)

    def _best_view(self, source: SourceTable, subimage: Subimage | Unclassifiable) -> SourceTable:
        """Follow one source by its brightest peak. Raises only if a rerun might see it better."""
        views = {subimage: source}
        while (subimage := self._subimage_at(_centre(source))) not in views:
            unread = dict[Subimage, Unclassifiable]()
            batches = (
                list(self._search([subimage], unread)) if isinstance(subimage, Subimage) else []
            )
            if not batches:
                problem = unread[subimage] if isinstance(subimage, Subimage) else subimage
                if problem.is_final:
                    return source
                raise problem
            segmentation, (image,) = batches[0].segmentation, batches[0].images.values()
            peak = segmentation.skies[image].cutout.pixels_of(source["peaks"][:, 0])
            _, again = sources_at(segmentation, np.array([image]), peak)
            if not again.size or not is_on_source(again, peak)[0]:
                return source
            views[subimage] = source = again
        # Two subimages may each place the centre in the other.
        circle = list(views.values())[list(views).index(subimage) :]
        return max(circle, key=lambda view: view["view"].tolist())

    def _subimage_at(self, position: Position) -> Subimage | Unclassifiable:
        try:
            return self._images.subimage_at(position)
        except Unclassifiable as problem:
            return problem.with_traceback(None)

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


def _centre(source: SourceTable) -> Position:
    return Position(float(source["source_ra_deg"][0]), float(source["source_dec_deg"][0]))


def _is_whole(problem: Unclassifiable) -> bool:
    return isinstance(problem, NoSource) and problem.is_in_whole_view


def _seen_as(rows: SourceTable, source: SourceTable) -> SourceTable:
    """Give the rows on a source another view of it."""
    moved = SourceTable(rows | source.take(np.zeros(rows.size, np.intp)))
    moved.update((name, rows[name]) for name in ("target", "ra_deg", "dec_deg"))
    moved["pixel"] = source["cutout"][0].pixels_of(
        np.column_stack([rows["ra_deg"], rows["dec_deg"]])
    )
    return moved
