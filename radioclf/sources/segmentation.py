"""The islands of a batch of images, gathered into sources that are not yet measured."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from radioclf.sources.association import associate
from radioclf.sources.background import Sky
from radioclf.sources.components import Components
from radioclf.sources.detection import Detections
from radioclf.sources.finder import Finder
from radioclf.sources.hulls import along
from radioclf.sources.islands import Islands, deblended
from radioclf.sources.neighbours import side_by_side, within
from radioclf.sources.ragged import Complex, Indices, Ragged, Real
from radioclf.sources.segments import Segments

DETECTION_SIGMA = 5.0
SECURE_RELIABILITY = 0.9

_NEIGHBOUR_ARCSEC = 150.0


class Near(NamedTuple):
    """Pairs of a place and a source, by place and then by arcseconds to its nearest pixel."""

    place: Indices
    source: Indices
    arcsec: Real


class Segmentation:
    """Sources are numbered from 0, one image after another. An artefact is never part of one.

    The images must be of one survey. No source depends on the other images.

    Attributes
    ----------
    components, sources
        The islands and the sources, each summed up.
    source_of
        Each island's.
    whole
        For each island, the one that it was before any cut.
    doubt
        The chance that each source has the wrong components.
    marginal
        Diffuse islands that may be real, but probably are not.
    is_listed, is_galaxy
        Whether a survey lists each source, and whether it does so as a real one.
    """

    def __init__(self, skies: Sequence[Sky], finder: Finder) -> None:
        self.skies = skies
        self.finder = finder
        self.survey = skies[0].cutout.survey
        found = Detections.of(skies, finder).deblended(finder).with_diffuse(finder)
        self.islands, self.components, self.marginal = found
        self.whole = np.arange(len(self.islands))
        self._gather(*associate(self.components, finder))

    def regrouped(self, labels: Indices) -> "Segmentation":
        """Overrule the association: the islands of one label and image make a source."""
        keys = np.column_stack([self.islands.image, labels])
        _, first, source_of = np.unique(keys, return_index=True, return_inverse=True, axis=0)
        sources = self.components.joined(source_of)
        before = self.source_of[first]
        is_same = sources.islands == self.sources.islands[before]
        is_same &= np.bincount(source_of, self.source_of != before[source_of]) == 0
        changed = copy(self)
        changed._gather(sources, source_of, np.where(is_same, self.doubt[before], 0))
        return changed

    def in_parts(self) -> "Segmentation":
        """Cut the islands at the saddles between their peaks. Every source keeps its pixels."""
        parts, whole = deblended(self.islands, np.flatnonzero(~self.islands.is_diffuse))
        return self._with_islands(parts, whole)

    def rejoined(self) -> "Segmentation":
        """Undo `in_parts`, as far as an island's parts are still in one source."""
        keys = np.column_stack([self.whole, self.source_of])
        _, first, joined = np.unique(keys, return_index=True, return_inverse=True, axis=0)
        marks = self.islands.pixels.spread(self.islands.peaks[first[joined]])
        return self._with_islands(*self.islands.regrouped(marks))

    def _with_islands(self, islands: Islands, came_from: Indices) -> "Segmentation":
        changed = copy(self)
        source_of = self.source_of[came_from]
        changed.islands = islands
        changed.whole = self.whole[came_from]
        changed.components = Components.of(islands, self.components.reliability[came_from])
        changed._gather(changed.components.joined(source_of), source_of, self.doubt)
        return changed

    def island_at(self, image: int, pixel: complex) -> int:
        """Find the island that comes within a beam of a place, or -1."""
        own = np.flatnonzero(self.islands.image == image)
        each, pixels = self.islands.pixels.pick(own)
        arcsec = abs(self.islands.places[pixels] - pixel) * self.survey.pixel_arcsec
        is_near = arcsec.min(initial=np.inf) < self.survey.beam_arcsec
        return int(own[each.owner[arcsec.argmin()]]) if is_near else -1

    def _gather(self, sources: Components, source_of: Indices, doubt: Real) -> None:
        self.sources = sources
        self.source_of = source_of
        self.doubt = doubt
        islands = self.islands
        reliability = self.components.reliability
        self._members = self.source_of.argsort(kind="stable")
        self._islands = Ragged.of(self.source_of)
        is_secure = (reliability >= SECURE_RELIABILITY) & ~islands.is_diffuse
        # A weaker peak is worth an answer only to somebody who points at it.
        is_plain = (islands.peak_sigma >= DETECTION_SIGMA) | is_secure
        self.is_listed = np.bincount(self.source_of, is_plain) > 0
        self.is_galaxy = self.is_listed & (self.sources.reliability > self.finder.min_reliability)

    def islands_of(self, sources: Indices) -> tuple[Ragged, Indices]:
        each, members = self._islands.pick(sources)
        return each, self._members[members]

    def pixels_of(self, sources: Indices) -> tuple[Ragged, Indices]:
        return self.islands.pixels_of(*self.islands_of(sources))

    def segments(self, sources: Indices) -> Segments:
        """Cut out some of the sources, whose numbers must be in order, to measure them."""
        return Segments(self.islands, *self.islands_of(sources), self.finder)

    def near(self, image: Indices, pixel: Complex, arcsec: float) -> Near:
        """Find the sources whose hulls come so near to each place."""
        xy = pixel * self.survey.pixel_arcsec
        sources = self.sources
        middles = side_by_side(sources.middle, sources.image)
        reach = sources.length.max(initial=0)
        place, source = within(side_by_side(xy, image), middles, reach + 1.1 * arcsec)
        close = abs(xy[place] - sources.middle[source]) < sources.length[source] + 1.1 * arcsec
        place = place[close]
        source = source[close]
        close = (along(xy[place]) - sources.hull[source]).max(axis=1) < arcsec
        place = place[close]
        source = source[close]
        own, pixels = self.pixels_of(source)
        distance = own.min(abs(self.islands.xy[pixels] - own.spread(xy[place])))
        order = np.lexsort((source, distance, place))
        return Near(place[order], source[order], distance[order])

    def neighbours(self, sources: Indices, centres: Complex) -> Near:
        """Find the other galaxies that are in view round each of some sources."""
        reach = _NEIGHBOUR_ARCSEC * self.survey.beam_ratio
        place, other, arcsec = self.near(self.sources.image[sources], centres, reach)
        kept = self.is_galaxy[other] & (other != sources[place]) & (arcsec < reach)
        return Near(place[kept], other[kept], arcsec[kept])
