"""Whether the true hosts are found. The unrelated objects round them are simulated."""

from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table

from radioclf import Flag, hosts
from radioclf.model.metrics import proportion
from radioclf.sky.matching import SkyIndex, arcsec_between
from radioclf.sky.positions import Position
from training.data.fields import SkyField
from training.data.sky_tables import coordinates, published_size, table
from training.sky import results
from training.sky.cores import on_hosts
from training.sky.results import has

DENSITY_A_SQUARE_DEGREE = 10_000

_SIDE_ARCSEC = 400
_DRAWS = 5
_STRAYS = 8


def scores(model: Path, fields: list[SkyField]) -> dict[str, Any]:
    true = [cutout.position for cutout in on_hosts(fields)]
    classifier = results.classifier_on(fields, model)
    random = np.random.default_rng(0)
    found = classifier.classify_catalogue(Table(rows=true, names=("ra", "dec")))
    rows = found.table.filled(0)
    to_core, to_centre = (
        arcsec_between(np.column_stack([rows[f"{name}_ra_deg"], rows[f"{name}_dec_deg"]]), true)
        for name in ("core", "source")
    )
    draws = [hosts(found, _with_neighbours(true, random)).table.filled(0) for _ in range(_DRAWS)]
    is_right = np.concatenate([one["host_id"] == np.arange(len(true)).astype(str) for one in draws])
    chances = np.concatenate([one["host_p"] for one in draws])
    is_mirabest = np.array([published_size(position) > 0 for position in true])

    steps = random.uniform(15, 60, (len(true), _STRAYS)) * 1j ** (
        4 * random.random((len(true), _STRAYS))
    )
    strays = np.array([at.moved(step) for at, own in zip(true, steps, strict=True) for step in own])
    catalogue = table("components.csv")
    strays = strays[SkyIndex(coordinates(catalogue)).nearest(strays, 6) < 0]
    beside = results.classified(classifier, Table(strays, names=("ra", "dec")))
    is_part = (SkyIndex(true).nearest(coordinates(catalogue), 60) >= 0) & (catalogue["p(S)"] < 0.5)
    parts = results.classified(classifier, catalogue["ra", "dec"][is_part])
    return {
        "core_within_3_arcsec": proportion(to_core < 3),
        "mirabest_core_within_3_arcsec": proportion(to_core[is_mirabest] < 3),
        "centre_within_3_arcsec": proportion(to_centre < 3),
        "core_within_its_error": proportion(to_core < rows["core_err_arcsec"]),
        "right_host": proportion(is_right),
        "is_likely": proportion(chances > 0.8),
        "right_when_likely": proportion(is_right[chances > 0.8]),
        "stray_position_is_ok": proportion(beside["status"] == "ok"),
        "host_is_off_centre": proportion(has(rows, Flag.OFF_CENTRE)),
        "catalogue_row_is_off_centre": proportion(has(parts, Flag.OFF_CENTRE)),
    }


def _with_neighbours(true: list[Position], random: np.random.Generator) -> Table:
    """The hosts come first, so that each one's id is its source's row."""
    objects = list(true)
    for host in true:
        count = random.poisson(DENSITY_A_SQUARE_DEGREE * (_SIDE_ARCSEC / 3600) ** 2)
        objects += map(host.moved, _SIDE_ARCSEC * (random.random((count, 2)) - 0.5) @ (1, 1j))
    return Table([range(len(objects)), *np.transpose(objects)], names=("id", "ra", "dec"))
