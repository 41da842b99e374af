"""NVSS's view of each source that a run classifies, for the flux that FIRST resolves out."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from radioclf.errors import FetchFailed, Unclassifiable
from radioclf.fluxes.second_image import Cells, failed, is_for_total, read_ahead
from radioclf.fluxes.surroundings import Original, Surroundings
from radioclf.images.cutout import ImageSource
from radioclf.images.local import LocalImages
from radioclf.remote.images import RemoteImages
from radioclf.remote.nvss_catalogue import Entries, NvssCatalogue
from radioclf.sky import tangent
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST, NVSS
from radioclf.source_table import SourceTable, distinct_rows
from radioclf.sources.ragged import Indices

_POINT_BEAMS = 2
_TOLERATED_SHARE = 0.25
_TOLERATED_SIGMA = 3
# With the catalogue down, more points than this would double the load on the cutout server.
_MOST_POINTS_CUT = 10
_CLEARED: Cells = {"compared_message": "NVSS's catalogue lists no more flux nearby"}


class Wanted(NamedTuple):
    """A source to measure, the position that its row has for it, and the rows that lie on it."""

    source: Original
    position: Position
    is_point: bool
    rows: list[int]


@dataclass(frozen=True)
class Nvss:
    """The user's own NVSS `images`, or downloads, which the `catalogue` spares for most points."""

    images: LocalImages | RemoteImages
    catalogue: NvssCatalogue | None = None

    @classmethod
    def beside(cls, images: ImageSource) -> Self | None:
        """Take NVSS from where a run's images come from, if it is to be had there."""
        if isinstance(images, LocalImages):
            own = images.of_nvss()
            return cls(own) if own else None
        if not isinstance(images, RemoteImages) or images.survey != FIRST:
            return None
        return cls(images.of_survey(NVSS), NvssCatalogue(images.network, images.cache))

    @property
    def is_downloaded(self) -> bool:
        return isinstance(self.images, RemoteImages)

    def wanted(self, matches: SourceTable, rows: Indices) -> list[Wanted]:
        """List the source of each of these `rows` once, if NVSS could show its total flux."""
        first, which = distinct_rows(matches.segmentation, matches.number)
        surroundings = {}
        for segmentation in set(matches.segmentation):
            if is_for_total(segmentation.survey, NVSS):
                numbers = matches.number[matches.segmentation == segmentation]
                surroundings[segmentation] = Surroundings(segmentation, numbers)
        found = []
        for distinct, row in enumerate(first.tolist()):
            segmentation = matches.segmentation[row]
            flux = matches.flux_mjy[row]
            if segmentation not in surroundings or np.isnan(flux):
                continue
            source = surroundings[segmentation].original(
                matches.number[row], flux, NVSS.beam_arcsec
            )
            position = Position(matches.source_ra_deg[row], matches.source_dec_deg[row])
            is_point = matches.extent_arcsec[row] < _POINT_BEAMS * segmentation.survey.beam_arcsec
            found.append(Wanted(source, position, is_point, rows[which == distinct].tolist()))
        return found

    def compared(self, wanted: list[Wanted], threads: int) -> list[Cells]:
        """Give the cells that ``compare`` would, for each source."""
        from radioclf.fluxes.spectra import compared_cells

        found = self._settled_by_catalogue(wanted)
        rest = [number for number in range(len(wanted)) if number not in found]
        images = read_ahead(self.images, [wanted[number].position for number in rest], threads)
        for number, image in zip(rest, images, strict=True):
            if isinstance(image, Unclassifiable):
                found[number] = failed(image)
            else:
                found[number] = compared_cells(wanted[number].source, image)
        usual = {"compared_survey": NVSS.name, "compared_mhz": NVSS.mhz}
        return [usual | found[number] for number in range(len(wanted))]

    def _settled_by_catalogue(self, wanted: list[Wanted]) -> dict[int, Cells]:
        points = [number for number, one in enumerate(wanted) if one.is_point]
        if not self.catalogue or not points:
            return {}
        answers = self.catalogue.round([wanted[number].position for number in points])
        settled = {}
        unanswered = {}
        for number, entries in zip(points, answers, strict=True):
            if isinstance(entries, FetchFailed):
                unanswered[number] = failed(entries)
            elif _is_cleared(wanted[number].source, entries):
                settled[number] = _CLEARED
        if len(unanswered) > _MOST_POINTS_CUT and not self.catalogue.network.offline:
            settled |= unanswered
        return settled


def _is_cleared(point: Original, entries: Entries) -> bool:
    """Tell whether the first image's sources account for each of NVSS's."""
    places = tangent.offsets_of(np.vstack([point.centre, point.neighbour_centres]), point.centre)
    fluxes = np.append(point.flux_mjy, point.neighbour_fluxes)
    apart = np.subtract.outer(tangent.offsets_of(entries.coordinates, point.centre), places)
    explained = np.where(abs(apart) < NVSS.beam_arcsec, fluxes, 0).sum(axis=1)
    tolerated = np.maximum(_TOLERATED_SHARE * point.flux_mjy, _TOLERATED_SIGMA * entries.error_mjy)
    return not np.any(entries.flux_mjy - explained > tolerated)
