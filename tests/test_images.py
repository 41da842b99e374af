import errno
import gzip
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from radioclf import Classifier, Position, RadioclfError
from radioclf.errors import BadInput, NoCoverage, ReadFailed
from radioclf.images import fits_file, resample
from radioclf.images.brightness import stated_brightness
from radioclf.images.fits_file import FitsFile, central_cutout
from radioclf.images.folders import find_fits
from radioclf.images.local import LocalImages
from radioclf.images.memory_image import MemoryImage
from radioclf.simulation.sky import SimulatedSource, simulate_field
from radioclf.sky.beam import Beam
from radioclf.sky.survey import FIRST
from tests.helpers import HERE, as_bytes, catalogue_of, field, saved, written


@pytest.fixture(scope="module")
def classify():
    return Classifier().classify_image


def four_axes(hdu):
    hdu.data = hdu.data[None, None]
    hdu.header.update(CTYPE3="FREQ", CRVAL3=1.4e9, CTYPE4="STOKES", CRVAL4=1)
    return saved(hdu)


def in_extension(hdu):
    primary = fits.PrimaryHDU()
    primary.header["BUNIT"] = "mJy/beam"
    del hdu.header["BUNIT"]
    return saved(fits.HDUList([primary, fits.ImageHDU(hdu.data * 1e3, hdu.header)]))


def tile_compressed(hdu):
    tiled = fits.CompImageHDU(hdu.data, hdu.header, compression_type="GZIP_1", quantize_level=0)
    return saved(tiled, "image.fits.fz")


def gzipped(hdu):
    Path("image.fits.gz").write_bytes(gzip.compress(as_bytes(hdu)))
    return Path("image.fits.gz")


def scaled_integers(hdu):
    hdu.scale("int16", bscale=1e-6, bzero=0.01)
    return saved(hdu)


def with_cd_matrix(hdu):
    hdu.header.update(CD1_1=hdu.header.pop("CDELT1"), CD2_2=hdu.header.pop("CDELT2"))
    return saved(hdu)


def swapped_axes(hdu):
    hdu.header.update(WCS(hdu.header).swapaxes(0, 1).to_header())
    hdu.data = hdu.data.T
    return saved(hdu)


def galactic(hdu):
    centre = SkyCoord(*HERE, unit="deg").galactic
    hdu.header.update(
        CTYPE1="GLON-TAN", CTYPE2="GLAT-TAN", CRVAL1=centre.l.deg, CRVAL2=centre.b.deg
    )
    return saved(hdu)


def b1950(hdu):
    centre = SkyCoord(*HERE, unit="deg").fk4
    del hdu.header["RADESYS"]
    hdu.header.update(EQUINOX=1950.0, CRVAL1=centre.ra.deg, CRVAL2=centre.dec.deg)
    return saved(hdu)


def coordinates_only(hdu):
    return saved(fits.PrimaryHDU(hdu.data.astype(float), WCS(hdu.header).to_header()))


def skyviews_remarks(hdu):
    hdu.header["SURVEY"] = "FIRST"
    for number in range(90):
        hdu.header.insert(6, ("HISTORY", f"END of step {number}"))
    return saved(hdu)


def spelt_out_units(hdu):
    hdu.header.update(CUNIT1="degrees", CUNIT2="DEGREE", BUNIT="Jy beam**-1")
    return saved(hdu)


def in_arcseconds(hdu):
    for key in ("CRVAL1", "CRVAL2", "CDELT1", "CDELT2"):
        hdu.header[key] *= 3600
    hdu.header.update(CUNIT1="arcseconds", CUNIT2="ARCSEC")
    return saved(hdu)


def with_pc_matrix_alone(hdu):
    hdu.header.update(PC1_1=hdu.header.pop("CDELT1"), PC2_2=hdu.header.pop("CDELT2"))
    return saved(hdu)


def unstated_millijanskys(hdu):
    del hdu.header["BUNIT"]
    return saved(fits.PrimaryHDU(hdu.data * 1e3, hdu.header))


def named_after_nvss(hdu):
    del hdu.header["BMAJ"], hdu.header["BMIN"]
    hdu.header.update(OBJECT="NVSS J120000+300000", TELESCOP="VLA")
    return saved(hdu)


def gzipped_without_saying_so(hdu):
    return gzipped(hdu).rename("image.fits")


def awkward_name(hdu):
    return saved(hdu, "3C 1 [a] $HOME é+1.FITS")


