"""NVSS in a run: downloaded or among the images, and the limits and doubts that follow."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table

import radioclf
from benchmarks.loopback import Reply, cutout_at, nvss_catalogue
from radioclf import Classifier, Network
from tests.browsers import in_one_browser
from tests.helpers import HERE, as_bytes, catalogue_of, read_csv, saved
from tests.telescopes import FIRST_LIKE
from tests.test_compare import COARSE, PLACE, beside

FIRST = replace(FIRST_LIKE, side=300, cards={"TELESCOP": "VLA", "SURVEY": "FIRST"})
NVSS = replace(COARSE, side=64, cards={"TELESCOP": "VLA", "SURVEY": "NVSS"})
CORE = (PLACE, 30)
HALO = (PLACE, 90, 100, 100, 0)
LOBES = [(beside(step), 100, 9, 6, 50) for step in (-18, 18)]
POINTS = [(150 + number / 2, 30) for number in range(32)]


def skyview(first, nvss):
    """Serve two surveys of some sources. With no list for NVSS, that one fails."""

    def answer(request):
        if request.is_for_nvss and nvss is None:
            return Reply(status=500)
        telescope, sources = (NVSS, nvss) if request.is_for_nvss else (FIRST, first)
        side = int(request.fields["Pixels"])
        return as_bytes(replace(telescope, centre=request.position, side=side).image(*sources))

    return answer


def points_in_first(request):
    if not request.is_for_nvss:
        return cutout_at(request.position, "Compact")
    halo = (SkyCoord(*request.position, unit="deg"), 500, 100, 100, 0)
    return skyview([], [halo])(request)


def local_row(first, nvss):
    images = [saved(FIRST.image(*first), "first.fits"), saved(NVSS.image(*nvss), "nvss.fits")]
    return Classifier(images=images).classify_catalogue(catalogue_of([HERE]), "results.csv")[0]


def test_one_position_shows_its_total_and_draws_the_contours(cli, serve):
    server = serve("SKYVIEW", skyview(LOBES, [*LOBES, HALO]))
    shown = cli("classify", "--ra", HERE.ra_deg, "--dec", HERE.dec_deg, "-o", "one.csv")
    (row,) = read_csv("one.csv")
    assert float(row["total_flux_mjy"]) == pytest.approx(290, rel=0.05)
    assert float(row["flux_mjy"]) == pytest.approx(200, rel=0.05)
    assert f"total {float(row['total_flux_mjy']):.1f} ±" in shown.out
    assert (row["status"], row["total_flux_from"]) == ("ok", "NVSS")

    again = Classifier(network=Network(offline=True)).classify_position(*HERE)
    assert "NVSS" in again.plot().axes[1].get_title()
    (in_table,) = Classifier().classify_catalogue(catalogue_of([HERE]))
    assert again.row().items() <= in_table.row().items()
    assert radioclf.compare("one.csv", survey="nvss")[0].row().items() >= again.row().items()
    assert len(server.requests) == 2


def test_no_nvss_and_local_files_ask_for_nothing_more(cli, serve):
    server = serve("SKYVIEW", skyview(LOBES, LOBES))
    (row,) = cli("classify", *HERE, "--no-nvss", "--json").rows
    assert (row["total_flux_from"], row["flags"], len(server.requests)) == ("image", "", 1)
    path = saved(FIRST.image(*LOBES))
    for arguments in ([path], [path, path], [*HERE, "--images", path]):
        assert "compared_survey" not in cli("classify", *arguments, "--json").rows[0]
    assert len(server.requests) == 1


def test_a_row_is_classified_without_nvss_and_says_so_until_it_is_compared(cli, serve):
    server = serve("SKYVIEW", skyview(LOBES, None))
    done = cli("classify", catalogue_of([HERE]), "-o", "results.csv")
    (row,) = read_csv("results.csv")
    assert (done.code, row["status"], row["flags"]) == (0, "ok", "no_nvss")
    assert "NVSS could not be had" in row["message"]
    assert "NVSS could not be had: 1" in done.err
    server.answer = skyview(LOBES, LOBES)
    (mended,) = radioclf.compare("results.csv", survey="nvss")
    assert (mended.flags, mended.message, mended.total_flux_from) == ((), "", "NVSS")


def test_one_query_clears_the_points_and_only_one_with_more_flux_gets_a_cutout(serve):
    cutouts = serve("SKYVIEW", points_in_first)
    queries = serve(
        "TAP", partial(nvss_catalogue, flux_at=lambda ra: 500 if round(ra, 1) == 152 else 5)
    )
    rows = Classifier().classify_catalogue(catalogue_of(POINTS))
    assert (len(queries.requests), len(cutouts.requests)) == (1, len(POINTS) + 1)
    assert 'FROM "VIII/65/nvss"' in queries.requests[0].fields["QUERY"]
    doubted = [row for row in rows if row.status != "ok"]
    assert [(row.ra_deg, row.label, row.flags) for row in doubted] == [
        (152, "Compact", ("missing_flux",))
    ]
    offline = Classifier(network=Network(offline=True))
    assert offline.classify_catalogue(catalogue_of(POINTS)).arrow == rows.arrow


@pytest.mark.parametrize("reply", [Reply(status=503), b"<VOTABLE></VOTABLE>"])
def test_with_the_catalogue_down_a_few_points_get_cutouts_and_many_say_so(serve, reply):
    cutouts = serve("SKYVIEW", points_in_first)
    serve("TAP", reply)
    rows = Classifier().classify_catalogue(catalogue_of(POINTS))
    assert {(row.status, row.flags) for row in rows} == {("ok", ("no_nvss",))}
    assert not any(request.is_for_nvss for request in cutouts.requests)
    assert Classifier().classify_position(*POINTS[0]).flags == ("missing_flux",)


def test_a_core_with_far_more_flux_in_nvss_is_not_ok_in_any_order(cli):
    row = local_row([CORE], [CORE, HALO])
    assert (row.label, row.status, row.flags) == ("Compact", "uncertain", ("missing_flux",))
    assert (row.flux_is_limit, row.size_is_limit) == (False, True)
    (alone,) = plain = Classifier(images="first.fits").classify_catalogue("catalogue.csv")
    assert (alone.status, alone.size_is_limit) == ("ok", False)
    assert radioclf.compare(plain, images="nvss.fits")[0].row() == row.row()
    for command in (["classify", "first.fits", "--images"], ["survey", "first.fits"]):
        (found,) = cli(*command, "nvss.fits", "--json").rows
        assert (found["total_flux_mjy"], found["status"]) == (row.total_flux_mjy, "uncertain")

    Path("nvss.fits").unlink()
    (cleared,) = radioclf.compare("results.csv", images=saved(NVSS.image(CORE), "nvss.fits"))
    assert (cleared.status, cleared.flags, cleared.message) == ("ok", (), "")


def test_a_lone_lobe_is_not_ok_but_a_double_in_a_halo_is():
    far_side = (beside(70), 300, 100, 50, 50)
    assert local_row(LOBES, [*LOBES, far_side]).flags == ("missing_flux",)
    for name in ("first.fits", "nvss.fits"):
        Path(name).unlink()
    row = local_row(LOBES, [*LOBES, (PLACE, 300, 80, 80, 0)])
    assert (row.status, row.total_flux_mjy) == ("ok", pytest.approx(500, rel=0.05))


def test_two_sources_in_one_body_say_so_and_the_fainter_does_not_take_the_whole_flux():
    both = [(PLACE, 8), (beside(90), 30)]
    local_row(both, [*both, (beside(45), 300, 120, 50, 50)])
    faint, bright = Classifier(images=["first.fits", "nvss.fits"]).survey()
    assert (faint.compared_partner, bright.compared_partner) == (
        bright.source_name,
        faint.source_name,
    )
    assert all("one_body" in row.flags for row in (faint, bright))
    assert (faint.total_flux_from, bright.total_flux_from) == ("image", "NVSS")


@pytest.fixture
def faint_galaxy(data):
    """FIRST shows under half of its flux."""
    return data / "first_raw/frdeep/3C 310_I.fits"


def test_first_alone_gives_limits_in_the_terminal_and_the_files(cli, faint_galaxy):
    shown = cli("classify", faint_galaxy, "-o", "results.csv").out
    assert re.search(r'≥ 10\d\d.\d mJy, ≥ 12\d.\d"', shown)
    for name in ("final.fits", "final.vot"):
        cli("export", "results.csv", "-o", name, "--no-figures")
        (row,) = Table.read(name)
        assert (row["flux_is_limit"], row["size_is_limit"]) == (True, True)
    cli("export", "results.csv", "-o", "final.mrt", "--no-figures")
    (row,) = Table.read("final.mrt", format="ascii.mrt")
    assert (row["l_Stot"], row["l_LAS"]) == (">", ">")
    cli("export", "final.fits", "-o", "final.reg")
    assert "dash=1" in Path("final.reg").read_text()


@in_one_browser
def test_the_page_marks_limits_and_draws_nvss(reader, faint_galaxy, data):
    alone = Classifier().classify_images(faint_galaxy)
    radioclf.write_report(alone, "report.html")
    assert reader.open().text("article").count("≥") == 2
    compared = radioclf.compare(alone, images=data / "other_surveys/nvss")
    radioclf.write_report(compared, "nvss.html")
    reader.open("nvss.html").click("article .picture")
    assert re.search(r"Total flux7,2\d\d ± [\d.]+ mJy \(NVSS\)", reader.text("#facts"))
    assert reader.run("return document.querySelector('#close .nvss').getTotalLength()") > 1000
