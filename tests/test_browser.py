"""The review page, used as a person uses it."""

import csv
import hashlib
import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

from catalogs import CLASSES
from radioclf import Classifier, evaluate, write_report
from radioclf.results.decisions import sources_at
from radioclf.results.reading import read_results
from radioclf.results.record import Decision, latest_of_each
from radioclf.review.estimate import estimate, more_to_halve, more_to_quote
from tests.browsers import decisions_file, in_one_browser
from tests.helpers import PROBABILITY_COLUMNS, made_up_results, read_csv, written

MARKUP = '</script><img src=x onerror="document.title=1"><b>&amp;'
FORMULA = '=HYPERLINK("x"), é'
RELEASED = Path(__file__).parent / "released/0.2.0"


@pytest.fixture(scope="module")
def simulated(demo, tmp_path_factory):
    """Results with pictures, and names that a page or a spreadsheet might run."""
    quoted = ('"' + name.replace('"', '""') + '"' for name in (MARKUP, FORMULA))
    text = demo.catalogue.read_text().replace("SIM07", next(quoted)).replace("SIM08", next(quoted))
    catalogue = written(text, tmp_path_factory.mktemp("simulated") / "mine.csv")
    results = Classifier(images=demo.field).classify_catalogue(catalogue)
    write_report(results, catalogue.with_name("report.html"))
    return results, catalogue.with_name("report.html")


@pytest.fixture
def table():
    """With its page, on which the cards are in the order of their ids."""
    table = made_up_results(np.random.default_rng(5).integers(4, size=70))
    table["rank"] = -table["id"]
    write_report(table, "report.html", sort="rank")
    return table


def labels(saved):
    return {row["name"]: row["reviewed_label"] for row in saved}


def opinions(saved):
    return [(row["name"], row["reviewer"], row["reviewed_label"]) for row in saved]


def rename(reader, name):
    reader.run("arguments[0].select()", reader.find("#reviewer"))
    reader.find("#reviewer").send_keys(name, Keys.ENTER)


def test_a_double_click_on_a_picture_only_opens_the_close_view(reader, table):
    """Under the cards of a row lie the view's backdrop, its picture and its classes."""
    reader.open(size=(1300, 500))
    for card in range(6):
        reader.double_click("article .picture", card)
        assert reader.texts("#close[open] h3") == [str(card)]
        assert reader.find("#widen").get_attribute("aria-pressed") == "false"
        reader.press(Keys.ESCAPE)
    assert reader.verdicts() == {}
    reader.double_click("#ask")
    assert reader.find("#help").is_displayed()


@pytest.mark.parametrize(("pointer", "slip"), [("mouse", 0), ("mouse", 6), ("touch", 9)])
def test_a_double_click_on_a_class_decides_one_source(reader, table, pointer, slip):
    reader.open().double_click("article .choices button", 4, pointer, slip)
    assert reader.verdicts() == {"0": "→ Other"}
    reader.choose("#reviewed", "no")
    reader.double_click("article .choices button", 9, pointer, slip)
    reader.press("z")
    reader.double_click("#close .choices button", 4, pointer, slip)
    reader.press(" ", Keys.ENTER)
    reader.wait(lambda: not reader.find("#close").is_displayed())
    reader.choose("#reviewed", "yes")
    assert reader.verdicts() == dict.fromkeys("023", "→ Other")


def test_keys_typed_into_a_control_stay_there(reader, table):
    reader.open().press("j", "x", "x")
    for control, text in (("#status", "un"), ("#order", "ra"), ("#reviewer", "ux1")):
        reader.run("arguments[0].focus()", reader.find(control))
        reader.press(*text)
        assert reader.text("#save") == "Save 2 decisions"
        assert reader.driver.switch_to.active_element == reader.find(control)
        assert control != "#status" or reader.find(control).get_property("value") == "uncertain"
    reader.choose("#label", "Bent")
    reader.press("j", "x")
    assert reader.text("#save") == "Save 3 decisions"


