"""Each model's file, used as ``docs/onnx.md`` says, with none of radioclf round it."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import pytest
from astropy.io import fits

from catalogs import CLASSES
from export.graphs.graph import network_in
from radioclf.images.noise import noise_rms
from radioclf.model import runtime
from radioclf.model.card import Card, shipped_models
from radioclf.model.cnn import OnnxCnn
from radioclf.model.model import Model
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing import becker
from radioclf.model.probabilities import calibrate
from radioclf.model.reference import reference_cutouts
from radioclf.sky.survey import FIRST
from tests.helpers import field, labeller

MANUAL = (Path(__file__).parents[1] / "docs/onnx.md").read_text("utf-8")
FOLDERS = shipped_models()
CUTOUT = FOLDERS["cutout"] / "model.onnx"
CUTOUT_MODELS = [name for name, folder in FOLDERS.items() if Card.load(folder).takes_cutouts]


@cache
def session_of(name):
    return runtime.open_session((FOLDERS[name] / "model.onnx").read_bytes(), False, 1)


def run(name, *arrays):
    session = session_of(name)
    outputs = session.run(None, {session.get_inputs()[0].name: np.array(arrays, np.float32)})
    return dict(zip((one.name for one in session.get_outputs()), outputs, strict=True))


@pytest.fixture(scope="module")
def real_cutouts(data):
    """Of two sizes, and with the few that have blanks."""
    files = sorted(data.glob("first_raw/*/*.fits"))
    return files[::8] + [one for one in files if not np.nan_to_num(fits.getdata(one)).all()]


def node_modules():
    folders = map(Path, filter(None, os.environ.get("NODE_PATH", "").split(os.pathsep)))
    found = next((one for one in folders if (one / "onnxruntime-web").is_dir()), None)
    if not (found and shutil.which("node")):
        pytest.skip("needs Node, and onnxruntime-web in NODE_PATH")
    return found


@pytest.mark.parametrize("language", ["js", "python"])
def test_the_manuals_programs_give_the_products_answers(real_cutouts, language):
    (program,) = re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    assert "radioclf" not in program
    command = [sys.executable, "label.py"]
    if language == "js":
        Path("node_modules").symlink_to(node_modules())
        command = ["node", "label.mjs"]
    Path(command[1]).write_text(program)
    printed = subprocess.check_output([*command, CUTOUT, *real_cutouts], text=True, timeout=200)
    *probabilities, review, has_source = np.loadtxt(printed.splitlines()).T

    results = list(map(labeller().classify_image, real_cutouts))
    assert has_source.tolist() == [bool(one.label) for one in results]
    assert review.tolist() == [one.status != "ok" for one in results]
    assert 5 < review.sum() < len(review) - 5
    expected = [list(one.probabilities.values()) for one in results if one.label]
    np.testing.assert_allclose(np.transpose(probabilities)[has_source > 0], expected, atol=1e-3)


def test_the_examples_beside_the_file_are_what_it_gives():
    stored = json.loads((FOLDERS["cutout"] / "examples.json").read_text())
    outputs = run("cutout", *np.array(stored["inputs"]["pixels"], float))
    assert outputs.keys() == stored["outputs"].keys()
    for name, values in outputs.items():
        np.testing.assert_allclose(values * 1.0, stored["outputs"][name], atol=stored["tolerance"])
    assert outputs["has_source"].tolist() == [True] * 5 + [False]
    assert outputs["partly_blank"].tolist() == [False] * 4 + [True, False]


@pytest.mark.parametrize("name", FOLDERS)
def test_a_file_is_standard_and_says_what_the_card_and_the_manual_say(name):
    model = onnx.load(FOLDERS[name] / "model.onnx")
    onnx.checker.check_model(model)
    assert {node.domain for node in model.graph.node} == {""}
    card = Card.load(FOLDERS[name])
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    assert metadata["version"] == card.identity
    assert json.loads(metadata["classes"]) == list(CLASSES)
    assert json.loads(metadata["threshold"]) == card.threshold
    assert json.loads(metadata["pixel_arcsec"]) == 1.8
    assert "Becker, White & Helfand" in metadata["citation"]
    names = [*metadata, *(value.name for value in (*model.graph.input, *model.graph.output))]
    assert [one for one in names if f"`{one}`" not in MANUAL] == []


@pytest.mark.parametrize("name", FOLDERS)
def test_a_file_holds_its_cards_calibration(name):
    model = Model(name)
    outputs = run(name, *model.preprocess(list(map(ModelInput, reference_cutouts(FIRST)))))
    expected = calibrate(outputs["uncalibrated"], **model.card.calibration)
    np.testing.assert_allclose(outputs["probabilities"], expected, atol=1e-5)
    assert abs(expected - outputs["uncalibrated"]).max() > 0.01


@pytest.mark.parametrize("name", CUTOUT_MODELS)
def test_blanks_empty_sky_and_lost_noise_are_for_review(name):
    point = field("Compact", peak_mjy=50).data
    blanks = np.array([point] * 3)
    blanks[:, :, :135] = np.array([np.nan, np.inf, 0])[:, None, None]
    lost = [point.clip(0), point + 0.01, np.zeros_like(point), np.full_like(point, np.nan)]
    outputs = run(name, point, *blanks, field(None).data, *lost)
    assert all(np.isfinite(values).all() for values in outputs.values())
    assert outputs["has_source"].tolist() == [True] * 4 + [False] * 5
    assert outputs["partly_blank"][:5].tolist() == [False, True, True, True, False]
    assert outputs["review"][1:].all()
    np.testing.assert_allclose(outputs["noise"][:5], FIRST.rms_jy, rtol=0.1)
    assert not outputs["noise"][5:].any()
    np.testing.assert_allclose(*outputs["probabilities"][[[1, 2], [2, 3]]], atol=1e-6)


@pytest.mark.parametrize("label", CLASSES)
def test_cutout_gives_one_answer_for_any_turn_mirror_unit_or_size(label):
    pixels = field(label, angle_deg=25).data
    turned = [np.rot90(side, turns) for side in (pixels, pixels.T) for turns in range(4)]
    first, *others = run("cutout", *turned, 1e3 * pixels)["probabilities"]
    others += [run("cutout", pixels[86:-86, 20:-20])["probabilities"][0]]
    assert CLASSES[first.argmax()] == label
    np.testing.assert_allclose(others, [first] * len(others), atol=1e-4)


def test_the_graphs_noise_is_the_usual_one_on_real_sky(real_cutouts):
    images = [one for one in map(fits.getdata, real_cutouts) if np.nan_to_num(one).all()]
    ratios = [run("rgz", one)["noise"][0] / noise_rms(one) for one in images]
    assert np.percentile(ratios, [10, 90]) == pytest.approx([1, 1], abs=0.06)


@pytest.mark.parametrize(("name", "side"), [("rgz", 128), ("mcrgnet", 300)])
def test_beckers_files_show_their_networks_what_those_learnt_from(data, name, side):
    from training.data import griese

    cutouts = [galaxy.cutout for galaxy in griese.training_galaxies()[::60]]
    network = OnnxCnn(network_in((FOLDERS[name] / "model.onnx").read_bytes()))
    expected = network.run(np.stack([becker.clipped_and_thresholded(c, side) for c in cutouts]))
    outputs = run(name, *(cutout.pixels for cutout in cutouts))
    np.testing.assert_allclose(outputs["uncalibrated"], expected["probabilities"], atol=1e-4)
