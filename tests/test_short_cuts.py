"""Each quick way gives what the plain way does."""

import gzip
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from radioclf import Classifier, Position
from radioclf.images import index, masks, tiled
from radioclf.images.fits_file import FitsFile
from radioclf.images.plain import plain_hdu
from radioclf.images.projections import ByAstropy, Plain
from radioclf.images.rice import rice_hdus
from radioclf.runs.schedule import Schedule
from radioclf.sky import matching
from tests.helpers import HERE, as_bytes, catalogue_of, field, saved

TEXT = st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=75)
VALUES = TEXT | st.booleans() | st.integers(-(2**70), 2**70) | st.floats(-1e300, 1e300) | st.none()
WRITTEN = st.text("0123456789+-.EDeTF'/ ()=&", max_size=12)


def assert_read_alike(content):
    """Returns whether the short way took it."""
    if not (plain := plain_hdu(io.BytesIO(content), len(content))):
        return False
    (hdu,) = fits.open(io.BytesIO(content), do_not_scale_image_data=True)
    theirs = {key: hdu.header[key] for key in hdu.header if key not in ("COMMENT", "HISTORY", "")}
    history = plain.header.pop("HISTORY", "")
    assert history.split() == str(hdu.header.get("HISTORY", "")).split()
    assert {k: (v, type(v)) for k, v in plain.header.items()} == {
        k: (v, type(v)) for k, v in theirs.items()
    }
    assert (plain.shape, plain.start) == (hdu.shape, hdu.fileinfo()["datLoc"])
    return True


@given(
    st.sampled_from(["u1", "i2", "u2", "i4", "i8", "f4", "f8"]),
    st.lists(st.integers(1, 40), min_size=2, max_size=4),
    st.dictionaries(st.sampled_from(["BUNIT", "CRVAL1", "DATE-OBS", "A_1", "LONG KEY 12"]), VALUES),
    st.lists(TEXT, max_size=3),
)
def test_a_plain_header_is_read_as_astropy_reads_it(dtype, shape, cards, history):
    hdu = fits.PrimaryHDU(np.ones(shape, dtype))
    hdu.header.update(cards)
    hdu.header.extend(("HISTORY", line) for line in history)
    is_plain = assert_read_alike(as_bytes(hdu))
    assert is_plain or any(
        value is None or " " in key or len(str(value)) > 30 for key, value in cards.items()
    )


@given(st.sampled_from(["KEY     = ", "KEY     =", "key     = ", "KEY= ", "NAXIS1  = "]), WRITTEN)
def test_any_card_is_read_as_astropy_reads_it_or_left_to_it(start, value):
    content = as_bytes(fits.PrimaryHDU(np.ones((2, 2)), fits.Header({"KEY": 1})))
    at = content.index(b"KEY     =")
    assert_read_alike(content[:at] + f"{start}{value:80}"[:80].encode() + content[at + 80 :])


def test_real_cutouts_take_the_short_way_and_other_files_do_not(data):
    files = [
        *data.glob("recorded/*.fits"),
        *data.glob("fits_forms/*"),
        *data.glob("first_raw/*/1*"),
    ]
    assert np.mean([assert_read_alike(path.read_bytes()) for path in files]) > 0.9
    whole = as_bytes(field())
    for content in (whole[:-2880], whole[:999], whole + as_bytes(field())):
        assert not assert_read_alike(content)


@pytest.mark.parametrize("where", ["'image.fits'", f"'{HERE.ra_deg} {HERE.dec_deg + 0.001}'"])
def test_one_source_is_classified_without_the_slow_imports(where):
    script = (
        "import sys; from radioclf import Classifier;"
        f"print(Classifier(images='image.fits').classify({where}).label,"
        "{'astropy', 'pyarrow', 'scipy'} & set(sys.modules))"
    )
    saved(field())
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Bent set()\n"


SCALE = st.floats(1e-5, 1e-3) | st.floats(-1e-3, -1e-5)
SKEW = st.floats(-0.4, 0.4)
SCALES = {"CDELT1": SCALE, "CDELT2": SCALE}
CROSSED = {"CD1_2": SCALE, "CD2_1": SCALE}
MATRICES = (
    st.fixed_dictionaries(SCALES, optional={"PC1_2": SKEW, "PC2_1": SKEW, "PC2_2": st.just(-1)})
    | st.fixed_dictionaries(CROSSED, optional={"CD1_1": st.just(3e-4)})
    | st.fixed_dictionaries(SCALES | CROSSED)
)
EXTRAS = {"CROTA2": (0, 20), "LONPOLE": (180, 0), "PV2_2": (0, 0.5), "EQUINOX": (2000, 1950)}


