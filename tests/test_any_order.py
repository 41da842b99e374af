"""A study's numbers do not depend on the order in which it was typed. The sky is simulated."""

import os
import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table

import radioclf
from radioclf import Classifier
from radioclf.tables.arrow import with_numbers
from tests.helpers import HERE, saved
from tests.tangle import FLUXES, PLACES, decisions, on
from tests.telescopes import FIRST_LIKE, Telescope

SPOTS = PLACES | {"stray": HERE.moved(120 + 200j), "lone": HERE.moved(-10 + 10j)}
MJY = FLUXES | {"stray": 8, "lone": 25}
REDSHIFTS = {"west": 0.5, "point": 0.3, "right": 0.1, "beside": 0.2, "lone": 0.144, "stray": 0.4}
LOW = Telescope((15, 15, 0), 4, mhz=144, cards={"TELESCOP": "Low"})
WIDE = Telescope((20, 20, 0), 5, side=160, mhz=1400, cards={"TELESCOP": "Wide"})
FORMATS = [".csv", ".tsv", ".ecsv", ".fits", ".vot", ".parquet"]
# The chance of a host is learnt from the other rows, and a cell of a record may hold any artefact.
VARYING = ("host_p", "host2_", "left_out_record")


def observed(telescope, name, index=-1.4):
    scale = (telescope.mhz / 1400) ** index
    resolved = dict.fromkeys(("left", "right", "beside"), (10, 7, 90))
    sources = [
        (SkyCoord(*SPOTS[part], unit="deg"), mjy * scale, *resolved.get(part, ()))
        for part, mjy in MJY.items()
    ]
    return saved(telescope.image(*sources), name)


def optical(name, redshifts, **columns):
    rows = [(f"{Path(name).stem}-{part}", *SPOTS[part], z) for part, z in redshifts.items()]
    table = Table(rows=rows, names=("name", "ra", "dec", "z"))
    table.update(Table({key: [value] * len(table) for key, value in columns.items()}))
    table.write(name, overwrite=True)
    return name


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    start = Path.cwd()
    os.chdir(folder)
    observed(replace(FIRST_LIKE, side=400), "first.fits")
    observed(LOW, "low.fits")
    observed(WIDE, "wide.fits")
    optical("optical.csv", REDSHIFTS)
    parts = ["west", "east", "point", "left", "stray", "lone"]
    rows = [(part, *SPOTS[part], 0.338 if part == "lone" else np.nan) for part in parts]
    given = Table(rows=rows, names=("id", "ra", "dec", "z"))
    given["spectral_index"] = [f"mine {part}" for part in parts]
    found = Classifier(images="first.fits").classify_catalogue(given, "results.csv", redshift="z")
    row = dict(zip(parts, found, strict=True))
    decisions(
        "ana.csv",
        (row["west"], "add", "east"),
        (row["west"], "FRII"),
        (row["point"], "FRI"),
        (row["stray"], "artefact"),
        (row["lone"], "artefact"),
    )
    decisions(
        "ben.csv",
        (row["left"], "remove", "beside"),
        (row["east"], "artefact"),
        (row["point"], "Bent"),
        (row["lone"], "Compact"),
    )
    os.chdir(start)
    return folder


@pytest.fixture(autouse=True)
def study(isolated, made):
    shutil.copytree(made, ".", dirs_exist_ok=True)


STEPS = {
    "hosts": lambda tables, to: radioclf.hosts(tables, "optical.csv", to, redshift="z"),
    "low": lambda tables, to: radioclf.compare(tables, to, images="low.fits"),
    "wide": lambda tables, to: radioclf.compare(tables, to, images="wide.fits"),
    "ana": lambda tables, to: radioclf.export(tables, to, decisions="ana.csv", figures=False),
    "ben": lambda tables, to: radioclf.export(tables, to, decisions="ben.csv", figures=False),
}


