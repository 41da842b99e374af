import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

import radioclf
from radioclf import Classifier, Flag, RadioclfError
from radioclf.model.adapting import cross_validated
from radioclf.model.card import Card
from radioclf.model.classify import is_alike
from radioclf.model.model import Model
from radioclf.results.spellings import own_labels
from radioclf.sky.beam import Beam
from radioclf.sky.survey import Survey
from tests.helpers import field, read_csv, saved, written


@pytest.fixture
def labels(demo):
    table = Table.read(demo.labels)
    table["shape"] = table["shape"].astype("U40")
    return table


@pytest.fixture
def adapt(demo):
    def run(table, output="mine", truth="shape", **options):
        return radioclf.adapt(table, truth, output, **{"images": demo.labelled_field} | options)

    return run


def test_an_adapted_model_serves_every_command(cli, demo):
    teach = ("adapt", demo.labels, "--truth", "shape", "--images", demo.labelled_field)
    outcome = cli(*teach, "-o", "mine")
    assert (outcome.code, "36 sources, from FIRST" in outcome.out) == (0, True)
    card = Card.load(Path("mine"))
    assert card.classes == ("straight", "tailed")
    assert card.training["parent"] == Model().card.identity != card.identity
    assert card.scores["cross_validated"]["mpca"] > 0.9
    assert cli("models", "mine", "--verify").code == cli("models", "mine").code == 0

    cli("classify", demo.catalogue, "--images", demo.field, "--model", "mine", "-o", "new.csv")
    rows = read_csv("new.csv")
    assert [row["label"] for row in rows[3:12]] == ["straight"] * 6 + ["tailed"] * 3
    assert [row["status"] for row in rows[3:12]].count("ok") >= 8
    # It was never shown a point source, so it must not vouch for one.
    assert all("indistinct" in row["flags"] for row in rows[:3])
    meanings = "FRI=straight,FRII=straight,Bent=tailed"
    scores = cli(
        "evaluate", "new.csv", "--truth", "simulated_as", "--truth-map", meanings, "--json"
    )
    assert scores.rows["accuracy"] == 1
    assert cli("report", "new.csv").code == 0
    found = cli("survey", demo.labelled_field, "--model", "mine", "--json").rows
    assert sum("in_training" in row["flags"] for row in found) == 36
    assert np.nanmax(Classifier("mine").explain(saved(field()))) > 0


def test_it_is_set_beside_its_parent_where_the_classes_compare(adapt, labels):
    meanings = {"straight": "FR II", "tailed": "WAT"}
    assert adapt(labels, truth_map=meanings).scores["beats_parent"]  # It knows that half are FRIs.
    labels.remove_rows(slice(None, None, 4))
    adapted = adapt(labels, truth_map=meanings)
    assert adapted.card.classes == ("FR II", "WAT")
    assert adapted.scores["parent"]["sources"] == 27
    assert adapted.scores["beats_parent"] is False
    assert "has not beaten its parent" in adapted.warnings[0]
    assert (
        adapt(labels, truth_map={"straight": "NAT", "tailed": "WAT"}, output="tails").scores[
            "parent"
        ]
        is None
    )


def test_shuffled_labels_score_at_chance_and_nothing_is_ok(adapt, labels, demo):
    labels["shape"] = np.random.default_rng(0).permutation(labels["shape"])
    adapted = adapt(labels)
    low, high = adapted.scores["cross_validated"]["mpca_interval"]
    assert low < 0.5 < high + 0.1
    assert "has not beaten chance" in adapted.warnings[0]
    assert "ok" not in Classifier("mine", images=demo.field).survey().table["status"]


def test_cross_validation_does_not_see_the_sources_that_it_scores():
    random = np.random.default_rng(0)
    truth = np.arange(300) % 3
    right = cross_validated(random.normal(size=(300, 130)), truth).argmax(axis=1) == truth
    assert right.mean() == pytest.approx(1 / 3, abs=0.08)


def test_each_source_counts_once_however_the_table_is_kept(adapt, labels):
    plain = adapt(labels)
    messy = Table(np.concatenate([labels[::-1], labels[:6], labels[:2]]))
    messy["shape"][[3, 7]] = [f" {name.upper()}" for name in messy["shape"][[3, 7]]]
    messy["shape"][-1] = "N/A"
    messy["dec"][-2] += 0.04
    again = adapt(messy)
    assert again.left_out == {"with no source": 1, "on a source that another row has": 6}
    assert again.card.head == plain.card.head

    messy["shape"][36] = "tailed"
    assert adapt(messy).left_out["in conflict"] == 2


