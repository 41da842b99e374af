"""Each command and its API call, at two sizes: ``python -m benchmarks.every_command [NAME...]``."""

import os
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import typer
from astropy.table import Table

from benchmarks import inputs
from benchmarks.commands import python, radioclf
from radioclf.sky.matching import SkyIndex

USUAL_MOSAICS = 4
ROWS_A_MOSAIC = 25_000
SOURCES_A_MOSAIC = 25_000
SCALES = (1, 10)


class Task(NamedTuple):
    arguments: str
    call: str


TASKS = {
    "survey": Task("mosaics -o out.csv", "Classifier(images='mosaics').survey('out.csv')"),
    "classify": Task(
        "rows.csv --images mosaics -o out.csv",
        "Classifier(images='mosaics').classify_catalogue('rows.csv', 'out.csv')",
    ),
    "hosts": Task(
        "many.parquet --catalogue optical.parquet --magnitude r --redshift z -o out.parquet",
        "hosts('many.parquet', 'optical.parquet', 'out.parquet', magnitude='r', redshift='z')",
    ),
    "compare": Task(
        "found.csv --images coarse -o out.csv", "compare('found.csv', 'out.csv', images='coarse')"
    ),
    "export": Task(
        "found.csv --decisions decisions.csv -o out.mrt",
        "export('found.csv', 'out.mrt', decisions='decisions.csv')",
    ),
    "report": Task("found.csv -o out.html", "write_report('found.csv', 'out.html')"),
    "evaluate": Task("found.csv --truth mine", "evaluate('found.csv', 'mine')"),
    "adapt": Task("found.csv --truth mine -o model", "adapt('found.csv', 'mine', 'model')"),
    "similar": Task("found.csv --odd -o out.csv", "similar('found.csv', odd=True)"),
}


def every_command(names: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
    for scale in SCALES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            print(make_inputs(scale * USUAL_MOSAICS), flush=True)
            for name in names or TASKS:
                _afresh(f"{name}-command")
                command = radioclf(name, *TASKS[name].arguments.split())
                _afresh(f"{name}-api")
                call = python("-c", f"from radioclf import *; {TASKS[name].call}")
                print(
                    f"{name}: {command.seconds:.1f} s, {command.peak_mb:.0f} MB; "
                    f"API {call.seconds:.1f} s, {call.peak_mb:.0f} MB",
                    flush=True,
                )


def make_inputs(mosaics: int) -> str:
    """Write them into the working folder, and say how large they are."""
    _afresh("inputs")
    rows = inputs.mosaics(Path("mosaics"), mosaics)
    inputs.coarse_copies(Path("mosaics"), Path("coarse"))
    inputs.catalogue(Path("rows.csv"), rows, ROWS_A_MOSAIC * mosaics)
    radioclf("survey", "mosaics", "-o", "surveyed.parquet")
    _many_sources(pq.read_table("surveyed.parquet"), SOURCES_A_MOSAIC * mosaics)
    found = Table.read("surveyed.parquet")
    found["mine"] = np.where(found["las_arcsec"] > 4, "FRI", "Compact")
    found.write("found.csv")
    merges = _merges(found)
    os.sync()
    return (
        f"{mosaics} mosaics, {len(found):,} sources, {merges} merges; classify: "
        f"{ROWS_A_MOSAIC * mosaics:,} rows; hosts: {SOURCES_A_MOSAIC * mosaics:,} sources, and ten "
        "times as many objects"
    )


def _afresh(name: str) -> None:
    os.environ["RADIOCLF_CACHE_DIR"] = str(Path("caches", name).absolute())


def _many_sources(found: pa.Table, count: int) -> None:
    """Copies of the sources, at 90 a square degree, each with a host and nine bystanders."""
    random = np.random.default_rng(0)
    side = (count / 90) ** 0.5
    many = found.take(random.integers(len(found), size=count))
    places = random.uniform(-side / 2, side / 2, (2, count)) + np.array([[180], [0]])
    for prefix in ("", "source_", "core_"):
        for name, degrees in zip((f"{prefix}ra_deg", f"{prefix}dec_deg"), places, strict=True):
            many = many.set_column(many.column_names.index(name), name, [degrees])
    many = many.set_column(many.column_names.index("group_id"), "group_id", [np.arange(count)])
    pq.write_table(many, "many.parquet")
    arcsec = np.repeat([0.5, *[40] * 9], count)
    ra, dec = np.tile(places, 10) + random.normal(0, arcsec / 3600, (2, 10 * count))
    r = random.normal(18 + arcsec / 20).astype("f")
    z = random.random(len(ra), "f")
    objects = {"id": np.arange(len(ra)), "ra": ra, "dec": dec, "r": r, "z": z}
    pq.write_table(pa.table(objects), "optical.parquet")


def _merges(found: Table) -> int:
    """Have a reviewer join one in ten of the points that have another within 2'."""
    points = found[(found["status"] == "ok") & (found["las_arcsec"] == 0)]
    places = np.column_stack([points["ra_deg"], points["dec_deg"]])
    one, other = SkyIndex(places).around_each(places, 120)
    one, other = (rows[one < other][::10] for rows in (one, other))
    decisions = points["ra_deg", "dec_deg"][one]
    decisions["reviewed_label"] = "FRII"
    decisions["edit"] = "add"
    decisions["part_ra_deg"], decisions["part_dec_deg"] = places[other].T
    decisions.write("decisions.csv")
    return len(decisions)


if __name__ == "__main__":
    typer.run(every_command)