def differences(one, other, without=()):
    def filled_cells(results):
        return {
            (row["source_name"], name, cell)
            for row in with_numbers(results.arrow).to_pylist()
            for name, cell in row.items()
            if cell == cell and cell not in ("", None)
            if not name.startswith(VARYING) and name not in without
        }

    return sorted(filled_cells(one) ^ filled_cells(other), key=str)


@pytest.fixture
def expected():
    table = "results.csv"
    for step in ("hosts", "low", "wide"):
        table = STEPS[step](table, None)
    return radioclf.export(table, decisions=["ana.csv", "ben.csv"])


def test_the_study_gives_the_right_values(expected):
    rows = {row.id or "split off": row for row in expected}
    assert {name: (row.final_label, row.decided_by) for name, row in rows.items() if row.id} == {
        "west": ("FRII", "ana"),
        "point": ("Bent", "ben"),
        "left": (rows["left"].label, rows["left"].decided_by),
        "lone": ("Compact", "ben"),
    }
    assert (rows["lone"].z_used, rows["lone"].z_from, rows["lone"].host_z) == (
        0.338,
        "given",
        0.144,
    )
    assert (rows["split off"].z_used, rows["split off"].host_id) == (0.2, "optical-beside")
    assert rows["west"].compared_flux_mjy_wide == pytest.approx(21, rel=0.1)
    point = rows["point"]
    assert (point.spectral_index, point.index_used) == pytest.approx((-1.4, -1.4), abs=0.02)
    # 30 mJy at z = 0.3, which is 1,603 Mpc away, with an index of -1.4.
    assert point.power_w_hz == pytest.approx(9.22e24 * 1.3**0.4, rel=0.03)
    assert "left out 1 source as an artefact" in expected.methods
    assert "(1 merged into another, 1 split off)" in expected.methods


def meddled(path, chance, step, added):
    """Add a column or move them all, with astropy."""
    table = Table.read(path, format="ascii.tab" if path.suffix == ".tsv" else None)
    name = chance.choice(["host_notes", "host_id", "p_value", "final_label", "size_kpc", "note"])
    if name not in table.colnames and name not in added:
        table[name] = [f"{name} of {one}" for one in table["id"]]
        added.append(name)
    order = chance.sample(table.colnames, len(table.colnames))
    table[order].write(saved_as := Path(f"meddled{step}.ecsv"))
    return saved_as


@pytest.mark.parametrize("seed", range(6))
def test_any_order_with_repeats_stacking_and_meddling_gives_the_same_table(expected, seed):
    chance = random.Random(seed)
    steps = [*STEPS, *chance.sample(list(STEPS), 2)]
    chance.shuffle(steps)
    table = Path("results.csv")
    added = []
    for number, step in enumerate(steps):
        tables = [table]
        if chance.random() < 0.25:
            tables.insert(chance.randrange(2), "results.csv")
        table = Path(f"step{number}{chance.choice(FORMATS)}")
        STEPS[step](tables, table)
        if table.suffix in (".csv", ".ecsv") and chance.random() < 0.8:
            table = meddled(table, chance, number, added)
    final = radioclf.export(table)

    theirs = {
        name: f"input_{name}" if name in expected.arrow.column_names else name for name in added
    }
    assert differences(final, expected, theirs.values()) == [], steps
    assert final.methods == expected.methods
    for name, column in theirs.items():
        kept = {row.id: row.cells[column] for row in final if row.id in ("point", "left", "west")}
        assert kept == {one: f"{name} of {one}" for one in kept}


def test_a_second_catalogue_adds_its_own_columns_in_either_order():
    other = optical("infrared.csv", {"point": 0.9, "east": 0.7}, w1=14.0)
    one = radioclf.hosts(STEPS["hosts"]("results.csv", None), other, redshift="z")
    two = STEPS["hosts"](radioclf.hosts("results.csv", other, redshift="z"), None)
    assert one.arrow == two.arrow
    point = one[2]
    assert (point.host_id, point.host_w1, point.host_id_optical) == (
        "infrared-point",
        14,
        "optical-point",
    )
    assert [row.z_used for row in one[:3]] == [0.5, 0.7, 0.9]


