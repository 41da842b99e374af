"""Which of several reviewers' decisions stands. test_browser.py holds the page to the same."""

import numpy as np
import pytest

from radioclf import evaluate
from radioclf.results.reading import read_results
from radioclf.results.truth import standing_labels
from tests.browsers import decisions_file
from tests.helpers import PROBABILITY_COLUMNS, made_up_results

MONDAY, TUESDAY, WEDNESDAY = (f"2026-01-0{day}T12:00:00.000Z" for day in (5, 6, 7))


@pytest.fixture
def table():
    return made_up_results(np.arange(4))


def test_a_conflict_inside_one_file_is_named_and_a_change_of_mind_is_none(table):
    said = [(0, "FRII", TUESDAY, "Bob"), (0, "FRI", MONDAY, "Ann")]
    said += [(1, "Bent", TUESDAY, "Ann"), (1, "FRI", MONDAY, "Ann")]
    scores = evaluate(table, decisions_file("all.csv", said))
    labels = {"all.csv (Ann)": "FRI", "all.csv (Bob)": "FRII"}
    assert scores["conflicts"] == [{"name": "0", "labels": labels, "used": "FRII"}]
    assert np.sum(scores["confusion"], axis=1).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("has_positions", [True, False])
def test_a_file_alone_scores_each_source_once(table, has_positions):
    saved = table[[0, 0, 0, 1, 1]]["id", "ra_deg", "dec_deg", "status", "label"]
    for column in (*PROBABILITY_COLUMNS, "model"):
        saved[column] = table[column][[0, 0, 0, 1, 1]]
    saved["reviewed_label"] = ["Other", "FRII", "FRI", "Other", "Other"]
    saved["decided_at"] = [MONDAY, WEDNESDAY, TUESDAY, MONDAY, TUESDAY]
    saved["reviewer"] = list("ABCAB")
    if not has_positions:
        saved.remove_columns(["ra_deg", "dec_deg"])
    scores = evaluate(saved)
    assert np.sum(scores["confusion"], axis=1).tolist() == [0, 0, 1, 0]
    assert (scores["other_classes"], scores["unlabelled"]) == ({"Other": 1}, 0)
    assert [conflict["used"] for conflict in scores["conflicts"]] == ["FRII"]


def test_an_old_copy_of_a_reviewers_decision_is_in_no_conflict_with_their_next(table):
    old = decisions_file("old.csv", [(0, "FRI", MONDAY)])
    named = decisions_file("named.csv", [(0, "FRI", MONDAY, "Ann")])
    new = decisions_file("new.csv", [(0, "Bent", TUESDAY, "Ann")])
    assert evaluate(table, [new, old, named])["conflicts"] == []


def test_what_adapt_learns_is_what_evaluate_takes(table):
    table["mine"] = ["FRI", "FRI", "?", "ring"]
    said = [(0, "Bent", ""), (1, "FRII", MONDAY), (2, "FRII", "")]
    truth = [decisions_file("decisions.csv", said), "mine"]
    assert standing_labels(read_results(table), truth, {}) == ["FRI", "FRII", "FRII", "ring"]
    assert [conflict["used"] for conflict in evaluate(table, truth)["conflicts"]] == ["FRI", "FRII"]
