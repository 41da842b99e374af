"""The galaxy in each raw field, through the whole runtime, by a model that never saw it."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table, vstack

from catalogs import CLASSES, ma
from radioclf import Flag
from radioclf.model.metrics import proportion
from radioclf.sky.matching import SkyIndex
from training.data import griese
from training.data.fields import all_fields
from training.data.sky_tables import coordinates, table
from training.sky.results import at_centres, has

Scores = dict[str, Any]

BINS = {"flux_mjy": (0, 30, 100, 300, np.inf), "las_arcsec": (0, 20, 40, 80, np.inf)}


def scores(default: Path, fold_models: list[Path]) -> Scores:
    galaxies, fields = griese.training_galaxies(), all_fields()
    found = SkyIndex([one.position for one in galaxies]).nearest([one.centre for one in fields])
    # One field for each galaxy: the last, which is the widest.
    field_of = dict(sorted(zip(found.tolist(), fields, strict=True), key=lambda one: one[1].side))
    parts = []
    for fold, model in enumerate(fold_models):
        own = [row for row in field_of if row >= 0 and galaxies[row].fold == fold]
        parts.append(at_centres(model, [field_of[row] for row in own]))
        parts[-1]["truth"] = [CLASSES[galaxies[row].label] for row in own]
    curated = vstack(parts, metadata_conflicts="silent")
    outside = at_centres(default, [one for one, row in zip(fields, found, strict=True) if row < 0])
    both = vstack([curated, outside], join_type="inner", metadata_conflicts="silent")
    return {
        "has_artefact_or_no_class": proportion((both["label"] == "") | has(both, Flag.ARTEFACT)),
        "is_unfamiliar": proportion(has(both, Flag.UNFAMILIAR)),
        "is_indistinct": proportion(has(both, Flag.INDISTINCT)),
        "curated": _rightness(curated),
        **{f"curated_by_{column}": _binned(curated, column) for column in BINS},
        **_outside(outside),
    }


def _rightness(rows: Table) -> Scores:
    right, is_ok = np.asarray(rows["label"] == rows["truth"]), np.asarray(rows["status"] == "ok")
    return {
        "right": proportion(right),
        "ok": proportion(is_ok),
        "right_when_ok": proportion(right[is_ok]) if is_ok.any() else None,
    }


def _binned(rows: Table, column: str) -> Scores:
    return {
        f"{low} to {high}": _rightness(rows[(rows[column] >= low) & (rows[column] < high)])
        for low, high in pairwise(BINS[column])
    }


def _outside(rows: Table) -> Scores:
    """MiraBest's galaxies that the Griese set left out: mostly those that it was unsure of."""
    mirabest, others = table("mirabest_labels.csv"), ma.murg() + ma.mlrg()
    places = np.column_stack([rows["ra_deg"], rows["dec_deg"]])
    index = SkyIndex(coordinates(mirabest)).nearest(places)
    is_tailed = np.isin(mirabest["subclass"][index], ["WAT", "head-tail"])
    rows["truth"] = np.where(is_tailed, "Bent", mirabest["fr"][index])
    other = SkyIndex([source.position for source in others]).nearest(places)
    theirs = np.array([CLASSES[others[row].label] if row >= 0 else "" for row in other])
    has_class = (index >= 0) & np.isin(rows["truth"], CLASSES)
    return {
        "outside_against_mirabest": _rightness(rows[has_class]),
        "outside_agreed": _rightness(rows[has_class & (theirs == rows["truth"])]),
    }
