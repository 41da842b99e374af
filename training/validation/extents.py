"""Whether galaxies are found whole, against the extents of Miraghaei & Best (2017)."""

from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table, vstack

from catalogs import POINT_LIKE
from radioclf import Flag
from radioclf.model.metrics import proportion
from radioclf.sky.matching import SkyIndex
from training.data import griese
from training.data.fields import SkyField
from training.data.sky_tables import coordinates
from training.sky.results import at_centres, has


def scores(models: list[Path], fields: list[SkyField], galaxies: Table) -> dict[str, Any]:
    """`models` are those of the folds, and then one for galaxies that no fold holds."""
    rows = classified(models, fields, galaxies)
    published, is_ok = rows["published"], rows["status"] == "ok"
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


def classified(models: list[Path], fields: list[SkyField], galaxies: Table) -> Table:
    """Each galaxy in its widest field, by a model that never saw it."""
    fields = sorted(fields, key=lambda field: field.side)
    found = SkyIndex(coordinates(galaxies)).nearest([field.centre for field in fields])
    field_of = {row: field for row, field in zip(found.tolist(), fields, strict=True) if row >= 0}
    known = griese.training_galaxies()
    match = SkyIndex([one.position for one in known]).nearest(coordinates(galaxies))
    parts = []
    for number, model in enumerate(models):
        own = [r for r in field_of if (known[match[r]].fold if match[r] >= 0 else 5) == number]
        if own:
            parts.append(at_centres(model, [field_of[row] for row in own]))
            parts[-1]["published"] = galaxies["size_arcsec"][own]
    return vstack(parts, metadata_conflicts="silent")