@pytest.mark.parametrize(
    "form",
    [four_axes, in_extension, tile_compressed, gzipped, scaled_integers, with_cd_matrix,
     swapped_axes, galactic, b1950, coordinates_only, skyviews_remarks, awkward_name,
     spelt_out_units, in_arcseconds, with_pc_matrix_alone, unstated_millijanskys, named_after_nvss,
     gzipped_without_saying_so],
)  # fmt: skip
def test_the_same_pixels_in_another_form(classify, form):
    clean = classify(saved(field(), "clean.fits"))
    path = form(field())
    for result in (classify(path), Classifier(images=path).classify_position(*HERE)):
        assert (result.status, result.flags) == ("ok", ())
        assert result.probabilities == pytest.approx(clean.probabilities, abs=2e-3)
        assert result.peak_mjy == pytest.approx(clean.peak_mjy, abs=0.01)
        assert result.position.arcsec_to(HERE) < 0.1


@pytest.mark.parametrize(("pixel_arcsec", "angle"), [(1.8, 40), (1.0, 0), (2.4, 0), (1.2, 115)])
def test_other_grids_give_the_same_source(pixel_arcsec, angle):
    away = HERE.moved(40 + 70j)
    hdu = simulate_field(HERE, [SimulatedSource("Bent", away)])
    clean = Classifier(images=saved(hdu, "clean.fits")).classify_position(*away)
    header = hdu.header.copy()
    header.update(CDELT1=-pixel_arcsec / 3600, CDELT2=pixel_arcsec / 3600, CROTA2=angle)
    columns, rows = WCS(hdu.header).world_to_pixel(
        WCS(header).pixel_to_world(*np.indices((300, 300))[::-1])
    )
    other = fits.PrimaryHDU(ndimage.map_coordinates(hdu.data, [rows, columns]), header)

    result = Classifier(images=saved(other)).classify_position(*away)
    assert (result.status, result.label) == ("ok", "Bent")
    assert result.size_arcsec == pytest.approx(clean.size_arcsec, abs=4)
    assert result.centre.arcsec_to(clean.centre) < 1


def test_a_finer_survey_is_measured_as_it_is_and_never_ok(classify):
    hdu = field("Compact", peak_mjy=20)
    hdu.header.update(CDELT1=-0.8 / 3600, CDELT2=0.8 / 3600, BMAJ=2.4 / 3600, BMIN=2.4 / 3600)
    result = classify(saved(hdu))
    assert (result.status, result.label, result.flags) == (
        "uncertain",
        "Compact",
        ("other_survey",),
    )
    assert result.peak_mjy == pytest.approx(20, rel=0.2)
    assert result.las_arcsec == 0


def changed(data=None, without=(), **cards):
    hdu = field()
    hdu.data = hdu.data if data is None else data(hdu.data)
    hdu.header.update(cards)
    for key in without:
        del hdu.header[key]
    return as_bytes(hdu)


NO_BEAM = ["BMAJ", "BMIN"]
UNUSABLE = {
    "not a FITS file": b"id,ra,dec\n" * 400,
    "unreadable FITS": b"",
    "cut short": changed()[:100_000],
    "holds no image": as_bytes(fits.PrimaryHDU()),
    "no sky coordinates": changed(without=["CTYPE1"]),
    "no pixel scale": changed(without=["CDELT1", "CDELT2"]),
    "coordinates are invalid": changed(CTYPE1="RA---XYZ"),
    "a cube of 3 planes": changed(lambda pixels: np.stack([pixels] * 3)),
    "Stokes V": changed(CTYPE3="STOKES", CRVAL3=1, CRPIX3=-2, CDELT3=1),
    "Stokes Q": changed(SURVEY="FIRST", STOKES="Q"),
    "under the limit": changed(CDELT1=-1e-7, CDELT2=1e-7),
    "too small": changed(lambda pixels: pixels[:8, :8]),
    "lost its noise": changed(lambda pixels: np.where(pixels > 5e-4, pixels, 0)),
    "unclipped": changed(lambda pixels: pixels.clip(1e-5)),
}


@pytest.mark.parametrize("cause", UNUSABLE)
def test_an_unusable_image_is_bad_input_with_its_cause(classify, cause):
    Path("bad.fits").write_bytes(UNUSABLE[cause])
    result = classify("bad.fits")
    assert (result.status, result.label) == ("bad_input", None)
    assert cause in result.message


def cutout_of(content):
    with FitsFile(content) as file:
        return file.central_cutout()


