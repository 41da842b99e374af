"""An image in memory serves wherever its file does, and gives the same rows."""

import bz2
import gzip
import io
import os
import pickle
import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.nddata import CCDData, Cutout2D
from astropy.wcs import WCS

import radioclf
from radioclf import Classifier, Flag, MemoryImage, Position, RadioclfError, Status
from radioclf.runs.schedule import Schedule
from radioclf.simulation.sky import SimulatedSource, simulate_field
from tests.helpers import HERE, as_bytes, field, saved

CLASSIFIER = Classifier()
SOUTH = Position(150, -2)
PLACES = ("ra_deg", "dec_deg", "source_ra_deg", "source_dec_deg", "core_ra_deg", "core_dec_deg")


def ccd(hdu):
    meta = {key: hdu.header[key] for key in ("BMAJ", "BMIN")} | {"a note": [1, 2]}
    return CCDData(hdu.data, unit="Jy/beam", wcs=WCS(hdu.header), meta=meta)


def at_its_end(hdu):
    hdu.writeto(stream := io.BytesIO())
    return stream


KINDS = {
    "hdu": lambda hdu: hdu,
    "extension": lambda hdu: fits.ImageHDU(hdu.data, hdu.header),
    "list": lambda hdu: fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(hdu.data, hdu.header)]),
    "opened": lambda hdu: fits.open(io.BytesIO(as_bytes(hdu))),
    "bytes": as_bytes,
    "view": lambda hdu: memoryview(as_bytes(hdu)),
    "gzip": lambda hdu: gzip.compress(as_bytes(hdu)),
    "bzip2": lambda hdu: bz2.compress(as_bytes(hdu)),
    "stream": at_its_end,
    "ccd": ccd,
    "cutout": lambda hdu: Cutout2D(
        hdu.data, np.subtract(hdu.shape[::-1], 1) / 2, hdu.shape, WCS(hdu.header)
    ),
    "header": lambda hdu: (hdu.data.astype(float), hdu.header),
    "wcs": lambda hdu: (hdu.data, WCS(hdu.header)),
    "wrapped": lambda hdu: MemoryImage(hdu.data, hdu.header),
}
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def rows(results, *left_out):
    return results.arrow.drop_columns(["image_source", *left_out]).to_pylist()


def unnamed(result):
    return result.with_cells(image_source="")


def southern_point(mjy=100):
    """As FIRST shows a point south of +4°33', in a header that names no beam."""
    hdu = field(None, SOUTH)
    rows, columns = (np.indices(hdu.shape) - 149.5) * 1.8
    hdu.data += mjy / 1e3 * 0.5 ** ((columns / 2.7) ** 2 + (rows / 3.2) ** 2)
    return hdu.data


@every_kind
def test_the_centre_of_each_kind_is_its_files(kind):
    hdu = field()
    expected = CLASSIFIER.classify_image(saved(hdu)).with_cells(image_source="memory")
    assert expected.status is Status.OK
    assert CLASSIFIER.classify_image(kind(hdu)) == CLASSIFIER.classify(kind(hdu)) == expected
    np.testing.assert_array_equal(CLASSIFIER.cutout(kind(hdu)).pixels, hdu.data)


@every_kind
def test_positions_and_surveys_on_each_kind_are_its_files(kind, demo):
    with fits.open(demo.field) as hdus:
        in_memory = Classifier(images=kind(hdus[0].copy()))
    on_disk = Classifier(images=demo.field)
    assert rows(in_memory.survey()) == rows(on_disk.survey())
    found, expected = (one.classify_catalogue(demo.catalogue) for one in (in_memory, on_disk))
    assert rows(found, "message") == rows(expected, "message")


@pytest.mark.parametrize("kind", [KINDS[name] for name in KINDS if name != "wrapped"])
def test_what_is_stated_overrules_any_kinds_header(kind):
    hdu = field()
    found = CLASSIFIER.classify_image(kind(hdu), beam=6, survey="lotss", unit="mJy/beam")
    hdu.header.update(BMAJ=6 / 3600, BMIN=6 / 3600, SURVEY="LoTSS", BUNIT="mJy/beam")
    assert unnamed(found) == unnamed(CLASSIFIER.classify(saved(hdu)))


def test_lists_mix_with_paths_and_name_each_image_by_its_place():
    hdus = [field("FRII", Position(180 + number, 30)) for number in range(len(KINDS) + 1)]
    files = [saved(hdu, f"{number}.fits") for number, hdu in enumerate(hdus)]
    mixed = [files[0], *(kind(hdu) for kind, hdu in zip(KINDS.values(), hdus[1:], strict=True))]
    results = CLASSIFIER.classify_images(iter(mixed))
    assert rows(results, "file") == rows(CLASSIFIER.classify_images(files), "file")
    assert list(results["file"][:3]) == ["0.fits", "memory_1", "memory_2"]
    assert rows(Classifier(images=mixed).survey()) == rows(Classifier(images=files).survey())
    shown = results[5].plot().axes[0]
    assert shown.get_title() == str(Position(185, 30))


