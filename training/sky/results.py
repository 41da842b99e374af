"""The runtime's answers on the raw fields, as tables that can be scored."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.table import Table
from numpy.typing import NDArray

from radioclf import Classifier, Flag
from radioclf.results.reading import read_results
from radioclf.results.shapes import is_shapeless
from radioclf.sky.matching import SkyIndex
from radioclf.system.machine import usable_cores
from training.data import griese
from training.data.fields import SkyField
from training.data.sky_tables import coordinates

LONE_ARCSEC = 60
BLIND_ARCSEC = 120


def classifier_on(fields: list[SkyField], model: str | Path = "default") -> Classifier:
    return Classifier(model, images=[field.path for field in fields], workers=usable_cores())


def classified(classifier: Classifier, positions: Table) -> Table:
    """The rows that lie in the fields, with 0 for a number that is missing."""
    results = classifier.classify_catalogue(positions).table.filled(0)
    return results[results["status"] != "no_coverage"]


def at_centres(model: Path, fields: list[SkyField]) -> Table:
    classifier = Classifier(model, workers=usable_cores())
    return classifier.classify_images([field.path for field in fields]).table.filled(0)


def by_blind_model(models: list[Path], fields: list[SkyField]) -> list[tuple[Path, list[SkyField]]]:
    """Give each galaxy's widest field to a model that never saw that galaxy.

    `models` are those of the folds, and then one for galaxies that no fold holds.
    """
    fields = sorted(fields, key=lambda field: -field.side)
    places = [field.centre for field in fields]
    known = griese.training_galaxies()
    match = SkyIndex([one.position for one in known]).nearest(places)
    groups = defaultdict(list)
    seen = set()
    for field, row in zip(fields, match.tolist(), strict=True):
        if row < 0 or row not in seen:
            groups[models[-1 if row < 0 else known[row].fold or 0]].append(field)
        seen.add(row)
    return list(groups.items())


def peak_sigmas(rows: Table) -> NDArray[np.float64]:
    return np.asarray(rows["peak_mjy"] / np.maximum(rows["rms_mjy"], 1e-6))


def negated_survey(fields: list[SkyField], model: str | Path = "default") -> Table:
    """All that is found in the fields' negatives, where nothing is real."""
    with tempfile.TemporaryDirectory() as folder:
        for number, field in enumerate(fields):
            pixels, header = field.read()
            fits.writeto(Path(folder, f"{number}.fits"), -pixels, header)
        return Classifier(model, images=folder, workers=usable_cores()).survey().table


def lone_rows(rows: Table, centres: SkyIndex) -> NDArray[np.bool_]:
    """Those with no other within 1', unlikely to be sidelobes or part of a field's own galaxy."""
    places = coordinates(rows)
    is_blind = centres.nearest(places, BLIND_ARCSEC) < 0
    return is_blind & ~SkyIndex(places).repeated(LONE_ARCSEC) & np.asarray(rows["p(S)"] < 0.1)


def shapeless(rows: Table) -> NDArray[np.bool_]:
    """Those that ``export`` leaves unclassified."""
    return is_shapeless(read_results(rows))


def has(rows: Table, flag: Flag) -> NDArray[np.bool_]:
    return np.array([flag in str(flags).split() for flags in rows["flags"]], bool)