@in_one_browser
def test_a_load_keeps_every_decision_and_is_one_step(reader, table):
    rename(reader.open(), FORMULA)
    reader.press("j", *"xxx")
    mine = reader.verdicts()
    later = "2999-01-01T00:00:00Z"
    theirs = [(0, "Other", later, MARKUP), (1, "FRI", later, MARKUP), (5, "FRI", later, MARKUP)]
    notice = reader.load(decisions_file("theirs.csv", theirs))
    assert "conflict on 1 source." in notice
    assert "on 1 of them is not yours" in notice
    assert reader.texts("article.conflict .said li") == [f"{MARKUP}: FRI", "You: Other"]
    merged = reader.verdicts()
    reader.driver.refresh()
    reader.press("u")
    assert (reader.verdicts(), reader.find("#conflicts").is_displayed()) == (mine, False)
    reader.press("r")
    assert (reader.verdicts(), reader.text("#conflicts")) == (merged, "1 conflict")

    reader.click("#conflicts")
    reader.press("j", "z", "4")
    assert (reader.texts("article"), reader.find("#conflicts").is_displayed()) == ([], False)
    reader.click("#clear")
    assert reader.texts("article.settled .said li") == ["You: Bent", f"{MARKUP}: FRI"]
    saved = reader.save()
    assert opinions(saved)[2:4] == [("1", MARKUP, "FRI"), ("1", f"'{FORMULA}", "Bent")]
    scores = evaluate(table, "decisions.csv")
    assert (len(saved), scores["conflicts"], scores["settled"][0]["used"]) == (6, [], "Bent")

    reader.click("#ask")
    reader.run("confirm = () => true")
    reader.click("#forget")
    assert reader.text("#save") == "Save 0 decisions"
    reader.click("#undo")
    assert reader.save() == saved


@in_one_browser
def test_clearing_and_undoing_leave_the_decisions_of_others_standing(reader, table):
    reader.open().press("j", "x", "k")
    said = [(0, "FRI", "2998-01-01", "Ann"), (0, "FRII", "2999-01-01", "Bob")]
    reader.load(decisions_file("theirs.csv", said))
    reader.press("4", "u")
    assert reader.texts(".conflict .said li") == ["Bob: FRII", "Ann: FRI", "You: Other"]
    reader.press(Keys.DELETE, Keys.DELETE)
    assert "is yours to clear" in reader.text("#notice span")
    assert opinions(reader.save()) == [("0", "Ann", "FRI"), ("0", "Bob", "FRII")]


@in_one_browser
def test_a_page_made_with_truth_keeps_the_browsers_labels_and_counts_the_conflicts(reader, table):
    rename(reader.open(), "Me")
    reader.press("j", "x", "x")
    reader.save("own.csv")
    reader.press("k", "1")
    rename(reader, "Myself")
    decisions_file("theirs.csv", [(0, "FRI", "2999-01-01", "Ann")])
    write_report(table, "report.html", sort="rank", truth=["theirs.csv", "own.csv"])
    assert "conflict on 1 source." in reader.open().text("#notice span")
    expected = [("0", "Myself", "Other"), ("0", "Ann", "FRI"), ("1", "Myself", "Compact")]
    assert opinions(reader.save()) == expected


@pytest.mark.parametrize("days", [("2026-01-01", "2026-01-02", "2026-01-03"), ("", "", "")])
@in_one_browser
def test_the_page_and_evaluate_merge_files_alike_in_any_order(reader, table, days):
    said = zip("ACB", ("FRI", "FRII", "FRI"), days, strict=True)
    files = [
        decisions_file(f"{who}/decisions.csv", [(0, label, day), (1 + ord(who) % 3, "FRI", "")])
        for who, label, day in said
    ]
    for order in list(permutations(files))[:3]:
        reader.forget()
        reader.open()
        for file in order:
            reader.load(file)
        saved = reader.save()
        assert [row["name"] for row in saved].count("0") == 3
        expected = "FRII" if order[-1] == files[1] and not any(days) else "FRI"
        assert reader.text("article.conflict [aria-pressed=true]").startswith(
            {"FRI": "2", "FRII": "3"}[expected]
        )
        for scores in (evaluate(table, order), evaluate("decisions.csv")):
            assert [conflict["used"] for conflict in scores["conflicts"]] == [expected]
    write_report(table, "report.html", sort="rank", truth=order)
    assert reader.open().save() == saved


