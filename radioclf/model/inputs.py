"""All that a model is given of a source, made by the steps that its card names.

A name stands for fixed behaviour, since stored models depend on it. A change needs a new name.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, Unclassifiable
from radioclf.images import resample
from radioclf.images.cutout import Cutout
from radioclf.images.projections import transformed
from radioclf.model.card import Card
from radioclf.model.model_input import POINT, ModelInput
from radioclf.model.preprocessing.steps import OWN_VIEW, PREPROCESSING
from radioclf.model.preprocessing.views import CLIP_SIGMA, Emission
from radioclf.source_table import SourceTable, objects
from radioclf.sources.background import Sky
from radioclf.sources.finder import FINDERS
from radioclf.sources.ragged import Complex, Indices, Ragged, Real
from radioclf.sources.segmentation import Segmentation
from radioclf.sources.segments import Segments
from radioclf.sources.shape import shapes_1

# A neighbour with less than this share of a source's flux is not worth classifying it without.
_LEAST_NEIGHBOUR = 0.03


def _central_peaks(segments: Segments) -> Complex:
    """The peak nearest each centre, or that centre if none is near: a stand-in for the host."""
    each, peaks = segments.peaks(12)
    offsets = peaks - each.spread(segments.centre)
    nearest = offsets[each.argmax(-abs(offsets))]
    reach = (
        np.maximum(0.25 * abs(shapes_1(segments).axis).round(1), 3) / segments.survey.pixel_arcsec
    )
    return segments.centre + nearest * (abs(nearest) <= reach)


def _shape_features_1(segments: Segments) -> Real:
    """Flux is left out: it would teach which catalogue a label came from, not what it means."""
    axis, ratio, bend = shapes_1(segments)
    size, count = np.log(1 + abs(axis).round(1) / 10), np.log(segments.components)
    return np.column_stack(
        [size, count, np.where(ratio > 0, ratio, 1), np.nan_to_num(bend) / 90, np.isnan(bend)]
    )


RESAMPLINGS = {"first-beam-1": resample.to_least_beam, "round-beam-1": resample.to_round_beam}
CENTRINGS: dict[str, Callable[[Segments], Complex]] = {
    "centroid-1": lambda segments: segments.centre,
    "central-peak-1": _central_peaks,
}
SHAPES = {"shape-1": _shape_features_1}


def check_steps(card: Card) -> None:
    steps = {"resampling": RESAMPLINGS, "finder": FINDERS, "centring": CENTRINGS, "shape": SHAPES}
    for step, known in (steps | {"preprocessing": PREPROCESSING}).items():
        if (name := getattr(card, step)) not in known:  # type: ignore[operator]
            raise RadioclfError(f"{card.name} needs {step} {name!r}: upgrade radioclf")


def inputs_for(
    sources: SourceTable, card: Card, with_shapes: bool
) -> tuple[list[ModelInput], NDArray[np.bool_]]:
    """Make each source's input, and tell where the model sees it with other components.

    Where the catalogue's finder or images are not the model's own, its own finder searches again,
    and the model sees the source that holds the same brightest peak.
    """
    inputs, differs = np.empty(sources.size, object), np.zeros(sources.size, bool)
    first, which = sources.distinct("segmentation")
    for number, segmentation in enumerate(sources["segmentation"][first]):
        rows, survey = np.flatnonzero(which == number), segmentation.survey
        is_other = (survey.beam, survey.pixel_arcsec) != (card.resolution.beam, card.pixel_arcsec)
        if is_other and card.preprocessing != OWN_VIEW:
            images = segmentation.sources.image[sources["number"][rows]]
            for image in np.unique(images):
                own, sky = rows[images == image], segmentation.skies[image]
                inputs[own], differs[own] = _resampled(sources.take(own), sky, card, with_shapes)
        elif segmentation.finder == FINDERS[card.finder]:
            inputs[rows] = _inputs(segmentation, sources["number"][rows], card, with_shapes)[0]
        else:
            again = segmentation.by(FINDERS[card.finder])
            places = SourceTable(
                sources.take(rows), image=segmentation.sources.image[sources["number"][rows]]
            )
            inputs[rows], differs[rows] = _found_again(places, again, card, with_shapes)
    return inputs.tolist(), differs


def _resampled(
    sources: SourceTable, sky: Sky, card: Card, with_shapes: bool
) -> tuple[NDArray[np.object_], NDArray[np.bool_]]:
    cutout = RESAMPLINGS[card.resampling](sky.cutout, card.resolution)
    matrix = np.linalg.solve(cutout.to_sky, sky.cutout.to_sky)
    places = SourceTable(sources, image=np.zeros(sources.size, np.intp))
    for name in ("peak", "centre"):
        places[name] = cutout.centre + transformed(sources[name] - sky.cutout.centre, matrix)
    try:
        skies = [sky if cutout is sky.cutout else Sky.of(cutout)]
    except Unclassifiable:
        rows = range(places.size)
        return objects(_at_peak(cutout, places, row) for row in rows), np.zeros(len(rows), bool)
    return _found_again(places, Segmentation(skies, FINDERS[card.finder]), card, with_shapes)


def _found_again(
    sources: SourceTable, segmentation: Segmentation, card: Card, with_shapes: bool
) -> tuple[NDArray[np.object_], NDArray[np.bool_]]:
    """Each source has its ``image``, ``peak`` and ``centre`` in the new `segmentation`."""
    survey = segmentation.survey
    inputs, differs = np.empty(sources.size, object), np.zeros(sources.size, bool)
    place, number, _ = segmentation.near(sources["image"], sources["peak"], survey.beam_arcsec / 2)
    found, nearest = np.unique(place, return_index=True)
    if len(found):
        inputs[found], seen = _inputs(segmentation, number[nearest], card, with_shapes)
        slack = survey.beam_arcsec + 0.15 * sources["size_arcsec"][found]
        differs[found] = abs(seen - sources["centre"][found]) * survey.pixel_arcsec > slack
    for row in np.setdiff1d(np.arange(sources.size), found).tolist():
        inputs[row] = _at_peak(segmentation.skies[sources["image"][row]].cutout, sources, row)
    return inputs, differs


def _at_peak(cutout: Cutout, sources: SourceTable, row: int) -> ModelInput:
    """Show a source that the model's finder does not find, from its place alone."""
    return ModelInput(cutout.window(sources["peak"][row], sources["peaks"][row, 0], cutout.rms))