def with_beams_table(unit, per_arcsec):
    columns = [
        fits.Column("BMAJ", "E", unit, array=[8 * per_arcsec]),
        fits.Column("BMIN", "E", unit, array=[6 * per_arcsec]),
        fits.Column("BPA", "E", "deg", array=[30]),
    ]
    hdus = fits.HDUList.fromstring(changed(without=NO_BEAM, CASAMBM=True))
    return as_bytes(fits.HDUList([hdus[0], fits.BinTableHDU.from_columns(columns, name="BEAMS")]))


AIPS = "AIPS   CLEAN BMAJ=  2.2222E-03 BMIN=  1.6667E-03 BPA=  30.00"
BEAMS = {
    "cards": changed(BMAJ=8 / 3600, BMIN=6 / 3600, BPA=30),
    "swapped": changed(BMAJ=6 / 3600, BMIN=8 / 3600, BPA=-60),
    "text": changed(BMAJ=str(8 / 3600), BMIN=str(6 / 3600), BPA="30"),
    "Obit": changed(without=NO_BEAM, CLEANBMJ=8 / 3600, CLEANBMN=6 / 3600, CLEANBPA=30),
    "CASA": with_beams_table("arcsec", 1),
    "CASA in degrees": with_beams_table("deg", 1 / 3600),
    "AIPS": changed(BMAJ=0, BMIN=0, HISTORY=AIPS),
    "AIPS over SkyView": changed(without=NO_BEAM, SURVEY="FIRST", HISTORY=AIPS),
    "AIPS in decimals": changed(
        without=NO_BEAM, HISTORY="AIPS CLEAN BMAJ= 0.002222 BMIN= 0.001667 BPA= 30"
    ),
    "CONVL": changed(without=NO_BEAM, HISTORY="CONVL  BMAJ=  8.0000 BMIN=  6.0000 BPA=  30.0/"),
}


@pytest.mark.parametrize("place", BEAMS)
def test_a_beam_is_found_wherever_it_is_stated(place):
    cutout = cutout_of(BEAMS[place])
    assert cutout.beam == pytest.approx((8, 6, 30), abs=0.01)
    assert '8" by 6"' in str(cutout.survey)


@pytest.mark.parametrize(
    ("cards", "against"),
    [
        ({"CTYPE3": "FREQ", "CRVAL3": 6e9, "RESTFRQ": 1.42e9}, "6000 MHz"),
        ({"CTYPE4": "FREQ-LSR", "CRVAL4": 144, "CUNIT4": "MHz"}, "144 MHz"),
        ({"SURVEY": "FIRST", "RESTFREQ": 3e9}, "3000 MHz"),
        ({"BMAJ": 9 / 3600, "BMIN": 3.3 / 3600}, '9" by 3.3"'),
        ({"BMAJ": 6 / 3600, "BMIN": 6 / 3600}, '6"'),
        ({"TELESCOP": "MeerKAT"}, "MeerKAT"),
        ({"BMAJ": 6.8 / 3600, "TELESCOP": "VLA"}, None),
        ({"CTYPE3": "FREQ", "CRVAL3": 1.0, "RESTFRQ": 0, "CTYPE4": "STOKES"}, None),
        ({"TELESCOP": "EVLA", "HISTORY": "The VLA FIRST Survey", "RESTFRQ": 1.335e9}, None),
    ],
)
def test_first_takes_evidence_and_none_against(cards, against):
    survey = cutout_of(changed(**cards)).survey
    assert (survey.name != "FIRST" and against in str(survey)) if against else survey == FIRST


@pytest.mark.parametrize(
    ("ra", "dec", "major"),
    [(180, 4.6, 5.4), (180, 4.5, 6.4), (10, -2.5, 6.4), (350, -2.6, 6.4), (180, -5, 6.4)],
)
def test_firsts_beam_follows_from_the_position(ra, dec, major):
    assert cutout_of(changed(without=NO_BEAM, CRVAL1=ra, CRVAL2=dec)).beam == (major, 5.4, 0)


def point_source(beam, east, north):
    angle = np.radians(beam.pa_deg)
    along = (east * np.sin(angle) + north * np.cos(angle)) / beam.major_arcsec
    across = (east * np.cos(angle) - north * np.sin(angle)) / beam.minor_arcsec
    return 16.0 ** -(along**2 + across**2)