def test_a_repeat_replaces_its_own_columns_and_their_power_and_none_of_the_users():
    optical("optical.csv", REDSHIFTS, r=18.0)
    table = STEPS["hosts"]("results.csv", None).table
    table["host_notes"] = "mine"
    optical("optical.csv", REDSHIFTS)
    again = radioclf.hosts(table, "./optical.csv")
    assert "host_r" not in again.arrow.column_names
    assert set(again["host_notes"]) == {"mine"}
    assert [row.id for row in again if row.power_w_hz] == ["lone"]


def test_a_second_frequency_of_one_telescope_is_kept_and_so_is_a_second_image_of_a_source():
    observed(replace(LOW, mhz=54), "lower.fits")
    observed(replace(LOW, side=30, centre=SPOTS["point"]), "tile.fits", index=-1)
    table = "results.csv"
    for image in ("low.fits", "lower.fits", "tile.fits"):
        table = radioclf.compare(table, images=image)
    assert set(table["compared_mhz"]) == {54}
    assert table["spectral_index_low_144"][[2, 5]] == pytest.approx([-1.4, -1.4], abs=0.03)
    tile = table["spectral_index_low_144_3"]
    assert (tile[2], np.isfinite(tile).sum()) == (pytest.approx(-1, abs=0.03), 1)


def test_the_beam_that_was_given_is_used_again():
    headless = replace(
        FIRST_LIKE, beam=(8, 8, 0), pixel=2, side=360, cards={"BMAJ": 0.0015, "BMIN": 0.0015}
    )
    found = Classifier(images=observed(headless, "eight.fits"), beam=8).survey("eight.csv")
    compared = radioclf.compare("eight.csv", images="low.fits")
    point = list(found["source_name"]).index(on(found, "point").source_name)
    assert compared[point].spectral_index == pytest.approx(-1.4, abs=0.02)


def test_an_export_that_pandas_has_stacked_under_the_results_keeps_its_decisions(expected):
    plain = Table.read("results.csv")
    plain.rename_column("spectral_index", "input_spectral_index")
    plain.write("plain.csv")
    expected.write("final.csv")
    frames = [pandas.read_csv(name) for name in ("plain.csv", "final.csv")]
    both = pandas.concat(frames, ignore_index=True)
    again = radioclf.export(both[sorted(both.columns)])
    assert again.methods == expected.methods
    assert differences(again, expected) == []


def test_a_final_label_that_was_typed_over_stands(expected):
    table = expected.table
    table["final_label"][list(table["id"]).index("point")] = "FR2"
    (point,) = (row for row in radioclf.export(table, decisions="ben.csv") if row.id == "point")
    assert (point.final_label, point.decided_by, point.disagreement) == (
        "FRII",
        "the column final_label",
        "",
    )


@pytest.mark.parametrize(
    "command",
    [
        "hosts --catalogue optical.csv --json",
        "compare --images low.fits --json",
        "export --decisions ana.csv --json",
        "similar --odd --json",
        "evaluate --truth ana.csv --json",
    ],
)
def test_every_command_stacks_its_tables(cli, command):
    whole = Table.read("results.csv")
    whole[:2].write("a.ecsv")
    whole[2:].write("b.fits")
    whole.write("whole.ecsv")
    name, *options = command.split()
    stacked, alone = (
        cli(name, *tables, *options) for tables in (["a.ecsv", "b.fits"], ["whole.ecsv"])
    )
    assert stacked.code == 0
    assert stacked.out.split(",") == alone.out.split(",")


def test_a_page_is_made_of_several_tables_but_not_of_decisions(cli):
    header, first, *_ = Path("results.csv").read_text().splitlines()
    Path("decisions.csv").write_text(f"row,name,reviewed_label,{header}\n1,a,FRI,{first}\n")
    assert cli("report", "results.csv", "results.csv").code == 0
    assert "12 rows" in Path("report.html").read_text()
    assert "its own --truth" in cli("report", "results.csv", "decisions.csv").err
