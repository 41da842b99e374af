"""Total fluxes and limits, against Ma et al.'s NVSS fluxes and MiraBest's sizes."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table, vstack

import catalogs
from catalogs import ma
from radioclf import Classifier, compare
from radioclf.model.metrics import proportion
from radioclf.sky.matching import SkyIndex
from training.data.fields import SkyField
from training.data.sky_tables import coordinates
from training.sky.results import by_blind_model, classifier_on

Scores = dict[str, Any]

_CLOSE = 0.2
_LARGE_ARCSEC = 60
_LOW = 0.7
_WHOLE = 0.9


def scores(models: list[Path], fields: list[SkyField], mirabest: Table) -> Scores:
    """Every galaxy that Ma et al. list is scored once, by a model that never saw it."""
    fluxes = ma.nvss_fluxes()
    listed = SkyIndex(list(fluxes))
    own = {listed.nearest(one.centre)[0]: one for one in sorted(fields, key=lambda f: f.side)}
    own.pop(-1, None)
    flux_of = dict(zip(own.values(), np.array(list(fluxes.values()))[list(own)], strict=True))

    parts = defaultdict(list)
    for model, some in by_blind_model(models, list(flux_of)):
        known = Table(rows=[one.centre for one in some], names=("ra", "dec"))
        known["ma_mjy"] = [flux_of[one] for one in some]
        row = SkyIndex(coordinates(mirabest)).nearest([one.centre for one in some])
        known["published"] = np.where(row >= 0, mirabest["size_arcsec"][row], 0)
        results = Classifier(model).classify_images([one.path for one in some])
        compared = compare(results, images=catalogs.root() / "other_surveys" / "nvss")
        given = classifier_on(some, model).classify_catalogue(known, flux="ma_mjy")
        for name, one in {"first": results, "nvss": compared, "given": given}.items():
            one.table.update(known["ma_mjy", "published"])
            parts[name].append(one.table)
    return {
        "first": _limits(_stacked(parts["first"])),
        "nvss": _totals(_stacked(parts["nvss"])),
        "given": _extents(_stacked(parts["given"])),
    }


def _stacked(tables: list[Table]) -> Table:
    rows = vstack(tables, metadata_conflicts="silent").filled(0)
    return rows[rows["flux_mjy"] > 0]


def _limits(rows: Table) -> Scores:
    ok = rows[rows["status"] == "ok"]
    share = ok["flux_mjy"] / ok["ma_mjy"]
    is_marked = ok["flux_is_limit"]
    return {
        "ok_is_low": proportion(share < _LOW),
        "unmarked_is_low": proportion(share[~is_marked] < _LOW),
        "marked_is_whole": proportion(share[is_marked] > _WHOLE),
        "whole_is_marked": proportion(is_marked[share > _WHOLE]),
    } | _extents(rows)


def _totals(rows: Table) -> Scores:
    """Flagged rows count too."""
    rows = rows[rows["compared_image"] != ""]
    ratios = rows["total_flux_mjy"] / rows["ma_mjy"]
    is_close = abs(ratios - 1) <= _CLOSE
    return {
        "within_20_percent": proportion(is_close),
        "over_60_arcsec": proportion(is_close[rows["las_arcsec"] > _LARGE_ARCSEC]),
        "without_nvss": proportion(abs(rows["flux_mjy"] / rows["ma_mjy"] - 1) <= _CLOSE),
        "flagged": proportion(rows["compared_flags"] != ""),
        "median_ratio": round(float(np.median(ratios)), 3),
    } | _extents(rows)


def _extents(rows: Table) -> Scores:
    is_large = np.maximum(rows["published"], rows["las_arcsec"]) > _LARGE_ARCSEC
    is_ok_compact = (rows["status"] == "ok") & (rows["label"] == "Compact")
    sized = rows[rows["published"] > 0]
    share = sized["las_arcsec"] / sized["published"]
    return {
        "large_is_ok_compact": proportion(is_ok_compact[is_large]),
        "half_size_is_marked": proportion(sized["size_is_limit"][share < 0.5]),
        "whole_size_is_marked": proportion(sized["size_is_limit"][share > _WHOLE]),
    }
