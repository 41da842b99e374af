"""VLASS, LoTSS and NVSS, from stand-ins for their services."""

import io
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import votable
from astropy.table import Table

from benchmarks.loopback import Reply, cutout_at
from radioclf import Classifier, Flag, Network, Position
from radioclf.sky.survey import credited
from tests.helpers import HERE, as_bytes, catalogue_of, read_csv, saved
from tests.telescopes import FIRST_LIKE, Telescope

PLACE = SkyCoord(*HERE, unit="deg")
TILE = "nrao:VLASS/VLASS{}.ql.T18t16.J120000+300000.10.2048.v1.I.iter1.image.pbcor.{}.subim.fits"


def vlass(mjy, epoch="2.1", blank=np.s_[:0], centre=HERE):
    campaign, half = epoch.split(".")
    cards = {"FILNAM01": f"VLASS{campaign}", "FILNAM02": half, "FILNAM03": "ql", "NFILNAM": 3}
    cards |= {"TELESCOP": "EVLA", "OBSERVER": "Vlass Scientist"}
    telescope = Telescope((2.9, 2.2, 30), 1, 240, centre, mhz=3000, cards=cards)
    hdu = telescope.image((SkyCoord(*centre, unit="deg"), mjy))
    hdu.data[blank] = np.nan
    return hdu


def lotss(mjy, centre=HERE):
    telescope = Telescope((6, 6, 0), 1.5, 200, centre, mhz=143.65, cards={"TELESCOP": "LOFAR"})
    return telescope.image((SkyCoord(*centre, unit="deg"), mjy))


def nvss(mjy, centre=HERE):
    telescope = Telescope((45, 45, 0), 15, 300, centre, rms_mjy=0.45, projection="TAN")
    hdu = telescope.image((SkyCoord(*centre, unit="deg"), mjy))
    for keyword in ("BMAJ", "BMIN", "BPA", "RESTFRQ", "TELESCOP"):
        del hdu.header[keyword]
    hdu.header["SURVEY"] = "NVSS"
    return hdu


def archive(tiles):
    """Answer as CADC does. The `tiles` are by epoch, and each has a map of its noise."""
    names = {TILE.format(epoch, "tt0"): epoch for epoch in tiles}
    listed = [(one, float(epoch)) for name, epoch in names.items() for one in (name, name + ".rms")]

    def answer(request):
        if "/argus/sync" not in request.path:
            tile = tiles[names[request.fields["ID"]]]
            return tile if isinstance(tile, Reply) else as_bytes(tile)
        table = Table(rows=listed or None, names=("uri", "time_bounds_lower"), dtype=("U99", float))
        votable.from_table(table).to_xml(stream := io.BytesIO())
        return stream.getvalue()

    return answer


def classify(survey, position=HERE, **network):
    return Classifier(survey=survey, network=Network(**network)).classify(position)


@pytest.mark.parametrize(
    ("tiles", "status", "mjy"),
    [
        (lambda: {"1.1": vlass(10, "1.1"), "2.1": vlass(20)}, "uncertain", 20),
        (lambda: {"1.1": vlass(10, "1.1"), "2.1": vlass(20, blank=np.s_[:130])}, "uncertain", 10),
        (lambda: {"1.1": vlass(10, "1.1"), "2.1": vlass(20, blank=np.s_[:110])}, "uncertain", 10),
        (lambda: {"2.1": vlass(20, blank=np.s_[:110])}, "uncertain", 20),
        (lambda: {"1.1": vlass(10, "1.1"), "2.1": Reply(status=500)}, "fetch_failed", None),
        (lambda: {"2.1": vlass(20, blank=np.s_[:130])}, "no_coverage", None),
        (dict, "no_coverage", None),
    ],
    ids=["latest", "blank", "partial", "only partial", "failing", "only blank", "none"],
)
def test_vlass_comes_from_the_latest_epoch_that_shows_the_sky(serve, tiles, status, mjy):
    server = serve("CADC", archive(tiles()))
    result = classify("vlass")
    assert (result.status, result.flux_mjy) == (status, mjy and pytest.approx(mjy, rel=0.05))
    assert "POINT('ICRS',180.0000000,30.0000000)" in server.requests[0].fields["QUERY"]
    if mjy:
        assert (result.survey, result.frequency_mhz, result.label) == ("VLASS", 3000, "Compact")
        assert classify("vlass", offline=True) == result