def test_results_with_saved_decisions_teach(cli, demo, labels):
    cli("classify", demo.labels, "--images", demo.labelled_field, "-o", "results.csv")
    decisions = Table.read("results.csv")[2:]
    decisions["reviewed_label"] = np.where(decisions["shape"] == "tailed", "Other", "FRII")
    decisions["ra_deg", "dec_deg", "peak_mjy", "reviewed_label"].write("decisions.csv")
    scores = cli("adapt", "results.csv", "--truth", "decisions.csv", "-o", "mine", "--json").rows
    assert scores["cross_validated"]["sources"] == 34
    assert list(scores["cross_validated"]["recall"]) == ["FRII", "Other"]
    assert scores["beats_chance"]


def test_class_names_stay_text(cli, demo, labels):
    names = {"straight": "<b>Été droit</b> [red]", "tailed": "=tête, queue"}
    labels["shape"] = [names[name] for name in labels["shape"]]
    labels.write("labels.parquet")
    images = ("--images", demo.labelled_field)
    assert "[red]" in cli("adapt", "labels.parquet", "--truth", "shape", *images, "-o", "m").out
    for output in ("out.csv", "out.fits"):
        cli("classify", "labels.parquet", *images, "--model", "m", "-o", output)
        assert cli("evaluate", output, "--truth", "shape", "--json").rows["accuracy"] == 1
    rows = read_csv("out.csv")
    assert {"p_b_ete_droit_b_red", "p_tete_queue"} < rows[0].keys()
    assert {row["label"] for row in rows} == {names["straight"], "'=tête, queue"}
    cli("report", "out.csv")
    assert "<b>Été" not in Path("report.html").read_text("utf-8")


def test_it_can_be_ok_on_the_survey_that_taught_it_and_on_no_other(adapt, labels, demo):
    def as_lotss(path, name):
        with fits.open(path) as hdus:
            hdus[0].header.update(SURVEY="LoTSS", BMAJ=6 / 3600, BMIN=6 / 3600, RESTFRQ=144e6)
            return saved(hdus, name)

    adapted = adapt(labels, images=as_lotss(demo.labelled_field, "taught.fits"))
    assert adapted.card.taught_on == [Survey("LoTSS", Beam(6, 6), 1.8, 144)]
    first = saved(field())
    classifier = Classifier("mine")
    assert classifier.classify_image(as_lotss(first, "lotss.fits")).status == "ok"
    assert Flag.OTHER_SURVEY in Classifier().classify_image("lotss.fits").flags
    assert 'the model for LoTSS (6", 144 MHz)' in classifier.classify_image(first).message
    assert Flag.ARTEFACT in adapted.card.doubts


@pytest.mark.parametrize(
    ("other", "is_like"),
    [
        (("vlass", 3.1, 2.2, 2988), True),
        (("VLASS", 6.5, 2.5, 3000), False),
        (("VLASS", 2.5, 2.5, 6000), False),
        (("VLASS", 2.5, 2.5, 0), True),
        (("FIRST", 5.4, 5.4, 1400), False),
    ],
)
def test_which_images_are_alike(other, is_like):
    name, *beam, mhz = other
    vlass = Survey("VLASS", Beam(2.5, 2.5), 1, 3000)
    assert is_alike(vlass, Survey(name, Beam(*beam), 1, mhz), 5.4) == is_like


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        (["a", "b"] * 6 + [""] * 24, r"too few labels \(6 a, 6 b\)"),
        (["a"] * 36, "two or more classes"),
        (["a", "b"] * 17 + ["c", "c"], '--truth-map "c="'),
        (list(map(str, range(36))), "is that the right column"),
    ],
)
def test_too_few_labels_are_refused_before_any_download(labels, shapes, cause):
    labels["shape"] = shapes
    with pytest.raises(RadioclfError, match=cause):
        radioclf.adapt(labels, "shape", "mine")
    assert not Path("mine").exists()


