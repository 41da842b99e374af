"""A simulated field that the finder gets wrong, as a reviewer would see it."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest
from astropy.coordinates import SkyCoord

from radioclf import Classifier
from tests.helpers import HERE, saved
from tests.telescopes import FIRST_LIKE

# Two hot spots too far apart to be joined, a double whose neighbour touches it, and a point.
_STEPS = {"west": -50 - 200j, "east": 50 - 200j, "point": 140 - 120j}
_STEPS |= {"left": -220 + 150j, "right": -180 + 150j, "beside": -152 + 150j}
PLACES = {name: HERE.moved(step) for name, step in _STEPS.items()}
FLUXES = {"west": 12, "east": 9, "point": 30, "left": 80, "right": 70, "beside": 45}
_RESOLVED = ("left", "right", "beside")
HEADER = "ra_deg,dec_deg,reviewer,decided_at,reviewed_label,edit,part_ra_deg,part_dec_deg"


def tangle():
    """Write tangle.fits, and its survey as results.csv."""
    sources = [
        (SkyCoord(*PLACES[name], unit="deg"), mjy, *((10, 7, 90) if name in _RESOLVED else ()))
        for name, mjy in FLUXES.items()
    ]
    image = saved(replace(FIRST_LIKE, side=400).image(*sources), "tangle.fits")
    return Classifier(images=image).survey("results.csv")


def decisions(name, *lines):
    """Each line is a result, a label or an edit, and for an edit the name of a part."""
    with open(name, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER.split(","))
        for second, (row, said, *part) in enumerate(lines):
            time = f"2030-01-0{1 + (name > 'b')}T00:00:{second:02}Z"
            cells = ["", said, *PLACES[part[0]]] if part else [said, "", "", ""]
            writer.writerow([*row.position, Path(name).stem, time, *cells])
    return name


def on(results, part):
    return min(results, key=lambda row: row.centre.arcsec_to(PLACES[part]))


def fluxes(results):
    return sorted(results["flux_mjy"])


def about(*sums):
    return pytest.approx(sorted(sum(FLUXES[part] for part in one) for one in sums), rel=0.04)