def test_other_processes_give_the_same_rows(monkeypatch):
    schedule = Schedule(chunk_tasks=1, threads=1, processes=2, most_chunks=9, tasks_per_process=1)
    hdus = [field("FRII", Position(180 + number, 30), 100) for number in range(6)]
    places = SkyCoord(180 + np.arange(6), 30, unit="deg")

    def everything():
        classifier = Classifier(images=hdus, workers=2)
        calls = classifier.survey, lambda: classifier.classify_catalogue(places)
        return [call().arrow for call in (*calls, lambda: classifier.classify_images(hdus))]

    expected = everything()
    for name in ("for_local_pixels", "for_subimages"):
        monkeypatch.setattr(Schedule, name, lambda *_: schedule)
    assert everything() == expected
    assert [len(table) for table in expected] == [6, 6, 6]


def test_masks_and_components(demo):
    Classifier(images=demo.field).survey(components="a.csv", masks="a")
    Classifier(images=fits.getdata(demo.field, header=True)).survey(components="b.csv", masks="b")
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    assert Path("b/memory.mask.fits").read_bytes() == next(Path("a").glob("*.fits")).read_bytes()


@pytest.mark.filterwarnings("ignore:.*BLANK")
@pytest.mark.parametrize("options", [{}, {"do_not_scale_image_data": True}, {"memmap": False}])
@pytest.mark.parametrize("form", ["int16", "unsigned", "fpack", "float"])
def test_stored_forms_are_read_as_their_files_and_left_as_they_were(form, options):
    hdu = field()
    if form == "int16":
        hdu.scale("int16", bscale=2.0**-18, bzero=0)
    elif form == "unsigned":
        hdu = fits.PrimaryHDU((hdu.data * 1e6 + 2000).astype(np.uint16), hdu.header)
        hdu.header["BUNIT"] = "uJy/beam"
    elif form == "float":
        hdu.header.update(BSCALE=1.0, BZERO=0.0, BLANK=-1)
    elif form == "fpack":
        hdu = fits.CompImageHDU(hdu.data, hdu.header)
    hdu.writeto("image.fits", output_verify="ignore")
    expected = unnamed(CLASSIFIER.classify("image.fits"))
    with fits.open("image.fits", **options) as hdus:
        before = hdus[-1].header.tostring()
        assert unnamed(CLASSIFIER.classify(hdus)) == unnamed(CLASSIFIER.classify(hdus[-1]))
        assert hdus[-1].header.tostring() == before
        assert hdus[-1].data is not None
        assert unnamed(CLASSIFIER.classify(hdus)) == expected
    assert expected.label == "Bent"


@every_kind
def test_the_callers_objects_stay_as_they_were(kind):
    hdu = field(side=100)
    hdu.data[:20] = 0
    hdu.data[0] = np.inf
    hdu.data.flags.writeable = False
    before = hdu.data.tobytes(), hdu.header.tostring()
    image = kind(hdu)
    place = image.tell() if hasattr(image, "tell") else None
    assert CLASSIFIER.classify(image).label == Classifier(images=image).survey()[0].label
    assert (hdu.data.tobytes(), hdu.header.tostring()) == before
    assert place is None or image.tell() == place


def test_a_later_change_to_the_array_does_not_reach_the_classifier():
    hdu = field()
    classifier = Classifier(images=hdu)
    hdu.data[:] = 0
    assert classifier.classify(HERE).label == "Bent"


def test_ccddata_brings_its_unit_mask_and_header():
    hdu = field("Compact")
    hdu.header.update(SURVEY="LoTSS", BMAJ=6 / 3600, BMIN=6 / 3600, RESTFRQ=1.44e8)
    image = CCDData.read(saved(hdu), unit="Jy/beam")
    expected = unnamed(CLASSIFIER.classify("image.fits"))
    assert unnamed(CLASSIFIER.classify(image)) == expected
    assert (expected.survey, expected.frequency_mhz) == ("LoTSS", 144)
    assert CLASSIFIER.classify(image.convert_unit_to("mJy/beam")).flux_mjy == expected.flux_mjy
    image.mask = np.ones(hdu.shape, bool)
    assert CLASSIFIER.classify(image).status is Status.NO_COVERAGE


