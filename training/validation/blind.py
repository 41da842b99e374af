"""The sky that nobody chose: all else in the raw fields, and their negatives."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table

from catalogs import CLASSES, POINT_LIKE
from radioclf import Flag
from radioclf.model.metrics import proportion
from radioclf.sky.matching import SkyIndex
from radioclf.sky.survey import FIRST
from training.data.fields import SkyField
from training.data.sky_tables import coordinates, table
from training.sky import results
from training.sky.results import has

Scores = dict[str, Any]

FLUXES_MJY = (0, 2, 5, 20, np.inf)

UNRESOLVED_ARCSEC = 2


def scores(model: Path, fields: list[SkyField]) -> Scores:
    classifier = results.classifier_on(fields, model)
    centres = SkyIndex([f.centre for f in fields])
    catalogue = table("components.csv")
    # The runtime would flag a sidelobe on the catalogue's word.
    asked = catalogue["ra", "dec", "Maj", "Fint"]
    asked["chance"] = catalogue["p(S)"]
    rows = results.classified(classifier, asked)
    rows.rename_column("chance", "p(S)")
    is_point = (rows["Maj"] < UNRESOLVED_ARCSEC) & ~has(rows, Flag.TRUNCATED)
    points = rows[results.lone_rows(rows, centres) & is_point]
    is_real = (rows["p(S)"] < 0.1) & (centres.nearest(coordinates(rows), results.BLIND_ARCSEC) < 0)
    false = results.negated_survey(fields, model)
    is_false_galaxy = ~np.isin(false["label"], POINT_LIKE) & ~has(false, Flag.ARTEFACT)
    found = classifier.survey().table.filled(0)
    places = np.column_stack([found["ra_deg"], found["dec_deg"]])
    lone = coordinates(rows[results.lone_rows(rows, centres) & (rows["Fint"] > 2)])
    oks = [np.count_nonzero(some["status"] == "ok") for some in (false, found)]
    blind = found[centres.nearest(places, results.BLIND_ARCSEC) < 0]
    # In the smaller fields, only a strip along the edge is so far from the galaxy.
    whole = [str(field.path) for field in fields if field.side == FIRST.cutout_pixels]
    is_plain = (results.peak_sigmas(blind) > 7) & ~has(blind, Flag.ARTEFACT)
    is_plain &= np.isin(blind["image_source"], whole)
    return {
        "is_not_ok": proportion(blind["status"][is_plain] != "ok"),
        "lone_row_is_listed": proportion(SkyIndex(places).nearest(lone, 5) >= 0),
        "negated_ok_for_each_real": proportion(np.arange(oks[1]) < oks[0]),
        "negated_peak_is_ok": proportion(false["status"] == "ok"),
        "negated_peak_is_a_galaxy": proportion(is_false_galaxy),
        "negated_galaxy_is_unclassified": proportion(results.shapeless(false)[is_false_galaxy]),
        "likely_sidelobe_is_ok": proportion(rows["status"][rows["p(S)"] >= 0.5] == "ok"),
        "lone_point_is_ok_compact": proportion(
            (points["status"] == "ok") & np.isin(points["label"], POINT_LIKE)
        ),
        "real_row_is_an_artefact": proportion(has(rows[is_real], Flag.ARTEFACT)),
        "survey": _census(blind),
    }


def _census(rows: Table) -> Scores:
    """What a survey lists, by flux. Nobody has labelled these, so it says nothing of accuracy."""
    real = rows[~has(rows, Flag.ARTEFACT)]
    fluxes = np.maximum(real["flux_mjy"], 0)
    by_flux = {
        f"{low} to {high} mJy": _counts(real[(fluxes >= low) & (fluxes < high)])
        for low, high in pairwise(FLUXES_MJY)
    }
    return {"artefacts": len(rows) - len(real), "all": _counts(real), **by_flux}


def _counts(rows: Table) -> Scores:
    ok = rows[rows["status"] == "ok"]
    return {
        "sources": len(rows),
        "labelled": {name: int(np.sum(rows["label"] == name)) for name in CLASSES},
        "ok": {name: int(np.sum(ok["label"] == name)) for name in CLASSES},
        "indistinct": int(has(rows, Flag.INDISTINCT).sum()),
    }
