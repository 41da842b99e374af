"""Time and memory up to a million rows over local mosaics: ``python -m benchmarks.scale``."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import inputs
from benchmarks.commands import radioclf


def scale(
    empty_share: Annotated[float, typer.Option(help="Rows on empty sky, which are quicker.")] = 0,
    suffix: Annotated[str, typer.Option(help="The output's format.")] = ".csv",
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        sources = inputs.mosaics(scratch / "mosaics")
        for rows in (100_000, 1_000_000):
            catalogue = inputs.catalogue(scratch / "rows.csv", sources, rows, empty_share)
            output = scratch / f"out{suffix}"
            run = radioclf("classify", catalogue, "--images", scratch / "mosaics", "-o", output)
            rate = rows / run.seconds
            print(
                f"{rows:,} rows: {run.seconds:.0f} s, {rate:.0f}/s, {run.peak_mb:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(scale)
