import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from astropy.wcs import WCS

from catalogs import CLASSES
from radioclf import Classifier, RadioclfError
from radioclf.images.fits_file import FitsFile
from radioclf.model import runtime
from radioclf.model.card import Card, shipped_models
from radioclf.model.model import Model
from radioclf.model.model_input import ModelInput
from radioclf.sky.matching import SkyIndex
from tests.helpers import HERE, field, saved

SHIPPED = list(shipped_models())
BECKERS = ["convxpress", "mcrgnet", "rgz", "skaai"]


def has_cuda():
    try:
        return Model(gpu=True).provider == runtime.CUDA
    except RadioclfError:
        return False


@pytest.mark.parametrize("name", ["default", "ensemble"])
@pytest.mark.parametrize("side", [300, 167])
@pytest.mark.parametrize("label", CLASSES)
def test_turns_and_mirrors_change_no_probability(name, side, label):
    classifier = Classifier(name)
    hdu = field(label, side=side, peak_mjy=3)
    pixels = hdu.data
    answers = []
    for turns in range(8):
        hdu.data = np.rot90(pixels.T if turns >= 4 else pixels, turns)
        answers.append(classifier.classify_image(saved(hdu, f"{turns}.fits")).probabilities)
    assert all(answer == pytest.approx(answers[0], abs=2e-4) for answer in answers)


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("side", [300, 167])
def test_the_way_in_which_a_file_is_stored_changes_no_probability(name, side):
    classifier = Classifier(name)
    hdu = field(side=side, peak_mjy=3)
    expected = classifier.classify_image(hdu).probabilities
    wcs = WCS(hdu.header)
    flipped = hdu.header.copy()
    flipped["CDELT1"] *= -1
    flipped["CDELT2"] *= -1
    for stored in ((hdu.data[::-1, ::-1], flipped), (hdu.data.T, wcs.swapaxes(0, 1))):
        # Becker et al.'s models see 255 levels, and rounding can tip a pixel from one to the next.
        slack = 2e-3 if name in BECKERS else 2e-4
        assert classifier.classify_image(*stored).probabilities == pytest.approx(
            expected, abs=slack
        )


@pytest.mark.parametrize("name", SHIPPED)
def test_the_card_holds_the_score_that_the_model_gets(data, name):
    from training.data import griese

    model = Model(name)
    galaxies = griese.held_out_galaxies()
    probabilities = griese.predict(model, galaxies)
    right = (probabilities.argmax(axis=1) == griese.labels(galaxies)) & probabilities.any(axis=1)
    assert len(galaxies) == 400
    assert right.mean() == pytest.approx(model.card.scores["test"]["accuracy"], abs=0.003)
    assert model.trained_on.has([one.position for one in griese.training_galaxies()], 0).all()
    assert not model.trained_on.has([galaxy.position for galaxy in galaxies], 30).any()


def central_subimage(path):
    with FitsFile(path) as file:
        return file.central_subimage()[1]


@pytest.mark.parametrize("name", SHIPPED)
def test_a_raw_fits_gets_the_label_of_its_griese_image(data, name):
    from training.data import fields, griese

    classifier = Classifier(name)
    galaxies = griese.training_galaxies()
    raw = fields.fields_of("first_raw")
    rows = SkyIndex([one.position for one in galaxies]).nearest([one.centre for one in raw])
    model = classifier.model
    shown = [galaxies[row] for row in rows]
    if name in BECKERS:
        # These networks notice a shift of a pixel, so both images are centred on the true host.
        shown = [ModelInput(galaxy.cutout) for galaxy in shown]
        clipped = model.predict(model.preprocess(shown)).probabilities.argmax(axis=1)
        unclipped = [ModelInput(central_subimage(one.path)) for one in raw]
        labels = np.array(CLASSES)[
            model.predict(model.preprocess(unclipped)).probabilities.argmax(axis=1)
        ]
    else:
        clipped = griese.predict(model, shown).argmax(axis=1)
        labels = classifier.classify_images([one.path for one in raw]).table["label"]
    assert np.mean(labels == np.array(CLASSES)[clipped]) >= (0.92 if name == "default" else 0.9)


def test_a_target_accuracy_picks_the_lowest_threshold_that_reaches_it(cli):
    table = Model().card.threshold_table
    threshold = Classifier(target_accuracy=0.95).pipeline.threshold
    reached = [row["accuracy"] >= 0.95 for row in table if row["threshold"] <= threshold]
    assert reached == [False] * (len(reached) - 1) + [True]
    assert "the best is" in cli("classify", saved(field()), "--target-accuracy", 1).err


