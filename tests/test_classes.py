"""Models with other classes than the shipped four."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper, numpy_helper

from radioclf import Classifier, evaluate
from radioclf.model.calibration import calibrated_fields
from radioclf.model.model import Model
from radioclf.result import probability_columns
from tests.helpers import field, saved

TWO = ("point", "$\\extended$")
SIX = ("<b>dot</b>", "FR I", "FR-I", "=doublé", "[red]Ω", "total")
# How the default's four classes are shared among the new ones, and which are then the labels.
SHARES = {
    TWO: ([[1, 0], [0, 1], [0, 1], [0, 1]], [0, 1, 1, 1]),
    SIX: (np.eye(6)[[0, 1, 3, 4]] * 0.94 + 0.01, [0, 1, 3, 4]),
}


@pytest.fixture(params=[TWO, SIX], ids=["two", "six"])
def classes(request):
    """Writes the model folder ``mine``."""
    default = Model()
    names = request.param
    network = onnx.load(default.folder / "model.onnx")
    graph = network.graph
    graph.initializer.append(numpy_helper.from_array(np.float32(SHARES[names][0]), "shares"))
    graph.node.append(helper.make_node("MatMul", ["probabilities", "shares"], ["mine"]))
    del graph.output[:]
    graph.output.append(helper.make_tensor_value_info("mine", onnx.TensorProto.FLOAT, None))
    Path("mine").mkdir()
    onnx.save(network, "mine/model.onnx")

    random = np.random.default_rng(0)
    probabilities = random.dirichlet([0.2] * len(names), 3000)
    truth = random.multinomial(1, probabilities).argmax(axis=1)
    replace(
        default.card,
        name="mine",
        classes=names,
        point_like=names[:1],
        sha256=hashlib.sha256(Path("mine/model.onnx").read_bytes()).hexdigest(),
        scores={},
        reference=None,
        doubts={},
        **calibrated_fields(truth, probabilities, names),
    ).save(Path("mine"))
    return names


@pytest.mark.parametrize("suffix", ["csv", "fits", "vot", "parquet"])
def test_classify_report_and_evaluate(cli, demo, classes, suffix):
    output = f"results.{suffix}"
    expected = [classes[k] for k in SHARES[classes][1]]
    command = ("classify", demo.catalogue, "--images", demo.field, "--model", "mine")
    rows = cli(*command, "-o", output, "--json").rows
    assert [row["label"] for row in rows[:12]] == np.repeat(expected, 3).tolist()
    assert sum(name.startswith("p_") for name in rows[0]) == len(classes)

    codes = dict(zip(("Compact", "FRI", "FRII", "Bent"), expected, strict=True))
    for model in ("mine", None):
        scores = evaluate(output, "simulated_as", codes, model)
        assert (scores["scored"], scores["accuracy"]) == (12, 1)
        assert np.shape(scores["confusion"]) == (len(classes), len(classes))
        assert cli("report", output, *(["--model", model] if model else [])).code == 0


def test_every_name_is_shown_as_it_is(cli, demo, classes):
    shown = cli("classify", saved(field()), "--model", "mine", "--plot", "a.png", "--explain").out
    assert all(name in shown for name in classes)
    Classifier("mine", images=demo.field).classify_catalogue(demo.catalogue, "results.csv")
    truth = ("--truth", "simulated_as", "--truth-map", f"Compact={classes[0]}")
    shown = cli("evaluate", "results.csv", *truth, "--model", "mine", "--plot", "b.png").out
    assert all(name in shown for name in classes)
    assert cli("models", "mine").code == 0


def test_the_card_says_which_class_may_be_faint(classes):
    result = Classifier("mine", threshold=0).classify_image(field("Compact", peak_mjy=1.3))
    assert (result.label, result.flags, result.status) == (classes[0], ("faint",), "ok")


@given(st.lists(st.text(max_size=6), min_size=2, max_size=6, unique=True))
def test_any_classes_get_distinct_plain_columns(names):
    columns = probability_columns(tuple(names))
    assert len(set(columns)) == len(names)
    assert all(column.isascii() and column.isidentifier() for column in columns)
