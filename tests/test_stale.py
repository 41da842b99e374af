"""No answer comes from pixels other than those that were classified, or hides missing sky."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from radioclf import Classifier, Position, write_report
from radioclf.images import subimages
from radioclf.learning.embedder import Embedder
from radioclf.simulation.sky import simulate_field
from tests.helpers import HERE, field, read_csv, saved


@pytest.fixture
def results(cli, demo):
    shutil.copy(demo.labelled_field, "field.fits")
    cli("classify", demo.labels, "--images", "field.fits", "-o", "results.csv")
    return read_csv("results.csv")


def changed(name, change):
    pixels, header = fits.getdata("field.fits", header=True, memmap=False)
    fits.writeto(name, change(pixels), header, overwrite=True)
    return name


def noise(pixels):
    return simulate_field(HERE, side=len(pixels), seed=9).data


def without_a_corner(pixels):
    pixels[:200, :200] = noise(pixels)[:200, :200]
    return pixels


def pictures():
    return Path("report.html").read_text("utf-8").count('"url":"')


def test_similar_does_not_answer_from_the_images_of_an_earlier_search(cli, results):
    def search(images):
        return cli("similar", "results.csv", "--odd", "--images", images, "--json").out

    blurred = changed("wrong.fits", lambda pixels: (pixels + np.roll(pixels, 1, 0)) / 2)
    wrong = search(blurred)
    right = search("field.fits")
    cli("cache", "--clear")
    assert wrong != right == search("field.fits")
    Path(blurred).replace("field.fits")
    assert search("field.fits") == wrong


def test_one_source_that_cannot_be_found_leaves_the_rest_in_the_cache(cli, results, monkeypatch):
    changed("field.fits", without_a_corner)
    asked = []
    classify_again = Embedder.classify_again

    def counted(self, rows, wanted):
        asked.append(len(wanted))
        return classify_again(self, rows, wanted)

    monkeypatch.setattr(Embedder, "classify_again", counted)
    first, second = (cli("similar", "results.csv", "--odd", "--json") for _ in range(2))
    assert (asked, first.rows) == ([36, 1], second.rows)
    assert [row["oddness"] is None for row in second.rows] == [False] * 35 + [True]
    assert "field.fits does not show the source" in second.err


@pytest.mark.parametrize("change", [noise, lambda pixels: 3 * pixels], ids=["noise", "brighter"])
def test_a_replaced_image_is_noticed(cli, results, change):
    changed("field.fits", change)
    assert "field.fits does not show the source" in cli("report", "results.csv").err
    assert pictures() <= 1
    for command in ("similar results.csv --odd", "adapt results.csv --truth shape -o mine"):
        outcome = cli(*command.split())
        assert (outcome.code, "field.fits does not show the source" in outcome.err) == (1, True)


def test_adapt_leaves_out_and_counts_a_source_that_has_gone(cli, results):
    changed("field.fits", without_a_corner)
    scores = cli("adapt", "results.csv", "--truth", "shape", "-o", "mine", "--json").rows
    assert scores["left_out"] == {"whose source is not in its image now": 1}


def test_a_file_that_is_cut_short_is_blamed_and_not_the_labels(cli, results, demo):
    Path("field.fits").write_bytes(Path("field.fits").read_bytes()[:100_000])
    for command in (
        ("similar", "results.csv", "--odd"),
        ("adapt", "results.csv", "--truth", "shape", "-o", "mine"),
        ("adapt", demo.labels, "--images", "field.fits", "--truth", "shape", "-o", "mine"),
    ):
        outcome = cli(*command)
        assert (outcome.code, "cut short (field.fits)" in outcome.err) == (1, True)
        assert "--truth-map" not in outcome.err


@pytest.mark.parametrize("pedestal", [0, 0.002])
def test_unchanged_images_pass_whatever_their_pixels_and_background(pedestal, caplog):
    hdus = [field(position=Position(150 + n, 20), peak_mjy=2 + 9 * n) for n in range(4)]
    for hdu, arcsec in zip(hdus, (1.8, 1.8, 1.37, 2.4), strict=True):
        hdu.data += pedestal
        hdu.header.update(CDELT1=-arcsec / 3600, CDELT2=arcsec / 3600)
    found = Classifier(images=[saved(hdu, f"{n}.fits") for n, hdu in enumerate(hdus)]).survey()
    write_report(found, "report.html")
    assert (pictures(), "Pictures missing" in caplog.text) == (len(found), False)


def test_no_real_source_is_taken_for_a_changed_one(data, caplog):
    found = Classifier(images=data / "first_raw/frdeep").survey()
    write_report(found, "report.html", pictures=len(found))
    assert "Pictures missing" not in caplog.text


@pytest.mark.parametrize("damage", ["header", "pixels", "checksum", "mosaic"])
def test_a_survey_with_sky_missing_says_how_much_and_fails(cli, demo, damage, monkeypatch):
    monkeypatch.setattr(subimages, "CELL_PIXELS", 350 if damage == "mosaic" else 1600)
    saved(field(position=Position(10, 0)), "good.fits")
    whole = demo.labelled_field.read_bytes()
    name, body = {
        "header": ("bad.fits", whole[:1000]),
        "pixels": ("bad.fits", whole[:-50_000]),
        "checksum": ("bad.fits.gz", gzip.compress(whole, 0).replace(whole[9000:9016], bytes(16))),
        "mosaic": ("bad.fits", whole[:-50_000]),
    }[damage]
    Path(name).write_bytes(body)
    for _ in range(2):
        outcome = cli("survey", "good.fits", name, "-o", "found.csv")
        assert (outcome.code, name in outcome.err) == (1, True)
        assert f"were not searched: {4 if damage == 'mosaic' else 1}." in outcome.err
        assert "good.fits" in {row["image_source"] for row in read_csv("found.csv")}

    Path(name).write_bytes(gzip.compress(whole, 0) if damage == "checksum" else whole)
    assert cli("survey", "good.fits", name, "-o", "found.csv").code == 0
    complete = read_csv("found.csv")
    Path(name).write_bytes(body)
    assert "left as it was" in cli("survey", "good.fits", name, "-o", "found.csv").err
    assert read_csv("found.csv") == complete


def test_polarisation_beside_its_image_is_no_missing_sky(cli):
    stokes_q = field(None)
    stokes_q.header["STOKES"] = "Q"
    assert cli("survey", saved(field()), saved(stokes_q, "q.fits")).code == 0
