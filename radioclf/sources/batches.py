"""Searching images a batch at a time: enough to share NumPy's calls, in little memory."""

from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

from radioclf.errors import Unclassifiable
from radioclf.sky.survey import Survey
from radioclf.sources import finder
from radioclf.sources.background import Sky
from radioclf.sources.segmentation import Segmentation

Name = TypeVar("Name")

_BATCH_PIXELS = 128 * 300**2


class Batch(NamedTuple, Generic[Name]):
    """Images that were searched together, each with its number in the `segmentation`."""

    segmentation: Segmentation
    images: dict[Name, int]


def searched(
    read: Iterable[tuple[Name, Sky | Unclassifiable]], problems: dict[Name, Unclassifiable]
) -> Iterator[Batch[Name]]:
    """Search the images that could be read, and put the others into `problems`."""
    by_survey: dict[Survey, dict[Name, Sky]] = {}
    pixels = 0
    for name, sky in read:
        if isinstance(sky, Unclassifiable):
            # The frames of its traceback would keep the pixels alive.
            sky.__cause__ = sky.__context__ = None
            problems[name] = sky.with_traceback(None)
            continue
        by_survey.setdefault(sky.cutout.survey, {})[name] = sky
        size = sky.cutout.pixels.size
        pixels += size
        if pixels + size > _BATCH_PIXELS:
            yield from map(_batch, by_survey.values())
            by_survey = {}
            pixels = 0
    yield from map(_batch, by_survey.values())


def _batch(skies: dict[Name, Sky]) -> Batch[Name]:
    segmentation = Segmentation(list(skies.values()), finder.CATALOGUE_FINDER)
    return Batch(segmentation, {name: number for number, name in enumerate(skies)})
