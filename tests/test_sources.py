"""Finding sources, and what each row is told about the one at its position."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.stats import sigma_clipped_stats
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from radioclf import Classifier, Flag
from radioclf.images.noise import noise_rms
from radioclf.simulation.sky import SimulatedSource, simulate_field
from radioclf.sky.rounding import name_rounding_arcsec, rounding_arcsec
from radioclf.sky.survey import FIRST
from radioclf.sources.background import Background, Smooth
from radioclf.sources.islands import connected
from radioclf.status import decide
from tests.helpers import HERE, catalogue_of, field, saved, written

DISTANCE = np.hypot(*(np.indices((300, 300)) - 149.5))


@pytest.fixture(scope="module")
def classifier():
    return Classifier()


@pytest.fixture
def classify(classifier):
    return lambda *sources: classifier.classify_image(simulate_field(HERE, sources))


def point(offset, peak_mjy=10):
    return SimulatedSource("Compact", HERE.moved(offset), peak_mjy)


def test_the_quick_noise_estimate_agrees_with_astropy():
    pixels = field(peak_mjy=500).data
    pixels[:50] = np.nan
    assert noise_rms(pixels) == pytest.approx(sigma_clipped_stats(pixels[50:])[2], rel=0.03)


def test_the_noise_map_follows_the_noise_and_not_the_sources():
    pixels = field(peak_mjy=500, size_arcsec=90, side=600).data
    pixels[:, 450:] *= 3
    pixels[:60] = np.nan
    background = Background.of(pixels + 0.002, FIRST)
    level = Smooth.of(background.level, pixels.shape).over()
    rms = Smooth.of(background.rms, pixels.shape).at(*np.indices(pixels.shape))
    assert rms[60:, :385] == pytest.approx(0.15e-3, rel=0.2)
    # Within two boxes of the data's edge the trend is extrapolated, as for a primary beam, so the
    # step at column 450 is felt a little further off. Elsewhere it must not be.
    assert rms[140:520, :400] == pytest.approx(0.15e-3, rel=0.2)
    assert rms[130:, 500:] == pytest.approx(0.45e-3, rel=0.2)
    assert level == pytest.approx(0.002, abs=0.06e-3)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_squeezing_the_grid_changes_no_island(bright):
    expected = ndimage.label(bright, np.ones((3, 3)))[0][bright] - 1
    assert connected(*np.nonzero(bright)).tolist() == expected.tolist()


def test_a_background_changes_nothing(classifier):
    hdu = field()
    plain = classifier.classify_image(hdu)
    raised = classifier.classify_image(hdu.data + 0.003, hdu.header)
    assert (raised.status, raised.label) == ("ok", "Bent")
    assert raised.flux_mjy == pytest.approx(plain.flux_mjy, rel=0.001)


@pytest.mark.parametrize("width", [15, 25, 40])
def test_noisier_sky_holds_no_trusted_source(width):
    for seed in range(4):
        hdu = simulate_field(HERE, seed=seed)
        hdu.data *= 1 + 4 * np.exp(-0.5 * (DISTANCE / width) ** 2)
        found = Classifier(images=saved(hdu, f"{seed}.fits")).survey()
        assert "ok" not in found.table["status"]


@pytest.mark.parametrize(("offset", "words"), [(80, '80" to the E'), (-60 - 60j, '85" to the SW')])
def test_empty_sky_names_the_nearest_emission(classify, offset, words):
    result = classify(point(offset), point(200j, 100))
    assert (result.status, result.label, result.group_id) == ("no_source", None, None)
    assert words in result.message


@pytest.mark.parametrize(
    ("sources", "flag"),
    [
        ([point(0, 3), point(32, 400)], "crowded"),
        ([point(15)], "off_centre"),
        ([SimulatedSource("FRII", HERE, size_arcsec=320)], "oversized"),
    ],
)
def test_flags_rule_out_trust(classify, sources, flag):
    result = classify(*sources)
    assert (result.status, bool(result.label)) == ("uncertain", True)
    assert flag in result.flags
    assert "the runner-up is" in result.message


def test_a_source_that_leaves_the_frame_is_truncated(classifier):
    result = classifier.classify_image(field("FRI", side=70, size_arcsec=140, angle_deg=0))
    assert "truncated" in result.flags


def test_a_faint_point_source_is_compact_and_flagged(classify):
    result = classify(point(0, 1.3))
    assert (result.label, result.flags, result.status) == ("Compact", ("faint",), "ok")


@pytest.mark.parametrize("label", ["FRI", "FRII", "Bent"])
def test_a_faint_point_source_beside_a_bright_galaxy_is_compact(classify, label):
    galaxy = SimulatedSource(label, HERE.moved(110), peak_mjy=200)
    assert classify(point(0, 1.5), galaxy).label == "Compact"


def test_a_row_on_a_stripe_that_leaves_a_bright_galaxy_is_not_on_the_galaxy(classify):
    galaxy = SimulatedSource("FRII", HERE.moved(45), peak_mjy=600, size_arcsec=25)
    result = classify(galaxy, *(point(east, 1.5) for east in range(0, 45, 4)))
    assert (result.label, result.status, "off_centre" in result.flags) == (
        "FRII",
        "uncertain",
        True,
    )


def test_a_brighter_neighbour_does_not_take_over(classify):
    assert classify(SimulatedSource("Bent", HERE, peak_mjy=8), point(170, 2000)).label == "Bent"


@pytest.mark.parametrize("place", [75, 75j, -55 + 40j])
def test_a_neighbour_is_not_absorbed(classify, place):
    result = classify(SimulatedSource("FRII", HERE, size_arcsec=34, angle_deg=0), point(place, 4))
    assert result.las_arcsec == pytest.approx(33, abs=3)


@pytest.mark.parametrize("place", [25j, 18 + 25j, 35j, 40 + 10j])
def test_a_neighbour_never_makes_a_straight_double_a_trusted_something_else(classify, place):
    result = classify(point(-6, 20), point(6, 20), point(place, 15))
    assert result.label == "FRII" or result.status == "uncertain"


@pytest.mark.parametrize(
    ("label", "confidence", "flag", "status"),
    [
        ("FRII", 0.9, None, "ok"),
        ("FRII", 0.8, None, "ok"),
        ("FRII", 0.79, None, "uncertain"),
        ("FRII", 0.9, Flag.MULTIPLE, "ok"),
        ("Compact", 0.9, Flag.MULTIPLE, "uncertain"),
        ("Compact", 0.9, Flag.FAINT, "ok"),
        ("FRII", 0.9, Flag.FAINT, "uncertain"),
        ("Compact", 0.9, Flag.ARTEFACT, "uncertain"),
    ],
)
def test_decision(label, confidence, flag, status):
    flags = {flag: "why"} if flag else {}
    probabilities = {label: confidence, "Bent": 1 - confidence}
    assert decide(probabilities, flags, 0.8, ["Compact"])[0] == status


def test_rows_on_one_source_share_its_answer_whatever_the_other_rows():
    sources = [SimulatedSource("FRII", HERE, angle_deg=0, size_arcsec=100), point(150j)]
    positions = [HERE.moved(offset) for offset in (150j, 50, -150j, 0, -47, 5 + 3j)]
    image = saved(simulate_field(HERE, sources, 600))
    results = Classifier(images=image).classify_catalogue(catalogue_of(positions))
    star, lobe, empty, *others = results.arrow.drop_columns(
        ["id", "ra", "dec", "ra_deg", "dec_deg", "offset_arcsec"]
    ).to_pylist()
    assert others == [lobe] * 3
    assert (lobe["status"], lobe["label"], star["label"], empty["group_id"]) == (
        "ok",
        "FRII",
        "Compact",
        None,
    )
    assert results.groups == 2
    alone = Classifier(images=image).classify_position(*positions[4]).row()
    assert alone.items() >= lobe.items()
    # A spreadsheet saves a longer number as 1.2E+11.
    assert len(str(lobe["group_id"])) <= 11


def test_a_position_may_miss_by_what_its_digits_leave_open():
    classifier = Classifier(images=saved(simulate_field(HERE, [point(31 + 36j + 14)])))
    table = written("ra,dec\n180.01,30.01\n180.01000,30.01000\n12:00:02.4,+30:00:36\n")
    flags = classifier.classify_catalogue(table).table["flags"]
    assert list(flags) == ["", "off_centre", "off_centre"]
    assert classifier.classify_position("180.01", "30.01").status == "ok"
    assert classifier.classify_position("180.0100", "30.0100").label == "Compact"


@pytest.mark.parametrize(
    ("ra", "dec", "arcsec"),
    [("150.12", "2.25", 25.5), ("150.1", "2.25001", 0), ("180", "30.0", 0),
     ("150,125", "2,251", 2.5),
     ("10:00:30", "+02:15:00", 7.5), ("10 00 30.12", "-2 15 00.1", 0.1),
     ("10h00.5m", "2d15m", 54)],
)  # fmt: skip
def test_the_rounding_of_a_position(ra, dec, arcsec):
    assert rounding_arcsec(ra, dec) == pytest.approx(arcsec, abs=0.1)


def test_the_rounding_of_a_name():
    names = ("NVSS J100030+021500", "J100030.0+021500", "2MASX J00033073+0027561")
    assert list(map(name_rounding_arcsec, names)) == [15, 1.5, 1.5]


def test_real_components_are_grouped_and_the_sidelobe_flagged(cli, data):
    catalogue = data / "recorded/first_catalog_14dec17_excerpt.txt"
    image = data / "recorded/firstcutout_5arcmin_J105007+304037.fits"
    rows = cli("classify", catalogue, "--images", image, "--json").rows
    assert len(rows) == 27
    ring = [row for row in rows if row["RA"][:7] == "10 50 0" and row["Dec"][:6] == "+30 40"]
    assert [row["group_id"] for row in ring] == [int(ring[0]["group_id"])] * 4
    assert [row["P(S)"] for row in rows if "sidelobe" in row["flags"]] == ["0.864"]


def test_nothing_in_negated_fields_is_trusted(data, tmp_path):
    for number, path in enumerate(sorted(data.glob("first_sky/fields/mirabest*"))[::20]):
        pixels, header = fits.getdata(path, header=True)
        fits.writeto(f"{number}.fits", -pixels, header, output_verify="ignore")
    found = Classifier(images=tmp_path).survey()
    assert len(found) > 3
    assert "ok" not in found.table["status"]
    assert all({"artefact", "marginal"} & set(flags.split()) for flags in found.table["flags"])


def test_in_a_crowd_points_that_touch_are_split_and_share_no_flux():
    random = np.random.default_rng(0)
    places = random.uniform(-520, 520, (600, 2)) @ (1, 1j)
    peaks = [
        (-6, 20),
        (6, 4),
        *((one, 2 * 30 ** random.random()) for one in places[abs(places) > 60]),
    ]
    points = [SimulatedSource("Compact", HERE.moved(place), mjy) for place, mjy in peaks]
    found = Classifier(images=saved(simulate_field(HERE, points, side=600))).survey()
    assert len(found) > 0.8 * len(points)
    pair = sorted(one.flux_mjy for one in found if one.centre.arcsec_to(HERE) < 9)
    assert pair == pytest.approx([4, 20], rel=0.15)
