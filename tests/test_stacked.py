"""Results of several runs in one table."""

import tracemalloc

import numpy as np
import pytest
from astropy.table import vstack

from radioclf import Classifier, Position, evaluate
from radioclf.results.reading import read_results
from tests.helpers import HERE, catalogue_of, made_up_results


def run(steps, groups, offsets=0.0, sizes=10.0, peaks=None, label=0):
    """Rows at these steps from one place, in arcseconds."""
    table = made_up_results(np.full(len(steps), label), recall=1)
    table["ra_deg"], table["dec_deg"] = np.transpose([HERE.moved(step) for step in steps])
    table["group_id"] = groups
    table["offset_arcsec"] = offsets
    table["size_arcsec"] = sizes
    table["peak_mjy"] = 5 + abs(np.array(steps)) if peaks is None else peaks
    return table


def source_of(*runs):
    return read_results(vstack(list(runs))).source_of.tolist()


def test_groups_that_restart_in_each_run_stay_apart():
    steps = 100 * np.arange(6)
    stacked = vstack([run(steps, range(1, 7)), run(steps + 100j, range(1, 7), label=2)])
    found = evaluate(stacked, "mine")["fractions"]["classes"]
    assert [found[name]["count"] for name in ("Compact", "FRII")] == [6, 6]


def test_the_row_nearest_the_centre_stands_for_its_group_in_any_order():
    table = run([-40, 3, 40, 500, 530], [1, 1, 1, 2, 2], [40, 3, 40, 15, 15], 90)
    assert source_of(table) == [1, 1, 1, 3, 3]
    assert source_of(table[::-1]) == [1, 1, 3, 3, 3]


def test_a_source_in_two_runs_is_one_whatever_its_numbers():
    double = {"sizes": 90, "peaks": 33.125}
    first = run([-40, 500, 900], [1, 2, 3], [40, 0, 0], **double)
    assert source_of(first, run([40], 2, 40, **double)) == [0, 1, 2, 0]
    assert source_of(first, run([502], 3, 2.0, peaks=31)) == [0, 1, 2, 1]
    assert source_of(first, run([40], 2, 0.0, peaks=31)) == [0, 1, 2, 3]


def test_names_a_little_apart_are_one_source_unless_they_are_the_users():
    table = run([-40, 40, 60], [12345678901, 12345678902, 12345678903], 40, 90, [7, 8, 9])
    names = ["J120000.0+300000", "J120000.1+300001", "J120007.0+300000"]
    table["source_name"] = names
    assert source_of(table) == [0, 0, 2]
    table.remove_column("source_name")
    table.add_column(names, 0, "source_name")
    table["group_id"] = [1, 2, 3]
    assert source_of(table) == [0, 1, 2]


def test_real_runs_that_overlap_count_and_score_as_one(demo):
    classifier = Classifier(images=demo.field)
    whole = classifier.classify_catalogue(demo.catalogue).table
    given = whole["id", "ra", "dec", "simulated_as"]
    parts = [classifier.classify_catalogue(rows).table for rows in (given[:8], given[5:12])]
    scores, expected = (evaluate(table, "simulated_as") for table in (vstack(parts), whole))
    assert scores["repeated"] == 3
    assert all(scores[key] == expected[key] for key in ("fractions", "confusion"))

    double = Position(*whole["ra_deg", "dec_deg"][6])
    lobes = [classifier.classify_catalogue(catalogue_of([double.moved(x)])).table for x in (8, -8)]
    lobes[1].replace_column("group_id", [2])
    assert source_of(*lobes) in ([0, 0], [1, 1])


@pytest.mark.parametrize("spread", [0, 0.001, 30], ids=["one position", "one source", "all apart"])
def test_memory_grows_with_the_rows_and_not_with_their_pairs(spread):
    table = made_up_results(np.zeros(10_000, int))
    table["ra_deg"] = 180 + spread * (table["id"] % 100) / 100
    table["dec_deg"] = spread * (table["id"] // 100) / 100
    table["group_id"] = 1
    table["offset_arcsec"] = 1.0
    table["size_arcsec"] = 10.0
    rows = read_results(table)
    tracemalloc.start()
    sources = len(rows.sources)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sources == (10_000 if spread == 30 else 1)
    assert peak < 1000 * len(table)