@pytest.mark.parametrize(
    ("beam", "smoothed"),
    [(Beam(9, 3.3, 30), Beam(9, 5.4, 30)), (Beam(4, 2.2, 110), Beam(5.4, 5.4, 110))],
)
def test_a_smoothed_point_source_has_the_cutouts_beam(beam, smoothed):
    header = field(side=200).header
    header.update(CDELT1=-0.7 / 3600, CDELT2=0.7 / 3600, CROTA2=25)
    header.update(BMAJ=beam[0] / 3600, BMIN=beam[1] / 3600, BPA=beam[2])
    sky = WCS(header).pixel_to_world(*np.indices((200, 200))[::-1])
    offsets = SkyCoord(*HERE, unit="deg").spherical_offsets_to(sky)
    pixels = point_source(beam, *(offset.arcsec for offset in offsets)) + 1e-9
    cutout = FitsFile(MemoryImage(pixels, header)).first_image().cutout()
    cutout = resample.to_least_beam(cutout, FIRST)
    north, west = (np.indices(cutout.pixels.shape) - cutout.centre.real) * 1.8
    assert cutout.beam == smoothed
    np.testing.assert_allclose(
        np.nan_to_num(cutout.pixels), point_source(smoothed, -west, north), atol=2e-3
    )


@given(
    st.sampled_from([("", 1e3), ("m", 1), ("milli", 1), ("u", 1e-3), ("micro", 1e-3)]),
    st.sampled_from(
        [
            "{}/beam",
            "{} / beam",
            "{} beam-1",
            "{} beam**-1",
            "{}.beam^(-1)",
            "beam-1 {}",
            "{}/bm",
        ]
    ),
    st.sampled_from([str, str.upper, str.lower]),
)
def test_spellings_of_a_brightness_unit(prefix, form, case):
    unit = case(form.format(prefix[0] + "Jy"))
    assert stated_brightness(unit, Beam(5, 5, 0), 1, 0).mjy == pytest.approx(prefix[1])


@pytest.mark.parametrize(("factor", "mjy"), [(1, 1e3), (1e3, 1), (1e6, 1e-3), (1e-3, None)])
def test_the_noise_tells_the_unit_of_a_bare_array(factor, mjy):
    image = FitsFile(MemoryImage(field(peak_mjy=900).data * factor, survey="first")).first_image()
    assert image.cutout().mjy_per_unit == image.cutout(side=9).mjy_per_unit == mjy
    assert image.cutout().beam == Beam(5.4, 5.4)


@pytest.mark.parametrize("tiles", [None, (64, 50)])
@pytest.mark.parametrize(("method", "level"), [(1, 4), (1, 16), (2, 4), (-1, 4)])
def test_zeros_stay_blank_through_lossy_compression(tiles, method, level):
    hdu = field(side=400)
    hdu.data[:, :170] = 0
    options = {"quantize_method": method, "quantize_level": level, "tile_shape": tiles}
    path = saved(fits.CompImageHDU(hdu.data, hdu.header, dither_seed=1, **options), "a.fits.fz")
    with fits.open(path) as hdus:
        for cutout in (central_cutout(path), FitsFile(MemoryImage(hdus)).central_cutout()):
            blank = np.isnan(cutout.pixels)
            assert blank[:, :120].all()
            assert not blank[:, 122:].any()


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "f4", "f8"])
@pytest.mark.parametrize("width", [700, 9000])
def test_a_window_of_any_side_holds_the_files_pixels(dtype, width):
    hdu = fits.PrimaryHDU(
        np.random.default_rng(0).integers(1, 200, (120, width)).astype(dtype), field().header
    )
    with FitsFile(saved(hdu)) as file:
        image = file.first_image()
        cutout = image.cutout(image.grid.to_position(400 + 70j), side=61)
    np.testing.assert_array_equal(cutout.pixels, hdu.data[40:101, 370:431])


def test_a_piece_of_a_mosaic_may_be_blank_at_its_centre():
    hdu = field(side=700)
    hdu.data[340:360] = np.nan
    images = LocalImages([saved(hdu)])
    with pytest.raises(NoCoverage):
        images.cutout(HERE)
    assert images.subimage(images.subimage_at(HERE)).pixels.shape == (700, 700)


def tiled(hdu):
    return fits.CompImageHDU(hdu.data, hdu.header, quantize_level=256)


@pytest.mark.parametrize("form", [lambda hdu: hdu, tiled], ids=["plain", "tiled"])
def test_a_mosaic_is_not_read_whole(form):
    path = saved(form(field(side=2000)))
    images = LocalImages([path])
    tracemalloc.start()
    images._ask(images.footprints[0], lambda image: image.cutout(HERE, 40))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize("form", [lambda hdu: hdu, tiled], ids=["plain", "tiled"])
