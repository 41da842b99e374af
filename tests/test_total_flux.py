"""A galaxy's whole flux, and the power that comes from it."""

from dataclasses import replace

import numpy as np
import pytest
from astropy.table import Table

import radioclf
from radioclf import Classifier
from tests.helpers import HERE, read_csv, saved, written
from tests.tangle import PLACES, decisions, tangle
from tests.telescopes import FIRST_LIKE
from tests.test_compare import COARSE, LOW, PLACE, beside, compared

CORE = (PLACE, 60)
HALO = (PLACE, 90, 100, 100, 0)


def test_a_halo_beyond_the_first_images_mask_is_in_the_total_and_the_power():
    row = compared([CORE], COARSE, [CORE, HALO], redshift="z")
    (before,) = Table.read("results.csv")
    assert (before["total_flux_mjy"], before["total_flux_from"]) == (row.flux_mjy, "image")
    assert (row.total_flux_mjy, row.compared_flags) == (pytest.approx(150, rel=0.1), "")
    assert (row.flux_mjy, row.total_flux_from) == (before["flux_mjy"], "Some array")
    gain = row.total_flux_mjy / row.flux_mjy
    assert row.power_w_hz / before["power_w_hz"] == pytest.approx(gain, rel=2e-3)
    final = radioclf.export(radioclf.compare("results.csv", images="second.fits"))
    assert "The total flux of 1 source is from Some array." in final.methods


def test_a_tail_that_only_the_coarse_image_shows_is_followed():
    tail = (beside(70), 60, 150, 10, 50)
    assert compared([CORE], COARSE, [CORE, tail]).total_flux_mjy == pytest.approx(120, rel=0.1)


def test_lobes_that_only_the_coarse_image_shows_are_joined_to_their_core():
    lobes = [(beside(arcsec), 150, 70, 70, 0) for arcsec in (-90, 90)]
    assert compared([CORE], COARSE, [CORE, *lobes]).total_flux_mjy == pytest.approx(360, rel=0.1)


@pytest.mark.parametrize(("arcsec", "is_in_first"), [(60, True), (110, True), (110, False)])
def test_a_neighbour_is_not_in_the_total(arcsec, is_in_first):
    both = [CORE, (beside(arcsec), 45)]
    row = compared(both if is_in_first else [CORE], COARSE, both)
    assert (row.total_flux_mjy, row.total_flux_from) == (pytest.approx(60, rel=0.08), "Some array")


def test_a_confused_flux_is_not_the_total():
    both = [(PLACE, 10), (beside(60), 200)]
    row = compared(both, COARSE, both, redshift="z")
    assert (row.total_flux_mjy, row.total_flux_from) == (row.flux_mjy, "image")


def test_the_error_of_a_total_holds_the_truth_about_two_times_in_three():
    Classifier().classify_images(saved(FIRST_LIKE.image((PLACE, 20)), "first.fits"), "results.csv")
    small = replace(COARSE, side=64)
    rows = [
        radioclf.compare(
            "results.csv", images=saved(small.image((PLACE, 20), seed=seed), f"{seed}.fits")
        )[0]
        for seed in range(30)
    ]
    covered = [abs(row.total_flux_mjy - 20) < row.total_flux_err_mjy for row in rows]
    assert 0.5 <= np.mean(covered) <= 0.9


def test_a_measured_index_narrows_the_error_of_the_power():
    row = compared([CORE], LOW, [(PLACE, 240)], redshift="z")
    (before,) = Table.read("results.csv")
    assumed = before["power_err_w_hz"] / before["power_w_hz"]
    assert assumed == pytest.approx(0.4 * np.log(1.5), rel=0.03)
    assert row.power_err_w_hz / row.power_w_hz < assumed / 4


@pytest.mark.parametrize(("name", "cell"), [("S_mJy", "250"), ("Flux (Jy)", "0.25")])
def test_the_users_own_flux_comes_first_in_any_order(cli, name, cell):
    saved(FIRST_LIKE.image(CORE), "first.fits")
    saved(COARSE.image(CORE, HALO), "second.fits")
    place = f"{HERE.ra_deg},{HERE.dec_deg}"
    written(f"ra,dec,z,{name}\n{place},0.5,\n{place},0.5,{cell}\n", "mine.csv")
    given = ("--flux", name, "--redshift", "z")
    assert cli("classify", "mine.csv", "--images", "first.fits", *given, "-o", "a.csv").code == 0
    cli("compare", "a.csv", "--images", "second.fits", "-o", "b.csv")
    assert [row["total_flux_from"] for row in read_csv("b.csv")] == ["Some array", name]
    (galaxy,) = radioclf.export("b.csv")
    without = read_csv("a.csv")[0]
    assert (galaxy.total_flux_mjy, galaxy.total_flux_err_mjy) == (250, None)
    power = float(without["power_w_hz"]) * 250 / float(without["flux_mjy"])
    assert galaxy.power_w_hz == pytest.approx(power, rel=2e-3)


@pytest.mark.parametrize(("unit", "words"), [(None, "call it S_mjy or S_jy"), ("K", "not a unit")])
def test_a_flux_in_no_known_unit_is_refused(unit, words):
    table = Table({"ra": [HERE.ra_deg], "dec": [HERE.dec_deg], "S": [0.25]}, units={"S": "Jy"})
    classifier = Classifier(images=saved(FIRST_LIKE.image(CORE)))
    assert classifier.classify_catalogue(table, flux="s")[0].total_flux_mjy == 250
    table["S"].unit = unit
    with pytest.raises(radioclf.RadioclfError, match=words):
        classifier.classify_catalogue(table, flux="s")


def test_the_users_flux_is_not_that_of_a_source_that_a_reviewer_has_changed():
    tangle()
    table = Table(rows=[(*PLACES["right"], 500)], names=("ra", "dec", "s_mjy"))
    asked = Classifier(images="tangle.fits").classify_catalogue(table, flux="s_mjy")
    final = radioclf.export(asked, decisions=decisions("ana.csv", (asked[0], "remove", "beside")))
    for rows in (final, radioclf.export([asked, final])):
        assert (rows[0].total_flux_from, rows[0].flux_given_mjy) == ("image", 500)
