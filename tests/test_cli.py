import os
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import pytest
from astropy.table import Table

from benchmarks.loopback import cutout_at
from radioclf import Classifier
from radioclf.cli import app
from radioclf.schema import TOTAL
from tests.helpers import COLUMNS, catalogue_of, field, read_csv, saved


def test_the_demo_gets_its_sources_right_and_can_be_rerun(cli):
    outcome = cli("demo", "my demo")
    assert outcome.code == 0
    assert "SIMULATED" in outcome.err
    rows = read_csv("my demo/simulated_results.csv")
    assert [row["label"] for row in rows[:12]] == [row["simulated_as"] for row in rows[:12]]
    assert [row["status"] for row in rows[12:]] == ["no_source", "no_coverage"]
    Path("my demo/simulated_results.csv").unlink()
    assert cli(*shlex.split(outcome.err.splitlines()[-1])[1:]).code == 0
    assert read_csv("my demo/simulated_results.csv") == rows


@pytest.fixture
def source_at_the_hours_reading(serve):
    def answer(request):
        position = request.position
        return cutout_at(position, "Bent" if abs(position.ra_deg - 0.8775) < 1e-4 else None)

    return serve("SKYVIEW", answer)


def test_a_bare_ra_shows_both_readings_and_swaps_neither(cli, source_at_the_hours_reading):
    where = ("classify", "--ra", "0.0585", "--dec", "0.4656")
    degrees, hours = cli(*where, "--plot", "both.png").out.split("RA read as hours:")
    assert "RA read as degrees: RA 0.05850" in degrees
    assert "no_source" in degrees
    assert "--ra 0.0585h" in degrees
    assert "RA 0.87750" in hours
    assert "Bent  (ok)" in hours
    height, width, _ = matplotlib.image.imread("both.png").shape
    assert height > 0.6 * width

    (row,) = cli(*where, "--json").rows
    assert (row["ra_deg"], row["status"], row["label"]) == (0.0585, "no_source", "")
    assert "Bent" in row["message"]


@pytest.mark.parametrize(
    ("ra", "status"),
    [(["0.0585h"], "ok"), (["00:03:30.6"], "ok"), (["0.0585", "--ra-unit", "hours"], "ok"),
     (["0.8775"], "ok"), (["0.0585d"], "no_source"), (["0.0585", "--ra-unit", "deg"], "no_source")],
)  # fmt: skip
def test_an_unambiguous_ra_is_read_one_way(cli, source_at_the_hours_reading, ra, status):
    (row,) = cli("classify", "--ra", *ra, "--dec", "-00:27:56", "--no-nvss", "--json").rows
    assert (row["status"], row["dec_deg"]) == (status, pytest.approx(-0.46556, abs=1e-5))
    assert len(source_at_the_hours_reading.requests) == 1


def test_one_source_is_shown_and_written(cli):
    outcome = cli("classify", saved(field(), "[red]a.fits"), "-o", "out.csv", "--plot", "a.svg")
    assert all(
        text in outcome.out for text in ("[red]a.fits", "Bent  (ok)", "Compact", "FRI ", "FRII")
    )
    assert "/s) on CPU" in outcome.err
    (row,) = read_csv("out.csv")
    assert list(row) == ["file", *COLUMNS, *TOTAL]
    assert sum(float(row[name]) for name in row if name.startswith("p_")) == pytest.approx(
        1, abs=1e-3
    )
    assert "<svg" in Path("a.svg").read_text()


def test_rows_go_to_stdout_and_notes_to_stderr(cli, demo):
    outcome = cli("classify", demo.catalogue, "--images", demo.field)
    assert len(outcome.out.splitlines()) == 15
    assert "Positions: ra (degrees) and dec" in outcome.err
    assert "Distinct sources (group_id): 12" in outcome.err


@pytest.mark.parametrize("name", ["table.fits", "table.fits.gz"])
def test_a_fits_table_is_taken_for_a_catalogue(cli, name):
    Table({"ra": [180.0], "dec": [30.0]}).write(name)
    assert cli("classify", name, "--images", saved(field()), "--json").rows[0]["label"] == "Bent"


