"""What a model makes of each source: worked out once, however many rows fall on it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from radioclf.model.doubts import doubts_about, for_its_surveys
from radioclf.model.model import Answers, Model
from radioclf.sources.source import Source
from radioclf.status import Cautions, Flag
from radioclf.threads import batched


class Verdict(NamedTuple):
    probabilities: dict[str, float]
    cautions: Cautions
    embedding: NDArray[np.float32] | None


class Judge:
    """Keeps each verdict for as long as anything else keeps its source."""

    def __init__(self, model: Model, batch_size: int) -> None:
        self._model, self._batch_size = model, batch_size
        self._known: WeakKeyDictionary[Source, Verdict] = WeakKeyDictionary()

    def verdicts(self, sources: list[Source]) -> list[Verdict]:
        new = [source for source in dict.fromkeys(sources) if source not in self._known]
        crowded = [source for source in new if len(source.neighbours)]
        shown = [(source, True) for source in new] + [(source, False) for source in crowded]
        answers = [one for some in batched(shown, self._batch_size) for one in self._answers(some)]
        alone = dict(zip(crowded, answers[len(new) :], strict=True))
        for source, answer in zip(new, answers, strict=False):
            self._known[source] = self._verdict(source, answer, alone.get(source, answer))
        return [self._known[source] for source in sources]

    def _answers(self, shown: list[tuple[Source, bool]]) -> Iterator[Answers]:
        if self._model.is_centred_on_host:
            shown = [(replace(one, centre=one.central_peak), whole) for one, whole in shown]
        inputs = self._model.inputs_for(shown)
        probabilities, *rest = self._model.answer(inputs, [one.measurements for one, _ in shown])
        return map(Answers._make, zip(probabilities.round(4), *rest, strict=True))

    def _verdict(self, source: Source, answer: Answers, alone: Answers) -> Verdict:
        card, size = self._model.card, source.measurements.las_arcsec or 0
        label, label_alone = (card.classes[one.probabilities.argmax()] for one in (answer, alone))
        cautions = doubts_about(card, label, answer.doubts.tolist(), size, source.peak_sigma)
        cautions |= for_its_surveys(card, source.field.kind, source.cautions)
        if label_alone != label:
            cautions[Flag.CROWDED] = f"without its neighbours, the source would be {label_alone}"
        probabilities = dict(zip(card.classes, answer.probabilities.tolist(), strict=True))
        embedding = answer.embeddings if len(answer.embeddings) else None
        return Verdict(probabilities, cautions, embedding)
