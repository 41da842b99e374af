"""Results, as other programs save them again."""

import json
import re
from pathlib import Path

import pytest
from astropy.table import Table

from radioclf import Classifier, RadioclfError, evaluate, write_report
from tests.helpers import read_csv, written


@pytest.fixture(scope="module")
def text(demo, tmp_path_factory):
    catalogue = Table.read(demo.catalogue)
    catalogue["z"] = 0.2
    path = tmp_path_factory.mktemp("edited") / "results.csv"
    Classifier(images=demo.field, threshold=0.99).classify_catalogue(catalogue, path, redshift="z")
    return path.read_text()


def page_of(table):
    write_report(table, "report.html", pictures=0)
    (data,) = re.findall('application/json">(.*?)</script>', Path("report.html").read_text("utf-8"))
    return json.loads(data)["sources"]


def test_without_their_flags_only_ok_rows_can_be_counted(text):
    table = Table.read(text, format="csv")
    del table["flags"]
    with pytest.raises(RadioclfError, match="lost its column flags"):
        evaluate(table, "simulated_as")
    assert evaluate(table[table["status"] == "ok"], "simulated_as")["accuracy"] == 1


def test_the_order_of_the_columns_changes_nothing(text):
    table = Table.read(text, format="csv")
    expected = page_of(table)
    assert any(source.keys() > {"flux", "kpc", "jName"} for source in expected)
    assert page_of(table[table.colnames[::-1]]) == expected


@pytest.mark.parametrize("missing", ["NA", "--", "#N/A", "NULL", "nan"])
def test_empty_cells_may_be_spelt_out(text, missing):
    clean = page_of(written(text)), evaluate("table.csv", "simulated_as")
    written(re.sub(r",(?=,|\n)", f",{missing}", text))
    assert missing in read_csv("table.csv")[-1]["label"]
    assert (page_of("table.csv"), evaluate("table.csv", "simulated_as")) == clean


def test_a_file_that_ends_within_a_row_is_refused(text):
    *whole, last = text.splitlines()[:9]
    for comma in re.finditer(",", last):
        with pytest.raises(RadioclfError, match=r"cut short|quotation mark"):
            evaluate(written("\n".join([*whole, last[: comma.start()]])), "simulated_as")
    assert evaluate(written("\n".join([*whole, last])), "simulated_as")["scored"] == 8