@in_one_browser
def test_the_two_rules_are_equal_on_any_decisions(reader, table):
    random = np.random.default_rng(0)

    def decision():
        time = int(random.integers(4))
        who = int(random.integers(5))
        label = random.choice(CLASSES[:3])
        sample = random.choice(["", "", "drawn", "declared"])
        rank = 0 if time else int(random.integers(3))
        return Decision(0, str(label), str(sample), time, "", "aBcDé"[who], who % 2 == 0, rank)

    cases = [[decision() for _ in range(random.integers(7))] for _ in range(400)]
    script = "return arguments[0].map(latestOfEach)"
    found = reader.open().run(script, [[one._asdict() for one in case] for case in cases])
    assert found == [[one._asdict() for one in latest_of_each(case[::-1])] for case in cases]


@in_one_browser
def test_the_decisions_of_release_0_3_0_load_from_a_file_and_from_the_browser(reader):
    stored = RELEASED.with_name("0.3.0")
    columns = ("name", "reviewed_label", "random_sample", "decided_at")
    with open(stored / "decisions.csv", newline="", encoding="utf-8-sig") as file:
        expected = [[row[name] for name in columns] for row in csv.DictReader(file)]
    write_report(RELEASED / "results.csv", "report.html", pictures=0)
    reader.open().load(stored / "decisions.csv")
    assert [[row[name] for name in columns] for row in reader.save()] == expected

    reader.forget()
    items = json.loads((stored / "local_storage.json").read_text())
    reader.open().run("Object.assign(localStorage, arguments[0])", items)
    saved = reader.open().save()
    assert [[row[name] for name in columns] for row in saved] == expected
    reader.load(stored / "decisions.csv")
    assert reader.save() == saved

    write_report(RELEASED / "results.csv", "report.html", truth=stored / "decisions.csv")
    reader.open().click("article .choices button")
    reader.driver.refresh()
    assert len(reader.save()) == len(saved)
    assert not reader.find("#conflicts").is_displayed()


def test_undo_takes_back_the_last_decision_and_no_other(reader, table):
    reader.open().press("j", "j", "x", "k", "k", "a")
    assert reader.verdicts() == {"0": "✓ accepted", "1": "→ Other"}
    reader.press("u")
    assert reader.verdicts() == {"1": "→ Other"}
    assert reader.text(".current h3") == "0"
    reader.press("j", "a", "k", "2")
    assert list(reader.verdicts()) == ["1"]
    reader.driver.refresh()
    reader.press("u")
    assert reader.verdicts() == {"1": "→ Other"}


def test_after_a_reload_or_a_save_the_review_goes_on_where_it_was(reader, table):
    reader.open().press("j", "x", "x")
    reader.click("#later")
    reader.press("x")
    reader.driver.refresh()
    reader.press("a")
    reader.save()
    reader.press("a")
    reader.new_tab()
    reader.open().press("a")
    accepted = {str(row): table["label"][row] for row in (61, 62, 63)}
    assert labels(reader.save()) == dict.fromkeys(("0", "1", "60"), "Other") | accepted


@in_one_browser
def test_nothing_is_decided_unseen(reader, table):
    reader.open(size=(390, 700)).press("x")
    assert reader.verdicts() == {}
    reader.press("x")
    reader.run("scrollTo(0, 0)")
    reader.press("x")
    assert reader.verdicts() == {"0": "→ Other"}


def test_saving_in_one_tab_has_the_decisions_of_both(reader, table):
    reader.open().press("j", *"aaaaa")
    first = reader.new_tab()
    reader.open().press(*"xxxxxxx")
    reader.driver.switch_to.window(first)
    reader.wait(lambda: reader.text("#save") == "Save 12 decisions")
    assert list(labels(reader.save()).values()) == [*table["label"][:5], *["Other"] * 7]