def test_a_class_whose_labels_are_all_lost_is_not_dropped_in_silence(adapt, labels):
    labels["shape"][:6] = "ring"
    labels["dec"][:6] = -40
    with pytest.raises(RadioclfError, match="0 ring; left out: 6 with no source"):
        adapt(labels)


def test_what_cannot_be_taught_or_written_is_refused(adapt, labels, demo):
    Path("papers").mkdir()
    written("draft", "papers/card.json")
    shutil.copytree(Model().folder, "trained")
    for options, cause in (
        ({"output": "papers"}, "no record of writing it"),
        ({"output": "trained"}, "no record of writing it"),
        ({"output": "papers/card.json"}, "is a file"),
        ({"output": "papers/card.json/deeper", "images": None}, "cannot write"),
        ({"output": "default"}, "a shipped model's name"),
        ({"truth": "colour"}, "no column 'colour'"),
        ({"model": "rgz"}, "gives no embeddings"),
        ({"images": demo.field}, "left out: 36 with no source"),
        ({"images": None}, "could not be fetched"),
    ):
        with pytest.raises(RadioclfError, match=cause):
            adapt(labels, **options)
    assert [path.name for path in Path("papers").iterdir()] == ["card.json"]


def test_a_head_that_does_not_fit_its_network_is_an_error(adapt, labels):
    path = adapt(labels).folder / "card.json"
    card = json.loads(path.read_text())
    del card["head"]["weights"][0]
    path.write_text(json.dumps(card))
    with pytest.raises(RadioclfError, match="does not fit"):
        Classifier("mine").classify_image(field())


def test_labels_are_read_as_people_write_them():
    cells = ["FR I", "FR I", "fr1", "WAT", "wat ", "WAT", "NAT", "?", "", "2", "2.0", "x"]
    expected = ["FR I"] * 3 + ["WAT"] * 3 + ["NAT", "", "", "2", "2", ""]
    assert own_labels(cells, {"X": ""}) == expected


def test_words_and_signs_can_be_classes():
    names = ["None", "unknown", "A", "A-", "A+", "1-2", "12", "B.1.1", "B.11"]
    assert own_labels([*names, "a −", "--", "NA"], {}) == [*names, "A-", "", ""]


def test_a_class_named_none_goes_through_every_command(cli, adapt, labels, demo):
    adapt(labels, truth_map={"straight": "None"})
    labels["shape"][labels["shape"] == "straight"] = "None"
    Classifier("mine", images=demo.labelled_field).classify_catalogue(labels, "out.csv")
    scores = cli("evaluate", "out.csv", "--truth", "shape", "--model", "mine", "--json").rows
    assert (list(scores["classes"]), scores["scored"]) == (["None", "tailed"], 36)


def test_a_model_of_other_classes_is_kept_and_refused_before_any_download(adapt, labels):
    card = adapt(labels).card
    with pytest.raises(RadioclfError, match=r"other classes \(straight, tailed\)"):
        adapt(labels, truth_map={"tailed": "bent"}, images=None)
    assert Card.load(Path("mine")) == card
    assert "bent" in adapt(labels, truth_map={"tailed": "bent"}, overwrite=True).card.classes


def test_it_starts_from_its_parent_and_never_ends_below_it(data):
    folder = data / "first_raw"
    index = Table.read(folder / "index.csv")
    results = Classifier(images=[folder / "mirabest", folder / "frdeep"]).classify_catalogue(index)
    table = results.table[np.isin(results.table["label"], ["FRI", "FRII", "Bent"])]
    truth = np.array(table["griese_label"])
    taught = np.hstack([np.flatnonzero(truth == name)[:9] for name in ("FRI", "FRII", "Bent")])
    adapted = radioclf.adapt(table[taught], "griese_label", "mine")
    assert adapted.scores["cross_validated"]["mpca"] >= adapted.scores["parent"]["mpca"]
    again = radioclf.adapt(table[taught], "griese_label", "again", model="mine")
    assert again.card.head["prior"]["head"] == adapted.card.head

    images = sorted(set(table["image_source"]) - {""})
    for model in ("mine", "again"):
        rows = Classifier(model, images=images).classify_catalogue(table["ra_deg", "dec_deg"]).table
        assert np.mean(rows["label"] == truth) > np.mean(table["label"] == truth) - 0.02
