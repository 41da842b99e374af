"""Nothing wrong and nothing lost between the review and the final table."""

import re
import shutil
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import radioclf
from radioclf import Classifier
from radioclf.results.reading import read_results
from radioclf.sky.matching import arcsec_between
from tests.browsers import decisions_file
from tests.helpers import made_up_results, read_csv, written
from tests.tangle import PLACES, decisions, on, tangle

RELEASED = Path(__file__).parent / "released"


@pytest.fixture
def results():
    return tangle()


def joined(results, *lines, others=()):
    """The galaxy that comes of Ana's lines, each on the west or east hot spot."""
    files = [decisions("ana.csv", *((on(results, at), *said) for at, *said in lines))]
    if others:
        files.append(decisions("ben.csv", *((on(results, at), *said) for at, *said in others)))
    (galaxy,) = (row for row in radioclf.export(results, decisions=files) if row.edited_by)
    assert galaxy.components == 2
    return galaxy.final_label, galaxy.decided_by.partition(",")[0]


JOIN = ("west", "add", "east")
BACK = ("east", "add", "west")


@pytest.mark.parametrize(
    "lines",
    [
        [JOIN, ("west", "Bent"), ("east", "artefact")],
        [JOIN, BACK, ("west", "Bent"), ("east", "artefact")],
        [JOIN, BACK, ("east", "Bent"), ("west", "artefact")],
        [JOIN, ("east", "Bent")],
        [JOIN, ("west", "Bent"), ("east", "Compact")],
        [("west", "artefact"), JOIN, ("west", "Bent")],
    ],
)
def test_a_joined_galaxy_has_the_class_that_either_lobe_was_given_since(results, lines):
    assert joined(results, *lines) == ("Bent", "ana")


@pytest.mark.parametrize("label", [("west", "Compact"), ("east", "Compact"), ("west", "artefact")])
def test_a_label_from_before_a_join_is_asked_for_again(results, label, caplog):
    assert joined(results, label, JOIN) == ("FRII", "model")
    assert "an edit has outdated" in caplog.text


def test_two_reviewers_who_make_the_same_join_outdate_no_label(results):
    lines = [JOIN, ("west", "Bent")]
    assert (
        joined(results, *lines, others=[JOIN])
        == joined(results, *lines, others=[BACK])
        == ("Bent", "ana")
    )


def test_a_joined_galaxy_can_still_be_called_not_real(results):
    west = on(results, "west")
    final = radioclf.export(
        results, decisions=decisions("ana.csv", (west, "add", "east"), (west, "artefact"))
    )
    assert (len(final), list(final.left_out["left_out_as"])) == (2, ["not_real"] * 2)


def test_every_removal_gives_a_row_and_no_edit_loses_one_on_real_fields(data):
    images = sorted((data / "first_raw/mirabest").iterdir())[:40]
    found = Classifier(images=images).survey("found.csv", components="parts.csv")
    parts = Table.read("parts.csv")
    lines = ["ra_deg,dec_deg,reviewed_label,edit,part_ra_deg,part_dec_deg"]
    removals = 0
    for row, own in zip(found, parts.group_by("segment").groups, strict=True):
        if len(own) > 1 and "artefact" not in row.flags:
            # The faintest part is the one that is most like noise.
            part = own[own["peak_mjy"].argmin()]
            lines.append(f"{row.ra_deg},{row.dec_deg},,remove,{part['ra_deg']},{part['dec_deg']}")
            removals += 1
    final = radioclf.export("found.csv", decisions=written("\n".join(lines), "ana.csv"))
    assert removals > 25
    assert len(final) == len(radioclf.export("found.csv")) + removals


def test_an_artefact_that_was_joined_to_another_is_a_galaxy(data):
    found = Classifier(images=data / "first_sky/fields/mirabest_227.7500+07.8639.fits.fz").survey()
    artefacts = [row for row in found if "artefact" in row.flags and row.components == 1]
    one, other = min(
        pairwise(artefacts), key=lambda pair: arcsec_between(pair[0].position, pair[1].position)
    )
    line = f"{one.ra_deg},{one.dec_deg},,add,{other.ra_deg},{other.dec_deg}"
    path = written(
        f"ra_deg,dec_deg,reviewed_label,edit,part_ra_deg,part_dec_deg\n{line}", "ana.csv"
    )
    (galaxy,) = (row for row in radioclf.export(found, decisions=path) if row.edited_by)
    assert (galaxy.status, galaxy.final_label) == ("uncertain", galaxy.label)


