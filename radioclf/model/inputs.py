"""All that a model is given of the catalogue's sources, made by the steps that its card names.

A name stands for fixed behaviour, since stored models depend on it. A change needs a new name.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from radioclf.errors import RadioclfError
from radioclf.images import resample
from radioclf.images.cutout import Cutout
from radioclf.model.card import Card
from radioclf.model.head import shape_features
from radioclf.model.legacy import steps as legacy
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing.sky_view import sky_round
from radioclf.model.preprocessing.steps import OF_OWN_PIXELS, PREPROCESSING, TWO_VIEWS
from radioclf.model.preprocessing.views import CLIP_SIGMA, Emission
from radioclf.model.resampled import Resampled
from radioclf.sky.survey import Survey
from radioclf.source_table import SourceTable, distinct_rows, objects
from radioclf.sources.measurements import segments_of
from radioclf.sources.ragged import Complex, Ragged, Real
from radioclf.sources.segments import Segments

ON_POSITION = "position-1"
"""The centring of cutout models, with which two rows on one source can get different answers."""

# A neighbour with less than this share of a source's flux is not worth classifying it without.
_LEAST_NEIGHBOUR = 0.03
_SKY_VIEW_ARCSEC = 10.8


def _table_shapes(sources: SourceTable, _: Segments) -> Real:
    return shape_features(
        sources.extent_arcsec, sources.components, sources.axis_ratio, sources.bend_deg
    )


RESAMPLINGS = {"round-beam-1": resample.to_round_beam, **legacy.RESAMPLINGS}
CENTRINGS: dict[str, Callable[[Segments, Complex], Complex]] = {
    "centroid-1": lambda segments, asked: segments.centre,
    ON_POSITION: lambda segments, asked: asked,
    **legacy.CENTRINGS,
}
"""Each takes the sources' pixels, and the places that were asked about."""
SHAPES: dict[str, Callable[[SourceTable, Segments], Real]] = {
    "shape-2": _table_shapes,
    **legacy.SHAPES,
}


def check_steps(card: Card) -> None:
    steps: dict[str, Mapping[str, object]] = {
        "resampling": RESAMPLINGS,
        "centring": CENTRINGS,
        "shape": SHAPES,
        "preprocessing": PREPROCESSING,
    }
    for step, known in steps.items():
        if (name := getattr(card, step)) not in known:
            raise RadioclfError(f"{card.name} needs {step} {name!r}: upgrade radioclf")


def inputs_for(sources: SourceTable, card: Card) -> list[ModelInput]:
    """Make the input of each source, in the table's order."""
    inputs = np.empty(sources.size, object)
    first, batch = distinct_rows(sources.segmentation)
    for number in range(len(first)):
        rows = np.flatnonzero(batch == number)
        rows = rows[sources.number[rows].argsort(kind="stable")]
        inputs[rows] = objects(_found_together(sources.take(rows), card))
    return inputs.tolist()


def at_resolution(cutout: Cutout, card: Card) -> Cutout:
    """Bring an image to a model's beam and pixels."""
    if has_resolution(cutout.survey, card):
        return cutout
    return RESAMPLINGS[card.resampling](cutout, card.resolution)


def has_resolution(survey: Survey, card: Card) -> bool:
    return survey.beam == card.resolution.beam and survey.pixel_arcsec == card.pixel_arcsec


def _found_together(sources: SourceTable, card: Card) -> Iterator[ModelInput]:
    segments = segments_of(sources)
    if card.preprocessing in OF_OWN_PIXELS:
        inputs = own_inputs(sources, segments, SHAPES[card.shape](sources, segments))
        return _with_skies(inputs, sources, segments) if card.preprocessing == TWO_VIEWS else inputs
    neighbours = _neighbours_pixels(sources)
    if has_resolution(segments.survey, card):
        return _windows(sources, segments, sources.pixel, neighbours, card)
    return _resampled_windows(sources, segments, neighbours, card)


