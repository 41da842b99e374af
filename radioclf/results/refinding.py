"""Matching the sources in an image that has been searched again to the rows of a table."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from radioclf.errors import RadioclfError
from radioclf.pipeline import Pipeline
from radioclf.results.cells import table_of
from radioclf.results.table import ResultTable
from radioclf.schema import result_columns
from radioclf.sky.beam import Beam
from radioclf.sky.matching import Coordinates, SkyIndex, arcsec_between
from radioclf.sky.positions import Position
from radioclf.sources.measurements import components_of, measure
from radioclf.sources.ragged import Complex, Indices, Real
from radioclf.sources.segmentation import Segmentation
from radioclf.target import Target

# Another image, or another release, may move a source's centre by a beam and this share of it.
_CENTRE_SLACK = 0.15


def sources_centred_at(
    segmentation: Segmentation, image: Indices, pixel: Complex
) -> tuple[Indices, Real]:
    """Find the source whose centre is nearest to each place, or -1, and the arcseconds to it."""
    survey = segmentation.survey
    number = np.full(len(image), -1)
    arcsec = np.full(len(image), np.inf)
    place, near, _ = segmentation.near(image, pixel, 2 * survey.beam_arcsec)
    if len(place):
        numbers, which = np.unique(near, return_inverse=True)
        apart = abs(segmentation.segments(numbers).centre[which] - pixel[place])
        nearest_last = np.argsort(-apart)
        number[place[nearest_last]] = near[nearest_last]
        arcsec[place[nearest_last]] = apart[nearest_last] * survey.pixel_arcsec
    return number, arcsec


def islands_at(segmentation: Segmentation, image: int, positions: Coordinates) -> Indices:
    """Find the island at each position, or -1."""
    pixels = segmentation.skies[image].cutout.pixels_of(positions).tolist()
    return np.array([segmentation.island_at(image, pixel) for pixel in pixels], np.intp)


class Listed:
    """The sources that a table lists, by their centres."""

    def __init__(self, rows: ResultTable) -> None:
        is_listed = rows.has_source & np.isfinite(rows.centres[:, 0])
        self._rows = rows.sources[is_listed[rows.sources]]
        self._centres = SkyIndex(rows.centres[self._rows])

    def rows_of(self, segmentation: Segmentation, numbers: Indices) -> Indices:
        """Find the row of each of some sources, or -1 if the table does not list it."""
        if not len(numbers) or not len(self._rows):
            return np.full(len(numbers), -1)
        distinct, which = np.unique(numbers, return_inverse=True)
        segments = segmentation.segments(distinct)
        centres = segments.coordinates_at(segments.centre[:, None])[:, 0]
        lengths = segmentation.sources.length[distinct]
        slack = segmentation.survey.beam_arcsec + _CENTRE_SLACK * lengths
        return np.append(self._rows, -1)[self._centres.nearest(centres, slack)][which]


def parts_of_edited(rows: ResultTable) -> list[Coordinates]:
    """Read the column ``parts``, for each edited galaxy once."""
    cells = dict.fromkeys(filter(None, rows.result_text("parts")))
    try:
        parts = (np.array([part.split() for part in cell.split(";")], float) for cell in cells)
        return [one.reshape(-1, 2) for one in parts]
    except ValueError as error:
        raise RadioclfError(f"the column parts in {rows.name} is damaged: {error}") from error


def parts_cells(segmentation: Segmentation, numbers: Indices) -> list[str]:
    """Write the column ``parts``, for sources whose numbers are in order."""
    parts = components_of(measure(segmentation, numbers))
    written = [
        f"{ra:.5f} {dec:.5f}" for ra, dec in zip(parts["ra_deg"], parts["dec_deg"], strict=True)
    ]
    return ["; ".join(np.compress(parts["number"] == number, written)) for number in numbers]


def as_edited(segmentation: Segmentation, edited: Sequence[Coordinates]) -> Segmentation:
    """Make a source of each edited galaxy's parts, in every image that shows them."""
    if not edited:
        return segmentation
    first_parts = np.array([parts[0] for parts in edited])
    in_view = []
    for image, sky in enumerate(segmentation.skies):
        diagonal = math.hypot(*sky.cutout.pixels.shape) * segmentation.survey.pixel_arcsec
        is_near = arcsec_between(first_parts, sky.cutout.position) < diagonal
        in_view += [(image, galaxy) for galaxy in np.flatnonzero(is_near).tolist()]
    if not in_view:
        return segmentation
    segmentation = segmentation.in_parts()
    labels = segmentation.source_of.copy()
    for image, galaxy in in_view:
        islands = islands_at(segmentation, image, edited[galaxy])
        labels[islands[islands >= 0]] = len(segmentation.sources) + galaxy
    return segmentation.regrouped(labels).rejoined()


def classified(
    segmentation: Segmentation,
    numbers: Indices,
    positions: Coordinates,
    beams: Sequence[Beam | None],
    pipeline: Pipeline,
) -> pa.Table:
    """Make a row of results at each position, on a given source. NaN is the source's centre."""
    distinct, which = np.unique(numbers, return_inverse=True)
    sources = measure(segmentation, distinct).take(which)
    is_centre = np.isnan(positions[:, 0])
    centres = np.column_stack([sources["source_ra_deg"], sources["source_dec_deg"]])
    positions = np.where(is_centre[:, None], centres, positions)
    targets = [Target(Position(*at)) for at in positions.tolist()]
    asked = zip(sources["cutout"], targets, strict=True)
    pixels = [cutout.pixel_of(target.position) for cutout, target in asked]
    sources["target"] = np.arange(len(numbers))
    sources["ra_deg"], sources["dec_deg"] = positions.T
    sources["pixel"] = np.where(is_centre, sources["centre"], pixels)
    results = pipeline.classified(sources, targets)

    schema = result_columns(pipeline.model.card.classes)
    columns = {name: results[name] for name in schema}
    columns["given_beam"] = np.array([beam.as_option if beam else "" for beam in beams], object)
    table = table_of(columns, schema)
    for name in pipeline.extras:
        values = results[name]
        lists = pa.FixedSizeListArray.from_arrays(pa.array(values.ravel()), values.shape[1])
        table = table.append_column(name, lists)
    return table
