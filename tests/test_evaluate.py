import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from sklearn import metrics

from catalogs import CLASSES
from radioclf import Classifier, RadioclfError, evaluate, write_report
from radioclf.results.spellings import parse_codes, read_labels
from tests.helpers import PROBABILITY_COLUMNS, made_up_results, read_csv, written


@pytest.fixture
def results(demo):
    return Classifier(images=demo.field).classify_catalogue(demo.catalogue, "results.csv")


@pytest.mark.parametrize("present", [(0, 1, 2, 3), (1, 3)])
@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_the_scores_are_scikit_learns(cli, present):
    truth = np.random.default_rng(1).choice(present, 500)
    table = made_up_results(truth, recall=0.7)
    table.write("results.csv")
    scores = cli("evaluate", "results.csv", "--truth", "mine", "--json").rows
    pair = (table["mine"], table["label"])
    labels = [CLASSES[label] for label in present]
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    assert scores["mpca"] == pytest.approx(metrics.balanced_accuracy_score(*pair))
    assert scores["confusion"] == metrics.confusion_matrix(*pair, labels=CLASSES).tolist()
    expected = metrics.precision_recall_fscore_support(*pair, labels=labels)
    for score, values in zip(("precision", "recall", "f1", "labelled"), expected, strict=True):
        assert [scores["classes"][name][score] for name in labels] == pytest.approx(values)
    probabilities = np.transpose([table[column] for column in PROBABILITY_COLUMNS])
    assert scores["brier"] == pytest.approx(
        4 * metrics.mean_squared_error(np.eye(4)[truth], probabilities)
    )
    kept = probabilities.max(axis=1) >= 0.9
    (row,) = (row for row in scores["coverage"] if row["threshold"] == 0.9)
    accuracy = metrics.accuracy_score(*pair, sample_weight=kept)
    assert (row["coverage"], row["accuracy"]) == pytest.approx((kept.mean(), accuracy), abs=1e-4)


def test_the_intervals_hold_the_true_scores_as_often_as_they_say():
    truth = np.repeat(range(4), (60, 30, 20, 10))
    runs = [evaluate(made_up_results(truth, seed=seed), "mine") for seed in range(100)]
    for score in ("accuracy", "mpca"):
        held = sum(low <= 0.85 <= high for low, high in (run[f"{score}_interval"] for run in runs))
        assert 89 <= held < 100


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("Compact", ["compact", "FR0", "FR 0", "Point source", "unresolved"]),
        ("FRI", ["FR I", "fr1", "FR-I", "FR_1", "FR\xa0I", "FRⅠ", "I"]),
        ("FRII", ["FR-II", "fr2", "FR–II", "F.R. II", "FRⅡ"]),
        ("Bent", ["WAT", "nat", "bent-tailed", "Bent tail", "head-tail", "Wide-angle tail"]),
        ("", ["", "-", "--", "N/A", "NaN", "?"]),
    ],
)
def test_the_usual_spellings(name, spellings):
    assert read_labels(spellings, {}, CLASSES) == [name] * len(spellings)


def test_what_is_not_plainly_one_of_our_classes_is_counted_apart():
    others = ["X-shaped", "FR I/II", "FRI?", "ring"]
    assert read_labels(others, {}, CLASSES) == others


def test_numbers_need_a_map_that_explains_them_all():
    cells = ["1", "1.0", "1F", "2", "5", "-1"]
    with pytest.raises(RadioclfError, match="what -1, 5 mean"):
        read_labels(cells, parse_codes("1=Compact,1f=FR0,2=FRI"), CLASSES)
    codes = parse_codes("1=Compact, 1f=FR0; 2=fr i,5=X-shaped,-1=")
    assert read_labels(cells, codes, CLASSES) == ["Compact"] * 3 + ["FRI", "X-shaped", ""]


@given(st.lists(st.text(max_size=8), max_size=4), st.text("12=,;FRI ", max_size=10))
def test_any_text_is_read_or_refused(cells, codes):
    try:
        names = read_labels(cells, parse_codes(codes), CLASSES)
    except RadioclfError:
        return
    assert read_labels(names, {}, CLASSES) == names


