"""`compare`, on simulated pairs of images."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.table import Table

from radioclf import Classifier, compare, export
from tests.helpers import HERE, read_csv, saved
from tests.telescopes import FIRST_LIKE, Telescope

PLACE = SkyCoord(*HERE, unit="deg")
LOW = Telescope((15, 11, 40), 3, mhz=200, turn_deg=25, unit="mJy/beam")
COARSE = Telescope((45, 45, 0), 15, mhz=1400, rms_mjy=0.4)


def beside(arcsec):
    return PLACE.directional_offset_by(50 * units.deg, arcsec * units.arcsec)


def compared(first, telescope, second, **options):
    """The row at `PLACE`."""
    table = Table({"ra": [HERE.ra_deg], "dec": [HERE.dec_deg], "z": [0.5]})
    results = Classifier(images=saved(FIRST_LIKE.image(*first), "first.fits"))
    results.classify_catalogue(table, "results.csv", **options)
    return compare("results.csv", images=saved(telescope.image(*second, seed=1), "second.fits"))[0]


def test_indices_hold_at_every_beam_in_real_noise(data):
    from training.data.fields import sky_fields
    from training.validation import spectra

    scores = spectra.scores(sky_fields(set_aside=False), count=24)
    assert [one["within_0_05"]["share"] for one in scores.values()] == [1] * 5
    assert 0.55 < scores["all"]["error_covers"]["share"] < 0.85


def test_a_power_uses_the_measured_index_and_the_other_cells_stay():
    lobes = [(beside(step), 50, 8, 6, 50) for step in (-15, 15)]
    steep = [(place, mjy * (200 / 1400) ** -1.2, *shape) for place, mjy, *shape in lobes]
    row = compared(lobes, LOW, steep, redshift="z")
    (before,) = Table.read("results.csv")
    assert (row.spectral_index, row.compared_flags) == (pytest.approx(-1.2, abs=0.02), "")
    assert row.compared_flux_mjy == pytest.approx(2 * steep[0][1], rel=0.03)
    assert row.power_w_hz / before["power_w_hz"] == pytest.approx(1.5**0.5, rel=0.02)
    assert (row.flux_mjy, row.size_kpc) == (before["flux_mjy"], before["size_kpc"])


def test_a_source_that_is_not_seen_gets_a_limit():
    row = compared([(PLACE, 5)], replace(LOW, mhz=5000), [])
    assert (row.spectral_index, row.compared_flux_mjy) == (None, None)
    assert 0.2 < row.compared_limit_mjy < 1
    limit = np.log(row.compared_limit_mjy / row.flux_mjy) / np.log(5000 / 1400)
    assert row.spectral_index_limit == pytest.approx(limit, abs=0.01)


def test_a_coarse_survey_at_the_same_frequency_shows_the_flux_that_is_missed():
    row = compared([(PLACE, 60)], COARSE, [(PLACE, 60), (PLACE, 40, 20, 20, 0)])
    assert (row.spectral_index, row.compared_flags) == (None, "")
    assert row.missing_share == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("is_in_first", [True, False])
def test_a_neighbour_in_the_beam_is_confusion(is_in_first):
    both = [(PLACE, 10), (beside(60), 200)]
    assert compared(both if is_in_first else both[:1], COARSE, both).compared_flags == "confused"


def test_rows_outside_the_second_survey_are_kept_and_say_so(cli, demo):
    results = Classifier(images=demo.field).classify_catalogue(demo.catalogue, "results.csv")
    centre = results[0].position
    image = saved(replace(LOW, centre=centre, side=80).image((SkyCoord(*centre, unit="deg"), 90)))
    assert cli("compare", "results.csv", "--images", image, "-o", "compared.csv").code == 0
    rows = read_csv("compared.csv")
    before = read_csv("results.csv")
    assert [{name: row[name] for name in before[0]} for row in rows] == before
    assert [row["compared_flags"] for row in rows] == ["", *["no_coverage"] * 11, "", ""]


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ((), 2, "either --images or --survey"),
        (("--images", "far.fits"), 1, "outside all the images"),
        (("--survey", "nvss"), 1, "same command again"),
    ],
)
def test_what_cannot_be_compared_is_a_clear_error(cli, options, code, words):
    Classifier().classify_images(saved(FIRST_LIKE.image((PLACE, 5))), "results.csv")
    saved(replace(LOW, centre=(10, 10)).image(), "far.fits")
    outcome = cli("compare", "results.csv", *options, "-o", "compared.csv")
    assert (outcome.code, words in outcome.err) == (code, True), outcome.err


def test_results_of_a_release_that_had_no_fluxes_get_them():
    folder = Path(__file__).parent / "released/0.2.0"
    old = compare(folder / "results.csv", images=folder / "field.fits")[0]
    now = Classifier(images=folder / "field.fits").classify(old.position)
    assert old.compared_flux_mjy == pytest.approx(now.flux_mjy, rel=0.02)


def test_two_epochs_of_one_survey_are_both_kept_in_either_order():
    compared([(PLACE, 50)], LOW, [(PLACE, 200)])
    saved(LOW.image((PLACE, 300)), "third.fits")
    tables = []
    for images in (("second", "third"), ("third", "second", "third")):
        results = "results.csv"
        for image in images:
            results = compare(results, images=f"{image}.fits")
        tables.append(results.arrow)
    assert tables[0].to_pylist() == tables[1].to_pylist()
    fluxes = [cell for name, cell in results[0].row().items() if name.startswith("compared_flux")]
    assert fluxes == pytest.approx([200, 300], rel=0.02)


def test_an_unknown_frequency_is_flagged():
    row = compared([(PLACE, 50)], replace(LOW, cards={"RESTFRQ": 0}), [(PLACE, 200)])
    assert (row.spectral_index, row.compared_flags) == (None, "no_frequency")
    assert "second.fits" in row.compared_message


def test_an_index_that_the_flux_scales_leave_loose_does_not_enter_the_power():
    row = compared([(PLACE, 50)], replace(LOW, mhz=1200), [(PLACE, 70)], redshift="z")
    assert row.spectral_index_err < 0.1 < 0.7 < row.spectral_index_scale_err
    assert row.power_w_hz == Table.read("results.csv")["power_w_hz"][0]


def test_the_methods_name_a_survey_at_the_same_frequency():
    compared([(PLACE, 50)], replace(LOW, mhz=1400), [(PLACE, 50)])
    assert "the flux of 1 source" in export(compare("results.csv", images="second.fits")).methods


def test_an_index_reaches_the_export():
    compared([(PLACE, 50)], LOW, [(PLACE, 50 * 7**0.8)])
    (row,) = final = export(compare("results.csv", images="second.fits"), "final.csv")
    assert row.spectral_index == pytest.approx(-0.8, abs=0.01)
    assert "the spectral index of 1 source" in final.methods


@pytest.mark.parametrize("command", ["export", "compare --images second.fits", "similar --odd"])
@pytest.mark.parametrize("image", ["first.fits", "second.fits"])
def test_no_image_that_a_row_was_measured_in_is_replaced(cli, command, image):
    compared([(PLACE, 50)], LOW, [(PLACE, 200)])
    compare("results.csv", "compared.csv", images="second.fits")
    before = Path(image).read_bytes()
    outcome = cli(*command.split(), "compared.csv", "-o", image, "--overwrite")
    assert (outcome.code, "is an input" in outcome.err) == (2, True)
    assert Path(image).read_bytes() == before
