"""The five members of ``ensemble`` as models of their own, each blind to one fold."""

import hashlib
from dataclasses import replace
from pathlib import Path

from export.graphs.graph import network_in
from export.merge import member_of
from radioclf.model.card import WEIGHTS_FILE, Card
from radioclf.model.trained_on import TrainedOn
from training.data import griese, samudre
from training.default.folders import fold_model


def fold_models(ensemble: Path, work: Path, folds: range = griese.FOLDS) -> list[Path]:
    """Writes a model folder for each fold under `work`."""
    card = Card.load(ensemble)
    networks = network_in((ensemble / WEIGHTS_FILE).read_bytes())
    everything = TrainedOn.load(ensemble).positions
    folders = [fold_model(work, fold) for fold in folds]
    for fold, folder in zip(folds, folders, strict=True):
        folder.mkdir(parents=True, exist_ok=True)
        weights = member_of(networks, fold)
        (folder / WEIGHTS_FILE).write_bytes(weights)
        unseen = TrainedOn([one.position for one in samudre.with_curated() if one.fold == fold])
        TrainedOn(everything[~unseen.has(everything, 0)]).save(folder)
        digest = hashlib.sha256(weights).hexdigest()
        words = f"Trained without fold {fold}."
        own = replace(card, name=folder.name, description=words, reference=None)
        replace(own, sha256=digest, version="").save(folder)
    return folders