@pytest.mark.parametrize(
    ("status", "mjy"), [(400, 20), (404, 20), (409, 20), (429, None), (503, None)]
)
def test_only_a_lasting_error_on_the_latest_tile_gives_an_older_epoch(serve, status, mjy):
    serve("CADC", archive({"1.1": vlass(10, "1.1"), "2.1": vlass(20), "3.1": Reply(status=status)}))
    result = classify("vlass")
    assert result.flux_mjy == (mjy and pytest.approx(mjy, rel=0.05))
    assert (result.status, result.survey_epoch) == (
        ("uncertain", "2.1") if mjy else ("fetch_failed", "")
    )


def test_a_refused_tile_is_no_evidence_that_the_sky_is_not_covered(serve):
    tiles = {"1.1": vlass(10, "1.1", blank=np.s_[:130]), "2.1": Reply(b"Cannot be cut", 409)}
    serve("CADC", archive(tiles))
    result = classify("vlass")
    assert (result.status, "Cannot be cut" in result.message) == ("fetch_failed", True)


def without(hdu, *keywords):
    for keyword in keywords:
        del hdu.header[keyword]
    return hdu


NAME_CARDS = ("FILNAM01", "FILNAM02", "FILNAM03", "NFILNAM")


@pytest.mark.parametrize("missing", [(), NAME_CARDS, (*NAME_CARDS, "OBSERVER")], ids=len)
def test_a_downloaded_epoch_is_known_to_the_cache_and_to_a_saved_copy(cli, serve, missing):
    serve("CADC", archive({"3.2": without(vlass(20, "3.2"), *missing)}))
    assert cli("fetch", catalogue_of([HERE]), "--survey", "vlass", "-o", "cutouts").code == 0
    for result in (classify("vlass", offline=True), Classifier().classify_images("cutouts")[0]):
        assert (result.survey, result.survey_epoch) == ("VLASS", "3.2")


@pytest.mark.parametrize(
    ("name", "missing", "survey", "epoch"),
    [
        ("image.fits", (), "VLASS", "2.1"),
        ("VLASS3.1.fits", (), "VLASS", "2.1"),
        ("image.fits", NAME_CARDS, "VLASS", ""),
        ("J1200_vlass_3.2.fits", NAME_CARDS, "VLASS", "3.2"),
        ("VLASS1.2v2.ql.T18t16.tt0.subim.fits", (*NAME_CARDS, "OBSERVER"), "VLASS", "1.2"),
        ("seen_in_VLASS1.2.fits", (*NAME_CARDS, "OBSERVER"), "EVLA", ""),
    ],
)
def test_a_local_images_epoch_is_in_its_header_or_else_its_name(name, missing, survey, epoch):
    path = saved(without(vlass(20), *missing), name)
    for result in (Classifier().classify_image(path), Classifier(images=path).survey()[0]):
        assert (result.survey, result.survey_epoch) == (survey, epoch)


def test_a_release_of_lotss_is_cited_only_for_images_that_came_from_it():
    assert credited(["LoTSS"]) == ["LoTSS (Shimwell et al. 2017)"]
    assert credited(["LoTSS", "NVSS"], ["lofar-surveys.org", "SkyView"]) == [
        "LoTSS (Shimwell et al. 2017; DR3, Shimwell et al. 2026)",
        "NVSS (Condon et al. 1998)",
    ]


@pytest.mark.parametrize("axis", ["SPECLNMF", "SPECLOGF"])
def test_meerkats_spectral_axis_gives_the_frequency(axis):
    hdu = without(lotss(50), "RESTFRQ")
    hdu.header.update(TELESCOP="MeerKAT", CTYPE3=axis, CRVAL3=1.283e9, CDELT3=8e8, CRPIX3=1)
    assert Classifier().classify_image(saved(hdu)).frequency_mhz == 1283


MEGA = ["MJy/steradian", "MJY/STERADIAN", "MJy per ster", "MJy steradian^-1", "MJy/str", "MJy sr-1"]
MEGA += ["megajansky/sr", "MJansky/sterad"]


