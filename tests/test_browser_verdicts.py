"""Conflicts, joins and counts in the review page, and what ``export`` makes of them."""

from collections import Counter

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from selenium.webdriver import ActionChains, Keys

import radioclf
from radioclf import Classifier, Position, evaluate, write_report
from radioclf.results.record import Decision, Edit, Record
from radioclf.review import page
from radioclf.review.estimate import among_galaxies
from tests.browsers import decisions_file, in_one_browser
from tests.helpers import HERE, made_up_results, saved
from tests.tangle import decisions, on, tangle
from tests.telescopes import FIRST_LIKE
from tests.test_browser_edits import look_at


@pytest.fixture
def table():
    table = made_up_results(np.arange(12) % 4, recall=1)
    table["rank"] = -table["id"]
    table["flags"] = np.where(table["id"] == 11, "artefact", "")
    write_report(table, "report.html", sort="rank")
    return table


def exported(table):
    return {row.id: row for row in radioclf.export(table, decisions="decisions.csv")}


def test_a_click_on_ones_own_class_settles_a_conflict(reader, table):
    reader.open().press("j", "2")
    reader.load(decisions_file("theirs.csv", [(0, "FRII", "2999-01-01", "Ann")]))
    assert reader.text("#conflicts") == "1 conflict"
    reader.click("article .choices button", 1)
    assert not reader.find("#conflicts").is_displayed()
    assert (reader.texts(".conflict h3"), reader.texts(".settled .overruled")) == (
        [],
        ["Ann: FRII"],
    )
    reader.press("k")
    reader.click("article .choices button", 1)
    assert [row["reviewed_label"] for row in reader.save()] == ["FRII", "FRI"]
    assert (exported(table)[0].final_label, exported(table)[0].disagreement) == ("FRI", "")
    reader.forget()
    reader.open().load("decisions.csv")
    assert reader.texts(".settled h3") == ["0"]


@in_one_browser
def test_a_correction_in_another_profile_is_no_conflict(reader, table):
    reader.open().press("j", "2", "2")
    reader.save("first.csv")
    reader.forget()
    reader.open().load("first.csv")
    reader.press("j", "k", "k", "n")
    assert not reader.find("#conflicts").is_displayed()
    reader.save()
    assert 0 not in exported(table)
    assert evaluate(table, ["first.csv", "decisions.csv"])["conflicts"] == []


@pytest.mark.parametrize("control", ["#unreal", "#undo-close", "#redo-close"])
@in_one_browser
def test_a_double_click_on_any_control_acts_once(reader, table, control):
    reader.open().press("j", *"xxxx", "u", "u", "z")
    reader.double_click(control)
    assert reader.text("#save").split()[1] == ("1" if control == "#undo-close" else "3")


@in_one_browser
def test_the_page_evaluate_and_export_give_the_same_counts(reader, table):
    reader.open().press("j", *"nnnx2aaaaaa", "4")
    reader.save()
    listed = Counter(row.final_label for row in exported(table).values())
    assert (listed.total(), listed["Bent"]) == (9, 2)
    found = evaluate(table, "decisions.csv")["fractions"]
    for line, (name, one) in enumerate(found["classes"].items(), 2):
        *_, final, corrected = reader.texts(f"#fractions tr:nth-child({line}) td")
        assert int(final) == one["final"] == listed[name]
        assert corrected == f"{one['corrected']:.1%}" == f"{listed[name] / 9:.1%}"
    assert reader.text("#advice") == found["note"]


def cards(reader):
    reader.wait(lambda: not reader.run("return history.state?.isClose"))
    reader.search(Keys.DELETE)
    return reader.verdicts()


def test_a_joined_lobe_is_shown_as_part_of_its_galaxy_which_is_asked_for_again(reader):
    write_report(results := tangle(), "report.html")
    west, east = (on(results, part).source_name for part in ("west", "east"))
    look_at(reader.open(), "west")
    reader.press("a", Keys.ESCAPE)
    look_at(reader, "west")
    reader.press("pp", "e", Keys.ESCAPE)
    assert cards(reader) == {west: "edited: label it again", east: f"part of {west}"}
    assert reader.text("#outdated") == "1 to label again"
    assert "3 distinct sources" in reader.text("header p")
    look_at(reader, "east")
    reader.press("4", Keys.ESCAPE)
    look_at(reader, "east")
    reader.press("n", Keys.ESCAPE)
    assert cards(reader) == {west: "→ Bent, edited", east: f"part of {west}"}
    reader.save()
    final = radioclf.export(results, decisions="decisions.csv")
    assert [(row.final_label, row.components) for row in final if row.edited_by] == [("Bent", 2)]

    reader.forget()
    write_report(final, "final.html")
    assert list(reader.open("final.html").verdicts().values()) == ["→ Bent"]


