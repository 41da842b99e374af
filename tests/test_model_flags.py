"""What the default model says of sources that have no class, or do not show theirs."""

from dataclasses import replace

import numpy as np
import pytest

from radioclf import Classifier, Flag
from radioclf.model.classify import flag_shapes
from radioclf.model.legacy import posed_views_2
from radioclf.model.model import Model
from radioclf.model.preprocessing import views
from radioclf.source_table import SourceTable, objects
from tests.helpers import XY, field, planted, saved


@pytest.fixture(scope="module")
def classifier():
    return Classifier()


def gaussian(xy, major, minor):
    return 0.5 ** (4 * ((xy.real / major) ** 2 + (xy.imag / minor) ** 2))


@pytest.mark.parametrize("peak_mjy", [2.5, 20])
@pytest.mark.parametrize("radius", [18, 40])
@pytest.mark.parametrize(
    "shape",
    [
        lambda xy: abs(abs(xy) - 1) < 0.12,
        lambda xy: abs(xy) < 1,
        lambda xy: (abs(xy) < 1.4) & (np.minimum(abs(xy.real), abs(xy.imag)) < 0.12),
    ],
    ids=["ring", "disc", "x"],
)
def test_a_ring_a_disc_or_an_x_is_unfamiliar(classifier, shape, radius, peak_mjy):
    result = classifier.classify_image(planted(shape(XY / radius * np.exp(0.5j)), peak_mjy))
    assert (result.status, Flag.UNFAMILIAR in result.flags) == ("uncertain", True)
    assert "like nothing that the model was trained on" in result.message


@pytest.mark.parametrize("peak_mjy", [1.5, 5, 50])
@pytest.mark.parametrize("size", [(4, 2), (7, 3), (9, 8), (14, 5), (18, 12)])
def test_a_smooth_blob_is_never_an_ok_galaxy(classifier, size, peak_mjy):
    result = classifier.classify_image(planted(gaussian(XY * np.exp(1j), *size), peak_mjy))
    if result.las_arcsec > 11 or result.label != "Compact":
        assert result.status == "uncertain"
        assert {Flag.INDISTINCT, Flag.UNFAMILIAR} & set(result.flags)
    assert result.label == "Compact" or peak_mjy == 50 or size[0] > 12


@pytest.mark.parametrize("angle", [0, 0.5, 1.05])
def test_a_stripe_through_a_point_makes_no_jet(classifier, angle):
    hdu = planted(gaussian(XY, 1.5, 1.5), 6)
    hdu.data += 3e-4 * gaussian(XY * np.exp(1j * angle), 250, 5.4)
    result = classifier.classify_image(hdu)
    assert result.label == "Compact" or result.status == "uncertain"


@pytest.mark.parametrize("label", ["Compact", "FRI", "FRII", "Bent"])
def test_a_plain_galaxy_raises_no_flag(classifier, label):
    result = classifier.classify_image(field(label))
    assert (result.label, result.status, result.flags) == (label, "ok", ())


@pytest.mark.parametrize(
    ("label", "chances", "las", "flags"),
    [
        ("FRII", (0, 0, 0), 8, [Flag.INDISTINCT]),
        ("FRII", (0, 0.9, 0), 20, [Flag.INDISTINCT]),
        ("FRII", (0.6, 0, 0), 20, [Flag.MARGINAL]),
        ("FRI", (0, 0, 0), 14, [Flag.INDISTINCT]),
        ("FRI", (0, 0, 0), 16, []),
        ("Bent", (0, 0, 0), 19, [Flag.INDISTINCT]),
        ("FRII", (0, 0, 0), 15, []),
        ("Compact", (0, 0.9, 0), 8, []),
        ("Compact", (0, 0.9, 0), 200, [Flag.INDISTINCT]),
        ("Compact", (0.9, 0.9, 0), 0, [Flag.MARGINAL, Flag.ARTEFACT]),
        ("Bent", (0, 0.9, 0.9), 40, [Flag.UNFAMILIAR]),
    ],
)
def test_which_flags_are_raised(classifier, label, chances, las, flags):
    def raised(card, chances, peak_sigma):
        source = SourceTable(extent_arcsec=np.array([las]), peak_sigma=np.array([peak_sigma]))
        source.update(flags=objects([{}]), cutout=objects([classifier.cutout("image.fits")]))
        flag_shapes(source, card, objects([label]), np.array([chances]))
        return list(source["flags"][0])

    card = Model().card
    _ = saved(field())
    assert raised(card, chances, 8) == flags
    assert Flag.ARTEFACT not in raised(card, chances, 80)
    assert not raised(replace(card, doubts={}, resolved_arcsec=None), (), 8)


def test_views_do_not_depend_on_the_rest_of_their_batch(classifier):
    cutouts = [classifier.cutout(saved(field(k), f"{k}.fits")) for k in ("Bent", None, "Compact")]
    emissions = [*map(views.Emission.of, cutouts), views.Emission(np.empty(0), np.empty(0))]
    alone = [posed_views_2.posed_views([emission])[0] for emission in emissions]
    np.testing.assert_allclose(posed_views_2.posed_views(emissions), alone, atol=1e-6)
    assert np.isfinite(alone).all()


@pytest.mark.parametrize("zoom", [0.45, 0.7, 1, 1.41, 2, 3.3, 5])
@pytest.mark.parametrize("turn", [0, 0.2, np.pi / 4])
def test_a_view_of_even_sky_is_nearly_even(zoom, turn):
    sky = views.Emission(XY.ravel() / 1.8, np.full(XY.size, 6))
    pose = views.Poses(np.exp([1j * turn]), np.array([False]), np.array([zoom]))
    middle = posed_views_2.render(posed_views_2.visible([sky]), [pose, pose])[0, 0, 8:-8, 8:-8, 2]
    np.testing.assert_allclose(middle, 0.5, atol=0.025)
