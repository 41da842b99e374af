"""What `report` writes. test_browser.py uses the page."""

import base64
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from radioclf import Classifier, Position, write_report
from radioclf.drawing import figure
from radioclf.remote import servers
from radioclf.results.names import names_of
from radioclf.results.reading import read_results
from radioclf.review import page as review_page
from tests.helpers import HERE, as_bytes, catalogue_of, field, made_up_results, saved


@pytest.fixture
def results(demo):
    return Classifier(images=demo.field).classify_catalogue(demo.catalogue, "results.csv")


def sources(path):
    text = re.search(r'type="application/json">(.*?)</script>', Path(path).read_text())[1]
    return json.loads(text)["sources"]


def corners(path):
    """Of an SVG path, in arcseconds to the west and south."""
    return np.array(re.findall(r"-?\d+", path), int).reshape(-1, 2).cumsum(axis=0) / 4


def test_one_card_for_each_group_and_the_least_confident_first(demo, results):
    position = Position(*results.table["ra_deg", "dec_deg"][6])
    catalogue = catalogue_of([position.moved(8), position, *results.table["ra_deg", "dec_deg"][:4]])
    write_report(Classifier(images=demo.field).classify_catalogue(catalogue), "report.html")
    cards = sources("report.html")
    assert {card["name"]: len(card["rows"]) for card in cards if card["label"] == "FRII"} == {
        "0001": 2
    }
    assert len(cards) == 5
    assert [max(card["p"]) for card in cards] == sorted(max(card["p"]) for card in cards)


def test_a_picture_has_north_up_and_east_left_however_the_file_is_stored():
    hdu = field("Compact")
    hdu.data += np.roll(hdu.data, (20, -10), (0, 1)) * 2
    hdu.data = hdu.data[:, ::-1]
    hdu.header["CDELT1"] *= -1
    write_report(Classifier().classify_images(saved(hdu)), "report.html")
    picture = sources("report.html")[0]["picture"]
    pixels = np.asarray(
        Image.open(io.BytesIO(base64.b64decode(picture["url"].partition(",")[2]))).convert("L")
    )
    *corner, _, side = picture["box"]
    bright = (np.argwhere(pixels > 0.7 * pixels.max())[:, ::-1] + 0.5) * side / len(pixels) + corner
    for points in (bright, corners(picture["contours"])):
        for place in ([-18, -36], [0, 0]):
            near = points[np.hypot(*(points - place).T) < 9]
            assert near.mean(axis=0) == pytest.approx(place, abs=1)


def test_the_outline_goes_round_the_source_and_the_frame_holds_it():
    hdu = field("Bent")
    results = Classifier(images=saved(hdu)).classify_catalogue(catalogue_of([HERE.moved(9 + 6j)]))
    write_report(results, "report.html")
    picture = sources("report.html")[0]["picture"]
    outline = corners(picture["outline"])
    rows, columns = np.nonzero(hdu.data > 0.2 * hdu.data.max())
    bright = 1.8 * np.column_stack([columns - 149.5, 149.5 - rows]) + (9, 6)
    for margin in (
        bright.min(axis=0) - outline.min(axis=0),
        outline.max(axis=0) - bright.max(axis=0),
    ):
        assert ((margin > 0) & (margin < 18)).all()
    assert abs(outline).max() < picture["frame"] < 2 * abs(outline).max()


def test_every_source_has_a_picture_and_the_first_and_the_sample_a_wide_one(results, monkeypatch):
    monkeypatch.setattr(review_page, "DEFAULT_PICTURES", 5)
    monkeypatch.setattr(review_page, "_MOST_EXTENDED", 0)
    write_report(results, "report.html", choose="sim03")
    cards = [card for card in sources("report.html") if "label" in card]
    wide = [card for card in cards if card["picture"]["isWide"]]
    assert (cards[0]["name"], wide[:3], len(wide)) == ("SIM03", cards[:3], 5)
    assert {0, 1} <= {card["draw"] for card in wide}
    write_report(results, "report.html", pictures=2)
    assert [n for n, card in enumerate(sources("report.html")) if "picture" in card] == [0, 1]


def test_only_wide_pictures_are_downloaded(serve, monkeypatch):
    skyview = serve("SKYVIEW", as_bytes(field()))
    table = made_up_results(np.arange(4))
    table["ra_deg"], table["dec_deg"] = np.transpose([HERE.moved(20 * k) for k in range(4)])
    table["image_source"] = servers.SKYVIEW
    monkeypatch.setattr(review_page, "DEFAULT_PICTURES", 1)
    write_report(table, "report.html")
    assert len({request.path for request in skyview.requests}) == 1


@pytest.mark.parametrize(
    ("own", "name"),
    [
        ({"flux": [1.5, 2.5], "z": [1, 2]}, "row 1"),
        ({"flux": [1.5, 2.5], "FIRST": ["J1", "J2"]}, "J1"),
        ({"RAJ2000": ["12 00 01", "12 00 02"], "note": ["a", "b"], "objID": [7, 8]}, "7"),
        ({"id_flux": [1.5, 2.5], "Source_Name": ["a", "b"]}, "a"),
    ],
)
def test_a_measurement_is_not_taken_for_the_name(own, name):
    table = made_up_results(np.arange(2))
    table.remove_columns(["id", "mine"])
    table["group_id"] = [1, 2]
    table.add_columns(list(own.values()), [0] * len(own), list(own))
    assert names_of(read_results(table))[0] == name
    table["source_name"] = ["J080000.0+000000", "J080100.0+000000"]
    assert names_of(read_results(table))[0] == name.replace("row 1", "J080000.0+000000")


