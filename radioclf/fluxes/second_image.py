"""Reading a second image of each source, and what its row says when there is none."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from radioclf.errors import Unclassifiable
from radioclf.images.cutout import ImageSource
from radioclf.sky.positions import Position
from radioclf.sky.survey import Survey
from radioclf.sources.background import Sky
from radioclf.system.threads import map_ahead

Cells = dict[str, Any]
"""Some of a row's `radioclf.schema.COMPARED` columns."""

LEAST_LEVER = math.log(1.15)
"""Closer frequencies than this give no index, and their fluxes should agree."""

_MUCH_COARSER = 2
_IMAGES_AHEAD = 16


def read_ahead(
    images: ImageSource, positions: Iterable[Position], threads: int
) -> Iterator[Sky | Unclassifiable]:
    def read(position: Position) -> Sky | Unclassifiable:
        try:
            return Sky.of(images.cutout(position))
        except Unclassifiable as problem:
            return problem

    if threads == 1:
        return map(read, positions)
    return chain.from_iterable(map_ahead(read, positions, threads, _IMAGES_AHEAD))


def lever(first: Survey, second: Survey) -> float:
    return math.log(second.mhz / first.mhz) if first.mhz and second.mhz else math.nan


def is_much_coarser(first: Survey, second: Survey) -> bool:
    return second.beam_arcsec > _MUCH_COARSER * first.beam_arcsec


def is_for_total(first: Survey, second: Survey) -> bool:
    return is_much_coarser(first, second) and abs(lever(first, second)) <= LEAST_LEVER


def warned(reasons: dict[str, str]) -> Cells:
    return {"compared_flags": " ".join(reasons), "compared_message": "; ".join(reasons.values())}


def failed(problem: Unclassifiable, message: str = "") -> Cells:
    return warned({problem.status.value: message or str(problem)}) | {
        "may_mend": not problem.is_final
    }
