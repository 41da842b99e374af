"""A bare network as the file that ships: with its preprocessing, calibration and metadata."""

import hashlib
import json
from dataclasses import replace

from export.graphs import becker, sky_views
from export.graphs.answers import give_probabilities, give_verdicts
from export.graphs.frame import framed
from export.graphs.graph import Graph
from radioclf.model.card import FORMAT_VERSION, IN_GRAPH, Card
from radioclf.model.inputs import ON_POSITION
from radioclf.model.preprocessing.becker import FRAME_PIXELS
from radioclf.model.preprocessing.steps import OF_OWN_PIXELS

CITATION = (
    "The radioclf developers, radioclf: morphological classification of VLA FIRST radio sources. "
    "Please also cite the FIRST survey (Becker, White & Helfand 1995) and the training data."
)


def packaged(network: bytes, card: Card) -> tuple[bytes, Card]:
    """`card` describes the bare network. Returns the file, and the card that describes that."""
    if card.preprocessing in OF_OWN_PIXELS:
        graph = _of_source_model(network, card)
    else:
        graph, card = _of_cutout_model(network, card)
    # Results name the network, as they did when a file held nothing else.
    card = replace(card, version=_hash(network), format_version=FORMAT_VERSION)
    weights = graph.serialised(_metadata(card))
    return weights, replace(card, sha256=_hash(weights))


def _of_source_model(network: bytes, card: Card) -> Graph:
    graph = Graph("inputs", card.input_shape)
    outputs = graph.add_network(network, "inputs")
    graph.add("uncalibrated = Identity(network_probabilities)")
    give_probabilities(graph, card)
    for name in outputs:
        if name != "probabilities":
            graph.add(f"{name} = Identity(network_{name})")
            graph.give(name, f"{name}_size")
    return graph


def _of_cutout_model(network: bytes, card: Card) -> tuple[Graph, Card]:
    if card.preprocessing == sky_views.SKY_VIEWS:
        side = sky_views.FRAME_PIXELS
        graph = framed(side)
        others = sky_views.add_network(graph, network)
    else:
        side = FRAME_PIXELS
        graph = framed(side)
        is_clipped = {"becker-1": False, "griese-becker-2": True}[card.preprocessing]
        others = becker.add_network(graph, network, card.input_shape[0], is_clipped=is_clipped)
    card = replace(
        card,
        input_shape=[side, side],
        preprocessing=IN_GRAPH,
        centring=ON_POSITION,
        training=card.training | {"preprocessing": card.preprocessing},
    )
    give_probabilities(graph, card)
    give_verdicts(graph, card)
    for name in others:
        graph.give(name, f"{name}_size")
    return graph, card


def _metadata(card: Card) -> dict[str, str]:
    """Lists and numbers are written as JSON."""
    entries = {
        "version": card.identity,
        "description": card.description,
        "kind": "cutout" if card.takes_cutouts else "source",
        "classes": card.classes,
        "threshold": card.threshold,
        "pixel_arcsec": card.pixel_arcsec,
        "beam_arcsec": card.beam_arcsec,
        "input_shape": card.input_shape,
        "citation": CITATION,
        "training_data": card.training["data"],
        "terms": card.training["terms"],
    }
    if not card.takes_cutouts:
        entries |= {"preprocessing": card.preprocessing, "mirror_below": card.mirror_below}
    return {key: one if isinstance(one, str) else json.dumps(one) for key, one in entries.items()}


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