def test_a_merge_keeps_the_redshift_and_every_other_cell_and_says_so(cli, results):
    rows = [("left", *PLACES["left"], 0.2, ""), ("right", *PLACES["right"], np.nan, "seen")]
    rows += [("beside it", *PLACES["left"].moved(25j), 3, "a quasar"), ("sky", 180, 30, 1, "")]
    table = Table(rows=rows, names=("id", "ra", "dec", "z", "note"))
    Classifier(images="tangle.fits").classify_catalogue(table, "asked.csv", redshift="z")
    outcome = cli("export", "asked.csv", "-o", "final.csv")
    (row,) = read_csv("final.csv")
    assert (row["id"], row["z"], row["z_used"], row["note"]) == ("right", "0.2", "0.2", "seen")
    assert (bool(row["power_w_hz"]), row["other_names"]) == (True, "beside it; left")
    assert (
        "Rows: 4. Galaxies: 1. Left out: 2 on a galaxy that another row has, 1 no_source."
        in outcome.err
    )
    listed = [
        (one["id"], one["left_out_as"], one["merged_into"], one["z"])
        for one in read_csv("final.left_out.csv")
    ]
    assert listed == [
        ("left", "repeated", "right", "0.2"),
        ("beside it", "repeated", "right", "3"),
        ("sky", "no_source", "", "1"),
    ]


def test_a_row_on_a_part_that_is_split_off_goes_with_it(results):
    rows = [(name, *PLACES[name], z) for name, z in (("right", 0.1), ("beside", 0.7))]
    table = Table(rows=rows, names=("id", "ra", "dec", "z"))
    asked = Classifier(images="tangle.fits").classify_catalogue(table, redshift="z")
    final = radioclf.export(asked, decisions=decisions("ana.csv", (asked[0], "remove", "beside")))
    assert [(row.id, row.z_used, row.components) for row in final] == [
        ("right", 0.1, 2),
        ("beside", 0.7, 1),
    ]


def test_a_later_file_rescues_an_artefact_that_an_export_left_out(data):
    found = Classifier(images=sorted((data / "first_raw/mirabest").iterdir())[:10]).survey()
    artefact = next(row for row in found if "artefact" in row.flags)
    path = decisions("ben.csv", (artefact, "Compact"))
    at_once = radioclf.export(found, decisions=path)
    later = radioclf.export(radioclf.export(found).table, decisions=path)
    assert (later.methods, sorted(later["flux_mjy"])) == (
        at_once.methods,
        sorted(at_once["flux_mjy"]),
    )
    assert artefact.source_name in later["source_name"]


def test_evaluate_counts_what_export_lists():
    table = made_up_results(np.arange(60) % 4, recall=1)
    table["flags"] = np.where(table["id"] < 6, "artefact", "")
    said = {0: "FRI", 1: "Other", 2: "artefact", 10: "Other"} | dict.fromkeys(
        range(20, 30), "Not real"
    )
    said = dict(enumerate(table["label"])) | dict.fromkeys(range(3, 6), "") | said
    path = decisions_file("all.csv", [(row, label, "") for row, label in said.items()])
    listed = Counter(radioclf.export(table, decisions=path)["final_label"])
    for scores in (
        radioclf.evaluate(table, path),
        radioclf.evaluate(radioclf.export(table, decisions=path)),
    ):
        found = scores["fractions"]
        assert (found["sources"], found["quotable"]) == (45, True) == (listed.total(), True)
        assert {name: one["final"] for name, one in found["classes"].items()} == listed
        assert {
            name: one["corrected"] * 45 for name, one in found["classes"].items()
        } == pytest.approx(listed, abs=1e-4)


def test_evaluate_counts_merges_and_splits_as_export_does(results):
    west = on(results, "west")
    decisions(
        "ana.csv", (west, "add", "east"), (west, "Bent"), (on(results, "left"), "remove", "beside")
    )
    found = radioclf.evaluate(results, "ana.csv")["fractions"]["classes"]
    listed = Counter(radioclf.export(results, decisions="ana.csv")["final_label"])
    assert Counter({name: one["final"] for name, one in found.items()}) == listed


