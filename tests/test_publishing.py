"""From results and decisions to the final catalogue. test_browser_edits.py makes the decisions."""

from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import radioclf
from radioclf import Classifier
from tests.helpers import HERE, field, made_up_results, read_csv, saved
from tests.tangle import PLACES, about, decisions, fluxes, on, tangle

RELEASED = Path(__file__).parent / "released"


@pytest.fixture
def results():
    return tangle()


WEST = ["west"]
EAST = ["east"]
DOUBLE = ["left", "right"]
NEIGHBOUR = ["beside"]
POINT = ["point"]


def test_with_no_decisions_each_galaxy_has_one_row_and_the_models_label(cli, demo):
    twice = Table.read(demo.catalogue)[[*range(14), 4, 7]]
    Classifier(images=demo.field).classify_catalogue(twice, "results.csv")
    outcome = cli("export", "results.csv", "-o", "final.csv")
    rows = read_csv("final.csv")
    assert [row["final_label"] for row in rows] == list(twice["simulated_as"][:12])
    assert {row["decided_by"] for row in rows} == {"model"}
    methods = Path("final.methods.txt").read_text()
    assert "12 sources: 3 Compact, 3 FRI, 3 FRII and 3 Bent" in methods
    assert all(one in methods for one in (radioclf.__version__, rows[0]["model"], "Becker, White"))
    assert "The catalogue has" in " ".join(outcome.err.split())


def test_edits_survive_a_rerun_and_a_second_export(results):
    assert fluxes(results) == about(WEST, EAST, DOUBLE + NEIGHBOUR, POINT)
    merge = (on(results, "west"), "add", "east")
    split = (on(results, "left"), "remove", "beside")
    decisions("ana.csv", merge, split, (on(results, "west"), "FRII"))
    for table in (results, results[::-1], Classifier("ensemble", images="tangle.fits").survey()):
        final = radioclf.export(
            table, "final.ecsv", decisions="ana.csv", figures=False, overwrite=True
        )
        assert fluxes(final) == about(WEST + EAST, DOUBLE, NEIGHBOUR, POINT)
    assert "(1 merged into another, 1 split off)" in final.methods
    merged = max(final, key=lambda row: row.las_arcsec)
    assert (merged.final_label, merged.decided_by, merged.edited_by) == ("FRII", "ana", "ana")
    assert merged.las_arcsec == pytest.approx(PLACES["west"].arcsec_to(PLACES["east"]), rel=0.05)
    assert radioclf.export("final.ecsv").arrow == final.arrow
    radioclf.write_report("final.ecsv", "final.pdf")


def test_a_source_that_was_compared_keeps_its_edits(results):
    decisions("ana.csv", (on(results, "west"), "add", "east"))
    final = radioclf.export(results, decisions="ana.csv")
    again = radioclf.compare(final, images="tangle.fits")
    assert list(again["compared_flux_mjy"]) == pytest.approx(final["flux_mjy"], rel=0.03)


def test_disagreements_are_listed_and_drop_no_galaxy(cli, results):
    point = on(results, "point")
    west = on(results, "west")
    decisions("ana.csv", (point, "FRI"), (west, "FRII"), (on(results, "east"), "artefact"))
    decisions("ben.csv", (point, "Compact"), (west, "artefact"))
    outcome = cli("export", "results.csv", "--decisions", "ana.csv", "ben.csv", "--json")
    said = {row["source_name"]: (row["final_label"], row["disagreement"]) for row in outcome.rows}
    assert said.pop(point.source_name) == ("Compact", "ana: FRI, ben: Compact")
    assert said.pop(west.source_name) == ("FRII", "ana: FRII, ben: artefact")
    assert list(said) == [on(results, "left").source_name]
    assert "Reviewers disagree on 2" in outcome.err


def test_a_part_that_reviewers_want_in_two_places_goes_to_one_and_is_listed(results):
    decisions("ana.csv", (on(results, "west"), "add", "east"))
    decisions(
        "ben.csv", (on(results, "east"), "add", "west"), (on(results, "point"), "add", "east")
    )
    final = radioclf.export(results, decisions=["ana.csv", "ben.csv"])
    assert sum(final["flux_mjy"]) == pytest.approx(sum(results["flux_mjy"]), rel=1e-3)
    assert any("ana: add" in one and "ben: add" in one for one in final["disagreement"])


def test_a_row_that_was_asked_for_keeps_its_own_cells_when_edited(results):
    table = Table(rows=[("mine", *PLACES["west"], 0.2)], names=("id", "ra", "dec", "z"))
    asked = Classifier(images="tangle.fits").classify_catalogue(table, redshift="z")
    (row,) = radioclf.export(asked, decisions=decisions("ana.csv", (asked[0], "add", "east")))
    assert (row.id, row.position, [row.flux_mjy]) == ("mine", PLACES["west"], about(WEST + EAST))


