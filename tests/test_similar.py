import shutil
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import radioclf
from radioclf import Classifier, Position, RadioclfError
from radioclf.model import likeness
from tests.helpers import XY, field, planted, read_csv, saved


@pytest.fixture
def results(cli, demo):
    shutil.copy(demo.field, "field.fits")
    cli("classify", demo.catalogue, "--images", "field.fits", "-o", "results.csv")
    return read_csv("results.csv")


def test_every_row_is_ranked_by_likeness_and_the_page_keeps_the_order(cli, results):
    assert "SIM11" in cli("similar", "results.csv", "--to", "sim11", "-o", "ranked.csv").out
    ranked = read_csv("ranked.csv")
    assert (ranked[0]["id"], float(ranked[0]["similarity"])) == ("SIM11", pytest.approx(1))
    assert [row["simulated_as"] for row in ranked[:3]] == ["Bent"] * 3
    assert [row.pop("similarity") for row in ranked][-2:] == ["", ""]
    assert len({row.pop("ranked_with") for row in ranked}) == 1
    assert sorted(ranked, key=lambda row: row["id"]) == results
    cli("report", "ranked.csv")
    assert "highest similarity first" in Path("report.html").read_text("utf-8")


def test_an_example_may_be_a_position_a_file_or_several(cli, results):
    def first(count, *examples):
        options = [word for example in examples for word in ("--to", example)]
        rows = cli("similar", "results.csv", *options, "--json").rows
        return {row["simulated_as"] for row in rows[:count]}

    assert first(3, f"{results[0]['ra']} {results[0]['dec']}") == {"Compact"}
    assert first(3, saved(field("FRII"))) == {"FRII"}
    assert first(5, results[3]["source_name"], "SIM10") == {"FRI", "Bent"}
    for example, cause in (("SIM13", "has no source"), ("10 10", "is not in results.csv")):
        outcome = cli("similar", "results.csv", "--to", example)
        assert (outcome.code, cause in outcome.err) == (2, True)
    assert cli("similar", "results.csv").code == 2


def test_a_second_search_reads_no_pixels(cli, results):
    first = cli("similar", "results.csv", "--odd", "-o", "odd.csv", "--json").rows
    Path("field.fits").unlink()
    again = cli("similar", "odd.csv", "--to", "SIM01", "--json").rows
    assert (len(again), "oddness" in first[0], "oddness" in again[0]) == (14, True, False)
    assert " 0 cutouts" in cli("cache").out
    cli("cache", "--clear")
    assert "say where it is with --images" in cli("similar", "results.csv", "--odd").err


@pytest.mark.parametrize("suffix", ["parquet", "fits"])
def test_embeddings_are_a_column_that_needs_no_pixels(cli, demo, results, suffix):
    output = f"results.{suffix}"
    cli("classify", demo.catalogue, "--images", "field.fits", "--embeddings", "-o", output)
    stored = np.ma.filled(Table.read(output)["embedding"], np.nan)
    single = Classifier(images="field.fits").classify_position(results[4]["ra"], results[4]["dec"])
    np.testing.assert_allclose(stored[4], single.embedding, atol=1e-6)
    assert np.isnan(stored[12:]).all()

    expected = radioclf.similar("results.csv", "SIM05").table["id", "similarity"]
    Path("field.fits").unlink()
    shutil.rmtree("cache")
    assert cli("similar", output, "--to", "SIM05", "-o", "ranked.csv").code == 0
    assert [row["id"] for row in read_csv("ranked.csv")] == list(expected["id"])
    assert cli("report", output, "--pictures", 0).code == 0


def test_embeddings_are_refused_where_they_cannot_be_had_or_kept(cli, demo):
    assert ".parquet, .fits or" in cli("survey", demo.field, "--embeddings", "-o", "a.csv").err
    with pytest.raises(RadioclfError, match="gives no embeddings"):
        Classifier("rgz", embeddings=True)


def test_the_one_unlike_the_rest_is_oddest():
    files = [
        saved(
            field(label, Position(150 + n, 20), angle_deg=40 * n, size_arcsec=50 + n), f"{n}.fits"
        )
        for n, label in enumerate(["FRII"] * 7 + ["Bent"] + ["Compact"] * 7)
    ]
    ranked = radioclf.similar(Classifier(embeddings=True).classify_images(files), odd=True)
    assert ranked.table["file"][0] == "7.fits"


def test_oddness_among_very_many_is_against_a_sample(monkeypatch):
    embeddings = np.random.default_rng(0).normal(size=(900, 8)).astype(np.float32)
    embeddings[:, :2] = 0.01 * embeddings[:, :2]
    embeddings[123, :2] = 1
    monkeypatch.setattr(likeness, "_MOST_COMPARED", 300)
    monkeypatch.setattr(likeness, "_ROWS_AT_ONCE", 100)
    assert likeness.oddness(embeddings).argmax() == 123


def test_a_turned_and_mirrored_copy_of_a_real_galaxy_is_its_likest(data):
    from scipy import ndimage

    from training.data.fields import fields_of

    classifier = Classifier()
    originals = []
    copies = []
    for angle, sky in zip(range(0, 10**4, 37), fields_of("first_raw")[-40:], strict=False):
        pixels = sky.read()[0]
        turned = ndimage.rotate(np.nan_to_num(pixels).T, angle, reshape=False, cval=np.nan)
        pair = [classifier.classify_image(image).embedding for image in (pixels, turned)]
        if all(one is not None for one in pair):
            originals.append(pair[0])
            copies.append(pair[1])
    likest = [likeness.similarity(np.array(originals), copy[None]).argmax() for copy in copies]
    assert len(likest) > 35
    assert np.mean(likest == np.arange(len(likest))) >= 0.95


def test_a_ring_and_an_x_are_among_the_oddest_of_a_real_survey(data):
    classifier = Classifier(images=sorted(data.glob("first_raw/mirabest/*")), embeddings=True)
    real = classifier.survey().table
    real = real["embedding"][["artefact" not in flags for flags in real["flags"]]]
    cross = (abs(XY) < 40) & (np.minimum(abs(XY.real), abs(XY.imag)) < 4)
    for shape in (abs(abs(XY) - 30) < 4, cross):
        odd = classifier.classify_image(planted(shape, 8)).embedding
        oddness = likeness.oddness(np.vstack([real, odd]))
        assert np.count_nonzero(oddness > oddness[-1]) < 5