def test_a_sample_in_which_one_class_is_often_not_real_gives_fractions_of_the_galaxies():
    table = made_up_results(np.arange(4000) % 2, recall=1)
    table["mine"][(table["id"] % 2 == 0) & (table["id"] % 10 < 6)] = "artefact"
    table["mine"][np.random.default_rng(0).random(4000) > 0.1] = ""
    found = radioclf.evaluate(table, "mine", truth_is_random=True)["fractions"]["classes"]
    assert found["FRI"]["corrected"] == pytest.approx(2000 / 2800, abs=0.03)
    assert found["Other"]["corrected"] == 0


def test_a_decisions_file_may_have_its_headings_in_any_case(results):
    text = Path(
        decisions("ana.csv", (on(results, "west"), "add", "east"), (on(results, "west"), "Bent"))
    ).read_text()
    header, rest = text.split("\n", 1)
    for changed in (header.upper(), header.title()):
        final = radioclf.export(results, decisions=written(f"{changed}\n{rest}", "ana.csv"))
        assert [(row.final_label, row.decided_by) for row in final if row.edited_by] == [
            ("Bent", "ana")
        ]


@pytest.mark.parametrize(
    "name", ["compared.csv", "compared.fits", "final.csv", "final.fits", "final.parquet"]
)
def test_what_the_third_release_stored_keeps_every_value_through_a_later_command(name):
    shutil.copytree(RELEASED / "0.4.0", ".", dirs_exist_ok=True)
    stored = read_results(name)
    command = (
        radioclf.export(name) if "final" in name else radioclf.compare(name, images="low.fits")
    )
    again = read_results(command)
    columns = set(read_csv(f"{Path(name).stem}.csv")[0])
    if "final" in name:
        # A Compact source is published with no FR type, but the model's view of that is kept.
        columns -= {"fr_type", "fr_confidence"}
        chance = again.numbers("frii_chance")
        types = np.select([chance > 0.5, chance <= 0.5], ["FRII", "FRI"], "")
        assert types.tolist() == stored.text("fr_type")
        np.testing.assert_allclose(np.fmax(chance, 1 - chance), stored.numbers("fr_confidence"))
    for column in columns:
        if "float" in str(again.table[column].type) or "double" in str(again.table[column].type):
            np.testing.assert_allclose(
                again.numbers(column), stored.numbers(column), rtol=1e-3, err_msg=column
            )
        else:
            assert again.text(column) == stored.text(column), column
    assert set(again.text("radioclf_version")) == {"0.4.0"}
    assert stored.own_columns == []


def test_the_third_releases_decisions_and_export_take_more_decisions():
    shutil.copytree(RELEASED / "0.4.0", ".", dirs_exist_ok=True)
    then = read_csv("final.csv")
    final = radioclf.export("compared.csv", decisions="decisions.csv")
    for column in ("source_name", "final_label", "decided_by", "edited_by", "disagreement"):
        assert list(final[column]) == [row[column] for row in then]
    later = radioclf.export("final.csv", decisions=decisions("cy.csv", (final[0], "Bent")))
    assert list(later["decided_by"]) == ["cy", *(row["decided_by"] for row in then[1:])]


def test_the_powers_of_the_second_release_survive_a_later_command():
    stored = read_results(RELEASED / "0.3.0/results.csv")
    final = radioclf.export(RELEASED / "0.3.0/results.csv")
    assert list(final["power_w_hz"]) == pytest.approx(stored.result("power_w_hz")[:4], rel=2e-3)
    assert "radioclf 0.3.0" in final.methods


@pytest.mark.parametrize(("mark", "thousand"), [(".", "1,400"), (",", "1.400")])
def test_a_thousands_separator_is_not_taken_for_a_decimal_mark(results, mark, thousand):
    results.write("results.tsv")
    text = Path("results.tsv").read_text().replace(".", mark)
    assert set(read_results(written(text, "plain.tsv")).result("frequency_mhz")) == {1400}
    grouped = written(re.sub(r"\t1400\b[^\t]*", f"\t{thousand}", text), "grouped.tsv")
    with pytest.raises(radioclf.RadioclfError, match=r"frequency_mhz .* thousands separators"):
        radioclf.export(grouped)
