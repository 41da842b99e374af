import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.coordinates import SkyCoord
from PIL import Image

from radioclf import Classifier, RadioclfError, Status
from tests.helpers import HERE, field, saved


def test_a_skycoord_in_any_frame_is_its_position():
    classifier = Classifier(images=saved(field()))
    sky = SkyCoord(*HERE, unit="deg")
    expected = classifier.classify_position(*HERE)
    assert classifier.classify_position(sky.galactic) == expected
    table = classifier.classify_catalogue(SkyCoord([HERE, (10, 0)], unit="deg").fk4).table
    assert list(table["status"]) == [expected.status, Status.NO_COVERAGE]
    assert table["confidence"][0] == expected.confidence


def test_a_masked_array_is_blank_where_it_is_masked():
    masked = np.ma.masked_array(field().data, mask=True)
    assert Classifier().classify_image(masked).status is Status.NO_COVERAGE


@pytest.mark.parametrize(
    "call",
    [
        lambda c: c.classify_position(180),
        lambda c: c.classify_position(SkyCoord([1, 2], [1, 2], unit="deg")),
        lambda c: c.classify_image(np.zeros(9)),
        lambda c: c.classify_image([[1, 2], [3, 4]]),
        lambda c: c.explain(saved(field(None))),
        lambda c: c.cutout("missing.fits"),
        lambda c: c.cutout("80 -60"),
        lambda c: c.cutout(7),
        lambda c: c.classify_position(1, 2, "radians"),
        lambda c: c.classify_position(80, -60).plot(),
        lambda c: pickle.loads(pickle.dumps(c.classify_image(field()))).plot(),
        lambda c: c.classify_catalogue(7),
        lambda c: c.classify_images(7),
        lambda c: Classifier(images=[]),
        lambda c: Classifier(threshold="high"),
    ],
)
def test_what_makes_no_sense_raises_our_error(call):
    with pytest.raises(RadioclfError):
        call(Classifier())


def test_the_map_shows_the_pixels_that_decide():
    """An FRII is one by its lobes, and not by a source far off."""
    hdu = field("FRII", angle_deg=0)
    hdu.data += np.roll(field("Compact", peak_mjy=2).data, 90, 0) * (np.arange(300) > 225)[:, None]
    importance = Classifier().explain(saved(hdu))
    row, column = np.unravel_index(np.nanargmax(importance), importance.shape)
    telling = np.argwhere(importance > importance[row, column] / 2) - 149.5
    assert (telling[:, 0].mean(), abs(telling[:, 1]).mean()) == pytest.approx((0, 15), abs=3)
    assert importance[row, column] > 0.1
    assert np.isnan(importance[[100, 240], [100, 150]]).all()


@pytest.mark.parametrize("label", ["Compact", "Bent", None])
def test_explain_adds_a_panel_where_there_is_a_class(cli, label):
    image = saved(field(label))
    assert "give --plot" in cli("classify", image, "--explain").err
    cli("classify", image, "--plot", "plain.png")
    cli("classify", image, "--plot", "explained.png", "--explain")
    plain, explained = (Image.open(Path(name)).width for name in ("plain.png", "explained.png"))
    assert (explained > plain) is bool(label)


def test_tables_of_pandas_and_pyarrow(demo):
    classifier = Classifier(images=demo.field)
    frame = pd.read_csv(demo.catalogue)
    expected = list(classifier.classify_catalogue(demo.catalogue).table["confidence"][:12])
    for table in (frame, pa.Table.from_pandas(frame)):
        assert list(classifier.classify_catalogue(table).table["confidence"][:12]) == expected


@pytest.mark.parametrize(
    "where",
    [
        SkyCoord(*HERE, unit="deg").galactic,
        "180 30",
        "12 00 00 +30 00 00",
        "J120000.0+300000",
        "image.fits",
    ],
    ids=range(5),
)
def test_cutout_and_explain_take_any_way_of_saying_where(where):
    classifier = Classifier(images=saved(field("Compact")))
    np.testing.assert_array_equal(classifier.cutout(where).pixels, field("Compact").data)
    assert classifier.explain(where)[150, 150] > 0


def test_a_result_plots_itself_with_its_outline():
    for image in (saved(field("FRII", size_arcsec=80)), field("FRII", size_arcsec=80).data):
        result = Classifier().classify_image(image)
        figure = result.plot()
        *_, outlines, (ridge,) = [curves.get_segments() for curves in figure.axes[0].collections]
        assert len(outlines) == result.components == 3
        assert np.linalg.norm(ridge[-1] - ridge[0]) == pytest.approx(85, abs=10)
        assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_notebook_shows_text_as_text():
    classifier = Classifier()
    result = classifier.classify_image(saved(field(), "<b>.fits"))
    for shown in (result._repr_html_(), classifier.tabulate(result, note="<b>")._repr_html_()):
        assert "Bent" in shown
        assert "&lt;b&gt;.fits" in shown
        assert "<b>" not in shown
