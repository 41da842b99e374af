"""The path of a batch of sources: pixels, finding, preprocessing, model, decision, result."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from radioclf.decision import decide
from radioclf.errors import Unclassifiable
from radioclf.model.doubts import for_its_surveys
from radioclf.model.judge import Judge, Verdict
from radioclf.model.model import Model
from radioclf.result import Result
from radioclf.sky.positions import Position
from radioclf.sources.found import Found, Outcomes
from radioclf.sources.lookup import Lookup
from radioclf.sources.source import Source
from radioclf.status import Cautions, Flag, Status
from radioclf.target import Target
from radioclf.threads import map_ahead


@dataclass(frozen=True)
class Pipeline:
    """Can be pickled, to run in another process or on another machine.

    A target gives one result, except for a piece, which gives one for each of its sources.
    """

    model: Model
    lookup: Lookup
    threshold: float
    batch_size: int

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.lookup, self.threshold, self.batch_size)

    def run(self, targets: list[Target]) -> list[list[Result]]:
        """Classify in this thread, with at most one request in flight."""
        return self._finish(targets, self.lookup.find(targets))

    def stream(self, targets: Iterable[Target], threads: int) -> Iterator[list[list[Result]]]:
        """Classify in order, while other threads download the next cutouts."""
        for ready in map_ahead(lambda one: (one, self.lookup.read(one)), targets, threads, 256):
            some = [target for target, _ in ready]
            yield self._finish(some, self.lookup.among(some, enumerate(one for _, one in ready)))

    def _finish(self, targets: list[Target], batches: Iterable[Outcomes]) -> list[list[Result]]:
        results: list[list[Result]] = [[] for _ in targets]
        for outcomes in batches:
            found = [
                (n, one, one.source) for n, one in outcomes if isinstance(one, Found) and one.source
            ]
            verdicts = self._judge.verdicts([source for *_, source in found])
            rows = zip(found, verdicts, self._in_training(found), strict=True)
            for (number, one, source), verdict, is_known in rows:
                results[number].append(self._on(source, one, targets[number], verdict, is_known))
            for number, outcome in outcomes:
                if isinstance(outcome, Unclassifiable):
                    results[number].append(self._failed(outcome, targets[number]))
                elif not outcome.source:
                    results[number].append(self._empty(outcome, targets[number]))
        return results

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.model, self.batch_size)

    def _in_training(self, found: list[tuple[int, Found, Source]]) -> list[bool]:
        if not found:
            return []
        places = [at for _, one, source in found for at in (one.position, source.position)]
        sizes = np.repeat([source.measurements.size_arcsec or 0 for *_, source in found], 2)
        is_known = self.model.trained_on.has(places, sizes)
        return (is_known[::2] | is_known[1::2]).tolist()

    def _on(
        self, source: Source, found: Found, target: Target, verdict: Verdict, in_training: bool
    ) -> Result:
        probabilities, cautions, embedding = verdict
        offset = round(abs(source.field.east_north(found.pixel - source.centre)), 1)
        cautions = cautions | target.cautions
        if in_training:
            cautions[Flag.IN_TRAINING] = "the model was trained on this source"
        if offset and not source.is_at(found.pixel, target.rounding_arcsec):
            cautions[Flag.OFF_CENTRE] = f'the source lies {offset:.0f}" from the position'
        point_like = self.model.card.point_like
        status, flags, message = decide(probabilities, cautions, self.threshold, point_like)
        return self._result(
            status,
            found.position,
            probabilities=dict(probabilities),
            flags=flags,
            message=message,
            offset_arcsec=offset,
            image_source=source.field.source,
            centre=source.position,
            group_id=source.group_id,
            embedding=embedding,
            sighting=source.sighting,
            **vars(source.measurements),
        )

    def _empty(self, found: Found, target: Target) -> Result:
        position, pixel, _, fields, image = found
        (absence, distance), cutout = fields.absence(image, pixel), fields.skies[image].cutout
        cautions = target.cautions | for_its_surveys(self.model.card, cutout.kind, cutout.cautions)
        return self._result(
            Status.NO_SOURCE,
            position,
            rms_mjy=fields.rms_mjy(image, pixel),
            offset_arcsec=distance,
            image_source=cutout.source,
            **_explained(absence, cautions),
        )

    def _failed(self, problem: Unclassifiable, target: Target) -> Result:
        return self._result(
            problem.status,
            target.position or problem.position,
            image_source=problem.image_source,
            is_final=problem.is_final,
            **_explained(str(problem), target.cautions),
        )

    def _result(self, status: Status, position: Position | None, **known: Any) -> Result:
        card = self.model.card
        return Result(status, card.identity, card.classes, self.threshold, position, **known)


def _explained(cause: str, cautions: Cautions) -> dict[str, Any]:
    return {"flags": tuple(cautions), "message": "; ".join([cause, *cautions.values()])}
