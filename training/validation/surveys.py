"""How far labels carry to other surveys. No image of theirs has a label."""

import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from astropy.table import Table, vstack
from scipy import ndimage

import catalogs
from radioclf import Classifier, Flag
from radioclf.images import resample
from radioclf.model.metrics import proportion
from radioclf.sky.beam import FWHM_PER_SIGMA, Beam
from radioclf.sky.survey import FIRST, LOTSS, NVSS, Survey
from radioclf.status import rules_out_trust
from training.data.fields import SkyField, cutouts
from training.sky.results import at_centres, by_blind_model

_BEAMS = (LOTSS, Survey("", Beam(9, 9), 1.5), Survey("", Beam(15, 15), 2.5), NVSS)


def scores(models: list[Path], fields: list[SkyField]) -> dict[str, Any]:
    folder = catalogs.root() / "other_surveys"
    return {
        "vlass_epochs": _epochs(models[-1], folder),
        "moved_to_beam": _moved(models, fields),
    }


def _would_be_ok(rows: Table) -> np.ndarray:
    """But for its survey."""
    return np.array(
        [
            label
            and not rules_out_trust(set(flags.split()) - {Flag.OTHER_SURVEY}, label == "Compact")
            for label, flags in zip(rows["label"].tolist(), rows["flags"].tolist(), strict=True)
        ],
        bool,
    )


def _epochs(model: Path, folder: Path) -> dict[str, Any]:
    by_source = defaultdict(list)
    for path in sorted((folder / "vlass").iterdir()):
        by_source[path.name.partition("_")[0]].append(path)
    one, other = (
        Classifier(model).classify_images(epoch).table.filled(0)
        for epoch in zip(*by_source.values(), strict=True)
    )
    is_same = one["label"] == other["label"]
    is_ok = _would_be_ok(one) & _would_be_ok(other)
    return {
        "same_label": proportion(is_same[(one["label"] != "") | (other["label"] != "")]),
        "ok_in_both": proportion(is_ok),
        "same_when_ok": proportion(is_same[is_ok]),
    }


def _moved(models: list[Path], fields: list[SkyField]) -> dict[str, Any]:
    """Compare `ok` FIRST galaxies with their copies in a wider beam, and in fresh noise of it."""
    random = np.random.default_rng(0)
    parts = defaultdict(list)
    for model, own in by_blind_model(models, [f for f in fields if f.side == FIRST.cutout_pixels]):
        rows = at_centres(model, own)
        kept = np.flatnonzero(rows["status"] == "ok")
        for survey in _BEAMS if len(kept) else ():
            with tempfile.TemporaryDirectory() as folder:
                copies = [_copy(own[n], survey, Path(folder, f"{n}.fits"), random) for n in kept]
                parts[survey].append(at_centres(model, copies))
            parts[survey][-1]["original"] = rows["label"][kept]
    found = {}
    for survey, some in parts.items():
        rows = vstack(some, metadata_conflicts="silent")
        is_same = rows["label"] == rows["original"]
        is_ok = _would_be_ok(rows)
        found[f"{survey.beam_arcsec:g} arcsec"] = {
            "same_label": proportion(is_same),
            "ok": proportion(is_ok),
            "same_when_ok": proportion(is_same[is_ok]),
        }
    return found


def _copy(field: SkyField, survey: Survey, path: Path, random: np.random.Generator) -> SkyField:
    (cutout,) = cutouts([field])
    header = field.read()[1]
    wider = replace(
        survey, pixel_arcsec=FIRST.pixel_arcsec * survey.beam_arcsec / FIRST.beam_arcsec
    )
    moved = resample.to_round_beam(cutout, wider)
    noise = ndimage.gaussian_filter(
        random.normal(size=moved.pixels.shape), 3 / FWHM_PER_SIGMA / 2**0.5
    )
    degrees = wider.pixel_arcsec / 3600
    side = len(noise)
    header.update(CDELT1=-degrees, CDELT2=degrees, CRPIX1=side / 2 + 0.5, CRPIX2=side / 2 + 0.5)
    header.update(SURVEY="copy", BMAJ=3 * degrees, BMIN=3 * degrees)
    fits.writeto(path, (moved.pixels + noise * cutout.rms / noise.std()).astype("f"), header)
    return SkyField(path, field.centre, side)