def test_saved_decisions_can_be_loaded_or_built_into_a_page(reader, table):
    reader.open().press("j", "a", "4", "x")
    before = reader.verdicts()
    saved = reader.save()
    reader.forget()
    assert reader.open().verdicts() == {}
    assert reader.load("decisions.csv") == "Loaded 3 decisions from decisions.csv."
    reader.driver.refresh()
    assert reader.verdicts() == before

    reader.forget()
    write_report(table, "other.html", sort="rank", truth="decisions.csv")
    assert reader.open("other.html").verdicts() == before
    assert reader.save("again.csv") == saved
    reader.press("k", Keys.DELETE)
    reader.driver.refresh()
    assert list(reader.verdicts()) == ["0", "1"]
    write_report(table, "other.html", sort="rank", truth="decisions.csv")
    assert reader.open("other.html").verdicts() == before


def test_decisions_follow_their_sources_through_a_sort_and_a_deleted_row(reader, table):
    # Rows 0 and 1 are one source, and 3 is an unrelated one 8" from 2.
    table["group_id"], table["peak_mjy"] = np.maximum(table["id"], 1), 2.0 + table["id"]
    table["size_arcsec"] = 5.0
    table["offset_arcsec"] = 0.0
    table["ra_deg"][[1, 3]] = table["ra_deg"][[0, 2]] + np.array([30, 8]) / 3600
    table["size_arcsec"][:2] = 60
    table["offset_arcsec"][1] = 30
    table["peak_mjy"][1] = 2
    write_report(table, "report.html", sort="rank")
    reader.open().press("j", "x", "x", "j", "x")
    assert list(labels(reader.save())) == ["0", "2", "4"]

    fewer = table[~np.isin(table["id"], [0, 2])][::-1]
    write_report(fewer, "report.html", sort="rank")
    assert list(reader.open().verdicts()) == ["1", "4"]
    reader.forget()
    assert "it has 1 more, on no source of this page" in reader.open().load("decisions.csv")
    reader.forget()
    write_report(fewer, "report.html", sort="rank", truth="decisions.csv")
    assert list(reader.open().verdicts()) == ["1", "4"]


def test_the_files_of_two_readers_are_both_used_and_their_conflicts_named(cli, reader, table):
    table.write("results.csv")
    reader.open().press("j", "1", "1", "1")
    reader.save("a.csv")
    reader.forget()
    reader.open().press("j", "j", "1", "2", "2")
    reader.save("b.csv")
    both = ("evaluate", "results.csv", "--truth", "b.csv", "--truth", "a.csv")
    scores = cli(*both, "--json").rows
    assert np.sum(scores["confusion"], axis=1).tolist() == [2, 2, 0, 0]
    assert [conflict["name"] for conflict in scores["conflicts"]] == ["2"]
    assert "2 is Compact in a.csv, FRI in b.csv: took FRI." in cli(*both).out
    assert "in conflict on 1 source." in reader.load("a.csv")
    assert reader.texts(".conflict h3") == ["2"]
    assert list(labels(reader.save()).values()) == ["Compact", "Compact", "FRI", "FRI"]


def test_the_decisions_of_the_first_release_load_from_a_file_and_from_the_browser(reader):
    expected = {"001": "✓ accepted", "002": "→ Bent", "003": "✓ accepted", "004": "→ Other"}
    write_report(RELEASED / "results.csv", "report.html", pictures=0)
    reader.open().load(RELEASED / "decisions.csv")
    assert reader.verdicts() == expected

    reader.forget()
    positions = ", ".join(
        f"{number}: Position(ra_deg={float(row['ra_deg'])}, dec_deg={float(row['dec_deg'])})"
        for number, row in enumerate(read_csv(RELEASED / "results.csv")[:7])
    )
    key = "radioclf-" + hashlib.sha256(f"{{{positions}}}".encode()).hexdigest()[:20]
    stored = json.dumps({1: "Compact", 2: "Bent", 3: "FRII", 4: "Other"})
    reader.open().run("localStorage.setItem(...arguments)", key, stored)
    assert reader.open().verdicts() == expected