def test_the_wcs_of_a_part_overrules_the_header_of_the_whole():
    hdu = field("Compact")
    scale = hdu.header.pop("CDELT2")
    del hdu.header["CDELT1"]
    hdu.header.update(CD1_1=-scale, CD2_2=scale)
    part = Cutout2D(hdu.data, (140, 140), 151, WCS(hdu.header))
    found = CLASSIFIER.classify(CCDData(part.data, unit="Jy/beam", wcs=part.wcs, meta=hdu.header))
    assert found.centre.arcsec_to(HERE) < 0.3


def test_an_open_file_is_known_by_its_name_and_never_replaced():
    hdu = field("Compact")
    hdu.header.update(BMAJ=3 / 3600, BMIN=3 / 3600)
    path = saved(hdu, "VLASS2.1.ql.T18t16.fits")
    with path.open("rb") as file, fits.open(path) as hdus:
        for image in (file, hdus, hdus[0]):
            assert CLASSIFIER.classify(image).survey_epoch == "2.1"
            with pytest.raises(RadioclfError, match="is an input"):
                Classifier(images=image).survey(path, overwrite=True)
    with path.open() as text, pytest.raises(RadioclfError, match="binary mode"):
        CLASSIFIER.classify(text)


def test_a_damaged_image_is_a_bad_row():
    whole = as_bytes(field())
    cut = saved(field())
    os.truncate(cut, 9000)
    with warnings.catch_warnings(action="ignore"), fits.open(cut) as hdus:
        images = [b"", b"nonsense", whole[:9000], gzip.compress(whole)[:9000], hdus, whole]
        results = CLASSIFIER.classify_images([*images, fits.PrimaryHDU(np.ones((99, 99)))])
    assert list(results["status"]) == ["bad_input"] * 5 + ["ok", "bad_input"]
    assert CLASSIFIER.classify_image(b"nonsense", position=HERE).message == "not a FITS file"


def test_a_position_in_one_image(demo):
    place = Position(179.85566, 30.0)
    expected = Classifier(images=demo.field).classify(place)
    for position in (place, tuple(place), SkyCoord(*place, unit="deg"), "179.85566 30.0"):
        assert CLASSIFIER.classify_image(demo.field, position=position) == expected
    found = CLASSIFIER.classify_image(demo.field.read_bytes(), position=place)
    assert unnamed(found) == unnamed(expected)
    assert found.plot().axes[0].get_title() == str(place)
    assert CLASSIFIER.classify_image(demo.field, position=SOUTH).status is Status.NO_COVERAGE


class TestAnArrayWithNoHeader:
    @pytest.mark.parametrize("classifier", [CLASSIFIER, Classifier(beam=5.4)])
    @pytest.mark.parametrize("stated", [{}, {"beam": 5.4}, {"position": HERE}])
    @pytest.mark.parametrize("shift", [0, 60])
    def test_gets_no_flux_survey_or_position(self, classifier, stated, shift):
        pixels = np.roll(field("FRII").data, shift, 0)
        bare = pixels, pixels * units.Jy / units.beam, CCDData(pixels, unit="Jy/beam")
        for image in (*bare, Cutout2D(pixels, (149.5, 149.5), 300)):
            found = classifier.classify_image(image, **stated)
            assert (found.status, found.label) == (
                (Status.NO_SOURCE, None) if shift else (Status.UNCERTAIN, "FRII")
            )
            unknown = [name for name in found.row() if name.endswith(("_mjy", "_arcsec", "_mhz"))]
            unknown += [*PLACES, "group_id", "source_name", "survey"]
            assert {found.row()[name] for name in unknown} == {None, ""}
            assert not re.search("FIRST|Jy|RA|Dec", found.message)
            assert "survey, or the beam and pixel_arcsec" in found.message

    def test_with_only_its_pixel_size_gets_no_flux(self):
        found = CLASSIFIER.classify_image(field().data, pixel_arcsec=1.8, unit="Jy/beam")
        assert (found.status, found.peak_mjy, found.survey) == (Status.UNCERTAIN, None, "")

    def test_with_its_beam_and_pixels_gets_all_but_a_position(self):
        expected = CLASSIFIER.classify(field()).row()
        expected |= dict.fromkeys([*PLACES, "group_id"]) | {"source_name": ""}
        for stated in ({"pixel_arcsec": 1.8}, {"survey": "first"}):
            found = CLASSIFIER.classify_image(field().data, beam=5.4, **stated)
            assert found.row() == pytest.approx(expected, abs=0.005)

    def test_with_its_survey_and_position_is_its_file(self):
        found = CLASSIFIER.classify_image(field().data, survey="FIRST", position=HERE)
        assert found == CLASSIFIER.classify(field())
        image = MemoryImage(field().data, survey="first", centre=HERE)
        assert Classifier(images=image).classify(HERE) == found

    def test_of_first_needs_a_dec_or_a_beam_for_its_flux(self):
        found = CLASSIFIER.classify_image(southern_point(), survey="first")
        assert (found.label, found.survey, found.flux_mjy) == ("Compact", "FIRST", None)
        assert (found.status, found.flags) == (Status.UNCERTAIN, (Flag.UNCALIBRATED,))
        for stated in ({"position": SOUTH}, {"beam": (6.4, 5.4)}):
            found = CLASSIFIER.classify_image(southern_point(), survey="first", **stated)
            assert (found.status, found.flux_mjy) == (Status.OK, pytest.approx(100, rel=0.02))

    def test_of_nvss_has_its_beam_and_pixels(self):
        """They are in the same ratio as FIRST's, so the same numbers make the same flux."""
        hdu = field("Compact", peak_mjy=50)
        found = CLASSIFIER.classify_image(hdu.data, survey="nvss")
        assert found.flux_mjy == pytest.approx(CLASSIFIER.classify(hdu).flux_mjy, rel=0.01)
        assert found.survey == "NVSS"

    def test_shares_no_group_with_another(self):
        results = CLASSIFIER.classify_images([field().data, field().data, field()], "out.csv")
        assert [row.group_id is None for row in results] == [True, True, False]
        assert results[1].plot().axes[0].get_title() == ""

    def test_cannot_supply_positions(self):
        with pytest.raises(RadioclfError, match="has no sky coordinates"):
            Classifier(images=field().data)