@given(
    st.sampled_from(["TAN", "SIN"]),
    st.tuples(st.floats(0, 360), st.floats(-90, 90)),
    MATRICES,
    st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in EXTRAS.items()}),
)
def test_a_plain_projection_is_astropys_or_is_left_to_it(kind, origin, matrix, extras):
    cards = {"CTYPE1": f"RA---{kind}", "CTYPE2": f"DEC--{kind}", "CRPIX1": 40, "CRPIX2": -7.5}
    cards |= {"CRVAL1": origin[0], "CRVAL2": origin[1]} | matrix | extras
    is_unusual = any(value != EXTRAS[key][0] for key, value in extras.items())
    if is_unusual or abs(origin[1]) == 90 or matrix.keys() >= {"CDELT1", "CD1_2"}:
        assert Plain.of(cards) is None
        return
    ours = Plain.of(cards)
    theirs = ByAstropy(cards)
    places = np.array([39 - 8.5j, 1000, -9000 + 20_000j])
    on_sky = theirs.coordinates_at(places)
    assert matching.arcsec_between(ours.coordinates_at(places), on_sky).max() < 0.002
    np.testing.assert_allclose(ours.pixels_of(on_sky), theirs.pixels_of(on_sky), atol=0.02)
    assert np.isnan(ours.pixels_of(on_sky * (1, -1) + (180, 0))).all()


def test_chunks_end_where_a_subimage_does_unless_it_has_very_many_rows():
    order = np.repeat([0, 3, 4, 7, 9], [100, 60, 128, 1500, 3])
    cuts = Schedule.for_local_pixels(32, 2).cuts(order)
    assert [len(order[cut]) for cut in cuts] == [160, 128, 1024, 476, 3]


@pytest.mark.parametrize("side", [3, 7])
def test_masks_agree_with_scipy(side):
    mask = np.random.default_rng(0).random((2, 60, 50)) < 0.94
    square = (1, side, side)
    expected = ndimage.maximum_filter(ndimage.minimum_filter(mask, square), square)
    assert 0 < expected.mean() < mask.mean()
    np.testing.assert_array_equal(masks.patches(mask, side), expected)