@in_one_browser
def test_a_file_that_a_spreadsheet_has_saved_loads_and_another_is_refused(reader, table):
    lines = [
        "Name;RA_deg;Dec_deg;Reviewed_label",
        '"a;""b""\nc";120,25;0;fr 2',
        "d;120,5;0;?",
        ";;;",
    ]
    reader.open().load(written("\ufeff" + "\r\n".join(lines)))
    assert labels(reader.save()) == {"1": "FRII"}
    assert "it has no column reviewed_label" in reader.load(written("ra_deg,dec_deg\n120,0\n"))


@in_one_browser
def test_the_page_and_evaluate_give_the_same_fractions(reader, table):
    reader.open().press("j", *"4x4aa")
    assert "Corrected" not in reader.text("#fractions")
    reader.click("#start")
    reader.press("x")
    reader.save()
    note = evaluate(table, "decisions.csv")["fractions"]["note"]
    assert "too small for fractions to quote. Decide about" in note
    assert reader.text("#advice") == note
    assert "%" not in reader.text("#methods")
    assert "Corrected" not in reader.text("#fractions")

    reader.press(*"aaaaaaa2ax" * 4, "j", "a", "a")
    saved = reader.save()
    assert [row["random_sample"] for row in saved].count("drawn") == 43

    found = evaluate(table, "decisions.csv")["fractions"]
    assert 41 <= found["sample"] <= 46
    assert "2 decisions follow a source that is undecided" in found["note"]
    assert reader.text("#advice").startswith(found["note"].partition(" Of the")[0])
    assert "Another 2 will count" in reader.text("#advice")
    for name, row in found["classes"].items():
        low, high = (100 * end for end in row["interval"])
        assert f"{name} {row['corrected']:.1%} ({low:.1f}–{high:.1f})" in reader.text("#methods")


@in_one_browser
def test_the_two_estimates_are_equal_on_any_counts(reader, table):
    random = np.random.default_rng(0)
    cases = []
    expected = []
    for _ in range(400):
        size = random.integers(2, 7)
        scale = random.choice([1, 4, 50, 5000])
        whole = random.poisson(scale * random.random((size, size + 1)) ** 3)
        labelled = random.binomial(whole, random.choice([0.01, 0.3, 1], (size, 1)))
        counts = whole.sum(axis=1), random.binomial(labelled, random.choice([0, 0.5, 1])), labelled
        cases.append([part.tolist() for part in counts])
        expected.append(estimate(*counts))
    assert 200 < sum(map(bool, expected)) < 380
    found = reader.open().run("return arguments[0].map((one) => estimate(...one))", cases)
    for ours, theirs in zip(expected, found, strict=True):
        assert theirs == (ours and pytest.approx(np.transpose(ours), abs=1e-7))
    assert reader.run("return moreToHalve(37, 5000)") == more_to_halve(37, 5000)
    for case in ((1, 5000, 4999, 0.8), (20, 900, 800, 0.1), (40, 70, 2, 0.3), (90, 900, 800, 0.2)):
        assert reader.run("return moreToQuote(...arguments)", *case) == more_to_quote(*case)


