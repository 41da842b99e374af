"""Merging, splitting and finding sources in the review page."""

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

import radioclf
from radioclf import write_report
from tests.browsers import in_one_browser
from tests.helpers import made_up_results
from tests.tangle import FLUXES, PLACES, decisions, on, tangle


def look_at(reader, part):
    reader.wait(lambda: not reader.run("return history.state?.isClose"))
    reader.search("{:.5f} {:+.5f}".format(*PLACES[part]))
    reader.press(Keys.ENTER, "z")


def test_a_merge_a_split_and_a_label_reach_the_final_catalogue(reader, cli):
    write_report(tangle(), "report.html")
    look_at(reader.open(), "west")
    reader.press("p")
    reader.click("#close .part circle", 1)
    assert reader.texts("#edits li") == ["You added part 2"]
    reader.press("u")
    assert reader.texts("#edits li") == []
    reader.press("r", Keys.ESCAPE)
    look_at(reader, "left")
    reader.press("ppp", "e", Keys.ESCAPE)
    look_at(reader, "point")
    reader.press("2", Keys.ESCAPE)
    saved = reader.save()
    assert sorted(row["edit"] + row["reviewed_label"] for row in saved) == ["FRI", "add", "remove"]

    rows = cli("export", "results.csv", "--decisions", "decisions.csv", "--json").rows
    rows.sort(key=lambda row: row["flux_mjy"])
    sums = (["west", "east"], ["point"], ["beside"], ["left", "right"])
    expected = [sum(map(FLUXES.get, parts)) for parts in sums]
    assert [row["flux_mjy"] for row in rows] == pytest.approx(expected, rel=0.04)
    assert [row["components"] for row in rows] == list(map(len, sums))
    assert [row["label"] for row in rows[1:]] == ["Compact", "Compact", "FRII"]
    assert [row["final_label"] for row in rows[1:]] == ["FRI", "Compact", "FRII"]
    assert radioclf.evaluate("results.csv", "decisions.csv")["scored"] == 1

    reader.forget()
    reader.open().load("decisions.csv")
    assert reader.save("loaded.csv") == saved
    reader.forget()
    write_report("results.csv", "again.html", truth="decisions.csv")
    assert reader.open("again.html").save("given.csv") == saved


@in_one_browser
def test_given_edits_are_taken_back_also_by_a_browser_whose_clock_is_behind(reader):
    results = tangle()
    west = on(results, "west")
    given = decisions("ana.csv", (west, "add", "east"), (west, "FRII"))
    write_report(results, "report.html", truth=given)
    assert reader.open().text("#save") == "Save 2 decisions"
    reader.run("const hourAgo = Date.now() - 3600e3; Date.now = () => hourAgo")
    reader.run("confirm = () => true")
    reader.click("#ask")
    reader.press(Keys.SHIFT)
    reader.click("#forget")
    assert reader.text("#save") == "Save 0 decisions"


@pytest.fixture
def crowd():
    """On a grid of 15', but for a close pair and one source just south of the equator."""
    table = made_up_results(np.random.default_rng(5).integers(4, size=3000))
    table["ra_deg"][:3] = 216.56527, 216.56827, 178.80646
    table["dec_deg"][:3] = 0.83933, 0.83933, -0.52978
    write_report(table, "report.html")
    return table


@in_one_browser
def test_find_takes_positions_as_people_write_them_whatever_the_filters(reader, crowd):
    reader.open().choose("#label", next(one for one in ("FRI", "Bent") if one not in crowd[0]))
    for text in ("142615.66+005021.6", "(216.56527, 0.83933)", "14h26m15.7s +0d50m22s"):
        reader.search(text)
        assert reader.texts("article h3")[:2] == ["0", "1"]
    assert reader.texts("article .key")[1] == "10.3″ away"
    for text in ("J1426+0050", "14:26:15 +00:50"):
        reader.search(text)
        assert {"0", "1"} <= set(reader.texts("article h3"))
    reader.search("11 55 13.55 - 00 31 47.2")
    assert reader.texts("article h3")[0] == "2"


@in_one_browser
def test_any_column_sorts_the_cards_both_ways(reader, crowd):
    reader.open().choose("#order", "by p_bent")
    assert reader.texts("article h3")[0] == str(crowd["p_bent"].argmax())
    reader.click("#reverse")
    assert reader.texts("article .key")[0] == f"p_bent {crowd['p_bent'].min():g}"


@in_one_browser
def test_clicks_on_the_map_zoom_until_they_open_that_very_source(reader, crowd):
    reader.open()
    script = "return sky.pixel(sources.find((one) => one.name === arguments[0]).position)"
    for name in ("0", "1", "777"):
        reader.click("#zoom-all")
        for _ in range(6):
            canvas, (x, y) = reader.find("#sky"), reader.run(script, name)
            offset = round(x - canvas.size["width"] / 2), round(y - canvas.size["height"] / 2)
            ActionChains(reader.driver, 0).move_to_element_with_offset(
                canvas, *offset
            ).click().perform()
            if reader.texts("#close[open] h3"):
                break
        assert reader.texts("#close[open] h3") == [name]
        reader.press(Keys.ESCAPE)


@in_one_browser
def test_a_skipped_card_of_the_sample_is_pointed_out(reader, crowd):
    reader.open().click("#start")
    reader.press("1")
    assert not reader.find("#gap").is_displayed()
    reader.press("j", "1", "1")
    assert "2 decisions" in reader.text("#gap")
    reader.click("#gap")
    reader.press("1")
    assert not reader.find("#gap").is_displayed()


def test_tab_moves_to_the_card_that_a_key_labels_and_back_closes_the_view(reader, crowd):
    reader.open().press("j", Keys.TAB, Keys.TAB, "x")
    assert list(reader.verdicts()) == reader.texts("article h3")[2:3]
    reader.press("z")
    reader.driver.back()
    reader.wait(lambda: not reader.texts("#close[open] h3"))
    assert reader.text("#save") == "Save 1 decision"


@in_one_browser
def test_a_typed_threshold_reaches_the_methods(reader, crowd):
    reader.open().run("arguments[0].select()", reader.find("#level"))
    reader.find("#level").send_keys("0.95")
    passing = np.count_nonzero(np.max([crowd[n] for n in crowd.colnames if "p_" in n], 0) >= 0.95)
    assert f"{passing:,} reached the confidence threshold of 0.95" in reader.text("#methods")
