"""Class fractions, on samples of known make-up."""

import numpy as np
import pytest
from scipy.stats import binomtest

from catalogs import CLASSES
from radioclf import evaluate
from radioclf.results.decisions import DRAWN
from radioclf.results.reading import read_results
from radioclf.results.record import Decision
from radioclf.results.truth import Truth
from radioclf.review.estimate import estimate, more_to_halve
from radioclf.review.fractions import class_fractions, draw, random_sample
from tests.helpers import made_up_results

NAMES = np.array([*CLASSES, "Other"])
MAKE_UP = np.array([0.4, 0.27, 0.17, 0.06, 0.1])
# What is decided before the random sample, given each source's label and confidence.
ALSO_DECIDED = {
    "nothing": lambda labels, confidence: [],
    "the 30 most doubtful": lambda labels, confidence: np.argsort(confidence)[:30],
    "the top 60 Bent": lambda labels, confidence: np.argsort(np.where(labels == 3, -confidence, 0))[
        :60
    ],
    "all Bent": lambda labels, confidence: np.flatnonzero(labels == 3),
}


def review(random, sources, sample, also):
    """A new sky and model each time. Gives the estimate and the true shares."""
    truth = random.choice(5, sources, p=random.dirichlet(100 * MAKE_UP))
    right = (random.random(sources) < random.uniform(0.5, 0.95)) & (truth < 4)
    labels = np.where(right, truth, random.integers(4, size=sources))
    confidence = random.beta(np.where(right, 5, 2), 2)
    decisions = dict.fromkeys(map(int, also(labels, confidence)), Decision(0, "", "", 0, ""))
    # As on the page, the reader passes over what is already decided.
    drawn = random.permutation(sources).tolist()
    fresh = [row for row in drawn[: sample + len(decisions)] if row not in decisions][:sample]
    decisions |= dict.fromkeys(fresh, Decision(0, "", DRAWN, 0, ""))
    sampled, labelled = (
        np.bincount((5 * labels + truth)[list(rows)], minlength=20).reshape(4, 5)
        for rows in (random_sample(drawn[: len(decisions)], decisions), decisions)
    )
    found = estimate(np.bincount(labels, minlength=4), sampled, labelled)
    return found, np.bincount(truth, minlength=5) / sources


def coverage(sources, sample, also, reviews):
    """By class, the share of intervals that hold the truth; and the mean error."""
    random = np.random.default_rng([sources, sample])
    runs = [review(random, sources, sample, also) for _ in range(reviews)]
    held = [(found.low <= true + 1e-9) & (true - 1e-9 <= found.high) for found, true in runs]
    return np.mean(held, axis=0), np.mean([found.share - true for found, true in runs], axis=0)


@pytest.mark.parametrize(
    ("sources", "sample", "also"),
    [
        (1000, 10, "the 30 most doubtful"),
        (1000, 30, "nothing"),
        (1000, 100, "the top 60 Bent"),
        (2000, 300, "all Bent"),
        (288, 250, "the 30 most doubtful"),
    ],
)
def test_the_intervals_hold_the_truth_as_often_as_they_say(sources, sample, also):
    held, error = coverage(sources, sample, ALSO_DECIDED[also], 400)
    assert 0.93 <= held.mean() <= 0.97
    assert abs(error).max() < 0.07 / sample**0.5


def test_with_one_stratum_of_very_many_the_interval_is_wilsons():
    for counts in ([[3, 17]], [[0, 8]], [[1, 0]]):
        found = estimate(np.array([10**7]), np.array(counts), np.array(counts))
        wilson = binomtest(counts[0][0], sum(counts[0])).proportion_ci(method="wilson")
        assert (found.low[0], found.high[0]) == pytest.approx(wilson, abs=1e-5)


def test_a_small_sample_that_agrees_with_the_model_leaves_its_counts_as_they_are():
    counts = np.eye(4, 5, dtype=int) * np.array([[0], [3], [1], [2]])
    found = estimate(np.array([40, 3, 30, 27]), counts, counts)
    assert found.share == pytest.approx([0.4, 0.03, 0.3, 0.27, 0])


@pytest.mark.parametrize(("sources", "sample"), [(5000, 150), (400, 100)])
def test_so_many_more_decisions_halve_the_intervals(sources, sample):
    def width(size):
        random = np.random.default_rng(0)
        runs = [review(random, sources, size, ALSO_DECIDED["nothing"])[0] for _ in range(40)]
        return np.mean([found.high - found.low for found in runs])

    more = more_to_halve(sample, sources)
    assert width(sample + more) / width(sample) == pytest.approx(0.5, abs=0.05)


@pytest.fixture
def table():
    truth = np.random.default_rng(9).choice(5, 2000, p=MAKE_UP)
    table = made_up_results(truth % 4)
    table["mine"] = NAMES[truth]
    return table


def decided(table, sample, others=()):
    """Save what a page of `table` would."""
    saved = table[list(dict.fromkeys([*sample, *others]))]["ra_deg", "dec_deg", "mine"]
    saved["random_sample"] = [DRAWN if number < len(sample) else "" for number in range(len(saved))]
    saved.rename_column("mine", "reviewed_label")
    saved.write("decisions.csv", overwrite=True)
    return "decisions.csv"


