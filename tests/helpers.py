import csv
import io
import json
import socket
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from astropy.table import Table
from scipy import ndimage

from catalogs import CLASSES
from radioclf import Classifier
from radioclf.model.card import Card, find_model
from radioclf.schema import probability_columns, result_columns
from radioclf.simulation.sky import SimulatedSource, simulate_field
from radioclf.sky.positions import Position

HERE = Position(180.0, 30.0)
COLUMNS = result_columns(CLASSES)
PROBABILITY_COLUMNS = probability_columns(CLASSES)
XY = np.add.outer(1j * np.arange(-149.5, 150), np.arange(-149.5, 150)) * 1.8
"""Arcseconds from the centre of a `field`."""
NO_DATA = b"<html><body>No FIRST data is available at this position</body></html>"
ERROR_PAGE = (
    b"<h2> Exception encountered</h2>An irrecoverable error terminated the request.<p>"
    b"Reason: Invalid pixels setting:3.5<p>"
)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return json.loads(self.out)


def start(*arguments, program=("-m", "radioclf"), **options):
    """Run the command in a process of its own."""
    command = [sys.executable, *program, *map(str, arguments)]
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


def planted(shape, peak_mjy):
    hdu = field(None)
    image = ndimage.gaussian_filter(np.asarray(shape, float), 1.27)
    hdu.data += peak_mjy / 1e3 * image / image.max()
    return hdu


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


def labeller(model=None, **options):
    return Classifier(model, labels_only=True, **options)


def made_up_results(truth, recall=0.85, seed=0):
    """Rows from a model that is right this often, with mistakes that are even and less sure."""
    random = np.random.default_rng(seed)
    size = len(truth)
    right = random.random(size) < recall
    labels = np.where(right, truth, (truth + random.integers(1, 4, size)) % 4)
    confidence = (0.4 + 0.6 * random.beta(np.where(right, 5, 2), 2)).round(4)
    table = Table({"id": np.arange(size), "mine": np.array(CLASSES, "U12")[truth]})
    table["ra_deg"] = 120 + table["id"] % 500 / 4
    table["dec_deg"] = table["id"] // 500 / 4
    table["status"] = np.where(confidence >= 0.8, "ok", "uncertain")
    table["label"] = np.array(CLASSES)[labels]
    for label, column in enumerate(PROBABILITY_COLUMNS):
        table[column] = np.where(labels == label, confidence, (1 - confidence) / 3).round(4)
    table["flags"] = np.where(confidence >= 0.8, "", "low_confidence")
    table["model"] = Card.load(find_model("default")).identity
    return table


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