@pytest.mark.parametrize("is_open", [True, False])
@pytest.mark.parametrize("left", [0, 1000, 100_000])
def test_a_mosaic_cut_short_during_a_run_is_not_final(form, is_open, left):
    path = saved(form(field(side=900)))
    whole = path.read_bytes()
    images = LocalImages([path, saved(field(side=100), "lesser.fits")])
    if is_open:
        images.cutout(HERE.moved(-500j))
    os.truncate(path, left)
    with pytest.raises(ReadFailed, match="changed during the run") as caught:
        images.cutout(HERE)
    assert (caught.value.status, caught.value.is_final) == ("bad_input", False)
    path.write_bytes(whole)
    assert images.cutout(HERE).source == path.name


def test_a_file_that_was_cut_short_all_along_is_final():
    Path("short.fits").write_bytes(changed()[:100_000])
    with pytest.raises(BadInput, match="cut short") as caught:
        LocalImages(["short.fits"]).cutout(HERE)
    assert caught.value.is_final


def test_a_file_that_vanishes_is_not_final():
    path = saved(field())
    other = saved(field(position=Position(150, 20)), "other.fits")
    before = LocalImages([path, other])
    path.unlink()
    for images in (before, LocalImages([path, other])):
        with pytest.raises(ReadFailed, match="No such file"):
            images.cutout(HERE)
    with pytest.raises(ReadFailed):
        central_cutout(path)


@pytest.mark.parametrize("form", [lambda hdu: hdu, tiled], ids=["plain", "tiled"])
def test_a_disk_error_is_not_final(form):
    def fail(_):
        raise OSError(errno.EIO, "Input/output error")

    with FitsFile(saved(form(field(side=900)))) as file:
        image = file.first_image()
        file._stream.read = file._stream.readinto = fail
        with pytest.raises(ReadFailed, match="Input/output error"):
            image.cutout()


@pytest.mark.parametrize(
    ("image", "others"),
    [
        ("field.fits", ["field-residual.fits", "field-rms.fits", "field.psf.fits", "bkg.fits"]),
        ("a-MFS-image.fits", ["a-MFS-dirty.fits", "a-MFS-model.fits", "a-MFS-psf.fits"]),
        ("image.i.SB1.restored.fits", ["noiseMap.i.SB1.fits", "residual.i.SB1.fits"]),
        ("deep_model_field.fits", ["deep_model_field.resid_gaus.fits"]),
        ("12000+30000I.fits", ["12000+30000E.fits", "12000+30000.fits"]),
    ],
)
def test_by_products_and_earlier_versions_are_left_out(image, others):
    saved(field(), image)
    for name in others:
        saved(field(None, side=500 if "psf" in name else 300), name)
    assert [footprint.name for footprint in LocalImages(["."]).footprints] == [image]
    assert LocalImages([others[0]]).cutout(HERE).source == others[0]


def test_a_tiles_version_is_also_read_from_its_header():
    for name, version in (("a.fits", "E"), ("b.fits", "F")):
        Path(name).write_bytes(changed(FIELDNAM=f"12000+30000{version}"))
    Path("c.fits").write_bytes(changed(FIELDNAM="12000+30000E", CRVAL1=180.2))
    assert [footprint.name for footprint in LocalImages(["."]).footprints] == ["b.fits", "c.fits"]


def test_by_products_with_unknown_names_lose_to_their_image():
    saved(field(), "field.fits")
    saved(field(None), "field-subtracted.fits")
    saved(fits.PrimaryHDU(np.full((300, 300), 1.5e-4), field().header), "a.fits")
    assert LocalImages(["."]).cutout(HERE).source == "field.fits"


def test_linked_folders_are_searched_once():
    for name in ("top/real", "elsewhere", "unrelated"):
        Path(name).mkdir(parents=True)
        Path(name, "a.fits").touch()
    links = {"top/again": "real", "top/far": "../elsewhere", "top/up": "..", "top/self": "self"}
    for link, target in (links | {"elsewhere/back": "../top"}).items():
        Path(link).symlink_to(target)
    assert find_fits(["top"]) == [Path("top/far/a.fits"), Path("top/real/a.fits")]


def test_a_packed_image_past_the_limit_is_refused(classify, monkeypatch):
    monkeypatch.setattr(fits_file, "MAX_UNPACKED_BYTES", 1000)
    assert "unpack it" in classify(gzipped(field())).message


