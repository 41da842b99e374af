"""Images with their own beam, pixels, unit, projection and depth. All are simulated."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.cosmology import Planck18
from astropy.io import fits

from radioclf import Classifier, Position
from tests.helpers import HERE, saved, written
from tests.telescopes import FIRST_LIKE, Telescope

UNITS = ["Jy/beam", "mJy/beam", "Jy/pixel", "K", "mK", "MJy/sr", "Jy/arcsec2"]


def without(hdu, *names):
    for name in names:
        del hdu.header[name]
    return hdu


@pytest.fixture
def survey(cli):
    def run(*hdus, options=()):
        names = [f"{len(list(Path().iterdir()))}_{number}.fits" for number in range(len(hdus))]
        outcome = cli("survey", *map(saved, hdus, names), "--json", *options)
        return sorted(outcome.rows, key=lambda row: -(row["peak_mjy"] or 0))

    return run


def sky_of(row):
    return SkyCoord(row["source_ra_deg"], row["source_dec_deg"], unit="deg")


@pytest.mark.parametrize("seed", range(40))
def test_flux_peak_and_angle_come_back_from_any_image(seed, survey):
    random = np.random.default_rng(seed)
    minor = np.exp(random.uniform(0, np.log(45)))
    major = min(minor * random.uniform(1, 1.7), 45)
    telescope = Telescope(
        beam=(major, minor, random.uniform(-90, 90)),
        pixel=minor / random.uniform(2.7, 7),
        side=240,
        centre=(random.uniform(0, 360), random.choice([random.uniform(-80, 80), 88, -89.9, 90])),
        unit=UNITS[seed % len(UNITS)],
        mhz=random.uniform(100, 5000),
        projection=random.choice(["SIN", "TAN", "ZEA", "ARC", "STG"]),
        turn_deg=random.choice([0, random.uniform(-180, 180)]),
    )
    place = telescope.at(*random.uniform(60, 90, 2))
    pa_deg = random.uniform(0, 180)
    shape = (2.2 * major, 0.3 * minor, pa_deg)
    point = telescope.at(*random.uniform(170, 190, 2))
    images = (telescope.image(one, seed=seed) for one in ((place, 1000, *shape), (point, 100)))
    blob, dot = (survey(image)[0] for image in images)
    assert (blob["flux_mjy"], dot["flux_mjy"]) == pytest.approx((1000, 100), rel=0.02)
    peaks = telescope.peak(1000, *shape), 100
    assert (blob["peak_mjy"], dot["peak_mjy"]) == pytest.approx(peaks, rel=0.02)
    assert (blob["pa_deg"] - pa_deg + 90) % 180 == pytest.approx(90, abs=1)
    assert (blob["las_arcsec"], dot["las_arcsec"]) == pytest.approx((shape[0], 0), rel=0.03)
    assert sky_of(dot).separation(point).arcsec < minor / 20
    assert dot["rms_mjy"] == pytest.approx(0.1, rel=0.25)
    assert dot["frequency_mhz"] == pytest.approx(telescope.mhz, abs=0.1)


class TestWithNoBeamInTheHeader:
    @pytest.fixture(params=[(8, 1.8), (8, 2), (2.5, 0.6)])
    def telescope(self, request):
        beam, pixel = request.param
        return Telescope((beam, beam, 0), pixel)

    @pytest.fixture
    def hdu(self, telescope):
        return without(telescope.image((telescope.at(99, 99), 100)), "BMAJ", "BMIN", "BPA")

    def test_what_needs_it_is_empty_and_the_remedy_is_named(self, hdu, survey):
        row = survey(hdu)[0]
        assert (row["flux_mjy"], row["las_arcsec"], row["status"]) == (None, None, "uncertain")
        assert row["peak_mjy"] == pytest.approx(100, rel=0.02)
        assert "uncalibrated" in row["flags"]
        assert "--beam" in row["message"]

    def test_it_can_be_given(self, hdu, telescope, survey):
        row = survey(hdu, options=["--beam", telescope.beam[0]])[0]
        from_api = Classifier(beam=telescope.beam[0]).classify_image(hdu)
        assert row["flux_mjy"] == from_api.flux_mjy == pytest.approx(100, rel=0.02)

    @pytest.mark.parametrize("beam", ["0", "-3", "wide", "5,4,3,2", "nan"])
    def test_a_beam_that_is_none_is_refused(self, cli, beam):
        outcome = cli("survey", saved(Telescope().image()), f"--beam={beam}")
        assert outcome.code == 2
        assert "beam" in outcome.err


@pytest.mark.parametrize(
    ("cards", "cause"),
    [({"BUNIT": "Jy"}, "per pixel"), ({"BUNIT": "counts"}, "BUNIT"), ({"BUNIT": "K"}, "RESTFRQ")],
)
def test_a_unit_that_settles_nothing_gives_no_flux_and_says_why(cards, cause, survey):
    telescope = Telescope(cards=cards)
    row = survey(without(telescope.image((telescope.at(99, 99), 100)), "RESTFRQ"))[0]
    assert row["flux_mjy"] is None
    assert cause in row["message"]


def test_pixels_that_are_nearly_firsts_count_at_their_own_area(survey):
    telescope = replace(FIRST_LIKE, pixel=1.83)
    assert survey(telescope.image((telescope.at(99, 99), 100)))[0]["flux_mjy"] == pytest.approx(
        100, rel=0.01
    )


def test_a_fine_beam_is_searched_at_its_own_depth(survey):
    telescope = Telescope((2.5, 2.5, 0), 0.6, side=400)
    places = [telescope.at(x, y) for x in (70, 200, 330) for y in (70, 200, 330)]
    rows = survey(telescope.image(*((place, 0.9) for place in places)))
    assert len(rows) == 9
    assert np.median([row["peak_mjy"] for row in rows]) == pytest.approx(0.9, rel=0.1)


@pytest.mark.parametrize("beam", [(9, 5.5, 40), (5.4, 2.5, 100), (15, 12, 0), (45, 45, 0)])
def test_a_point_is_compact_under_any_beam(beam, survey):
    telescope = Telescope(beam, beam[1] / 3.3)
    assert survey(telescope.image((telescope.at(99, 99), 100)))[0]["label"] == "Compact"


def test_points_in_a_coarse_image_are_compact_however_crowded(survey):
    telescope = Telescope((45, 45, 0), 15, side=120)
    places = np.mgrid[20:105:14, 20:105:14]
    fluxes = 3 * 30 ** np.random.default_rng(0).random(49)
    rows = survey(telescope.image(*zip(telescope.at(*places.reshape(2, -1)), fluxes, strict=True)))
    labels = [row["label"] for row in rows if row["las_arcsec"] < 45]
    assert (len(labels) > 15, set(labels)) == (True, {"Compact"})


def test_a_coarse_image_shows_the_class_of_a_source_that_is_large_enough(survey):
    telescope = Telescope((15, 15, 0), 3)
    lobes = [(telescope.at(x, 99), 100, 10, 10, 0) for x in (80, 118)]
    bridges = [(telescope.at(x, 99), 50, 35, 15, 90) for x in (87, 111)]
    [row] = survey(telescope.image(*lobes, *bridges))
    assert (row["label"], row["flux_mjy"]) == ("FRII", pytest.approx(300, rel=0.02))


def test_nvss_has_its_beam_even_if_the_header_does_not_give_it(survey):
    telescope = Telescope((45, 45, 0), 15, cards={"SURVEY": "NVSS"})
    hdu = without(telescope.image((telescope.at(99, 99), 100)), "BMAJ", "BMIN", "BPA")
    assert survey(hdu)[0]["flux_mjy"] == pytest.approx(100, rel=0.02)


def test_a_header_that_overstates_the_beam_hides_no_source(survey):
    hdu = FIRST_LIKE.image((FIRST_LIKE.at(99, 99), 20))
    hdu.header.update(BMAJ=45 / 3600, BMIN=45 / 3600)
    assert [row["status"] for row in survey(hdu)] == ["uncertain"]


def test_old_projection_cards_are_read(survey):
    telescope = Telescope(centre=(40, 50), cards={"CRPIX2": -4000, "PV2_1": 0, "PV2_2": 0.84})
    place = telescope.at(99, 99)
    hdu = without(telescope.image((place, 100)), "PV2_1", "PV2_2")
    hdu.header.update(PROJP1=0, PROJP2=0.84)
    [row] = survey(hdu)
    assert sky_of(row).separation(place).arcsec < 0.5
    assert row["flux_mjy"] == pytest.approx(100, rel=0.02)


@pytest.mark.parametrize("order", [1, -1])
def test_the_deeper_of_two_images_is_used(order, survey, cli):
    deep = Telescope(side=300)
    sources = [(deep.at(x, y), 2 if x < 150 else 20) for x in (70, 230) for y in (70, 230)]
    hdus = [deep.image(*sources), replace(deep, rms_mjy=0.5, side=320).image(*sources, seed=1)]
    table = written("ra,dec\n" + "".join(f"{at.ra.deg},{at.dec.deg}\n" for at, _ in sources))
    surveyed = survey(*hdus[::order])
    for rows in surveyed, cli("classify", table, "--images", ".", "--json").rows:
        assert [row["rms_mjy"] for row in rows] == pytest.approx([0.1] * 4, rel=0.25)


def test_a_source_just_past_one_tile_is_listed_once(survey):
    left = Telescope()
    right = replace(left, cards={"CRPIX1": -50})
    source = left.at(203, 99), 100, 12, 6, 90
    [row] = survey(left.image(source), right.image(source, seed=1))
    assert row["flux_mjy"] == pytest.approx(100, rel=0.02)


@pytest.mark.parametrize("telescope", [Telescope(side=700), replace(FIRST_LIKE, side=700)])
def test_the_noisy_rim_of_a_primary_beam_gives_no_false_sources(telescope, survey):
    radius = np.hypot(*np.indices((700, 700)) - 350) / 340
    gain = 0.1 ** (radius**2)
    rows = []
    for seed in range(3):
        hdu = telescope.image((telescope.at(350, 25), 2), seed=seed)
        hdu.data = np.where(radius < 1, hdu.data / gain, np.nan).astype(np.float32)
        rows.append(survey(hdu))
    assert sum(map(len, rows)) <= 4
    rms = np.median([one[0]["rms_mjy"] for one in rows])
    assert rms == pytest.approx(0.1 / gain[25, 350], rel=0.2)


def test_blank_sky_is_no_coverage_after_a_dithered_file_is_unpacked(cli):
    hdu = Telescope(side=600).image()
    hdu.data[:, 280:] = 0
    packed = fits.CompImageHDU(hdu.data, hdu.header, quantize_method=1, dither_seed=1)
    packed.data[:, 280:] = 0
    packed.writeto("packed.fz")
    unpacked = fits.PrimaryHDU(fits.getdata("packed.fz"), hdu.header)
    assert unpacked.data[:, 280:].any()
    blank, sky = (Position(at.ra.deg, at.dec.deg) for at in Telescope(side=600).at([480, 99], 300))
    classifier = Classifier(images=saved(unpacked))
    assert [classifier.classify(at).status for at in (blank, sky)] == ["no_coverage", "no_source"]


def test_a_power_starts_from_the_images_own_frequency(cli):
    telescope = Telescope(mhz=150)
    image = saved(telescope.image((SkyCoord(*HERE, unit="deg"), 100)))
    table = written("ra,dec,z\n180,30,0.2\n")
    [row] = cli("classify", table, "--images", image, "--redshift", "z", "--json").rows
    power = 4 * np.pi * Planck18.luminosity_distance(0.2) ** 2 * row["flux_mjy"] * units.mJy
    expected = power.to_value("W/Hz") / 1.2**0.3 * (1400 / 150) ** -0.7
    assert (row["frequency_mhz"], row["power_w_hz"]) == pytest.approx((150, expected), rel=1e-3)
    limit = row["las_limit_arcsec"] * units.arcsec * Planck18.kpc_proper_per_arcmin(0.2)
    assert row["size_kpc"] is None
    assert row["size_limit_kpc"] == pytest.approx(limit.to_value("kpc"), rel=1e-2)