@pytest.mark.parametrize("words", ["10 -1.35", "00:40:00 -01:21:00", "00 40 00 -01 21 00"])
def test_a_bare_position(cli, serve, words):
    serve("SKYVIEW", lambda request: cutout_at(request.position, "Bent"))
    (row,) = cli("classify", "--threshold", "0.5", *words.split(), "--json").rows
    assert (row["ra_deg"], row["dec_deg"], row["label"]) == (10, -1.35, "Bent")


def test_the_threshold_decides_the_status(cli):
    path = saved(field())
    (row,) = cli("classify", path, "--threshold", 1, "--json").rows
    assert (row["status"], row["label"], row["flags"]) == ("uncertain", "Bent", "low_confidence")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give one of"),
        ("--ra 1", "both --ra and --dec"),
        ("--ra 1 --dec 1 --name x", "either a --name"),
        ("--ra 400 --dec 1", "outside 0 to 360"),
        ("--ra 1 --dec 1 --ra-unit rad", "deg or hour"),
        ("a.fits --ra 1 --dec 1", "give one of"),
        ("missing.csv", "does not exist"),
        ("in.csv a.fits", "alone"),
        ("in.csv --ra-col x", "no column 'x'"),
        ("in.csv --plot p.png", "one source"),
        ("a.fits --plot p.doc", "what kind of picture"),
        ("a.fits --threshold 80", "from 0 to 1"),
        ("a.fits --threshold nan", "from 0 to 1"),
        ("a.fits --target-accuracy 95", "a fraction"),
        ("a.fits --model nonesuch", "no model"),
        ("in.csv --connections 500", "1 to 16"),
        ("in.csv -o out.xlsx", "what format"),
        ("in.csv -o nowhere/out.csv", "no folder"),
        ("in.csv -o ./in.csv", "is an input"),
        ("in.csv -o link.csv", "is an input"),
        ("in.csv --images . -o a.fits", "is an input"),
        ("a.fits -o a.fits", "is an input"),
        (". -o a.fits", "is an input"),
    ],
)
def test_wrong_usage_exits_2_with_its_cause_and_touches_nothing(cli, arguments, cause):
    inputs = [saved(field(), "a.fits"), catalogue_of([(180, 30)], "in.csv")]
    Path("link.csv").symlink_to("in.csv")
    before = [path.read_bytes() for path in inputs]
    outcome = cli("classify", *arguments.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err
    assert [path.read_bytes() for path in inputs] == before


@pytest.mark.parametrize("command", [info.callback.__name__ for info in app.registered_commands])
def test_help_has_examples_and_no_python_types(cli, command):
    shown = cli(command, "--help").out
    assert f"Examples:\n  radioclf {command}" in shown
    assert "<" not in shown.replace("<=", "")


def imported_by(*arguments, **environment):
    report = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "radioclf", *arguments],
        env=os.environ | environment, capture_output=True, text=True, check=True,
    )  # fmt: skip
    return {line.split("|")[-1].strip() for line in report.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    modules = imported_by("--help")
    assert "typer" in modules
    assert not modules & {"onnxruntime", "astropy", "numpy", "pyarrow", "requests"}


def test_classifying_needs_no_training_library_and_leaves_no_telemetry(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    modules = imported_by(
        "classify",
        saved(field()),
        HOME=str(home),
        XDG_CACHE_HOME=str(home),
        ORT_DISABLE_TELEMETRY="",
    )
    assert "onnxruntime" in modules
    assert not modules & {"tensorflow", "keras", "training", "astropy.wcs", "pyarrow", "matplotlib"}
    assert not list(home.rglob("Microsoft"))


def test_the_benchmark_reports_what_ran(cli):
    report = cli("benchmark", "--count", 48, "--runs", 2, "--json").rows
    assert (report["provider"], report["images"], report["count"]) == (
        "CPUExecutionProvider",
        "simulated",
        48,
    )
    assert report["model"] == Classifier().model.card.identity
    assert min(report["images_per_second"], *report["stage_ms"].values()) > 0
    assert list(report["stage_ms"]) == ["read", "noise", "finding", "preprocess", "model"]
    assert 0 < report["command_images_per_second"] < report["end_to_end_images_per_second"]
    assert min(report["labels_only_images_per_second"], report["start_up_seconds"]) > 0
    assert 0 < report["model_share"] < 1