@pytest.mark.parametrize("name", ["final.mrt", "final.dat"])
def test_astropy_reads_the_cds_table_back_unchanged(results, demo, name):
    table = Table.read(demo.catalogue)
    table["z"] = 0.123456789
    table["my note"] = "it's 5% \\ e"
    table["count"] = 2**40
    found = Classifier(images=demo.field).classify_catalogue(table, redshift="z")
    final = radioclf.export(found, name, columns="all", figures=False).table
    final.remove_columns(["decision_record", "left_out_record"])
    options = {"format": "ascii.cds", "readme": "ReadMe"} if "dat" in name else {"format": "mrt"}
    back = Table.read(name, **options)
    final["image_source"][:] = demo.field.name
    assert back.colnames == [one.replace(" ", "_") for one in final.colnames]
    for ours, theirs in zip(final.itercols(), back.itercols(), strict=True):
        assert [cell or None for cell in theirs.tolist()] == [c or None for c in ours.tolist()]
        assert theirs.unit == ("mJy" if ours.unit == "mJy/beam" else ours.unit)
        assert (ours.description or ours.name) in theirs.description


def test_a_users_text_stays_text_in_latex(demo):
    table = Table.read(demo.catalogue)[:2]
    table.replace_column("id", [r"\input{x} & 5%", "a_b"])
    radioclf.export(Classifier(images=demo.field).classify_catalogue(table), "final.tex")
    text = Path("final.tex").read_text()
    assert r"\textbackslash{}input\{x\} \& 5\% & $1" in text
    assert (r"a\_b & $1" in text, "(mJy)" in text) == (True, True)


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
@pytest.mark.parametrize("suffix", [".csv", ".fits", ".mrt", ".tex"])
def test_released_results_and_decisions_are_exported(release, suffix):
    folder = RELEASED / release
    final = radioclf.export(
        folder / "results.csv", f"a{suffix}", decisions=folder / "decisions.csv"
    )
    reviewed = [row.final_label for row in final if not row.decided_by.startswith("model")]
    given = Table.read(folder / "decisions.csv")["reviewed_label"]
    assert sorted(reviewed) == sorted(given)


def test_an_edit_whose_image_or_part_is_not_there_is_an_error(cli, results, monkeypatch):
    monkeypatch.setitem(PLACES, "nowhere", HERE.moved(200j))
    decisions("ana.csv", (on(results, "west"), "add", "nowhere"))
    command = "export", "results.csv", "--decisions", "ana.csv", "-o", "final.csv"
    assert "has no part at" in cli(*command).err
    Path("tangle.fits").rename("moved.fits")
    decisions("ana.csv", (on(results, "west"), "add", "east"))
    assert ("--images" in cli(*command).err, Path("final.csv").exists()) == (True, False)
    assert cli(*command, "--images", "moved.fits").code == 0


def test_nothing_of_the_users_is_replaced(cli, results):
    Path("ReadMe").write_text("mine")
    assert cli("export", "results.csv", "-o", "final.dat").code
    assert cli("export", "results.csv", "-o", "results.csv", "--overwrite").code
    assert (Path("ReadMe").read_text(), Path("final.dat").exists()) == ("mine", False)


def test_results_serve_in_a_notebook(results):
    from matplotlib.figure import Figure

    assert {"Classifier", "export", "hosts", "compare"} <= set(dir(radioclf))
    assert [row.source_name for row in results] == list(results["source_name"])
    bright = results[results["flux_mjy"] > np.median(results["flux_mjy"])]
    assert (len(bright), results[-1].flux_mjy) == (2, results.to_pandas()["flux_mjy"].iloc[-1])
    axes = Figure().subplots()
    assert (bright[0].plot(ax=axes), len(axes.images)) == (axes.figure, 1)
    for table in (results.table, results.to_pandas()):
        assert list(radioclf.export(table)["final_label"]) == list(results["label"])


def test_a_long_latex_table_is_one_table():
    radioclf.export(made_up_results(np.arange(100) % 4), "final.tex")
    before, rows = Path("final.tex").read_text().split(r"\endlastfoot")
    assert (before.count(r"\begin{longtable}"), rows.count(" \\\\\n")) == (1, 100)


def test_a_core_that_was_split_from_its_lobes_stays_a_row_of_its_own(monkeypatch):
    monkeypatch.setitem(PLACES, "core", HERE)
    hdu = field("FRII", size_arcsec=90, peak_mjy=40)
    hdu.data += field("Compact", peak_mjy=5).data - field(None).data
    found = Classifier(images=saved(hdu)).survey()
    decisions("ana.csv", (found[0], "remove", "core"))
    assert len(radioclf.export(found, "final.csv", decisions="ana.csv")) == 2
    assert list(radioclf.export("final.csv")["components"]) == [2, 1]


def test_galaxies_with_one_centre_have_different_names(monkeypatch):
    monkeypatch.setitem(PLACES, "core", HERE)
    hdu = field("FRII", size_arcsec=90, peak_mjy=40)
    hdu.data = (hdu.data + hdu.data[::-1, ::-1]) / 2
    hdu.data += field("Compact", peak_mjy=5).data - field(None).data
    hdu.header["CRPIX1"] += 0.4
    hdu.header["CRPIX2"] -= 0.3
    found = Classifier(images=saved(hdu)).survey()
    final = radioclf.export(found, decisions=decisions("ana.csv", (found[0], "remove", "core")))
    names = [found[0].source_name + letter for letter in "ab"]
    assert list(final["source_name"]) == list(radioclf.export(final)["source_name"]) == names


def test_an_unknown_format_is_refused_with_all_the_choices(cli, results):
    outcome = cli("export", "results.csv", "-o", "final.xlsx")
    assert (outcome.code, ".fits" in outcome.err, ".mrt" in outcome.err) == (2, True, True)
