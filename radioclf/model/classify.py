"""Adding a model's answer to a table of sources: probabilities, and the flags that it raises."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from radioclf.model.card import Card
from radioclf.model.inputs import inputs_for
from radioclf.model.model import Model, Prediction
from radioclf.model.model_input import ModelInput
from radioclf.sky.survey import Survey
from radioclf.source_table import SourceTable, objects
from radioclf.status import NETWORK_FLAGS, Flag, Flags
from radioclf.system.threads import batched

# The empty sky between a giant's lobes can look like the sky round a sidelobe.
_STRONGEST_ARTEFACT_SIGMA = 20
# A source of this many times the least resolved size is no point, whatever a model says.
_NO_POINT = 3
_POINT_BEAMS = 2
REASONS = {
    Flag.ARTEFACT: "it looks like a sidelobe, a stripe or noise",
    Flag.MARGINAL: "it may be a sidelobe, a stripe or noise",
    Flag.INDISTINCT: "it is too small, faint or smooth for its class to be told",
    Flag.UNFAMILIAR: "it is like nothing that the model was trained on: perhaps a ring, disc or X",
    Flag.IN_TRAINING: "the model was trained on this source",
}
# A fine beam is smoothed to the model's, so it may differ more than one that is seen as it is.
_FINE_BEAM_RATIO = 1.7
_SEEN_BEAM_RATIO = 1.15
_FREQUENCY_RATIO = 1.3


def add_classes(sources: SourceTable, model: Model, batch_size: int) -> None:
    """Add the probabilities, the FR type, the embedding and the shape, and the model's flags."""
    card = model.card
    inputs = inputs_for(sources, card)
    answer = _predicted(model, inputs, batch_size)
    sources.probabilities = _held_to_size(answer.probabilities, card, sources).round(4)
    sources.embedding = answer.embeddings
    sources.shape_features = np.array([one.shape for one in inputs])
    labels = labels_of(sources.probabilities, card)
    # A longer source that is called Compact is flagged, and may well have a type.
    is_point = (labels == "Compact") & (sources.extent_arcsec < _POINT_BEAMS * card.beam_arcsec)
    add_fr_types(sources, card, labels, answer.frii, (sources.extent_arcsec > 0) & ~is_point)

    # The model's flags come first in a row, but where both raise one, the pixels' reason stands.
    from_pixels = sources.flags
    sources.flags = objects({} for _ in inputs)
    flag_shapes(sources, card, labels_of(answer.probabilities, card), answer.flags)
    _flag_opinions(sources, card, answer.opinions)
    for row, cutout in enumerate(sources.cutout):
        sources.flags[row] |= survey_flags(card, cutout.survey) | from_pixels[row]

    if crowded := [row for row, one in enumerate(inputs) if len(one.neighbours)]:
        without = [inputs[row].without(inputs[row].neighbours) for row in crowded]
        probabilities = _predicted(model, without, batch_size).probabilities
        probabilities = _held_to_size(probabilities, card, sources.take(crowded)).round(4)
        alone = labels.copy()
        alone[crowded] = labels_of(probabilities, card)
        reason = "without its neighbours, the source would be {}"
        sources.flag(Flag.CROWDED, alone != labels, reason, alone)


def _predicted(model: Model, inputs: Sequence[ModelInput], batch_size: int) -> Prediction:
    """Those with no sky view go together, since their batches skip the second network."""
    order = np.argsort([one.sky is None for one in inputs], kind="stable")
    batches = map(model.classify, batched((inputs[row] for row in order), batch_size))
    parts = zip(*batches, strict=True)
    return Prediction._make(np.concatenate(part)[order.argsort()] for part in parts)


def _flag_opinions(sources: SourceTable, card: Card, opinions: np.ndarray) -> None:
    """The source may lie between two classes, or the finder may have given it the wrong parts."""
    if opinions.size:
        own, sky = (labels_of(view, card) for view in opinions.swapaxes(0, 1))
        reason = "its own pixels look {}, but all the sky round its core looks {}"
        sources.flag(Flag.VIEWS_DIFFER, own != sky, reason, own, sky)


def labels_of(probabilities: np.ndarray, card: Card) -> np.ndarray:
    return objects(card.classes)[probabilities.argmax(axis=1)]


