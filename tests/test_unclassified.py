"""Sources that show too little for a class, in the catalogue and on the page."""

import numpy as np
import pytest
from astropy.table import Table
from selenium.webdriver import Keys

import radioclf
from radioclf import write_report
from tests.browsers import in_one_browser
from tests.helpers import made_up_results, written

# Name, label, flags, peak in sigmas, size in arcseconds, and the final label.
SOURCES = [
    ("clump", "Bent", "low_confidence faint", 6, 30, "Unclassified"),
    ("smooth", "FRI", "indistinct", 15, 25, "Unclassified"),
    ("tiny", "FRII", "indistinct", 500, 8, "Unclassified"),
    ("blob", "Compact", "indistinct", 30, 16, "Unclassified"),
    ("speck", "Compact", "low_confidence faint", 6, 0, "Compact"),
    ("point", "Compact", "", 50, 3, "Compact"),
    ("cut", "FRII", "truncated lower_limit", 50, 60, "FRII"),
    ("small", "FRI", "indistinct", 100, 16, "FRI"),
    ("close call", "Bent", "low_confidence", 40, 60, "Bent"),
]
NAMES = [name for name, *_ in SOURCES]


@pytest.fixture
def results():
    names, labels, flags, sigmas, sizes, _ = map(list, zip(*SOURCES, strict=True))
    classes = ["Compact", "FRI", "FRII", "Bent"]
    table = made_up_results(np.array(list(map(classes.index, labels))), recall=1)
    table.remove_columns(["id", "mine"])
    table.add_column(names, 0, "name")
    table["flags"] = flags
    table["status"] = ["uncertain" if one else "ok" for one in flags]
    table["peak_mjy"] = table["flux_mjy"] = np.array(sigmas) / 10
    table["rms_mjy"] = 0.1
    table["las_arcsec"] = np.array(sizes, float)
    table["fr_type"] = [label if "FR" in label else "FRII" for label in labels]
    table["fr_confidence"] = 0.75
    table.write("results.csv")
    return table


def decided(results, name, label, file="ana.csv"):
    row = results[NAMES.index(name)]
    return written(
        f"ra_deg,dec_deg,reviewed_label\n{row['ra_deg']},{row['dec_deg']},{label}\n", file
    )


def test_what_shows_no_shape_has_no_class_and_no_type_until_a_reviewer_gives_one(results):
    final = radioclf.export("results.csv", "final.csv", figures=False)
    assert list(final["final_label"]) == [source[-1] for source in SOURCES]
    assert [row.fr_type for row in final] == [""] * 6 + ["FRII", "FRI", "FRII"]
    clump = radioclf.export("final.csv", decisions=decided(results, "clump", "Bent"))[0]
    assert (clump.final_label, clump.fr_type, clump.fr_confidence) == ("Bent", "FRII", 0.75)
    cut = radioclf.export("final.csv", decisions=decided(results, "cut", "FRI"))[6]
    assert (cut.fr_type, cut.fr_confidence) == ("FRI", 0.25)


def test_a_label_typed_over_unclassified_or_as_it_is_a_decision(results):
    radioclf.export("results.csv", "final.csv", figures=False)
    table = Table.read("final.csv")
    table["final_label"][[0, 8]] = "Bent", "unclassified"
    table.write("typed.csv")
    again = radioclf.export("typed.csv")
    assert (again[0].final_label, again[8].final_label) == ("Bent", "Unclassified")
    assert "Reviewers gave the class of 2 sources" in again.methods


def test_the_models_label_in_an_earlier_releases_export_is_no_decision(results):
    results["final_label"] = results["label"]
    results["decided_by"] = np.where(results["status"] == "ok", "model", "model, uncertain")
    again = radioclf.export(results)
    assert (again[0].final_label, "Reviewers" in again.methods) == ("Unclassified", False)


@in_one_browser
def test_the_page_opens_on_what_is_worth_a_look_and_counts_as_export_does(reader, results, caplog):
    write_report("results.csv", "report.html")
    assert "worth a look: 2." in caplog.text
    names = reader.open().texts("article h3")
    assert (set(names[:2]), set(names[-5:])) == ({"small", "close call"}, set(NAMES[:5]))
    reader.click("#worth")
    assert (reader.text("#worth"), reader.texts("article h3")) == ("2 worth a look", names[:2])
    reader.search("clump")
    reader.press(Keys.ENTER, "2")
    reader.search(Keys.DELETE)
    reader.choose("#reviewed", "")
    reader.choose("#label", "FRI")
    assert set(reader.texts("article h3")) == {"small", "clump"}

    reader.save()
    final = list(radioclf.export("results.csv", decisions="decisions.csv")["final_label"])
    scored = radioclf.evaluate("results.csv", "decisions.csv")["fractions"]["classes"]
    lines = zip(
        *map(reader.texts, ("#fractions tr + tr th", "#fractions td:last-child")), strict=True
    )
    for name, count in lines:
        assert int(count) == final.count(name) == scored.get(name, {"final": 0})["final"]
    assert reader.texts("#fractions tr + tr th")[-1] == "Unclassified"

    reader.forget()
    write_report(radioclf.export("results.csv", decisions="decisions.csv"), "final.html")
    reader.open("final.html").choose("#label", "FRI")
    assert set(reader.texts("article h3")) == {"small", "clump"}
