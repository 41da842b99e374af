import csv
import io
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from radioclf.positions import Position
from radioclf.simulate import SimulatedSource, simulate_field

HERE = Position(180.0, 30.0)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return json.loads(self.out)


def start(*arguments, **options):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "radioclf", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def finish(process):
    out, err = process.communicate(timeout=400)
    assert "Traceback" not in err, err
    return Outcome(process.returncode, out, err)


def field(label="Bent", position=HERE, side=300, **source):
    """A simulated image with one source at its centre, or none."""
    sources = [SimulatedSource(label, position, **source)] if label else []
    return simulate_field(position, sources, side)


def as_bytes(hdu):
    stream = io.BytesIO()
    hdu.writeto(stream)
    return stream.getvalue()


def saved(hdu, name="image.fits"):
    hdu.writeto(name)
    return Path(name)


def written(text, name="table.csv"):
    Path(name).write_bytes(text.encode())
    return Path(name)


def catalogue_of(positions, name="catalogue.csv"):
    lines = [f"{number:04},{ra},{dec}\n" for number, (ra, dec) in enumerate(positions)]
    return written("id,ra,dec\n" + "".join(lines), name)


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