@in_one_browser
def test_conflicting_edits_are_shown_until_they_are_settled(reader):
    write_report(results := tangle(), "report.html")
    decisions("ana.csv", (on(results, "west"), "add", "east"))
    decisions("ben.csv", (on(results, "west"), "remove", "east"))
    assert "in conflict on 2 sources" in reader.open().load("ana.csv", "ben.csv")
    disputed = radioclf.export(results, decisions=["ana.csv", "ben.csv"])["disagreement"]
    assert np.count_nonzero(disputed) == 2
    said = reader.texts("article.conflict .said li")
    assert ["ana added part 2", "ben removed part 2"] in (said[:2], said[2:])
    look_at(reader, "west")
    reader.press("pp", "e", Keys.ESCAPE)
    assert not reader.find("#conflicts").is_displayed()
    reader.save()
    final = radioclf.export(results, decisions="decisions.csv")
    assert (len(final), set(final["disagreement"])) == (3, {""})


def points(*steps):
    sources = [(SkyCoord(*HERE.moved(step), unit="deg"), mjy) for step, mjy in steps]
    return Classifier(images=saved(FIRST_LIKE.image(*sources))).survey()


@in_one_browser
def test_a_click_between_overlapping_parts_takes_the_nearer(reader):
    write_report(points((0, 30), (70, 20), (70 + 9j, 3)), "report.html")
    reader.open().search(f"{HERE.ra_deg} +{HERE.dec_deg}")
    reader.press(Keys.ENTER, "z", "p")
    script = """const source = current; const [, one] = partsOf(source);
        const [ra, dec] = one.position;
        source.inView.push({ ...one, y: one.y - 5, position: [ra, dec + 5 / 3600] });
        showReview();"""
    reader.run(script)
    ActionChains(reader.driver, 0).move_to_element(
        reader.find("#close .part circle", 1)
    ).click().perform()
    assert reader.texts("#edits li") == ["You added part 2"]


@in_one_browser
def test_a_point_can_be_joined_to_a_neighbour_outside_its_frame(reader, monkeypatch):
    monkeypatch.setattr(page, "DEFAULT_PICTURES", 0)
    write_report(found := points((0, 9), (70 + 20j, 2)), "report.html")
    assert len(found) == 2
    assert reader.open().run("return sources.map((one) => one.picture.parts.length)") == [2, 2]


@in_one_browser
def test_the_two_verdicts_are_equal_on_any_labels_and_edits(reader, table):
    random = np.random.default_rng(0)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def seen():
        return pick(None, tuple(np.flatnonzero(random.random(8) < 0.5).tolist()))

    def label(time):
        name = pick("FRI", "Bent", "Other", "artefact")
        return Decision(
            0, name, "", time, "", pick(*"abc"), True, 0, seen(), pick(False, False, True)
        )

    def edit(time):
        part, at = (Position(pick(10, 11), 0) for _ in range(2))
        return Edit(time, pick(*"abc"), 0, pick("add", "remove"), part, at, seen())

    def some(make, most):
        return tuple(map(make, sorted(random.permutation(8)[: random.integers(most)].tolist())))

    records = [Record(some(label, 5), some(edit, 4)) for _ in range(600)]
    given = [
        [
            [one._asdict() | {"isOnLobe": one.is_on_lobe} for one in record.labels],
            [one._asdict() | {"edit": one.action} for one in record.edits],
        ]
        for record in records
    ]
    script = """return arguments[0].map((said) => verdictOn(...said)).map((one) => [
        one.standing?.time ?? null, one.isInConflict, one.isSettled, one.needsLabel,
        one.disputes.length, keeps(one, true), keeps(one, false)])"""
    expected = [
        [
            one.standing and one.standing.time,
            *(one.is_in_conflict, one.is_settled, one.needs_label, len(one.disputes)),
            *(one.keeps(True, "Other"), one.keeps(False, "Other")),
        ]
        for one in records
    ]
    assert all(len(set(column)) > 1 for column in zip(*expected, strict=True))
    assert reader.open().run(script, given) == expected


@in_one_browser
def test_the_two_estimates_among_galaxies_are_equal_on_any_counts(reader, table):
    random = np.random.default_rng(0)
    cases = []
    for _ in range(300):
        whole = random.poisson(random.choice([1, 4, 50, 5000]) * random.random((3, 5)) ** 3)
        labelled = random.binomial(whole, random.choice([0.01, 0.3, 1], (3, 1)))
        sampled = random.binomial(labelled, random.choice([0, 0.5, 1]))
        cases.append((whole.sum(axis=1), sampled, labelled, random.poisson(0.5, 4)))
    given = [[part.tolist() for part in case] for case in cases]
    found = reader.open().run("return arguments[0].map((one) => amongGalaxies(...one))", given)
    assert 100 < sum(map(bool, found)) < 300
    for case, theirs in zip(cases, found, strict=True):
        ours = among_galaxies(*case)
        assert theirs == (ours and pytest.approx(np.transpose(ours), abs=1e-7))
