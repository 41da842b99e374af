"""``cutout`` as ``--labels-only`` runs it: on galaxies that it never saw, and on the other sky."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table

from catalogs import CLASSES, POINT_LIKE
from radioclf import Classifier, Flag
from radioclf.model import metrics
from radioclf.model.metrics import proportion
from radioclf.model.model import Model
from radioclf.model.model_input import ModelInput
from radioclf.sky.matching import SkyIndex
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST
from radioclf.system.threads import batched
from training.data import griese
from training.data.fields import SkyField, all_fields
from training.data.sky_tables import coordinates, table
from training.sky import results
from training.validation.blind import UNRESOLVED_ARCSEC
from training.validation.trials import ODDITIES, Trial

Scores = dict[str, Any]

OFFSET_ARCSEC = 5

# A place is empty if the FIRST catalogue has no row so near, and the field's galaxy is far off.
_EMPTY_ARCSEC = 30
_PLACES_PER_FIELD = 10


def on_unseen_galaxies(fold_models: list[Path]) -> Scores:
    """Each galaxy is classified by the model that was trained without its fold."""
    return _labelled_images(fold_models) | _raw_images(fold_models)


def on_the_sky(model: Path, fields: list[SkyField]) -> Scores:
    """Empty places, the catalogue's rows, and shapes that are planted in the fields."""
    classifier = Classifier(model, images=[field.path for field in fields], labels_only=True)
    centres = SkyIndex([field.centre for field in fields])
    catalogue = table("components.csv")
    empty = results.classified(classifier, _empty_places(fields, catalogue, centres))
    rows = results.classified(classifier, catalogue["ra", "dec", "Maj", "p(S)"])
    is_point = (rows["Maj"] < UNRESOLVED_ARCSEC) & ~results.has(rows, Flag.PARTLY_BLANK)
    points = rows[results.lone_rows(rows, centres) & is_point]
    return {
        "empty_is_ok": proportion(empty["status"] == "ok"),
        "empty_is_no_source": proportion(empty["status"] == "no_source"),
        "likely_sidelobe_is_ok": proportion(rows["status"][rows["p(S)"] >= 0.5] == "ok"),
        "lone_point_is_no_source": proportion(points["status"] == "no_source"),
        "lone_point_is_ok_compact": proportion(
            (points["status"] == "ok") & np.isin(points["label"], POINT_LIKE)
        ),
        **_oddities(model, fields),
    }


def _labelled_images(fold_models: list[Path]) -> Scores:
    galaxies = griese.training_galaxies()
    folds = np.array([galaxy.fold for galaxy in galaxies])
    turns = np.exp(2j * np.pi * np.random.default_rng(0).random(len(galaxies)))
    centred, missed = np.empty((2, len(galaxies), len(CLASSES)))
    for fold, model in enumerate(map(Model, fold_models)):
        for rows in batched(np.flatnonzero(folds == fold).tolist(), 32):
            some = [galaxies[row] for row in rows]
            centred[rows] = griese.predict(model, some)
            missed[rows] = _off_centre(model, some, turns[rows])
    truth = griese.labels(galaxies)
    return {
        "out_of_fold": metrics.summary(truth, centred, CLASSES),
        "off_centre": metrics.summary(truth, missed, CLASSES),
    }


def _off_centre(
    model: Model, galaxies: Sequence[griese.Galaxy], turns: np.ndarray
) -> metrics.Probabilities:
    steps = turns * OFFSET_ARCSEC / FIRST.pixel_arcsec
    images = (galaxy.in_noise for galaxy in galaxies)
    moved = (
        replace(one, centre=one.centre + step) for one, step in zip(images, steps, strict=True)
    )
    return model.classify(list(map(ModelInput, moved))).probabilities


def _raw_images(fold_models: list[Path]) -> Scores:
    """A galaxy that gets no label counts as wrong."""
    galaxies = griese.training_galaxies()
    index = SkyIndex([galaxy.position for galaxy in galaxies])
    curated = [field for field in all_fields() if index.nearest(field.centre)[0] >= 0]
    outcomes: dict[str, list[bool]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for model, fields in results.by_blind_model(fold_models, curated):
            classifier = Classifier(model, labels_only=True)
            for seed, field in enumerate(fields):
                truth = CLASSES[galaxies[index.nearest(field.centre)[0]].label]
                trial = Trial(field, classifier, Path(scratch), seed)
                for name, values in _on_the_galaxy(trial, truth).items():
                    outcomes.setdefault(name, []).extend(values)
    return {"raw": {name: proportion(values) for name, values in outcomes.items()}}


def _on_the_galaxy(trial: Trial, truth: str) -> dict[str, list[bool]]:
    is_right = trial.plain.label == truth
    is_ok = trial.plain.status == "ok"
    lobes = trial.on_each_lobe() if truth == "FRII" else []
    return {
        "right": [is_right],
        "ok": [is_ok],
        "right_when_ok": [is_right] if is_ok else [],
        "no_source": [trial.plain.status == "no_source"],
        "right_off_centre": [r.label == truth for r in trial.off_centre(OFFSET_ARCSEC, 1)],
        "lobe_is_ok_compact": [r.status == "ok" and r.label in POINT_LIKE for r in lobes],
    }


def _empty_places(fields: list[SkyField], catalogue: Table, centres: SkyIndex) -> Table:
    random = np.random.default_rng(0)
    places: list[Position] = []
    for field in fields:
        # A blank rim would keep a place from being ok, and so flatter the model.
        reach = (field.side / 2 - 35) * FIRST.pixel_arcsec
        steps = random.uniform(-reach, reach, (_PLACES_PER_FIELD, 2)) @ (1, 1j)
        places += map(field.centre.moved, steps.tolist())
    is_empty = SkyIndex(coordinates(catalogue)).nearest(places, _EMPTY_ARCSEC) < 0
    is_empty &= centres.nearest(places, results.BLIND_ARCSEC) < 0
    return Table(np.array(places)[is_empty], names=("ra", "dec"))


def _oddities(model: Path, fields: list[SkyField]) -> Scores:
    classifier = Classifier(model, labels_only=True)
    is_ok: list[bool] = []
    with tempfile.TemporaryDirectory() as scratch:
        for seed, field in enumerate(fields[::4]):
            trial = Trial(field, classifier, Path(scratch), seed)
            is_ok += (r.status == "ok" for shape in ODDITIES for r in trial.with_oddity(shape))
    return {"oddity_is_ok": proportion(is_ok)}
