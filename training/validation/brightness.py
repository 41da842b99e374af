"""Whether a label follows the shape alone: bright galaxies, dimmed into real noise."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from astropy.table import Table, vstack

from catalogs import POINT_LIKE
from radioclf import Flag
from radioclf.model.metrics import proportion
from training.data.fields import SkyField, cutouts
from training.sky.copies import blank_skies, dimmed
from training.sky.results import at_centres, by_blind_model, has, peak_sigmas, shapeless

SIGMAS = (60, 30, 15)

_BRIGHT_SIGMA = 80
_FAINT_SIGMAS = (20, 12, 8, 6)


def scores(models: list[Path], fields: list[SkyField]) -> dict[str, Any]:
    """Compare each copy with its original, which needs no labels."""
    copies = dimmed_copies(models, fields)
    is_ok = copies["status"] == "ok"
    is_same = copies["label"] == copies["original"]
    is_resolved = ~np.isin(copies["label"], POINT_LIKE)
    found = {
        "ok_is_other_class": proportion(~is_same[is_ok]),
        "ok_is_other_resolved_class": proportion((~is_same & is_resolved)[is_ok]),
    }
    for sigma in SIGMAS:
        at = copies["sigma"] == sigma
        found[f"at_{sigma}_sigma"] = {
            "ok": proportion(is_ok[at]),
            "same_class": proportion(is_same[at]),
            "same_class_when_ok": proportion(is_same[at & is_ok]),
            "frii_is_frii": proportion(is_same[at & (copies["original"] == "FRII")]),
        }
    return found


def unclassified(models: list[Path], fields: list[SkyField]) -> dict[str, Any]:
    """How often a faint copy's class would be right, where it is published and where it is not."""
    copies = dimmed_copies(models, fields, _FAINT_SIGMAS)
    copies = copies[~np.isin(copies["label"], ["", *POINT_LIKE]) & ~has(copies, Flag.ARTEFACT)]
    is_withheld = shapeless(copies)
    is_same = copies["label"] == copies["original"]
    is_frii = copies["label"] == "FRII"
    return {
        f"{name}_{fate}_is_right": proportion(is_same[kind & where])
        for name, kind in (("frii", is_frii), ("fri_or_bent", ~is_frii))
        for fate, where in (("withheld", is_withheld), ("published", ~is_withheld))
    }


def dimmed_copies(
    models: list[Path], fields: list[SkyField], sigmas: tuple[int, ...] = SIGMAS
) -> Table:
    """Classify copies of the bright `ok` galaxies, with their peaks at each of `sigmas`."""
    blanks = blank_skies(cutouts(fields))
    random = np.random.default_rng(0)
    parts = []
    for model, own in by_blind_model(models, fields):
        rows = at_centres(model, own)
        bright = np.flatnonzero((rows["status"] == "ok") & (peak_sigmas(rows) > _BRIGHT_SIGMA))
        with tempfile.TemporaryDirectory() as folder:
            copies = []
            for row in bright:
                (cutout,) = cutouts([own[row]])
                header = own[row].read()[1]
                for sigma in sigmas:
                    factor = sigma / peak_sigmas(rows)[row]
                    copy = dimmed(cutout, factor, blanks[random.integers(len(blanks))])
                    fits.writeto(path := Path(folder, f"{row}-{sigma}.fits"), copy.pixels, header)
                    copies.append(SkyField(path, own[row].centre, own[row].side))
            if copies:
                parts.append(at_centres(model, copies))
                parts[-1]["sigma"] = np.tile(sigmas, len(bright))
                parts[-1]["original"] = rows["label"][bright].repeat(len(sigmas))
    return vstack(parts, metadata_conflicts="silent")
