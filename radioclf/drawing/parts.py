"""The parts that a reviewer can move into a source, or out of it."""

from typing import NamedTuple

import numpy as np

from radioclf.results.refinding import Listed
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.sources.ragged import Indices
from radioclf.sources.segmentation import Segmentation

_MOST_PARTS = 60


class PartInView(NamedTuple):
    """Where its peak is, in the picture and on the sky, and whose it is.

    Attributes
    ----------
    owner, islands
        The row of the source that it belongs to, or -1, and how many parts take all of that.
    """

    place: complex
    position: Position
    is_own: bool
    owner: int
    islands: int


class Parts:
    """A source's own islands are cut between their peaks, so that one that touches can be removed.

    Those of other sources are whole, so that a lobe is added at one stroke.
    """

    def __init__(self, segmentation: Segmentation, listed: Listed) -> None:
        self._cut = cut = segmentation.in_parts()
        is_real = cut.sources.reliability > cut.finder.min_reliability
        is_shown = segmentation.is_listed | is_real
        self._is_shown = is_shown[cut.source_of]
        self._owners = np.full(len(is_shown), -1)
        self._owners[is_shown] = listed.rows_of(segmentation, np.flatnonzero(is_shown))
        self._islands = np.bincount(segmentation.source_of)
        self._peaks = cut.islands.places[cut.islands.peaks]
        whole = segmentation.islands
        self._is_main = np.isin(cut.islands.cells[cut.islands.peaks], whole.cells[whole.peaks])
        self._by_image: dict[int, tuple[Indices, Coordinates]] = {}

    def round(self, image: int, pixel: complex, source: int) -> list[PartInView]:
        """List them from a pixel outwards."""
        cutout = self._cut.skies[image].cutout
        if image not in self._by_image:
            parts = np.flatnonzero(self._is_shown & (self._cut.islands.image == image))
            self._by_image[image] = parts, cutout.coordinates_at(self._peaks[parts]).round(5)
        parts, positions = self._by_image[image]
        places = cutout.east_north(self._peaks[parts] - pixel)
        shown = np.flatnonzero((self._cut.source_of[parts] == source) | self._is_main[parts])
        shown = shown[abs(places[shown]).argsort()[:_MOST_PARTS]]
        sources = self._cut.source_of[parts[shown]]
        columns = (
            places[shown].tolist(),
            map(Position._make, positions[shown].tolist()),
            (sources == source).tolist(),
            self._owners[sources].tolist(),
            self._islands[sources].tolist(),
        )
        return list(map(PartInView, *columns))