def test_a_file_name_that_is_not_unicode(cli):
    saved(field(), os.fsdecode(b"caf\xe9.fits"))
    assert cli("classify", ".", "--json").rows[0]["file"] == "caf\\xe9.fits"


def test_files_keep_their_order_and_folders_are_sorted(cli):
    Path("folder").mkdir()
    for name in ("z.fits", "folder/b.fits", "folder/a.FIT"):
        saved(field(), name)
    for name in ("folder/broken.fits", "folder/._a.fits", "folder/notes.txt"):
        written("nonsense", name)
    outcome = cli("classify", "z.fits", "folder", "--json")
    assert outcome.code == 0
    assert [(Path(row["file"]).name, row["status"]) for row in outcome.rows] == [
        ("z.fits", "ok"), ("a.FIT", "ok"), ("b.fits", "ok"), ("broken.fits", "bad_input"),
    ]  # fmt: skip


def test_each_position_gets_the_best_image(caplog):
    Path("tiles").mkdir()
    blank = field()
    other = field()
    blank.data[:] = np.nan
    other.header["SURVEY"] = "LoTSS"
    saved(blank, "tiles/a_blank.fits")
    saved(other, "tiles/b_other_survey.fits")
    saved(field(side=60), "tiles/c_small.fits")
    saved(field(position=HERE.moved(450)), "tiles/d_edge.fits")
    saved(field(position=HERE.moved(100j), side=600), "tiles/e_mosaic.fits")
    written("nonsense", "tiles/f_broken.fits")
    positions = [HERE, HERE.moved(440), HERE.moved(3000), (0, -30)]
    table = Classifier(images="tiles").classify_catalogue(catalogue_of(positions)).table
    assert [Path(name).name for name in table["image_source"]] == [
        "e_mosaic.fits",
        "d_edge.fits",
        "",
        "",
    ]
    assert list(table["status"][2:]) == ["no_coverage"] * 2
    assert "f_broken.fits" in caplog.text


def test_every_field_of_a_file_is_indexed_but_not_its_noise_map():
    elsewhere = HERE.moved(5000)
    first = field("Compact")
    second = field("Bent", elsewhere)
    noise_map = fits.ImageHDU(np.ones((300, 300)), first.header)
    path = saved(fits.HDUList([first, noise_map, fits.ImageHDU(second.data, second.header)]))
    results = Classifier(images=path).classify_catalogue(catalogue_of([HERE, elsewhere]))
    assert list(results.table["label"]) == ["Compact", "Bent"]


def test_no_usable_image_stops_the_run():
    with pytest.raises(RadioclfError, match="none of the images can be used"):
        Classifier(images=written("nonsense", "a.fits"))


@pytest.mark.parametrize(
    ("name", "statuses", "flag", "peak_mjy"),
    [
        ("fits_forms/first_100px.fits", "uncertain", "lower_limit", 7.1),
        ("fits_forms/first_2.4arcsec.fits", "ok uncertain", None, 88),
        ("fits_forms/first_rgz_1.37arcsec.fits", "ok uncertain", None, 24),
        ("fits_forms/first_4axis_3C227.fits", "ok uncertain", None, 759),
        ("fits_forms/first_all_blank.fits", "no_coverage", None, None),
        ("fits_forms/lotss.fits", "uncertain", "other_survey", 35.5),
        ("fits_forms/vlass_4axis.fits", "uncertain", "other_survey", 1.63),
        ("fits_forms/nvss.fits", "uncertain", "other_survey", 125.5),
        ("recorded/skyview_first_3C194.fits", "ok", None, 952),
        ("recorded/skyview_first_J153522_two_tiles.fits", "ok", None, 16.1),
        ("recorded/firstcutout_1arcmin_J105007+304037.fits", "uncertain", "partly_blank", 7.1),
        ("recorded/firstcutout_5arcmin_J105007+304037.fits", "uncertain", "lower_limit", 7.1),
        ("first_raw/frdeep/DA 240_II.fits", "uncertain", "lower_limit", 216),
    ],
)
def test_real_files(classify, data, name, statuses, flag, peak_mjy):
    result = classify(data / name)
    assert result.status in statuses.split()
    assert result.position
    of_the_model = {"low_confidence", "views_differ", "in_training"}
    assert flag in result.flags if flag else set(result.flags) <= of_the_model
    assert result.peak_mjy == (peak_mjy and pytest.approx(peak_mjy, rel=0.03))