@pytest.mark.parametrize("suffix", ["csv", "tsv", "ecsv", "fits", "vot", "parquet"])
def test_every_format_gives_the_same_scores(results, suffix):
    results.write(f"again.{suffix}")
    codes = {"empty sky": "Compact"}
    scores = evaluate(f"again.{suffix}", "simulated_as", codes)
    assert scores == evaluate(results, "Simulated_As", codes)
    assert (scores["rows"], scores["scored"]) == (14, 12)
    assert (scores["no_class"], scores["other_classes"]) == ({"no_source": 1}, {"off the field": 1})


def test_pandas_and_pyarrow_tables_are_taken_and_anything_else_refused(results):
    expected = evaluate(results, "simulated_as")
    for table in (results.arrow, pd.read_csv("results.csv"), results.table.to_pandas()):
        assert evaluate(table, "simulated_as") == expected
        write_report(table, "report.html", pictures=1, truth="simulated_as")
    for wrong in (None, 7, [1, 2], pd.DataFrame(), pd.DataFrame({"status": [1], "label": [[2]]})):
        for arguments in ((wrong, "simulated_as"), (results, wrong)):
            with pytest.raises(RadioclfError):
                evaluate(*arguments)
        with pytest.raises(RadioclfError):
            write_report(wrong, "report.html")


def test_results_saved_again_by_a_european_spreadsheet(results):
    rows = read_csv("results.csv")
    with open("saved.csv", "w", newline="", encoding="utf-8-sig") as file:
        lines = [rows[0], *([cell.replace(".", ",") for cell in row.values()] for row in rows)]
        csv.writer(file, delimiter=";").writerows(lines)
    assert evaluate("saved.csv", "simulated_as") == evaluate("results.csv", "simulated_as")


def test_results_that_have_been_put_in_capitals(results):
    for name in ("status", "label"):
        results.table[name] = np.char.upper(np.asarray(results.table[name]))
    names = results.table.colnames
    results.table.rename_columns(names, [name.upper() for name in names])
    scores, expected = (evaluate(table, "simulated_as") for table in (results.table, "results.csv"))
    assert repr(scores).replace("SIMULATED_AS", "simulated_as") == repr(expected)


def test_a_truth_column_named_like_ours_is_the_users(cli, demo):
    lines = demo.catalogue.read_text().splitlines()[1:4]
    written("\n".join(["id,ra,dec,label", *lines]).replace("Compact", "Bent"))
    cli("classify", "table.csv", "--images", demo.field, "-o", "results.csv")
    assert cli("evaluate", "results.csv", "--truth", "label", "--json").rows["accuracy"] == 0


def test_rows_that_the_model_was_trained_on_are_flagged_and_counted(cli, data):
    raw = data / "first_raw"
    cli("classify", raw / "index.csv", "--images", raw, "-o", "results.csv")
    classified = [row for row in read_csv("results.csv") if row["label"]]
    classified = [row for row in classified if "artefact" not in row["flags"]]
    assert len(classified) > 285
    assert all("in_training" in row["flags"] for row in classified)
    assert any(row["status"] == "ok" for row in classified)
    # Results that were saved without the flag are counted all the same.
    written(Path("results.csv").read_text().replace("in_training", ""), "results.csv")
    scores = evaluate("results.csv", "griese_label")
    assert (scores["in_training"], scores["not_in_training"]) == (len(classified), None)
    assert "flatters" in cli("evaluate", "results.csv", "--truth", "griese_label").out


@pytest.fixture
def table():
    table = made_up_results(np.random.default_rng(2).integers(4, size=400))
    table["flux"] = np.ma.masked_where(table["id"] < 10, 1.02 ** table["id"])
    table.write("results.csv")
    return table


def test_sources_that_are_both_ok_and_untrained_have_a_row(cli, table):
    table["flags"] = np.where(table["id"] < 100, "in_training", "")
    table.write("results.csv", overwrite=True)
    both = table[100:][table["status"][100:] == "ok"]
    accuracy = 100 * np.mean(both["mine"] == both["label"])
    printed = " ".join(cli("evaluate", "results.csv", "--truth", "mine").out.split())
    assert f"ok, not trained on {len(both)} {accuracy:.1f} (" in printed


