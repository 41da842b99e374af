"""Labels from the pixels at a position, with no source finding."""

import json
from pathlib import Path
from subprocess import PIPE
from unittest.mock import Mock

import numpy as np
import pytest

from benchmarks.loopback import cutout_at, sky
from catalogs import CLASSES
from radioclf import Classifier, Flag, Position, RadioclfError
from radioclf.model.frame import frames_of
from radioclf.model.model import Model
from radioclf.sources.background import Background
from tests.helpers import (
    ERROR_PAGE,
    HERE,
    catalogue_of,
    field,
    finish,
    labeller,
    read_csv,
    saved,
    start,
    written,
)
from tests.telescopes import Telescope

MEASURED = ("flux_mjy", "peak_mjy", "size_arcsec", "las_arcsec", "group_id", "components")


@pytest.mark.parametrize("label", CLASSES)
def test_a_file_gets_its_label_and_nothing_is_searched_or_measured(monkeypatch, label):
    image = saved(field(label))
    measured = Classifier("cutout").classify_image(image)
    monkeypatch.setattr(Background, "of", Mock(side_effect=AssertionError))
    result = labeller().classify_image(image)
    assert (result.label, result.position, result.survey) == (label, HERE, "FIRST")
    assert result.probabilities == pytest.approx(measured.probabilities, abs=0.03)
    assert Flag.LABELS_ONLY in result.flags
    assert bool(result.fr_type) == (label != "Compact")
    assert [result.cells[name] for name in MEASURED] == [None] * len(MEASURED)
    assert measured.flux_mjy > 0


@pytest.mark.parametrize("model", ["cutout", "rgz"])
def test_rows_on_a_mosaic_keep_their_order_at_any_batch_size(demo, model):
    whole, parted = (
        labeller(model, images=demo.field, batch_size=size).classify_catalogue(demo.catalogue).table
        for size in (32, 1)
    )
    assert list(whole["status"][12:]) == ["no_source", "no_coverage"]
    assert list(whole["label"][:3]) == ["Compact"] * 3
    if model == "cutout":
        assert np.mean(whole["label"][:12] == whole["simulated_as"][:12]) > 0.9
    assert list(parted["message"]) == list(whole["message"])
    np.testing.assert_allclose(parted["p_fri"][:12], whole["p_fri"][:12], atol=1.1e-4)


def test_downloads_are_labelled_and_a_failed_one_is_not_final(serve):
    server = serve("SKYVIEW", sky)
    places = [Position(180 + step, 30) for step in range(5)]
    rows = labeller().classify_catalogue(catalogue_of(places)).table
    assert len(server.requests) == 5
    assert all(rows["label"])
    assert list(rows["ra_deg"]) == [place.ra_deg for place in places]

    serve("SKYVIEW", cutout_at(HERE.moved(900), "FRII"))
    assert labeller().classify(HERE.moved(900)).label == "FRII"
    serve("SKYVIEW", ERROR_PAGE)
    failed = labeller().classify(HERE.moved(-900))
    assert (failed.status, failed.is_final) == ("fetch_failed", False)


def test_images_that_cannot_be_labelled_say_why():
    clipped, cut = field("Compact"), field("Compact")
    clipped.data = clipped.data.clip(1e-4)
    cut.data[:135] = np.nan
    files = [saved(clipped, "a.fits"), written("text", "b.fits"), saved(cut, "c.fits")]
    labeller().classify_images([*files, saved(field(None), "d.fits")], "out.csv")
    rows = read_csv("out.csv")
    assert [row["status"] for row in rows] == ["bad_input", "bad_input", "uncertain", "no_source"]
    assert "unclipped pixels" in rows[0]["message"]
    assert Flag.PARTLY_BLANK in rows[2]["flags"]
    assert (rows[3]["label"], Path(rows[3]["image_source"]).name) == ("", "d.fits")


@pytest.mark.parametrize(("beam", "pixel"), [(2.5, 0.8), (20, 5)])
def test_another_survey_is_brought_to_the_models_beam_and_is_never_ok(beam, pixel):
    telescope = Telescope((beam, beam, 0), pixel, side=320)
    result = labeller().classify_image(saved(telescope.image((telescope.at(159.5, 159.5), 20))))
    assert (result.label, result.status) == ("Compact", "uncertain")
    assert Flag.OTHER_SURVEY in result.flags


def test_first_on_other_pixels_is_regridded(data):
    for name in ("first_rgz_1.37arcsec.fits", "first_2.4arcsec.fits"):
        image = data / "fits_forms" / name
        alone, measured = (one.classify(image) for one in (labeller(), Classifier("cutout")))
        assert alone.probabilities == pytest.approx(measured.probabilities, abs=0.1)
        assert Flag.OTHER_SURVEY not in alone.flags


def test_a_threshold_replaces_the_files_own():
    image = saved(field("Compact"))
    assert labeller().classify(image).status == "ok"
    assert Flag.LOW_CONFIDENCE in labeller(threshold=1).classify(image).flags


def test_a_galaxy_that_it_learnt_from_is_flagged(data):
    image = min(data.glob("first_raw/mirabest/*.fits"))
    assert Flag.IN_TRAINING in labeller().classify(image).flags


