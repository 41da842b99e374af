"""Whole commands beside the paper's pipeline, in one run: ``python -m benchmarks.speed``."""

import json
import os
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks import inputs
from benchmarks.commands import Timing, python, radioclf
from benchmarks.loopback import Reply, StandIn, nvss_catalogue, sky
from radioclf.benchmark import hardware
from radioclf.settings import Network
from training.data.fields import all_fields

FIRST_ROWS = 946_432
FIRST_TILES = 30_000
FILES = 10_000
MOSAICS = 60
FEW_POSITIONS = 8
DOWNLOADS = 600
DELAY_S = 0.2
ROUNDS = 5


def local_pixels(scratch: Path) -> Iterator[str]:
    out = scratch / "out.csv"
    files = inputs.cutouts(scratch / "cutouts", FILES)
    rows = scratch / "rows.csv"
    mosaics = scratch / "mosaics"
    (sources := inputs.mosaics(mosaics, MOSAICS)).write(rows)
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
    # Or the system would be writing the inputs to disk during the first runs.
    os.sync()
    jobs = {
        f"{FILES:,} FITS files": (FILES, ("classify", files)),
        f"{len(sources):,} rows": (len(sources), ("classify", rows, "--images", mosaics)),
    }
    jobs |= {
        f"{name}, labels only": (count, (*command, "--labels-only"))
        for name, (count, command) in jobs.items()
    }
    commands = [*(command for _, command in jobs.values()), ("survey", mosaics)]
    papers = []
    rounds = []
    for _ in range(ROUNDS):
        papers.append(python("-m", "benchmarks.paper_pipeline", files))
        rounds.append([radioclf(*command, "-o", out) for command in commands])
    paper = np.array([json.loads(run.output)["pipeline"] for run in papers])
    *classifying, surveying = zip(*rounds, strict=True)
    yield f"Medians of {ROUNDS} rounds, with the lowest and the highest."
    yield f"The paper's pipeline, with oneDNN: {_spread(paper)}/s"
    for (what, (count, _)), runs in zip(jobs.items(), classifying, strict=True):
        rates = np.array([count / run.seconds for run in runs])
        yield f"{what}: {_spread(rates)}/s, {_spread(rates / paper, 1)}x, {_peak(runs)}"
    _, on_rows, *_ = classifying
    seconds_a_row = statistics.median(run.seconds for run in on_rows) / len(sources)
    yield f"All of FIRST would take {FIRST_ROWS * seconds_a_row / 60:.0f} minutes"
    areas = np.array([60 * MOSAICS * inputs.MOSAIC_DEG**2 / run.seconds for run in surveying])
    yield f"survey: {_spread(areas)} square degrees a minute, {_peak(surveying)}"


def real_fields(scratch: Path) -> Iterator[str]:
    folders = sorted({field.path.parent for field in all_fields()})
    out = scratch / "fields.csv"
    rounds = []
    for number in range(ROUNDS):
        os.environ["RADIOCLF_CACHE_DIR"] = str(scratch / f"cache{number}")
        first, again = (radioclf("survey", *folders, "-o", out) for _ in range(2))
        rounds.append((first, again, radioclf("report", out, "-o", scratch / "page.html")))
    names = f"survey of {len(all_fields()):,} real fields", "... once they are indexed", "report"
    for name, runs in zip(names, zip(*rounds, strict=True), strict=True):
        yield f"{name}: {_spread(np.array([run.seconds for run in runs]), 1)} s, {_peak(runs)}"


def one_position(scratch: Path) -> Iterator[str]:
    ra, dec = inputs.tiles(tiles := scratch / "tiles", FIRST_TILES)
    command = ("classify", "--ra", ra, "--dec", dec, "--images")
    first = radioclf(*command, tiles).seconds
    pairs = [[radioclf(*command, i).seconds for i in (tiles / "0.fits", tiles)] for _ in range(5)]
    one, many = map(statistics.median, zip(*pairs, strict=True))
    yield (
        f"One position: {one:.2f} s in one tile, and {many:.2f} s among {FIRST_TILES:,} "
        f"({first:.0f} s the first time)"
    )
    yield f"--help: {radioclf('--help').seconds:.2f} s"


def few_positions(scratch: Path) -> Iterator[str]:
    mosaic = scratch / "mosaic"
    rows = inputs.catalogue(scratch / "few.csv", inputs.mosaics(mosaic, 1), FEW_POSITIONS)
    command = ("classify", rows, "--images", mosaic, "-o", scratch / "few_results.csv")
    seconds = np.array([radioclf(*command).seconds for _ in range(ROUNDS)])
    yield f"{FEW_POSITIONS} positions on one mosaic: {_spread(seconds, 2)} s"


def network(scratch: Path) -> Iterator[str]:
    server = StandIn(lambda request: Reply(sky(request), delay=DELAY_S))
    tap = StandIn(lambda request: Reply(nvss_catalogue(request), delay=DELAY_S))
    os.environ.update(
        RADIOCLF_SKYVIEW_URL=server.url,
        RADIOCLF_FIRST_URL=server.url,
        RADIOCLF_TAP_URL=tap.url,
        RADIOCLF_OFFLINE="0",
    )
    catalogue = scratch / "remote.csv"
    catalogue.write_text("ra,dec\n" + "".join(f"{150 + n / 100},20\n" for n in range(DOWNLOADS)))
    rate = DOWNLOADS / radioclf("classify", catalogue, "-o", scratch / "out.csv").seconds
    server.stop()
    tap.stop()
    each = (len(server.requests) + len(tap.requests)) / DOWNLOADS
    share = rate * each / (Network.connections / DELAY_S)
    yield f"Loopback SkyView: {rate:.1f}/s of {each:.2f} requests each, {share:.0%} of the limit"


def _spread(values: np.ndarray, digits: int = 0) -> str:
    low, middle, high = (f"{value:.{digits}f}" for value in np.quantile(values, (0, 0.5, 1)))
    return f"{middle} ({low} to {high})"


def _peak(runs: Sequence[Timing]) -> str:
    return f"{max(run.peak_mb for run in runs):.0f} MB"


if __name__ == "__main__":
    print(hardware())
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RADIOCLF_CACHE_DIR"] = str(Path(folder, "cache"))
        for part in (local_pixels, real_fields, one_position, few_positions, network):
            for line in part(Path(folder)):
                print(line, flush=True)