def test_later_commands_take_images_in_memory(demo, caplog):
    content = demo.field.read_bytes()
    results = Classifier(images=content).survey()
    expected = Classifier(images=demo.field).survey()

    def once():
        return iter([content])

    ranked = radioclf.similar(results, results[0].source_name, images=once())
    assert rows(ranked) == rows(radioclf.similar(expected, results[0].source_name))
    example = field("FRII")
    ranked = radioclf.similar(results, (example.data, example.header), images=once())
    assert rows(ranked) == rows(radioclf.similar(expected, saved(example)))
    radioclf.write_report(results, "report.html", images=once())
    assert not caplog.text.count("not a file")
    radioclf.write_report(results, "blind.html")
    assert Path("report.html").stat().st_size > Path("blind.html").stat().st_size + 10_000
    assert rows(radioclf.export(results, images=once())) == rows(radioclf.export(expected))


def test_each_image_in_memory_adds_its_own_comparison():
    def second(peak_mjy):
        hdu = simulate_field(HERE, [SimulatedSource("Compact", HERE, peak_mjy=peak_mjy)], seed=1)
        hdu.header["RESTFRQ"] = 3e9
        return hdu

    first = field("Compact", peak_mjy=40)
    results = CLASSIFIER.classify_images(first)
    with pytest.raises(RadioclfError, match="not a file, so give the image again"):
        radioclf.compare(results, images=second(20))
    for peak_mjy in (20, 20, 10):
        results = radioclf.compare(results, images=second(peak_mjy), originals=iter([first]))
    fluxes = [cell for name, cell in results[0].row().items() if name.startswith("compared_flux")]
    assert np.sort(fluxes) / results[0].flux_mjy == pytest.approx([0.25, 0.5], rel=0.05)


def test_a_result_can_be_pickled_without_its_image():
    assert len(pickle.dumps(CLASSIFIER.classify(field()))) < 10_000


@pytest.mark.parametrize(
    "call",
    [
        lambda: CLASSIFIER.classify_image(field(), SkyCoord(*HERE, unit="deg")),
        lambda: CLASSIFIER.classify_image(field().data, SkyCoord(*HERE, unit="deg")),
        lambda: CLASSIFIER.classify_image(field(), position=field()),
        lambda: CLASSIFIER.classify_image(saved(field()), survey="first"),
        lambda: CLASSIFIER.classify_image(field().data, survey="fist"),
        lambda: CLASSIFIER.classify_image(field().data, pixel_arcsec=-1),
        lambda: CLASSIFIER.classify_image(field().data > 0),
        lambda: CLASSIFIER.classify_images([field().data, WCS(field().header)]),
        lambda: MemoryImage(field().data, survey="first", centre=(400, 0)),
    ],
)
def test_what_makes_no_sense_raises_our_error(call):
    with pytest.raises(RadioclfError):
        call()


def test_adapt_learns_from_an_image_in_memory(demo):
    cards = [
        radioclf.adapt(demo.labels, "shape", folder, images=images).card
        for folder, images in (
            ("a", demo.labelled_field),
            ("b", iter([fits.getdata(demo.labelled_field, header=True)])),
        )
    ]
    assert cards[0].head == cards[1].head