def test_a_source_model_is_refused():
    with pytest.raises(RadioclfError, match="default needs source finding"):
        labeller("default")


def test_a_survey_is_refused(demo):
    with pytest.raises(RadioclfError, match="must find its sources"):
        labeller(images=demo.field).survey()


@pytest.fixture
def labels(cli, demo):
    outcome = cli(
        "classify", demo.catalogue, "--images", demo.field, "--labels-only", "-o", "l.csv"
    )
    assert (outcome.code, "are not grouped" in outcome.err) == (0, True)
    return read_csv("l.csv")


def test_the_command_uses_cutout_unless_it_is_given_another_model(cli, labels):
    assert {row["model"] for row in labels} == {Model("cutout").card.identity}
    assert [row["label"] for row in labels[:12]] == [row["simulated_as"] for row in labels[:12]]
    assert {(row["status"], row["flags"], row["flux_mjy"]) for row in labels[:12]} == {
        ("ok", "labels_only", "")
    }
    image = saved(field("FRII"))
    (row,) = cli("classify", image, "--labels-only", "--model", "rgz", "--json").rows
    assert (row["model"], row["label"]) == (Model("rgz").card.identity, "FRII")
    shown = cli("classify", image, "--labels-only", "--plot", "a.png", "--explain")
    assert (shown.code, "FRII" in shown.out, Path("a.png").is_file()) == (0, True, True)
    refused = cli("classify", image, "--labels-only", "--model", "default")
    assert (refused.code, "needs source finding" in refused.err) == (2, True)


def test_two_processes_give_the_rows_of_one(demo):
    places = [HERE.moved(complex(3 * n % 700, n % 500)) for n in range(810)]
    catalogue = catalogue_of(places)
    for workers in (1, 2):
        options = "--images", demo.field, "--labels-only", "--workers", workers
        assert finish(start("classify", catalogue, *options, "-o", f"{workers}.csv")).code == 0
    one, two = (read_csv(f"{workers}.csv") for workers in (1, 2))
    assert [(row["status"], row["label"]) for row in one] == [
        (r["status"], r["label"]) for r in two
    ]
    assert {"ok", "no_source"} <= {row["status"] for row in one}


def test_progress_with_labels_only_is_not_taken_for_a_whole_runs(serve):
    serve("SKYVIEW", cutout_at(HERE, "FRII"))
    catalogue = catalogue_of([HERE, HERE.moved(900)])
    assert labeller().classify_catalogue(catalogue, "out.csv").failures
    whole = Classifier("cutout", nvss=False).classify_catalogue(
        catalogue, "out.csv", overwrite=True
    )
    assert whole.table["flux_mjy"][0] > 0


def test_export_gives_positions_and_says_that_nothing_was_measured(cli, labels):
    for name in ("final.csv", "final.mrt", "final.tex", "final.reg"):
        assert cli("export", "l.csv", "-o", name, "--overwrite").code == 0
    final = read_csv("final.csv")
    assert [row["final_label"] for row in final] == [row["label"] for row in labels[:12]]
    assert labels[0]["source_name"] in Path("final.mrt").read_text()
    assert Path("final.reg").read_text().count("point=circle color=green") == 12
    methods = " ".join(Path("final.methods.txt").read_text().split())
    assert "For 12 sources, only the pixels at a given position were classified" in methods
    assert "found, measured" not in methods


def test_evaluate_and_report_take_each_row_for_a_source(cli, labels):
    scores = cli("evaluate", "l.csv", "--truth", "simulated_as", "--json").rows
    assert np.array_equal(scores["confusion"], 3 * np.eye(4))
    assert cli("report", "l.csv", "-o", "page.html").code == 0
    assert labels[0]["source_name"] in Path("page.html").read_text("utf-8")


def test_a_bare_array_gets_a_label_that_is_not_ok_and_no_position():
    result = labeller().classify_image(field("FRII").data)
    assert (result.label, result.status, result.position) == ("FRII", "uncertain", None)
    assert not result.source_name


def test_a_stream_is_labelled(demo):
    process = start("classify", "-", "--images", demo.field, "--labels-only", stdin=PIPE)
    first = read_csv(demo.catalogue)[0]
    out, _ = process.communicate(json.dumps(first) + "\n", timeout=100)
    row = json.loads(out)
    assert (row["label"], row["flags"], row["flux_mjy"]) == ("Compact", ["labels_only"], None)


def test_a_position_in_a_mosaic_gets_the_answer_of_its_own_cutout():
    mosaic = field("FRII", side=1900)
    mosaic.data[:300] = np.nan
    classifier = Classifier(images=saved(mosaic, "mosaic.fits"), labels_only=True)
    places = [HERE, HERE.moved(3 + 4j), HERE.moved(-1500j), HERE.moved(9000)]
    rows = classifier.classify_catalogue(catalogue_of(places))
    assert [row.status for row in rows[2:]] == ["no_coverage"] * 2
    assert "blank at this position" in rows[2].message
    for place, row in zip(places[:2], rows, strict=False):
        frames = frames_of([classifier.cutout(place)], 128)
        (expected,) = classifier.model.cnn.run(frames)["probabilities"]
        assert list(row.probabilities.values()) == pytest.approx(expected, abs=1e-4)
