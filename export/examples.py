"""Simulated inputs of a cutout model with their outputs, for checking any runtime against."""

import json
from pathlib import Path

import numpy as np

from radioclf.model.frame import frames_of
from radioclf.model.model import Model
from radioclf.model.reference import TOLERANCE, reference_cutouts
from radioclf.sky.survey import FIRST
from radioclf.system.files import replacing

EXAMPLES_FILE = "examples.json"

# Smaller than a frame, so that they try its padding too, and the file stays small.
_SIDE = 72
_DECIMALS = 5


def write_examples(folder: Path) -> None:
    """There is a source of each class, then one with blanks beside it, then empty sky."""
    cutouts = reference_cutouts(FIRST)[:4]
    sources = frames_of(cutouts, _SIDE)
    partly_blank = sources[0].copy()
    partly_blank[:, : _SIDE // 4] = np.nan
    empty = cutouts[0].pixels[:_SIDE, :_SIDE]
    pixels = (np.array([*sources, partly_blank, empty], float) * FIRST.rms_jy).round(_DECIMALS)
    outputs = Model(folder).cnn.run(pixels.astype(np.float32))
    stored = {
        "tolerance": TOLERANCE,
        "inputs": {"pixels": np.where(np.isnan(pixels), np.array(None), pixels).tolist()},
        "outputs": {name: values.tolist() for name, values in outputs.items()},
    }
    with replacing(folder / EXAMPLES_FILE) as temporary:
        temporary.write_text(json.dumps(stored, separators=(",", ":")) + "\n", "utf-8")