def add_fr_types(
    sources: SourceTable, card: Card, labels: np.ndarray, frii: np.ndarray, is_resolved: np.ndarray
) -> None:
    """A label of FRI or FRII is the type too. `frii` deals out what the other classes hold."""
    by_class = dict(zip(card.classes, sources.probabilities.T, strict=True))
    p_fri = by_class.get("FRI", 0.0)
    p_frii = by_class.get("FRII", 0.0)
    if frii.size:
        chance = p_frii + frii[:, 0] * (1 - p_fri - p_frii)
    elif {"FRI", "FRII"} <= by_class.keys():
        chance = (p_frii + 1e-9) / (p_fri + p_frii + 2e-9)
    else:
        chance = np.full(sources.size, np.nan)
    is_frii = np.where(np.isin(labels, ["FRI", "FRII"]), labels == "FRII", chance > 0.5)
    has_type = is_resolved & np.isfinite(chance)
    sources.fr_type = np.select([~has_type, is_frii], ["", "FRII"], "FRI").astype(object)
    confidence = np.where(is_frii, chance, 1 - chance).clip(0, 1).round(4)
    sources.fr_confidence = np.where(has_type, confidence, np.nan)


def _held_to_size(probabilities: np.ndarray, card: Card, sources: SourceTable) -> np.ndarray:
    """Give the likeliest other class, where a source's size rules out the model's own answer.

    A model may see only the core of a large source. In a coarse image, it may take the many
    neighbours of a point for its lobes.
    """
    is_point = np.isin(card.classes, card.point_like)
    if card.resolved_arcsec is None or is_point.all() or not is_point.any():
        return probabilities
    beam_ratio = np.array([cutout.survey.beam_ratio for cutout in sources.cutout])
    sizes = sources.extent_arcsec / beam_ratio
    says_point = is_point[probabilities.argmax(axis=1)]
    is_under_a_beam = (beam_ratio > _SEEN_BEAM_RATIO) & (sizes < card.beam_arcsec)
    is_wrong = np.where(says_point, sizes > _NO_POINT * card.resolved_arcsec, is_under_a_beam)
    is_other_kind = is_point != says_point[:, None]
    rest = np.where(is_other_kind, probabilities + 1e-9, 0)
    return np.where(is_wrong[:, None], rest / rest.sum(axis=1, keepdims=True), probabilities)


def survey_flags(card: Card, survey: Survey) -> Flags:
    """Flag an image that is unlike all those that the model learnt from."""
    if any(is_alike(survey, taught, card.beam_arcsec) for taught in card.taught_on):
        return {}
    taught = " and ".join(map(str, card.taught_on))
    return {Flag.OTHER_SURVEY: f"the image is from {survey}, and the model for {taught}"}


@lru_cache(64)
def is_alike(one: Survey, other: Survey, model_beam_arcsec: float) -> bool:
    def within(ratio: float, *values: float) -> bool:
        return max(values) <= ratio * min(values)

    widths = list(zip(one.beam[:2], other.beam[:2], strict=True)) if one.is_beam_known else []
    return (
        (one.name.casefold(), one.is_beam_known) == (other.name.casefold(), other.is_beam_known)
        and all(within(_FINE_BEAM_RATIO, *pair) for pair in widths)
        and all(within(_SEEN_BEAM_RATIO, *np.maximum(pair, model_beam_arcsec)) for pair in widths)
        and (not one.mhz or not other.mhz or within(_FREQUENCY_RATIO, one.mhz, other.mhz))
    )


def flag_shapes(sources: SourceTable, card: Card, labels: np.ndarray, chances: np.ndarray) -> None:
    """Flag the sources that have none of the model's classes, or do not show which."""
    is_point_like = np.isin(labels, card.point_like)
    raised = dict.fromkeys(NETWORK_FLAGS, np.zeros(sources.size, bool))
    for flag, chance in zip(NETWORK_FLAGS, chances.T, strict=False):
        raised[flag] = chance.astype(float) > card.doubts.get(flag, 1)
    is_weak = sources.peak_sigma <= _STRONGEST_ARTEFACT_SIGMA
    raised[Flag.ARTEFACT] = raised[Flag.ARTEFACT] & is_weak
    if Flag.MARGINAL in card.doubts:
        is_marginal = chances[:, 0] > card.doubts[Flag.MARGINAL]
        sources.flag(Flag.MARGINAL, is_marginal, REASONS[Flag.MARGINAL])
    # A point should be indistinct, and a disc is better called unfamiliar.
    raised[Flag.INDISTINCT] = raised[Flag.INDISTINCT] & ~is_point_like & ~raised[Flag.UNFAMILIAR]
    for flag, where in raised.items():
        sources.flag(flag, where, REASONS[flag])
    if card.resolved_arcsec is None:
        return
    beam_ratio = np.array([cutout.survey.beam_ratio for cutout in sources.cutout])
    least = beam_ratio * [card.least_arcsec.get(label, card.resolved_arcsec) for label in labels]
    size = sources.extent_arcsec
    is_clear = ~np.any(list(raised.values()), axis=0)
    reason = 'it is {:.0f}" long, but too faint or smooth to classify'
    sources.flag(Flag.INDISTINCT, is_clear & is_point_like & (size >= least), reason, size)
    reason = 'under {:.0f}", it is too small to classify'
    sources.flag(Flag.INDISTINCT, is_clear & ~is_point_like & (size < least), reason, least)
