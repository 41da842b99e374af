"""MLRG and MURG: the samples of Ma et al. 2019, as Becker et al. 2021 cut them to four classes.

``python -m catalogs.ma FOLDER`` writes both as catalogues that ``radioclf classify`` reads.
"""

import csv
from pathlib import Path
from typing import NamedTuple

import typer

import catalogs
from catalogs import CLASSES
from radioclf.sky.positions import Position, parse_j_name

_CLASS_OF_CODE = {"1": "Compact", "1F": "Compact", "2": "FRI", "3": "FRII", "4": "Bent"}


class Source(NamedTuple):
    """`label` indexes `CLASSES`."""

    name: str
    position: Position
    label: int


def mlrg() -> list[Source]:
    """1,328 well-attested sources, with labels from the literature."""
    return _read("LRG_manifest.csv")


def murg() -> list[Source]:
    """14,093 AGN of the Best-Heckman sample, labelled by Ma et al."""
    return _read("unLRG_manifest.csv")


def nvss_fluxes() -> dict[Position, float]:
    """In mJy, from Tables 3 and 4. astropy cannot read the second."""
    texts = (catalogs.file("ma", f"mrt-table{n}.txt").read_text() for n in (3, 4))
    rows = (line for text in texts for line in text.splitlines() if line.startswith("J"))
    return {
        at: float(row[47:55]) for row in rows if row[47:55].strip() and (at := parse_j_name(row))
    }


def write(folder: Path) -> None:
    """Write mlrg.csv and murg.csv."""
    folder.mkdir(parents=True, exist_ok=True)
    for sample in (mlrg, murg):
        with (folder / f"{sample.__name__}.csv").open("w", newline="") as file:
            rows = ((name, *position, CLASSES[label]) for name, position, label in sample())
            csv.writer(file).writerows([("name", "ra", "dec", "class"), *rows])


def _read(manifest: str) -> list[Source]:
    with catalogs.file("catalogs", manifest).open(newline="") as file:
        _, *rows = csv.reader(file)
    # Fifteen of Ma et al.'s coordinates contradict their names. The paper went by the names.
    return [
        Source(name, position, CLASSES.index(_CLASS_OF_CODE[code]))
        for name, code in rows
        if (position := parse_j_name(name))
    ]


if __name__ == "__main__":
    typer.run(write)