@pytest.mark.parametrize(
    ("bunit", "jy"),
    [(one, 1e6) for one in MEGA] + [("mJy/steradian", 1e-3), ("milliJy/sr", 1e-3), ("Jy/ster", 1)],
)
def test_a_steradian_may_be_spelt_out(bunit, jy):
    hdu = lotss(50)
    beam_sr = np.pi / np.log(16) * np.radians(6 / 3600) ** 2
    hdu.data /= beam_sr * jy
    hdu.header["BUNIT"] = bunit
    assert Classifier().classify_image(saved(hdu)).flux_mjy == pytest.approx(50, rel=0.03)


def test_lotss_is_asked_in_sexagesimal_and_named_though_its_header_is_silent(serve):
    server = serve("LOTSS", as_bytes(lotss(50)))
    result = classify("LoTSS")
    assert server.requests[0].fields["pos"] == "12:00:00.000 +30:00:00.000"
    assert (result.survey, result.flux_mjy) == ("LoTSS", pytest.approx(50, rel=0.03))
    assert Flag.OTHER_SURVEY in result.flags


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Reply(b"No suitable mosaic found"), "no_coverage"),
        (Reply(b"<p>No suitable mosaic found</p>", 404), "no_coverage"),
        (Reply(b"<html>Log in</html>"), "fetch_failed"),
        (Reply(status=404), "fetch_failed"),
    ],
)
def test_only_lotsss_own_word_means_no_coverage(serve, reply, status):
    serve("LOTSS", reply)
    assert classify("lotss").status == status


def test_each_survey_has_its_own_place_in_the_cache_and_its_own_footprint(cli, serve):
    def answer(request):
        is_nvss = request.fields["Survey"] == "NVSS"
        return as_bytes(nvss(80)) if is_nvss else cutout_at(HERE, "Bent")

    server = serve("SKYVIEW", answer)
    assert cli("fetch", catalogue_of([HERE]), "--survey", "nvss", "-o", "cutouts").code == 0
    assert classify("first").label == "Bent"
    result = classify("nvss", offline=True)
    assert (result.survey, result.flux_mjy) == ("NVSS", pytest.approx(80, rel=0.03))
    assert Classifier().classify_images("cutouts")[0].peak_mjy == result.peak_mjy
    assert classify("nvss", Position(180, -50)).status == "no_coverage"
    assert [request.is_for_nvss for request in server.requests] == [True, False, True]


@pytest.mark.parametrize("kind", ["tt1", "alpha", "alpha.error"])
def test_maps_of_the_spectrum_are_refused_by_name(kind):
    name = TILE.format("2.1", kind).partition("/")[2]
    result = Classifier().classify_image(saved(vlass(20), name))
    assert (result.status, kind.split(".")[0] in result.message) == ("bad_input", True)


def test_an_unknown_survey_is_refused_with_the_choices(cli):
    outcome = cli("classify", 180, 30, "--survey", "tgss")
    assert (outcome.code, "first, vlass, lotss, nvss" in outcome.err) == (2, True)


def test_the_manuals_way_from_positions_to_spectral_indices(cli, serve):
    page = (Path(__file__).parents[1] / "docs/surveys.md").read_text()
    positions, *commands = re.findall(r"```(?:csv|console)\n(.*?)```", page, re.DOTALL)
    Path("positions.csv").write_text(positions)

    def in_skyview(request):
        if request.fields["Survey"] == "NVSS":
            return as_bytes(nvss(30, request.position))
        first = replace(FIRST_LIKE, side=300, centre=request.position, projection="TAN")
        return as_bytes(first.image((SkyCoord(*request.position, unit="deg"), 15)))

    def in_lotss(request):
        place = SkyCoord(request.fields["pos"], unit=("hour", "deg"))
        return as_bytes(lotss(15 * (143.65 / 1400) ** -0.8, (place.ra.deg, place.dec.deg)))

    serve("SKYVIEW", in_skyview)
    serve("LOTSS", in_lotss)
    for line in "".join(commands).splitlines():
        outcome = cli(*shlex.split(line)[1:])
        assert outcome.code == 0, outcome.err
    rows = read_csv("spectra.csv")
    assert [row["label"] for row in rows] == ["Compact"] * (positions.count("\n") - 1)
    for row in rows:
        assert float(row["spectral_index"]) == pytest.approx(-0.8, abs=0.03)
        assert float(row["missing_share_nvss"]) == pytest.approx(0.5, abs=0.05)