def test_every_count_follows_the_slider_and_the_filters_also_after_back(reader, table):
    confidence = np.max([table[column] for column in PROBABILITY_COLUMNS], axis=0)
    bent = confidence[table["label"] == "Bent"]
    ok = int((bent >= 0.9).sum())
    reader.open().choose("#label", "Bent")
    reader.choose("#status", "ok")
    reader.slide(0.9)
    for _ in range(2):
        assert reader.texts("#counts td")[:10] == [str(ok), *"000", str(ok), *"00000"]
        assert f"{ok} of {len(bent)} sources are ok" in reader.text("#coverage")
        assert (reader.text("#shown"), len(reader.texts("article"))) == (f"{ok} of 70", ok)
        controls = [reader.find(name).get_property("value") for name in ("#threshold", "#label")]
        assert [*controls, reader.find("#level").get_property("value")] == ["0.9", "Bent", "0.9"]
        reader.driver.get(written("<p>elsewhere", "other.html").absolute().as_uri())
        reader.driver.back()
    reader.choose("#reviewed", "no")
    reader.find("article h3").click()
    reader.press("a")
    assert reader.text("#shown") == f"{ok - 1} of 70"


@in_one_browser
def test_the_slider_does_what_a_rerun_would(reader, demo, simulated):
    rerun = Classifier(images=demo.field, threshold=0.99).classify_catalogue(demo.catalogue)
    ok, before = (sum(results.table["status"] == "ok") for results in (rerun, simulated[0]))
    assert ok < before
    reader.open(simulated[1]).slide(0.99)
    assert f"{ok} of 12 sources are ok" in reader.text("#coverage")
    reader.click("#reset")
    assert f"{before} of 12 sources are ok" in reader.text("#coverage")


@in_one_browser
def test_one_source_among_thousands_is_found_by_name_position_or_the_map(reader):
    table = made_up_results(np.arange(4000) % 4)
    table["id"] = [f"GAL {number}" for number in range(4000)]
    table["ra_deg"][777] = 300.5
    table["dec_deg"][777] = -0.75
    write_report(table, "report.html")
    reader.open()
    for text in ("gal777", "300.5, -0.75", "20:02:01 −00:45:10", "J200200.0-004500"):
        reader.search(text)
        assert reader.text("article:first-child h3") == "GAL 777"
    reader.search("nothing")
    reader.click("#clear")
    # It is alone in the corner, with the highest RA and the lowest Dec.
    reader.run("scrollTo(0, 0)")
    chart = reader.find("#sky")
    step = 68 - chart.size["width"] // 2, chart.size["height"] // 2 - 22
    ActionChains(reader.driver, duration=0).move_to_element_with_offset(
        chart, *step
    ).click().perform()
    assert reader.text("#close[open] h3") == "GAL 777"
    assert reader.texts("#positions code") == ["300.50000 -0.75000", "20:02:00.00 -00:45:00.0"]
    assert "ra=300.5&dec=-0.75" in reader.find("#viewers a").get_attribute("href")


def test_names_stay_text_and_the_close_view_decides(reader, simulated):
    reader.open(simulated[1]).choose("#label", "FRII")
    names = reader.texts("article h3")
    assert sorted(names) == sorted([MARKUP, FORMULA, "SIM09"])
    assert reader.driver.title == "the table · radioclf"
    reader.click("article .picture")
    widths = []
    for _ in range(2):
        widths.append(
            reader.run("return document.querySelector('#close svg').viewBox.baseVal.width")
        )
        reader.press("w")
    assert widths[1] >= 2 * widths[0]
    assert reader.find("#close .contours").is_displayed()
    assert reader.run("return document.querySelector('#close .ridge').getTotalLength()") > 0
    sharp = reader.find("#close .picture").screenshot_as_png
    reader.press("m")
    assert reader.find("#smooth").get_attribute("aria-pressed") == "true"
    assert reader.find("#close .picture").screenshot_as_png != sharp
    reader.click("#close .copy")
    assert reader.texts("#close .copy") == ["Copied", "Copy", "Copy"]
    reader.click("#close .choices button", 3)
    reader.press("a", "2", Keys.ESCAPE)
    safe = [name.replace("=H", "'=H") for name in names]
    assert labels(reader.save()) == dict(zip(safe, ["Bent", "FRII", "FRI"], strict=True))
    scores = evaluate(simulated[0], "decisions.csv")
    assert evaluate("decisions.csv")["confusion"] == scores["confusion"]
    assert evaluate("decisions.csv")["fractions"]["basis"] is None
    assert "default-src 'none'; img-src data:;" in reader.find("meta", 2).get_attribute("content")