def test_each_bin_is_scored_as_its_rows_alone_would_be(cli, table):
    command = ("evaluate", "results.csv", "--truth", "mine", "--by", "FLUX")
    low, high, rest = cli(*command, "--bins", "1,10,100", "--json").rows["by"]["bins"]
    for found, (least, most) in ((low, (1, 10)), (high, (10, 100))):
        inside = ((table["flux"] >= least) & (table["flux"] < most)).filled(False)
        assert found["edges"] == [least, most]
        assert found["classes"] == evaluate(table[inside], "mine")["classes"]
    assert low["scored"] + high["scored"] + rest["scored"] == 400
    sizes = [one["scored"] for one in evaluate(table, "mine", by="flux")["by"]["bins"]]
    assert sizes == pytest.approx([78] * 5 + [10], abs=1)
    by_text = evaluate(table, "mine", by="status")["by"]["bins"]
    assert by_text[0]["accuracy"] == evaluate(table, "mine")["ok"]["accuracy"]
    assert "completeness %" in cli(*command, "--plot", "bins.png").out


def test_sources_of_other_classes_count_against_purity_but_not_precision(cli, table):
    table["mine"][:100] = "ring"
    bent = table[table["label"] == "Bent"]
    scores = evaluate(table, "mine", by="id", bins=1)
    for found in (scores["classes"]["Bent"], scores["by"]["bins"][0]["classes"]["Bent"]):
        assert found["purity"] == pytest.approx(np.mean(bent["mine"] == "Bent"))
        assert found["precision"] == pytest.approx(
            np.mean(bent["mine"][bent["id"] >= 100] == "Bent")
        )


def test_two_results_are_compared_source_by_source(cli, table):
    other = made_up_results(np.random.default_rng(2).integers(4, size=400), recall=0.75, seed=1)
    ours, theirs = ((one["label"] == one["mine"])[20:] for one in (table, other))
    other[:19:-1].write("other.csv")
    command = ("evaluate", "results.csv", "--truth", "mine", "--against", "other.csv")
    found = cli(*command, "--json").rows["against"]
    wins = sum(ours & ~theirs)
    losses = sum(theirs & ~ours)
    assert (found["sources"], found["unmatched"]) == (380, 20)
    assert (found["only_this_right"], found["only_other_right"]) == (wins, losses)
    assert found["p_value"] == pytest.approx(2 * binom.cdf(losses, wins + losses, 0.5))
    assert f"{100 * (wins - losses) / 380:+.1f} (" in cli(*command).out
    assert evaluate(table, "mine", against=table)["against"]["p_value"] == 1


def test_the_text_and_the_plot(cli, results):
    outcome = cli("evaluate", "results.csv", "--truth", "simulated_as", "--plot", "scores.png")
    assert "12 of 14 rows scored against the column simulated_as" in outcome.out
    assert "In classes that the model lacks: 2" in outcome.out
    assert Path("scores.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--truth", "nothing"), "own columns are: id, ra, dec, simulated_as"),
        (("--truth", "decisions.csv"), "among your downloads"),
        (("--truth", "label"), "radioclf's own column"),
        (("--truth", "id"), "names none of"),
        (("--truth", "ra"), "--truth-map"),
        (("--truth", "results.csv"), "holds no decisions"),
        (("--truth", "id", "--truth-map", "1:FRI"), "takes pairs"),
        (("--truth", "simulated_as", "--model", "ensemble"), "is not from ensemble"),
        (("--truth", "simulated_as", "--by", "mass"), "has no column mass"),
        (("--truth", "simulated_as", "--bins", "3"), "needs --by"),
        (("--truth", "simulated_as", "--by", "ra", "--bins", "3,2"), "rising numbers"),
        (("--truth", "simulated_as", "--by", "ra", "--bins", "few"), "a number of bins"),
    ],
)
def test_wrong_usage_is_explained(cli, results, arguments, cause):
    outcome = cli("evaluate", "results.csv", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err


def test_a_table_that_is_not_our_results_is_refused(cli, demo, results):
    assert "not a table of results" in cli("evaluate", demo.catalogue, "--truth", "id").err
    written(Path("results.csv").read_text().replace("ok,Compact", "ok,Bent", 1))
    assert (
        "row 1 of table.csv is not as"
        in cli("evaluate", "table.csv", "--truth", "simulated_as").err
    )
