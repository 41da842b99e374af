"""The last steps of a model's graph: calibration, and a cutout model's verdicts."""

import numpy as np

from export.graphs.frame import add_blanks
from export.graphs.graph import Graph
from radioclf.model.card import Card
from radioclf.status import NETWORK_FLAGS, Flag


def give_probabilities(graph: Graph, card: Card) -> None:
    """Calibrate ``uncalibrated``, and give both."""
    graph.add(
        """
        positive = Add(uncalibrated, tiny)
        logits = Log(positive)
        tempered = Div(logits, temperature)
        biased = Add(tempered, bias)
        probabilities = Softmax(biased)
        """,
        tiny=1e-30,
        temperature=float(card.calibration["temperature"]),
        bias=np.array(card.calibration["bias"], float),
    )
    graph.give("probabilities", len(card.classes))
    graph.give("uncalibrated", len(card.classes))


def give_verdicts(graph: Graph, card: Card) -> None:
    """Give ``review``, ``has_source``, the flags and ``noise``.

    The graph must hold ``doubts`` if the card has levels for them, and else ``is_detected``.
    """
    add_blanks(graph, card.input_shape[0])
    flags = [Flag.PARTLY_BLANK]
    if card.doubts:
        flags += _add_doubts(graph, card)
    graph.add(
        """
        noise = Reshape(rms, flat)
        has_noise = Reshape(shows_noise, flat)
        has_source = And(is_detected, has_noise)
        has_none = Not(has_source)
        confidence = ReduceMax<axes = [1], keepdims = 0>(probabilities)
        is_unsure = Less(confidence, threshold)
        doubtful = Or(has_none, is_unsure)
        """,
        flat=[-1],
        threshold=float(card.threshold),
    )
    so_far = "doubtful"
    for flag in flags:
        graph.add(f"{so_far}_or_{flag} = Or({so_far}, {flag})")
        so_far = f"{so_far}_or_{flag}"
    graph.add(f"review = Identity({so_far})")
    for name in ("review", "has_source", *flags):
        graph.give(str(name), is_boolean=True)
    graph.give("noise")


def _add_doubts(graph: Graph, card: Card) -> list[Flag]:
    for column, flag in enumerate(NETWORK_FLAGS):
        graph.add(f"p_{flag} = Gather<axis = 1>(doubts, column)", column=column)
    # A point should be indistinct, and a disc is better called unfamiliar.
    graph.add(
        """
        is_detected = LessOrEqual(p_artefact, artefact_level)
        marginal = Greater(p_artefact, marginal_level)
        unfamiliar = Greater(p_unfamiliar, unfamiliar_level)
        label = ArgMax<axis = 1, keepdims = 0>(probabilities)
        is_point = Gather(point_like, label)
        is_excused = Or(is_point, unfamiliar)
        needs_structure = Not(is_excused)
        lacks_structure = Greater(p_indistinct, indistinct_level)
        indistinct = And(needs_structure, lacks_structure)
        """,
        point_like=np.isin(card.classes, card.point_like),
        **{f"{flag}_level": float(level) for flag, level in card.doubts.items()},
    )
    return [Flag.MARGINAL, Flag.INDISTINCT, Flag.UNFAMILIAR]
