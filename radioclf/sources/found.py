"""What came of looking for a target's source."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from radioclf.errors import NoCoverage, Unclassifiable
from radioclf.sky.first import CUTOUT_PIXELS
from radioclf.sky.positions import Position
from radioclf.sources.background import Sky
from radioclf.sources.fields import Fields
from radioclf.sources.source import Source

T = TypeVar("T")

# Enough to share NumPy's calls, in little memory.
_BATCH_PIXELS = 64 * CUTOUT_PIXELS**2


class Found(NamedTuple):
    """`pixel` is where `position` lies in the field of the `source`, or else in the image."""

    position: Position
    pixel: complex
    source: Source | None
    fields: Fields
    image: int


Outcome = Found | Unclassifiable
Outcomes = list[tuple[int, Outcome]]
"""Each with the number of its target."""


def found_at(fields: Fields, places: list[tuple[int, Position, complex]]) -> list[Outcome]:
    """Each place is an image, a position and its pixel there."""
    if not places:
        return []
    images, _, pixels = zip(*places, strict=True)
    outcomes: list[Outcome] = []
    sources = fields.at(np.array(images), np.array(pixels))
    for (image, position, pixel), source in zip(places, sources, strict=True):
        if (cutout := fields.skies[image].cutout).filled(2, pixel):
            outcomes.append(Found(position, pixel, source, fields, image))
        else:
            problem = NoCoverage(f"the image is blank at this position ({cutout.source})")
            problem.position = position
            outcomes.append(problem)
    return outcomes


def in_batches(
    read: Iterable[tuple[T, Sky | Unclassifiable]],
) -> Iterator[dict[T, Sky | Unclassifiable]]:
    batch: dict[T, Sky | Unclassifiable] = {}
    pixels = 0
    for name, sky in read:
        batch[name] = sky
        size = sky.cutout.pixels.size if isinstance(sky, Sky) else 0
        if (pixels := pixels + size) + size > _BATCH_PIXELS:
            yield batch
            batch, pixels = {}, 0
    if batch:
        yield batch


def bare(problem: Unclassifiable) -> Unclassifiable:
    """Without its traceback, whose frames would keep the pixels alive."""
    problem.__cause__ = problem.__context__ = None
    return problem.with_traceback(None)