def fractions(table, truth=(), is_random=False):
    rows = read_results(table)
    return class_fractions(Truth.load(rows, truth, is_random=is_random))


def column(found, name):
    return [row[name] for row in found["classes"].values()]


def test_with_no_random_sample_there_are_only_counts(cli, table):
    table["some"] = np.where(table["id"] < 500, table["mine"], "")
    for truth in ((), "some", decided(table, [], range(500))):
        found = fractions(table, truth)
        assert (found["basis"], set(column(found, "corrected"))) == (None, {None})
        assert column(found, "count")[:4] == [sum(table["label"] == name) for name in CLASSES]
    table.write("results.csv")
    command = ("evaluate", "results.csv", "--truth", "some")
    assert "corrected" not in cli(*command).out
    assert cli(*command, "--truth-is-random", "--json").rows["fractions"]["sample"] == 500


def test_candidates_beside_a_sample_are_neither_lost_nor_taken_for_random(table):
    bent = np.flatnonzero((table["label"] == "Bent") | (table["mine"] == "Bent"))
    found = fractions(table, decided(table, draw(read_results(table))[:300], bent))
    true = np.array([np.mean(table["mine"] == name) for name in NAMES])
    assert found["sample"] == 300
    assert column(found, "corrected") == pytest.approx(true, abs=0.04)
    assert sum(column(found, "corrected")) == pytest.approx(1, abs=1e-5)
    assert found["classes"]["Bent"]["interval"][0] == pytest.approx(true[3])


def test_a_class_that_the_sample_has_not_met_has_an_interval(table):
    table["mine"][table["mine"] == "Compact"] = "FRI"
    found = fractions(table, decided(table, draw(read_results(table))[:250]))["classes"]["Compact"]
    assert found["corrected"] == found["interval"][0] == 0
    assert 0.005 < found["interval"][1] < 0.03


def test_with_every_source_labelled_the_fractions_are_their_counts_and_other_is_one(table):
    found = fractions(table, "mine")
    shares = [np.mean(table["mine"] == name) for name in NAMES]
    assert list(found["classes"]) == list(NAMES)
    assert column(found, "interval") == [pytest.approx([share] * 2) for share in shares]


def test_fractions_are_offered_only_once_the_sample_can_carry_them(cli, table):
    drawn = draw(read_results(table))
    table.write("results.csv")
    printed = cli("evaluate", "results.csv", "--truth", decided(table, drawn[:1])).out
    assert "too small for fractions to quote. Decide about" in " ".join(printed.split())
    assert "corrected" not in printed

    found = {size: fractions(table, decided(table, drawn[:size])) for size in range(5, 120, 10)}
    enough = min(size for size in found if found[size]["quotable"])
    for size, one in found.items():
        widest = np.ptp(column(one, "interval"), axis=1).max()
        assert one["note"].startswith("Quote") == one["quotable"] == (size >= 30 and widest <= 0.2)
        assert size >= enough or size + one["more_to_quote"] == pytest.approx(enough, rel=0.5)


def test_a_small_table_can_be_quoted_once_it_is_all_labelled(table):
    table = table[:12]
    drawn = draw(read_results(table))
    assert "Decide about 2 more" in fractions(table, decided(table, drawn[:10]))["note"]
    assert fractions(table, decided(table, drawn))["quotable"]


def test_a_sample_holds_for_a_part_of_the_table_but_not_for_a_larger_one(table):
    is_bent = table["label"] == "Bent"
    sample = draw(read_results(table))[:200]
    found = fractions(table[is_bent][::-1], decided(table, sample))
    assert found["sample"] == is_bent[sample].sum()
    found = fractions(table, decided(table[is_bent], draw(read_results(table[is_bent]))[:200]))
    assert found["sample"] < 5
    assert "follow a source that is undecided" in found["note"]


def test_rows_picked_at_random_do_not_favour_sources_of_many_rows():
    table = made_up_results(np.repeat([0, 2], 1000), recall=0.25)
    table["group_id"] = table["id"]
    table = table[np.repeat(range(2000), np.repeat([1, 4], 1000))]
    table["offset_arcsec"] = np.arange(5000) % 4 * 5.0
    table["dec_deg"] += table["offset_arcsec"] / 3600
    table["mine"][np.random.default_rng(1).random(5000) > 0.2] = ""
    found = fractions(table, "mine", is_random=True)
    assert found["sources"] == 2000
    assert found["classes"]["FRII"]["corrected"] == pytest.approx(0.5, abs=0.06)


def test_artefacts_are_in_no_score_and_are_counted_only_if_given_a_class(table):
    table["flags"] = np.where(table["id"] < 300, "faint artefact", "")
    scores = evaluate(table, "mine")
    expected = evaluate(table[300:], "mine")
    assert scores["no_class"] == {"artefact": sum(table["mine"][:300] != "Other")}
    assert scores["confusion"] == expected["confusion"]
    assert scores["fractions"]["sources"] == len(table) - sum(table["mine"][:300] == "Other")
    table["mine"][:300] = ""
    assert evaluate(table, "mine")["fractions"] == expected["fractions"]
