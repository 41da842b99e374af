"""The galaxy in each raw field, through the whole runtime, by a model that never saw it."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table, vstack
from numpy.typing import NDArray

from catalogs import CLASSES, POINT_LIKE, ma
from radioclf import Flag
from radioclf.model.metrics import proportion
from radioclf.sky.matching import SkyIndex
from training.data import griese
from training.data.fields import SkyField
from training.data.sky_tables import coordinates
from training.sky.results import at_centres, by_blind_model, has, peak_sigmas

Scores = dict[str, Any]

BINS = {"peak_sigma": (0, 20, 40, 100, 300, np.inf), "las_arcsec": (0, 20, 40, 80, np.inf)}

_FAINT_SIGMA = 40
_TAILS = ("WAT", "head-tail")


def classified(models: list[Path], fields: list[SkyField], mirabest: Table) -> Table:
    """Classify each galaxy, and add what the catalogues say of it: empty or 0 if nothing."""
    parts = (at_centres(*group) for group in by_blind_model(models, fields))
    rows = vstack(list(parts), metadata_conflicts="silent")
    places = np.column_stack([rows["ra_deg"], rows["dec_deg"]])

    def matched(positions: Any, values: Any, missing: Any = "") -> NDArray:
        row = SkyIndex(positions).nearest(places)
        return np.where(row >= 0, np.asarray(values)[row], missing)

    for name, known in (("curated", griese.training_galaxies()), ("ma", ma.murg() + ma.mlrg())):
        rows[name] = matched([one.position for one in known], [CLASSES[one.label] for one in known])
    at = coordinates(mirabest)
    is_tailed = np.isin(mirabest["subclass"], _TAILS)
    rows["mirabest"] = matched(at, np.where(is_tailed, "Bent", mirabest["fr"]))
    rows["mirabest_fr"] = matched(at, mirabest["fr"])
    rows["published"] = matched(at, mirabest["size_arcsec"], 0)
    rows["peak_sigma"] = peak_sigmas(rows)
    return rows


def scores(rows: Table) -> Scores:
    """The new galaxies are those that the curated set omits, mostly for uncertain labels."""
    curated = rows[rows["curated"] != ""]
    new = rows[(rows["curated"] == "") & np.isin(rows["mirabest"], CLASSES)]
    differs, is_unsure = (has(curated, one) for one in (Flag.VIEWS_DIFFER, Flag.LOW_CONFIDENCE))
    return {
        "has_artefact_or_no_class": proportion((rows["label"] == "") | has(rows, Flag.ARTEFACT)),
        "is_unfamiliar": proportion(has(rows, Flag.UNFAMILIAR)),
        "is_indistinct": proportion(has(rows, Flag.INDISTINCT)),
        "views_differ": proportion(has(rows, Flag.VIEWS_DIFFER)),
        "curated": _rightness(curated, "curated"),
        "curated_whose_views_differ": _rightness(curated[differs], "curated"),
        "other_curated_of_low_confidence": _rightness(curated[is_unsure & ~differs], "curated"),
        **{f"curated_by_{column}": _binned(curated, column) for column in BINS},
        "new": _rightness(new, "mirabest"),
        "new_agreed": _rightness(new[new["mirabest"] == new["ma"]], "mirabest"),
        "fr_type": {"all": _fr_types(rows), "curated": _fr_types(curated), "new": _fr_types(new)},
    }


def extents(rows: Table) -> Scores:
    """Whether galaxies are found whole, against the sizes of Miraghaei & Best (2017)."""
    rows = rows[rows["published"] > 0]
    published = rows["published"]
    is_ok = rows["status"] == "ok"
    ratio = rows["las_arcsec"] / published
    is_lost = np.isin(rows["label"], ["", *POINT_LIKE]) | has(rows, Flag.ARTEFACT)
    is_near = abs(ratio - 1) <= 0.3
    return {
        "over_60_is_lost": proportion(is_lost[published > 60]),
        "over_60_is_unresolved": proportion((rows["las_arcsec"] < 15)[published > 60]),
        "ok": proportion(is_ok),
        "ok_is_off_by_2": proportion(((ratio < 0.5) | (ratio > 2))[is_ok]),
        "within_30_percent": proportion(is_near[(published >= 30) & (published <= 180)]),
        "over_180_within_30_percent": proportion(is_near[published > 180]),
        "over_180_is_ok": proportion(is_ok[published > 180]),
    }


def _rightness(rows: Table, truth: str) -> Scores:
    right = np.asarray(rows["label"] == rows[truth])
    is_ok = np.asarray(rows["status"] == "ok")
    return {
        "right": proportion(right),
        "ok": proportion(is_ok),
        "right_when_ok": proportion(right[is_ok]),
    }


def _binned(rows: Table, column: str) -> Scores:
    inside = {
        f"{low} to {high}": (rows[column] >= low) & (rows[column] < high)
        for low, high in pairwise(BINS[column])
    }
    return {name: _rightness(rows[some], "curated") for name, some in inside.items()}


def _fr_types(rows: Table) -> Scores:
    """A galaxy that gets no type counts as wrong."""
    rows = rows[np.isin(rows["mirabest_fr"], ["FRI", "FRII"])]
    right = rows["fr_type"] == rows["mirabest_fr"]
    is_frii = rows["mirabest_fr"] == "FRII"
    is_faint = rows["peak_sigma"] < _FAINT_SIGMA
    return {
        "right": proportion(right),
        "faint_frii": proportion(right[is_frii & is_faint]),
        "faint_fri": proportion(right[~is_frii & is_faint]),
    }
