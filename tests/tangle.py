"""A simulated field that the finder gets wrong, as a reviewer would see it."""

from dataclasses import replace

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


def tangle():
    """Write tangle.fits, and its survey as results.csv."""
    sources = [
        (SkyCoord(*PLACES[name], unit="deg"), mjy, *(10, 7, 90) * (name in _RESOLVED))
        for name, mjy in FLUXES.items()
    ]
    image = saved(replace(FIRST_LIKE, side=400).image(*sources), "tangle.fits")
    return Classifier(images=image).survey("results.csv")
