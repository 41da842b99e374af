"""A checkpoint, or the mean of several, as a model folder."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from export.checkpoint import Checkpoint, mean_predictions
from export.folder import card_fields, write_model
from export.merge import MAX_BYTES, crop, mean_of, merged_outputs
from export.onnx import ExportError, check_parity, convert, outputs_of
from export.workers import keep_off_gpu, worker_pool
from radioclf.model.cnn import Outputs
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing.steps import PREPROCESSING
from radioclf.model.reference import reference_cutouts
from radioclf.sky.survey import FIRST

_LARGE_PARAMETERS = 20_000_000


def export_checkpoints(
    members: list[Checkpoint], folder: Path, description: str, **training: object
) -> None:
    """It is calibrated on the members' validation set, and its card gets their test scores.

    `training` is what the card should say of how it was made, such as the `command`.
    """
    _check(members)
    shape = max(member.input_shape for member in members)
    preprocessing = members[0].settings["preprocessing"]
    examples = PREPROCESSING[preprocessing](list(map(ModelInput, reference_cutouts(FIRST))), shape)
    training["data"] = members[0].record["data"]
    training["members"] = [member.settings for member in members]
    held_out = {
        "validation" if part == "valid" else f"{part}_test": mean_predictions(members, part)
        for part in members[0].parts
    }
    fields = card_fields(preprocessing, shape, training, held_out)
    write_model(folder, onnx_of(members, examples), description, members[0].trained_on, fields)


def _check(members: list[Checkpoint]) -> None:
    first = members[0]
    for member in members:
        if "valid" not in member.parts:
            raise ExportError(f"{member.folder} has no validation sources to be calibrated on")
        if member.settings["preprocessing"] != first.settings["preprocessing"]:
            raise ExportError(f"{first.folder} and {member.folder} take different preprocessing")
        if member.record["validated_on"] != first.record["validated_on"]:
            raise ExportError(
                f"{first.folder} and {member.folder} were validated on different sources, so "
                "their mean cannot be calibrated: take members of one experiment and seed"
            )
    if (size := 4 * sum(member.record["parameters"] for member in members)) > MAX_BYTES:
        raise ExportError(
            f"these weights come to {size / 1e9:.2f} GB, and an ONNX file holds under "
            f"{MAX_BYTES / 1e9:.2f}: leave some members out"
        )


def onnx_of(members: list[Checkpoint], examples: NDArray[np.float32]) -> bytes:
    """One network, or the mean of several, checked against Keras on the `examples`."""
    converted, expected = zip(*(_convert_apart(one, examples) for one in members), strict=True)
    if len(members) == 1:
        return converted[0]
    weights = mean_of(converted, list(examples.shape[1:]))
    del converted
    check_parity(weights, examples, merged_outputs(expected))
    return weights


def _convert_apart(member: Checkpoint, examples: NDArray[np.float32]) -> tuple[bytes, Outputs]:
    """TensorFlow holds on to a converted network until its process ends."""
    if member.record["parameters"] < _LARGE_PARAMETERS:
        return _convert(member, examples)
    if_killed = f"the process that converts {member.folder} died, perhaps for lack of memory"
    with worker_pool(1, keep_off_gpu, if_killed) as pool:
        return pool.submit(_convert, member, examples).result()


def _convert(member: Checkpoint, examples: NDArray[np.float32]) -> tuple[bytes, Outputs]:
    """The member as ONNX, and what Keras gives for the examples."""
    network = member.network()
    inputs = crop(examples, member.input_shape)
    return convert(network, inputs), outputs_of(network, inputs)
