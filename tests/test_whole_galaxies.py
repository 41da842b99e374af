"""Faint lobes, giants, ridge lines, crowds, and what ``survey`` writes of them. All simulated."""

import cmath
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from radioclf import Classifier, Network, Position
from radioclf.simulation.sky import SimulatedSource, simulate_field
from radioclf.sources.neighbours import within
from tests.helpers import ERROR_PAGE, HERE, XY, as_bytes, field, saved

CLASSIFIER = Classifier()


def drawn(*blobs, seed=0):
    """Each blob is (arcseconds along the axes, FWHM before the beam, mJy)."""
    hdu = simulate_field(HERE, seed=seed)
    for at, width, mjy in blobs:
        seen = np.hypot(width, 5.4)
        hdu.data += mjy / 1e3 * (5.4 / seen) ** 2 * 16 ** -(abs((XY - at) / seen) ** 2)
    return hdu


@pytest.mark.parametrize("seed", range(5))
def test_a_halo_under_three_sigma_joins_its_core(seed):
    found = CLASSIFIER.classify_image(drawn((0, 0, 10), (0, 60, 37), seed=seed))
    assert found.flux_mjy == pytest.approx(47, abs=14)
    assert found.las_arcsec == pytest.approx(60, rel=0.4)
    assert (found.status, found.label != "Compact") == ("uncertain", True)


@pytest.mark.parametrize("seed", range(5))
def test_a_core_between_faint_lobes_is_not_an_ok_point(seed):
    found = CLASSIFIER.classify_image(drawn((0, 0, 6), (50, 25, 8), (-50, 25, 8), seed=seed))
    assert found.status == "uncertain"
    assert found.las_arcsec > 80 or {"lower_limit", "doubtful_association"} & set(found.flags)


@pytest.mark.parametrize("seed", range(5))
def test_a_stripe_through_a_point_is_no_lobe(seed):
    hdu = drawn((0, 0, 10), seed=seed)
    across = (XY * cmath.rect(1, seed)).imag
    hdu.data += 0.2e-3 * np.cos(across / 6) * np.exp(-abs(across) / 40)
    found = CLASSIFIER.classify_image(hdu)
    assert (found.label, found.flux_mjy) == ("Compact", pytest.approx(10, abs=2.5))


def test_empty_sky_has_no_diffuse_sources():
    for seed in range(40):
        saved(simulate_field(Position(100 + seed, 30), seed=seed), f"{seed}.fits")
    rows = Classifier(images=".").survey().table
    assert not rows["las_arcsec"].any()


def test_a_source_with_no_flux_to_speak_of_is_not_ok():
    found = CLASSIFIER.classify_image(drawn((0, 0, 3), (0, 12, -5)))
    assert found.flux_mjy < 0.4 * found.peak_mjy
    assert found.status == "uncertain"


def along(curve):
    return [(curve(step), 3, 4) for step in np.linspace(-1, 1, 41)]


@pytest.mark.parametrize("turn", [0.3, 1.4, 2.6])
@pytest.mark.parametrize(
    ("curve", "shape", "length", "bend"),
    [
        (lambda t: 45 * t, "straight", 90, 0),
        (lambda t: 35 * np.exp(1.4j * t) - 25, "C", 98, 75),
        (lambda t: 24 * np.exp(2.2j * t) - 5, "C", 106, 120),
        (lambda t: 45 * t + 10j * np.sin(np.pi * t), "S", 100, 0),
    ],
)
def test_the_ridge_gives_the_shape_and_the_length(curve, shape, length, bend, turn):
    found = CLASSIFIER.classify_image(drawn(*along(lambda t: curve(t) * cmath.rect(1, turn))))
    assert found.ridge_shape == shape
    assert found.length_arcsec == pytest.approx(length, rel=0.15)
    assert found.bend_deg == pytest.approx(bend, abs=20)


@pytest.mark.parametrize("size", [40, 80, 140])
def test_the_fr_ratio_tells_the_two_types_apart(size):
    one, two = (CLASSIFIER.classify_image(field(c, size_arcsec=size)) for c in ("FRI", "FRII"))
    assert one.fr_ratio < 0.5 < two.fr_ratio


class TestAGiant:
    GIANT = SimulatedSource("FRII", HERE, peak_mjy=40, size_arcsec=520, angle_deg=0)

    def reply(self, request):
        return as_bytes(simulate_field(HERE, [self.GIANT], int(request.fields["Pixels"])))

    def test_gets_a_wider_cutout_that_is_cached_too(self, serve):
        server = serve("SKYVIEW", self.reply)
        found = Classifier().classify(HERE)
        asked = [(one.is_for_nvss, one.fields["Pixels"]) for one in server.requests]
        assert asked == [(False, "300"), (False, "600"), (True, "300")]
        assert found.las_arcsec == pytest.approx(510, rel=0.05)
        assert ("oversized" in found.flags, "truncated" in found.flags) == (True, False)
        assert Classifier(network=Network(offline=True)).classify(HERE).row() == found.row()

    def test_is_a_lower_limit_if_none_can_be_had(self, serve):
        serve("SKYVIEW", lambda r: self.reply(r) if r.fields["Pixels"] == "300" else ERROR_PAGE)
        serve("FIRST", ERROR_PAGE)
        found = Classifier().classify(HERE)
        assert (found.status, "no wider one" in found.message) == ("uncertain", True)


