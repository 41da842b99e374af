"""Averaging over networks, and over mirror images of their input."""

from collections.abc import Sequence

import keras
from keras import ops


def averaged(
    networks: Sequence[keras.Model], mirrors: Sequence[tuple[int, ...]] = ((),)
) -> keras.Model:
    """Probabilities from the mean logits of `networks`. Each of `mirrors` lists axes to flip."""
    inputs = keras.Input(networks[0].input_shape[1:])
    versions = [ops.flip(inputs, axes) if axes else inputs for axes in mirrors]
    logits = [
        keras.Model(network.input, network.output, name=f"member{number}_{index}")(version)
        for number, network in enumerate(networks)
        for index, version in enumerate(versions)
    ]
    return keras.Model(inputs, ops.softmax(sum(logits[1:], logits[0]) / len(logits)))