def test_a_narrow_window_keeps_save_and_the_help_in_reach(reader, table):
    reader.open(size=(340, 640)).click("article .choices button", 100)
    assert reader.run("return document.documentElement.scrollWidth <= innerWidth")
    for name in ("#save", "#ask", "#undo"):
        box = reader.run("return arguments[0].getBoundingClientRect().toJSON()", reader.find(name))
        assert 0 <= box["top"] < 50
        assert box["right"] <= 340
    reader.find("#ask").click()
    assert "Click a class" in reader.find("#help").text


@in_one_browser
def test_classes_of_any_name_stay_apart(reader):
    classes = ["Other", "constructor", "__proto__", "=<b>1"]
    table = made_up_results(np.arange(12) % 4, recall=1)
    table["label"] = [classes[CLASSES.index(name)] for name in table["label"]]
    table.rename_columns(PROBABILITY_COLUMNS, ["p_other", "p_constructor", "p_proto", "p_b_1"])
    table["model"], table["rank"] = "mine@0", -table["id"]
    write_report(table, "report.html", sort="rank")
    reader.open().press("j", *"1234x", *"a" * 7)
    before = reader.verdicts()
    assert list(labels(reader.save()).values())[:5] == [*classes[:3], "'=<b>1", "None of these"]
    found = evaluate(table, "decisions.csv")["fractions"]["classes"]
    counts = {name: row["labelled"] for name, row in found.items()}
    assert counts == dict(zip([*classes, "None of these"], [2, 3, 3, 3, 1], strict=True))
    assert reader.texts("#fractions td:nth-child(3)") == list("23331")
    reader.forget()
    reader.open().load("decisions.csv")
    assert reader.verdicts() == before


@in_one_browser
def test_artefacts_have_a_card_and_are_in_no_count(reader):
    table = made_up_results(np.zeros(5, int), recall=1)
    table["status"] = "uncertain"
    table["flags"] = ["artefact", "artefact faint", *["crowded"] * 3]
    write_report(table, "report.html")
    assert reader.open().texts("#counts tr")[2:] == ["uncertain33000", "artefact2"]
    assert reader.texts("article .status") == ["uncertain"] * 3 + ["artefact"] * 2
    assert reader.text("#methods").startswith("We classified 3 distinct sources")


@pytest.mark.parametrize("rows", [0, 2])
@in_one_browser
def test_a_page_with_no_rows_or_no_positions_still_works(reader, rows):
    table = made_up_results(np.arange(2))[:rows]
    table.remove_columns(["ra_deg", "dec_deg"])
    write_report(table, "report.html")
    assert f"of {rows} sources" in reader.open().text("#coverage")
    reader.press("j", "z", "a", "a", "z")
    if rows:
        reader.save()
        assert evaluate(table[::-1], "decisions.csv")["scored"] == 2


@in_one_browser
def test_the_page_finds_the_same_source_for_a_decision_as_evaluate_does(reader):
    random = np.random.default_rng(0)
    table, decided = (made_up_results(np.arange(300) % 4) for _ in range(2))
    for one in (table, decided):
        one["ra_deg"], one["dec_deg"] = 120 + random.random((2, 300)) / 10
        one["dec_deg"] -= 100
        one["peak_mjy"] = random.choice([5, 5.5, 9], 300)
        one["size_arcsec"] = random.uniform(5, 20, 300)
        one["offset_arcsec"] = 0.0
    write_report(table, "report.html")
    asked = [
        {
            "position": [row["ra_deg"], row["dec_deg"]],
            "peak": row["peak_mjy"],
            "reach": row["size_arcsec"],
        }
        for row in decided
    ]
    script = "return arguments[0].map((place) => (sourceAt(place)?.rows[0][0] ?? 0) - 1)"
    expected = sources_at(read_results(decided), read_results(table)).tolist()
    assert 30 < expected.count(-1) < 200
    assert reader.open().run(script, asked) == expected