def test_models_lists_each_with_its_thresholds(cli):
    listing = cli("models").out
    for card in map(Card.load, shipped_models().values()):
        assert card.identity in listing
        assert f"* {card.threshold:.3f}" in listing
    assert [card["name"] for card in cli("models", "--json").rows] == SHIPPED
    assert SHIPPED == ["convxpress", "cutout", "default", "ensemble", "mcrgnet", "rgz", "skaai"]
    assert sum(file.stat().st_size for file in Model().folder.parent.glob("*/*")) < 49e6


def test_verify_passes_the_shipped_models_and_catches_other_outputs_or_weights(cli):
    assert [check["ok"] for check in cli("models", "--verify", "--json").rows] == [True] * len(
        SHIPPED
    )
    card = Path(shutil.copytree(Model().folder, "mine")) / "card.json"
    stored = json.loads(card.read_text())
    stored["reference"][2][1] += 0.002
    card.write_text(json.dumps(stored))
    outcome = cli("models", "mine", "--verify")
    assert (outcome.code, "up to 0.002 away" in outcome.out) == (1, True)
    Path("mine/model.onnx").write_bytes(b"other")
    assert "damaged or replaced" in cli("models", "mine", "--verify").out


def test_a_model_folder_with_no_reference_outputs_or_training_list_opens(cli):
    card = Path(shutil.copytree(Model().folder, "mine")) / "card.json"
    Path("mine/trained_on.csv").unlink()
    stored = json.loads(card.read_text())
    del stored["reference"]
    card.write_text(json.dumps(stored))
    assert Classifier("mine").classify_image(field()) == Classifier().classify_image(field())
    assert "the card has no reference outputs" in cli("models", "mine", "--verify").out


@pytest.mark.parametrize("rows", ["1,2,3\n4,5,6", "1\n2", "1,2\n3", "1,north"])
def test_a_damaged_training_list_is_refused(rows):
    folder = Path(shutil.copytree(Model().folder, "mine"))
    (folder / "trained_on.csv").write_text(f"ra_deg,dec_deg\n{rows}\n")
    with pytest.raises(RadioclfError, match="not a readable list of positions"):
        Model(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sha256": "0" * 64}, "damaged or replaced"),
        ({"format_version": 4}, "newer radioclf"),
        ({"preprocessing": "other"}, "needs preprocessing"),
        ({"classes": ["a", "b"]}, "one bias for each class"),
        ({"classes": ["a", "b", "c", "A"]}, "a name of its own"),
        ({"format_version": None}, "not a readable model card"),
    ],
)
def test_a_model_folder_is_checked(change, cause):
    card = Path(shutil.copytree(Model().folder, "mine")) / "card.json"
    assert Model("mine").card == Model().card
    card.write_text(json.dumps(json.loads(card.read_text()) | change))
    with pytest.raises(RadioclfError, match=cause):
        Model("mine")


@pytest.mark.skipif(has_cuda(), reason="needs a machine without CUDA")
@pytest.mark.parametrize("command", [("classify", "--ra", 1, "--dec", 1), ("benchmark",)])
def test_gpu_never_falls_back_to_the_cpu(cli, command):
    outcome = cli(*command, "--gpu", "--json")
    assert (outcome.code, outcome.out) == (1, "")
    assert "no usable GPU" in outcome.err
    assert 'pip install ".[gpu]"' in outcome.err


@pytest.mark.skipif(not has_cuda(), reason="needs CUDA")
@pytest.mark.parametrize("name", SHIPPED)
def test_cuda_agrees_with_the_cpu(demo, name):
    cpu, gpu = (
        Classifier(name, images=demo.field, gpu=gpu).classify_catalogue(demo.catalogue)
        for gpu in (False, True)
    )
    assert gpu.provenance["provider"] == runtime.CUDA
    for column in ("p_compact", "p_fri", "p_frii", "p_bent"):
        np.testing.assert_allclose(gpu.table[column][:12], cpu.table[column][:12], atol=2e-4)


@pytest.mark.parametrize("name", ["cutout", *BECKERS])
def test_a_cutout_model_is_centred_on_each_row_and_its_source_is_still_measured(name):
    classifier = Classifier(name, images=saved(field("FRI", angle_deg=0)))
    results = [classifier.classify(HERE.moved(step)) for step in (0, 12, -25)]
    assert len({one.p_fri for one in results}) == 3
    assert len({(one.source_name, one.flux_mjy) for one in results}) == 1
    assert results[0].flux_mjy > 0
    assert np.nanmax(classifier.explain(HERE)) > 0.01