def _inputs(
    segmentation: Segmentation, wanted: Indices, card: Card, with_shapes: bool
) -> tuple[NDArray[np.object_], Complex]:
    """Make the inputs of sources that the model's own finder has found, and give their centres."""
    numbers, which = np.unique(wanted, return_inverse=True)
    segments = segmentation.segments(numbers)
    shapes = SHAPES[card.shape](segments) if with_shapes else [POINT] * len(numbers)
    if card.preprocessing == OWN_VIEW:
        inputs = own_inputs(segments, segmentation.sources.reliability[numbers], shapes)
    else:
        inputs = map(ModelInput, *_windows(segmentation, numbers, segments, card), shapes)
    return objects(inputs)[which], segments.centre[which]


def own_inputs(
    segments: Segments, reliability: Real, shapes: Iterable[Real]
) -> Iterator[ModelInput]:
    each, xy, brightness = segments.body
    cutouts, nothing = [sky.cutout for sky in segments.skies], np.empty(0, complex)
    offsets = each.split(xy - each.spread(np.array([cutout.centre for cutout in cutouts])))
    own = map(Emission, offsets, each.split(brightness / each.spread(segments.rms) - CLIP_SIGMA))
    return map(ModelInput, cutouts, repeat(nothing), shapes, own, reliability.tolist())


def _windows(
    segmentation: Segmentation, numbers: Indices, segments: Segments, card: Card
) -> tuple[list[Cutout], list[Complex]]:
    """Cut out the sky round each source, and list its neighbours' pixels there."""
    centres = CENTRINGS[card.centring](segments)
    positions = segments.coordinates_at(centres[:, None])[:, 0].tolist()
    places = zip(segments.skies, centres.tolist(), positions, segments.rms.tolist(), strict=True)
    cutouts = [sky.cutout.window(*place) for sky, *place in places]

    place, other, _ = segmentation.neighbours(numbers, segments.centre)
    matters = (
        segmentation.sources.flux[other]
        > _LEAST_NEIGHBOUR * segmentation.sources.flux[numbers[place]]
    )
    by_neighbour, pixels = segmentation.pixels_of(other[matters])
    each = Ragged(np.bincount(place[matters], by_neighbour.counts, len(numbers)).astype(np.intp))
    offsets = segmentation.islands.places[pixels] - each.spread(centres)
    each, shown = each.where(abs(offsets) < segmentation.survey.cutout_pixels / 2 - 1)
    neighbours = each.split(offsets[shown] + each.spread(np.array([one.centre for one in cutouts])))
    return cutouts, neighbours
