"""``python -m export``, on checkpoints of untrained networks."""

import signal
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from export import assemble, onnx
from export.__main__ import export
from export.checkpoint import RECORD_FILE, Checkpoint, write_json
from radioclf import Classifier, Flag, Position, RadioclfError
from radioclf.model.cnn import OnnxCnn
from radioclf.model.model import Model
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing import becker
from radioclf.model.probabilities import calibrate
from tests.helpers import field, saved
from training.networks.architectures import ARCHITECTURES

TRAINED_ON = Position(150, 20)


def untrained(key, side, validated_on=(10, 10), **record):
    folder = Path(f"{key}-{side}")
    folder.mkdir()
    predictions = np.arange(40) % 4, np.random.default_rng(0).dirichlet([1] * 4, 40)
    network = ARCHITECTURES[key].build(side)
    stored = Checkpoint(folder).save(
        network, {"valid": predictions}, [TRAINED_ON], [Position(*validated_on)], "None."
    )
    settings = {"architecture": key, "preprocessing": "becker-1"}
    write_json(folder / RECORD_FILE, stored | {"settings": settings, "seconds": 0} | record)
    return folder


def test_an_ensemble_of_different_crops_is_the_mean_of_its_members(monkeypatch):
    # So that their dense layers go the way of VGG's.
    monkeypatch.setattr(onnx, "_LARGE_WEIGHT", 1000)
    members = [untrained("H", 96), untrained("RGZ", 99)]
    export(members, Path("mean"))
    model = Model("mean")
    cutout = Classifier().cutout(saved(field()))
    inputs = becker.thresholded(cutout, 99)[None]
    crops = (inputs[:, 2:98, 2:98], inputs)
    mean = np.mean([Checkpoint(m).network()(x) for m, x in zip(members, crops, strict=True)], 0)
    alone = OnnxCnn(Path("mean/model.onnx").read_bytes()).run(cutout.pixels[None])
    np.testing.assert_allclose(alone["uncalibrated"], mean, atol=1e-5)
    product = model.classify([ModelInput(cutout)]).probabilities
    np.testing.assert_allclose(product, calibrate(mean, **model.card.calibration), atol=1e-5)

    trained_on = saved(field(position=TRAINED_ON), "seen.fits")
    assert Flag.IN_TRAINING in Classifier("mean").classify_image(trained_on).flags


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"validated_on": (20, 20)}, "validated on different sources"),
        ({"parameters": 600_000_000}, r"an ONNX file holds under 2\.13"),
        ({"parts": []}, "no validation sources"),
    ],
)
def test_ensembles_that_cannot_be_made_are_refused(other, cause):
    with pytest.raises(RadioclfError, match=cause):
        export([untrained("CNs", 32), untrained("CNs", 48, **other)], Path("mean"))
    assert not Path("mean").exists()


def test_an_unfinished_checkpoint_is_refused():
    folder = untrained("CNs", 32)
    write_json(folder / RECORD_FILE, {"settings": {}})
    with pytest.raises(RadioclfError, match="no finished checkpoint"):
        export([folder], Path("model"))


def test_a_conversion_that_is_killed_gives_a_message(monkeypatch):
    monkeypatch.setattr(assemble, "keep_off_gpu", partial(signal.raise_signal, signal.SIGKILL))
    with pytest.raises(RadioclfError, match="converts CNs-32 died, perhaps for lack of memory"):
        export([untrained("CNs", 32, parameters=50_000_000)], Path("model"))
    assert not Path("model").exists()
