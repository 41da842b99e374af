"""The islands of a batch of images, gathered into sources that are not yet measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from radioclf.sources.artefacts import island_features
from radioclf.sources.association import associate
from radioclf.sources.background import Sky
from radioclf.sources.components import Components
from radioclf.sources.finder import Finder
from radioclf.sources.hulls import along
from radioclf.sources.islands import Islands
from radioclf.sources.odds import OddsRule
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
    doubt
        The chance that each source has the wrong components.
    is_listed, is_galaxy
        Whether a survey lists each source, and whether it does so as a real one.
    """

    def __init__(self, skies: Sequence[Sky], finder: Finder) -> None:
        self.skies, self.finder, self.survey = skies, finder, skies[0].cutout.survey
        self.islands = islands = Islands.find(skies)
        reliability = OddsRule.load(finder.artefact_rule).probability(island_features(islands))
        self.components = Components.of(islands, reliability)
        self.sources, self.source_of, self.doubt = associate(self.components, finder)

        self._members = self.source_of.argsort(kind="stable")
        self._islands = Ragged.of(self.source_of)
        self._by_image = Ragged(np.bincount(self.sources.image, minlength=len(skies)))
        # A weaker peak is worth an answer only to somebody who points at it.
        is_plain = (islands.peak_sigma >= DETECTION_SIGMA) | (reliability >= SECURE_RELIABILITY)
        self.is_listed = np.bincount(self.source_of, is_plain) > 0
        self.is_galaxy = self.is_listed & (self.sources.reliability > finder.min_reliability)

    def islands_of(self, sources: Indices) -> tuple[Ragged, Indices]:
        each, members = self._islands.pick(sources)
        return each, self._members[members]

    def pixels_of(self, sources: Indices) -> tuple[Ragged, Indices]:
        return self.islands.pixels_of(*self.islands_of(sources))

    def segments(self, sources: Indices) -> Segments:
        """Cut out some of the sources, whose numbers must be in order, to measure them."""
        return Segments(self.islands, *self.islands_of(sources))

    def near(self, image: Indices, pixel: Complex, arcsec: float) -> Near:
        """Find the sources whose hulls come so near to each place."""
        each, source = self._by_image.pick(image)
        xy, sources = pixel[each.owner] * self.survey.pixel_arcsec, self.sources
        close = np.flatnonzero(
            abs(xy - sources.centre[source]) < sources.length[source] + 2 * arcsec
        )
        close = close[(along(xy[close]) - sources.hull[source[close]]).max(axis=1) < arcsec]
        place, source = each.owner[close], source[close]
        own, pixels = self.pixels_of(source)
        distance = own.min(abs(self.islands.xy[pixels] - own.spread(xy[close])))
        order = np.lexsort((distance, place))
        return Near(place[order], source[order], distance[order])

    def neighbours(self, sources: Indices, centres: Complex) -> Near:
        """Find the other galaxies that are in view round each of some sources."""
        reach = _NEIGHBOUR_ARCSEC * self.survey.coarseness
        place, other, arcsec = self.near(self.sources.image[sources], centres, reach)
        kept = self.is_galaxy[other] & (other != sources[place]) & (arcsec < reach)
        return Near(place[kept], other[kept], arcsec[kept])