def own_inputs(sources: SourceTable, segments: Segments, shapes: Real) -> Iterator[ModelInput]:
    """Show the measured pixels of some sources that were found together, and no others."""
    each, xy, brightness = segments.body
    centres = np.array([cutout.centre for cutout in sources.cutout])
    offsets = each.split(xy - each.spread(centres))
    excess = each.split(brightness / each.spread(segments.rms) - CLIP_SIGMA)
    reliability = sources.segmentation[0].sources.reliability[sources.number].tolist()
    for row, cutout in enumerate(sources.cutout):
        own = Emission(offsets[row], excess[row])
        yield ModelInput(cutout, shape=shapes[row], own=own, reliability=reliability[row])


def has_sky_view(size_arcsec: float) -> bool:
    """Most sources are smaller, and a second view of them gained nothing on the folds."""
    return size_arcsec > _SKY_VIEW_ARCSEC


def _with_skies(
    inputs: Iterator[ModelInput], sources: SourceTable, segments: Segments
) -> Iterator[ModelInput]:
    for row, one in enumerate(inputs):
        if has_sky_view(sources.extent_arcsec[row]):
            core = complex(sources.core[row])
            yield replace(one, sky=sky_round(one.cutout, core, segments.rms[row]), core=core)
        else:
            yield one


def _windows(
    sources: SourceTable, segments: Segments, asked: Complex, neighbours: list[Complex], card: Card
) -> Iterator[ModelInput]:
    """Show all the sky round each source, in the images that the `segments` are from."""
    centres = CENTRINGS[card.centring](segments, asked)
    positions = segments.coordinates_at(centres[:, None])[:, 0].tolist()
    shapes = SHAPES[card.shape](sources, segments)
    reach = segments.survey.cutout_pixels / 2 - 1
    for row, sky in enumerate(segments.skies):
        window = sky.cutout.window(complex(centres[row]), positions[row], float(segments.rms[row]))
        offsets = neighbours[row] - centres[row]
        yield ModelInput(window, window.centre + offsets[abs(offsets) < reach], shapes[row])


def _resampled_windows(
    sources: SourceTable, segments: Segments, neighbours: list[Complex], card: Card
) -> Iterator[ModelInput]:
    """As `_windows`, for images whose beam or pixels are not the model's."""
    images = {
        sky: Resampled(sky.cutout, at_resolution(sky.cutout, card))
        for sky in dict.fromkeys(segments.skies)
    }
    own_pixels = segments.own.each.split(segments.own.xy)
    for row, sky in enumerate(segments.skies):
        image = images[sky]
        source = sources.take([row])
        own = image.islands_under(own_pixels[row])
        if image.islands is None or not len(own):
            # Smoothing has lost it in the noise, so it is shown from its place alone.
            centre = complex(image.moved(source.centre)[0])
            position = source.source_ra_deg[0], source.source_dec_deg[0]
            yield ModelInput(image.cutout.window(centre, position, image.cutout.rms))
            continue
        seen = Segments(image.islands, Ragged(np.array([len(own)])), own, segments.finder)
        others = image.islands.take(np.setdiff1d(image.islands_under(neighbours[row]), own))
        yield from _windows(source, seen, image.moved(source.pixel), [others.places], card)


def _neighbours_pixels(sources: SourceTable) -> list[Complex]:
    """List the pixels of the other galaxies round each source."""
    segmentation = sources.segmentation[0]
    flux = segmentation.sources.flux
    row, other, _ = segmentation.neighbours(sources.number, sources.centre)
    matters = flux[other] > _LEAST_NEIGHBOUR * flux[sources.number[row]]
    by_neighbour, pixels = segmentation.pixels_of(other[matters])
    counts = np.bincount(row[matters], by_neighbour.counts, sources.size)
    return Ragged(counts.astype(np.intp)).split(segmentation.islands.places[pixels])
