"""Whether the answer holds when a raw field is turned, asked off centre or planted with sources."""

import tempfile
from pathlib import Path
from typing import Any

from catalogs import CLASSES, POINT_LIKE
from radioclf import Classifier, Flag
from radioclf.model.metrics import proportion
from radioclf.sky.matching import SkyIndex
from training.data import griese
from training.data.fields import fields_of, is_set_aside
from training.validation.trials import ODDITIES, Trial

OFFSET_ARCSEC = 15


def scores(fold_models: list[Path]) -> dict[str, Any]:
    classifiers = list(map(Classifier, fold_models))
    galaxies = griese.training_galaxies()
    index = SkyIndex([galaxy.position for galaxy in galaxies])
    outcomes: dict[str, list[bool]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for seed, field in enumerate(fields_of("first_raw")):
            galaxy = galaxies[index.nearest(field.centre)[0]]
            classifier = classifiers[galaxy.fold or 0]
            trial = Trial(field, classifier, Path(scratch), seed)
            found = _on_the_galaxy(trial, galaxy, classifier)
            if is_set_aside(*field.centre) and trial.plain.label:
                found |= _planted(trial)
            for name, values in found.items():
                outcomes.setdefault(name, []).extend(values)
    return {name: proportion(values) for name, values in outcomes.items()}


def _on_the_galaxy(
    trial: Trial, galaxy: griese.Galaxy, classifier: Classifier
) -> dict[str, list[bool]]:
    label = trial.plain.label
    truth = CLASSES[galaxy.label]
    clipped = CLASSES[griese.predict(classifier.model, [galaxy]).argmax()]
    lobes = trial.on_each_lobe() if truth == "FRII" else []
    return {
        "right": [label == truth],
        "right_off_centre": [r.label == truth for r in trial.off_centre(OFFSET_ARCSEC)],
        "agrees_with_griese_image": [label == clipped],
        "changed_by_turn_or_mirror": [r.label != label for r in trial.turned_and_mirrored()],
        "changed_by_other_angle": [r.label != label for r in trial.rotated()],
        "lobe_is_ok_compact": [r.status == "ok" and r.label in POINT_LIKE for r in lobes],
    }


def _planted(trial: Trial) -> dict[str, list[bool]]:
    outcomes = {
        "empty_is_no_source": [r.status == "no_source" for r in trial.on_empty_sky()],
        "faint_point_is_compact": [r.label in POINT_LIKE for r in trial.on_empty_sky(1.2)],
    }
    for shape in ODDITIES:
        results = list(trial.with_oddity(shape))
        outcomes[f"{shape}_is_unfamiliar"] = [Flag.UNFAMILIAR in r.flags for r in results]
        outcomes[f"{shape}_is_ok"] = [r.status == "ok" for r in results]
    return outcomes