@pytest.mark.parametrize(
    ("room", "options"),
    [
        (0, {}),
        (3, {"quantize_method": 1, "dither_seed": 9990}),
        (99, {"quantize_method": 2, "dither_seed": 5}),
        (99, {"quantize_method": 1, "tile_shape": (70, 300)}),
        (99, {"compression_type": "HCOMPRESS_1", "tile_shape": (20, 1100)}),
        (99, {"compression_type": "GZIP_2", "quantize_level": 0}),
    ],
)
def test_a_tile_compressed_image_gives_the_windows_that_astropy_does(monkeypatch, room, options):
    monkeypatch.setattr(tiled, "_MOST_BAND_BYTES", room * 64 * 1100 * 4)
    hdu = field(side=1100)
    random = np.random.default_rng(0)
    hdu.data[400:420] = 1  # Such tiles cannot be quantised, and are stored in another column.
    path = saved(fits.CompImageHDU(hdu.data[None], hdu.header, **with_a_plane(options)))
    with FitsFile(path) as file:
        image = file.first_image()
        whole = fits.getdata(path)[0]
        for top, left, height in random.integers(1, 1099, (8, 3)):
            rows = slice(top, min(top + height // 2 + 1, 1100))
            columns = slice(left, 1100)
            np.testing.assert_array_equal(image._pixels.read(rows, columns), whole[rows, columns])
            assert image.bytes_kept <= tiled._MOST_BAND_BYTES


@pytest.mark.parametrize("method", [-1, 1, 2])
@pytest.mark.parametrize("tall", [1, 7, 300])
def test_rice_tiles_are_unpacked_as_astropy_unpacks_them(method, tall):
    hdu = field()
    hdu.data[40:60] = np.nan
    hdu.data[100:130, 50:90] = np.nan
    hdu.data[200:230, 50:90] = 0
    options = {"quantize_method": method, "tile_shape": (tall, 300), "dither_seed": 9900}
    content = saved(fits.CompImageHDU(hdu.data, hdu.header, **options)).read_bytes()
    _, image = rice_hdus(io.BytesIO(content), len(content))
    whole = fits.getdata("image.fits")
    np.testing.assert_array_equal(image.window(slice(3, 299), slice(5, 300)), whole[3:299, 5:])
    assert rice_hdus(io.BytesIO(content[:-2880]), len(content) - 2880) is None


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_damaged_rice_file_is_bad_input_or_still_an_image():
    hdu = field()
    content = saved(fits.CompImageHDU(hdu.data, hdu.header, quantize_method=2)).read_bytes()
    random = np.random.default_rng(0)
    classifier = Classifier()
    statuses = set()
    for place in random.integers(2880, 20_000, 60):
        damaged = bytearray(content)
        damaged[place : place + 4] = random.bytes(4) if place > 8640 else b"0 9-"
        statuses.add(classifier.classify_image(bytes(damaged)).status)
    assert {"ok", "bad_input"} <= statuses


def with_a_plane(options):
    return {key: (1, *value) if key == "tile_shape" else value for key, value in options.items()}


def test_a_gzipped_image_is_unpacked_once_and_not_to_be_indexed(monkeypatch):
    content = as_bytes(field(side=1700))
    Path("mosaic.fits.gz").write_bytes(gzip.compress(content, 1))
    unpacked = []
    read = gzip._GzipReader.read
    monkeypatch.setattr(
        gzip._GzipReader, "read", lambda *given: unpacked.append(read(*given)) or unpacked[-1]
    )
    classifier = Classifier(images="mosaic.fits.gz")
    assert 0 < sum(map(len, unpacked)) < 0.02 * len(content)
    assert "Bent" in classifier.survey().table["label"]
    assert sum(map(len, unpacked)) < 1.04 * len(content)


def test_few_positions_are_matched_as_many_are(monkeypatch):
    listed, asked = np.random.default_rng(0).uniform((359.9, 60), (360.1, 60.1), (2, 200, 2))
    sky = matching.SkyIndex(listed)
    answers = []
    for few in (10**6, 0):
        monkeypatch.setattr(matching, "_FEW_PAIRS", few)
        answers.append(
            (sky.nearest(asked, 15).tolist(), sorted(sky.around_each(asked, 15).T.tolist()))
        )
    assert answers[0] == answers[1]
    assert 20 < len(answers[0][1]) < 400


def test_a_real_field_gets_the_same_answer_alone_as_in_a_batch(data):
    files = sorted(data.glob("first_raw/*/*.fits"))[100:150]
    classifier = Classifier()
    together = classifier.classify_images(files).arrow.drop_columns(["file", "group_id"])
    for path, row in zip(files, together.to_pylist(), strict=True):
        alone = classifier.classify_image(path).row()
        assert {name: alone[name] for name in row} == pytest.approx(row, abs=1.1e-4)


def test_a_core_that_lies_between_pixels_is_the_same_alone_as_among_other_rows(data):
    rows = Table.read(data / "first_sky/components.csv")["ra", "dec"]
    rows = rows[abs(rows["ra"] - 134.57) < 3]
    classifier = Classifier(images=data / "first_sky/fields")
    for row in classifier.classify_catalogue(rows):
        assert classifier.classify_position(row.ra, row.dec).core_err_arcsec == row.core_err_arcsec


class TestTheIndexIsKept:
    @pytest.fixture
    def opened(self, monkeypatch):
        """The files that a run over a folder of 20 opens to index them."""
        Path("tiles").mkdir()
        for number in range(20):
            saved(field("Compact", Position(180 + number, 30), 60), f"tiles/{number}.fits")
        Classifier(images="tiles")
        names = []
        monkeypatch.setattr(
            index, "FitsFile", lambda p, **kw: names.append(p.name) or FitsFile(p, **kw)
        )
        return names

    def test_while_nothing_changes(self, opened):
        assert Classifier(images="tiles").classify(HERE).image_source == "tiles/0.fits"
        assert opened == []

    def test_but_for_the_files_that_do(self, opened):
        Path("tiles/0.fits").unlink()
        before = os.stat("tiles/1.fits")
        field("Compact", Position(10, 10), 60).writeto("tiles/1.fits", overwrite=True)
        os.utime("tiles/1.fits", ns=(0, before.st_mtime_ns + 1))
        saved(field("FRII"), "tiles/new.fits")
        catalogue = catalogue_of([HERE, (181, 30), (10, 10), (182, 30)])
        for _ in range(2):
            labels = Classifier(images="tiles").classify_catalogue(catalogue).table["label"]
            assert list(labels) == ["FRII", "", "Compact", "Compact"]
            assert opened == ["1.fits", "new.fits"]

    def test_unless_it_is_damaged(self, opened):
        (kept,) = Path("cache").rglob("derived-*")
        kept.write_bytes(kept.read_bytes()[:-9])
        assert Classifier(images="tiles").classify(HERE).label == "Compact"
        assert len(opened) == 20