def test_the_users_own_flux_in_the_first_releases_results_is_not_shown_as_measured():
    table = made_up_results(np.arange(1))
    table["group_id"] = 1
    table.add_column([1.5], 0, "flux_mjy")
    table["las_arcsec"] = 20.5
    write_report(table, "report.html", sort="flux_mjy")
    (card,) = sources("report.html")
    assert (card.get("flux"), card["las"]) == (None, 20.5)


def test_the_figure_has_the_chosen_sources_with_scale_bars_and_beams(cli, results, monkeypatch):
    pages = []
    save = figure.PdfPages.savefig
    monkeypatch.setattr(
        figure.PdfPages, "savefig", lambda pdf, page, **more: pages.append(page) or save(pdf, page)
    )
    position = "{}, {}".format(*results.table["ra_deg", "dec_deg"][1])
    chosen = ("--choose", "SIM09", "--choose", position, "--choose", "bent", "--sort", "dec_deg")
    assert cli("report", "results.csv", "-o", "gallery.pdf", *chosen).code == 0
    assert Path("gallery.pdf").read_bytes().startswith(b"%PDF")
    names = [axes.texts[0].get_text() for axes in pages[0].axes]
    assert (names[:2], sorted(names[2:])) == (["SIM09", "SIM02"], ["SIM10", "SIM11", "SIM12"])
    for axes in pages[0].axes:
        arcsec = {"15″": 15, "30″": 30, "1′": 60}[axes.texts[2].get_text()]
        assert np.ptp(axes.lines[0].get_xdata()) == pytest.approx(arcsec)
        assert (axes.patches[0].width, axes.patches[0].height) == (5.4, 5.4)
        assert axes.xaxis_inverted()


def test_the_runs_threshold_and_model_are_on_the_page_of_a_csv(cli, demo):
    cli("classify", demo.catalogue, "--images", demo.field, "--threshold", 0.25, "-o", "r.csv")
    cli("report", "r.csv", "--pictures", 0)
    methods = Path("report.html").read_text().partition('id="methods"')[2].partition("</p>")[0]
    assert 'data-own=" of 0.25"' in methods
    assert Classifier().model.card.identity in methods


@pytest.mark.parametrize("command", [("report", "-o"), ("evaluate", "--plot")])
@pytest.mark.parametrize("victim", ["results.csv", "decisions.csv"])
def test_no_input_is_replaced(cli, results, command, victim):
    text = Path("results.csv").read_text()
    Path("decisions.csv").write_text(text.replace("simulated_as", "reviewed_label"))
    Path("link.pdf").symlink_to(victim)
    outcome = cli(command[0], "results.csv", "--truth", "decisions.csv", command[1], "link.pdf")
    assert (outcome.code, "is an input" in outcome.err) == (2, True)


def test_pictures_come_from_the_cache_and_local_rows_never_go_to_the_network(cli, serve):
    skyview = serve("SKYVIEW", as_bytes(field()))
    cli("classify", catalogue_of([HERE]), "--no-nvss", "-o", "remote.csv")
    cli("classify", saved(field()), "-o", "local.csv")
    Path("image.fits").rename("moved.fits")
    assert "--images" in cli("report", "local.csv").err
    assert "picture" not in sources("report.html")[0]
    for arguments in (["remote.csv"], ["local.csv", "--images", "moved.fits"]):
        cli("report", *arguments)
        assert sources("report.html")[0]["picture"]
    assert len(skyview.requests) == 1


def test_the_demo_writes_a_page_that_says_how_it_was_made(cli):
    cli("demo")
    page = Path("radioclf-demo/simulated_report.html").read_text()
    footer = page[page.index("<footer>") : page.index("</footer>")]
    assert all(
        text in footer
        for text in (
            Classifier().model.card.sha256,
            str(Classifier().model.card.threshold),
            "Helfand",
        )
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("-o", "results.csv"), "must end in .html"),
        (("--sort", "p_ring"), "cannot sort by p_ring"),
        (("--pictures", -1), "0 to 20,000 pictures"),
        (("-o", "a.pdf", "--pictures", 0), "1 to 1,000 pictures"),
        (("--choose", "3C 31"), "neither a name"),
        (("--choose", "10 20"), "no row of results.csv is within"),
        ((), "holds 13 rows, not 14"),
    ],
)
def test_wrong_usage_is_explained(cli, results, monkeypatch, arguments, cause):
    monkeypatch.setattr(review_page, "MAX_ROWS", 14 if arguments else 13)
    outcome = cli("report", "results.csv", *arguments)
    assert outcome.code == 2
    assert cause in outcome.err


def test_sky_with_no_island_at_all_still_gets_its_picture():
    hdu = field(None)
    hdu.data = hdu.data.clip(-4e-4, 4e-4)
    write_report(Classifier().classify_images(saved(hdu)), "report.html")
    assert [card["picture"]["parts"] for card in sources("report.html")] == [[]]