@pytest.mark.parametrize("apart", [200, 300])
@pytest.mark.parametrize("label", ["FRI", "FRII"])
def test_three_galaxies_in_a_row_are_no_giant(label, apart):
    places = (HERE.moved(1j * apart * step) for step in (-1, 0, 1))
    row = [SimulatedSource(label, at, angle_deg=20 + 125 * n) for n, at in enumerate(places)]
    rows = Classifier(images=saved(simulate_field(HERE, row, 500))).survey().table
    assert list(rows["label"]) == [label] * 3


def test_a_crowd_of_points_is_not_joined_up():
    random = np.random.default_rng(0)
    hdu = field(None, side=900)
    points = np.zeros_like(hdu.data)
    places = np.mgrid[15:890:22, 15:890:22] + random.integers(-4, 5, (2, 40, 40))
    points[*places] = 0.02 * 10 ** random.random((40, 40))
    hdu.data += ndimage.gaussian_filter(points, 1.274)
    assert len(Classifier(images=saved(hdu)).survey()) == pytest.approx(1600, rel=0.08)


PLACES = st.lists(st.complex_numbers(max_magnitude=300), max_size=30).map(np.complex128)


@given(PLACES, PLACES, st.floats(1, 400))
def test_neighbours_are_those_that_trying_every_pair_finds(places, others, reach):
    apart = abs(places[:, None] - others)
    found = np.zeros(apart.shape, int)
    np.add.at(found, within(places, others, reach), 1)
    assert (found == (apart < reach))[abs(apart - reach) > 1e-3].all()


class TestWhatWasMeasured:
    @pytest.fixture(params=[400, 1800], ids=["one subimage", "four"])
    def image(self, request):
        sources = [
            SimulatedSource("FRII", HERE, size_arcsec=90),
            SimulatedSource("Compact", HERE.moved(200 + 150j)),
        ]
        return saved(simulate_field(HERE, sources, request.param), "tile.fits")

    OPTIONS = "-o", "rows.ecsv", "--components", "parts.ecsv", "--masks", "masks"

    def test_is_written_once_on_the_images_own_grid(self, cli, image):
        assert cli("survey", image, *self.OPTIONS).code == 0
        rows = Table.read("rows.ecsv")
        parts = Table.read("parts.ecsv")
        mask, header = fits.getdata("masks/tile.mask.fits", header=True)
        assert WCS(header).wcs.compare(WCS(fits.getheader(image)).wcs, cmp=1)
        summed = ndimage.sum_labels(fits.getdata(image), mask, np.arange(len(rows)) + 1)
        assert 1e3 * summed / 10.198 == pytest.approx(np.array(rows["flux_mjy"]), abs=1.5)

        assert list(rows["source_name"][parts["segment"] - 1]) == list(parts["source_name"])
        galaxy = parts[parts["segment"] == rows["las_arcsec"].argmax() + 1]
        assert (galaxy["resolution_arcsec"] == 5.4).sum() == 3
        assert galaxy["flux_mjy"].sum() == pytest.approx(rows["flux_mjy"].max(), rel=0.1)
        at = WCS(header).world_to_array_index_values(parts["ra_deg"].data, parts["dec_deg"].data)
        assert list(mask[at]) == list(parts["segment"])

    def test_replaces_nothing_unasked(self, cli, image):
        Path("masks").mkdir()
        Path("masks/tile.mask.fits").write_text("mine")
        assert cli("survey", image, *self.OPTIONS).code == 2
        assert not Path("rows.ecsv").exists()

    def test_of_empty_images_with_one_name_is_still_written(self, cli):
        for folder, ra in (("a", 170), ("b", 180)):
            Path(folder).mkdir()
            saved(field(None, Position(ra, 30)), f"{folder}/tile.fits")
        assert cli("survey", "a", "b", *self.OPTIONS).code == 0
        assert len(Table.read("parts.ecsv")) == 0
        assert [fits.getdata(path).any() for path in Path("masks").glob("*.fits")] == [False] * 2


def test_a_stripe_between_two_troughs_is_not_ok(data):
    result = Classifier(images=data / "first_sky/fields").classify("213.6037 28.4544")
    assert (result.status, result.las_arcsec > 60) == ("uncertain", True)
    assert "beside a stripe" in result.message
