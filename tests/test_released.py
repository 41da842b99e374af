"""What a released version stored still opens whole. It made these files from simulated sky."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from radioclf import Classifier, Network, Position, evaluate, similar
from radioclf.images.cache import Cache
from radioclf.model.inputs import inputs_for
from radioclf.model.model import Model
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing.steps import PREPROCESSING
from radioclf.results.reading import read_results
from radioclf.results.threshold import thresholds_of
from radioclf.target import Target
from tests.helpers import HERE, PROBABILITY_COLUMNS, read_csv

FORMATS = ["csv", "tsv", "ecsv", "fits", "vot", "parquet"]


RELEASED = Path(__file__).parent / "released"


@pytest.fixture(autouse=True)
def stored(isolated):
    shutil.copytree(RELEASED / "0.2.0", ".", dirs_exist_ok=True)
    shutil.copytree(RELEASED / "0.3.0", "0.3.0")


@pytest.mark.parametrize("suffix", FORMATS)
def test_results(cli, suffix):
    rows = read_results(f"results.{suffix}")
    written = read_csv("results.csv")
    for column in ("id", "status", "label", "flags", "message", "model", "image_source"):
        assert rows.text(column) == [row[column] for row in written]
    expected = [[float(row[name] or 0) for name in PROBABILITY_COLUMNS] for row in written]
    assert rows.probabilities.tolist() == expected
    assert rows.source_of.tolist() == [0, 1, 2, 3, 2, 5, 6, 7]
    # The run's was 0.95. The column named threshold is the user's own, and holds 5.
    assert 0.9421 < thresholds_of(rows).used <= 0.961
    assert thresholds_of(rows).recorded == ([] if suffix in ("csv", "tsv") else [0.95])
    scores = evaluate(f"results.{suffix}", "simulated_as")
    assert (scores["rows"], scores["scored"], scores["accuracy"]) == (8, 5, 1)
    assert cli("report", f"results.{suffix}").code == 0
    assert Path("report.html").read_text().count('"url":"') == 5


def test_decisions():
    for scores in (evaluate("results.csv", "decisions.csv"), evaluate("decisions.csv")):
        assert scores["confusion"] == [[1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0]]
        assert scores["other_classes"] == {"Other": 1}
    for is_random, size in ((False, 0), (True, 2)):
        Path("two.csv").write_bytes(b"\n".join(Path("decisions.csv").read_bytes().split(b"\n")[:3]))
        found = evaluate("results.csv", "two.csv", truth_is_random=is_random)["fractions"]
        assert found["sample"] == size


def test_the_cache():
    classifier = Classifier(network=Network(offline=True))
    result = classifier.classify_position(*HERE)
    assert (result.label, result.image_source) == ("FRII", "FIRST cutout server")
    assert Cache(Path("cache")).limit == 2e9


def test_a_model_folder(cli):
    model = Model("tiny")
    stored = json.loads(Path("tiny/card.json").read_text())
    assert model.verify() < 1e-4
    (shown,) = cli("models", "tiny", "--json").rows
    assert shown.items() >= stored.items()
    assert model.card.point_like == ("Compact",)
    first = cli("classify", "catalogue.csv", "--images", "field.fits", "--model", "tiny", "--json")
    assert "in_training" in first.rows[0]["flags"]


@pytest.mark.parametrize("name", ["posed-views-1", "becker-1", "griese-becker-1"])
def test_each_preprocessing_shows_a_network_what_it_did(name):
    """One of the four sources is far brighter than the rest."""
    classifier = Classifier(images="field.fits")
    stored = np.load("inputs.npz")
    cutouts = (classifier.cutout(Position(*position)) for position in stored["positions"])
    inputs = PREPROCESSING[name](list(map(ModelInput, cutouts)), [128, 128, 1])
    np.testing.assert_allclose(inputs, stored[name], atol=1e-3)


@pytest.mark.parametrize("suffix", FORMATS)
def test_results_of_the_second_release(cli, suffix):
    path = f"0.3.0/results.{suffix}"
    written = read_csv("0.3.0/results.csv")
    rows = read_results(path)
    for column in ("status", "label", "flags", "message", "source_name", "assumptions"):
        assert rows.text(column) == [row[column] for row in written]
    for column in ("flux_mjy", "las_arcsec", "bend_deg", "size_kpc", "power_w_hz", "group_id"):
        np.testing.assert_equal(rows.result(column), [float(r[column] or "nan") for r in written])
    assert rows.source_of.tolist() == [0, 1, 2, 3, 2, 5, 6, 7]
    assert (thresholds_of(rows).recorded, evaluate(path, "simulated_as")["accuracy"]) == ([0.81], 1)
    assert cli("report", path).code == 0
    assert Path("report.html").read_text().count('"url":"') == 5
    ranked = similar(path, odd=True, output="odd.reg", model="0.3.0/shapes").table
    assert [int(one) for one in ranked["id"]] == [
        int(row["id"]) for row in read_csv("0.3.0/odd.csv")
    ]


def test_the_cache_of_the_second_release_is_still_counted_and_cleared():
    cache = Cache(Path("0.3.0/cache"))
    assert cache.usage()[1] > 1000
    assert cache.shrink(0) == 0


@pytest.mark.parametrize("release", ["0.3.0", "0.4.0"])
def test_an_adapted_model_gives_what_it_gave(release):
    assert Model(RELEASED / release / "shapes").verify() < 1e-4
    classifier = Classifier(RELEASED / release / "shapes", images="field.fits")
    found = classifier.survey().arrow.to_pylist()
    for now, then in zip(found, read_csv(RELEASED / release / "shaped.csv"), strict=True):
        assert all(now[name] == then[name] for name in ("model", "label", "source_name"))
        assert now["p_tailed"] == pytest.approx(float(then["p_tailed"]), abs=2e-4)


def test_the_steps_that_a_card_names_give_a_model_what_they_did():
    classifier = Classifier("0.3.0/shapes", images="field.fits")
    stored = np.load("0.3.0/inputs.npz")
    for place, views, shape in zip(*map(stored.get, ("positions", "views", "shape")), strict=True):
        source = classifier.pipeline.lookup.source(Target(Position(*place)))
        (shown,) = inputs_for(source, classifier.model.card)
        np.testing.assert_allclose(classifier.model.preprocess([shown])[0], views, atol=2e-3)
        np.testing.assert_allclose(shown.shape, shape, atol=1e-9)
