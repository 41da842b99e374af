"""From a recipe and data to the model folder of ``cutout``.

As for ``default``, one network is trained without each fold, to calibrate and to be scored, and the
one that ships is trained on everything.
"""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from catalogs import CLASSES
from export.assemble import onnx_of
from export.checkpoint import Checkpoint, Predictions
from export.examples import write_examples
from export.folder import card_fields, write_model
from export.graphs import sky_views
from export.graphs.frame import framed
from export.graphs.graph import network_in
from export.merge import member_of
from radioclf.model.card import WEIGHTS_FILE, Card
from radioclf.model.cnn import OnnxCnn
from radioclf.model.frame import frames_of
from radioclf.model.preprocessing import sky_view
from radioclf.model.trained_on import TrainedOn
from radioclf.system.threads import batched
from training.cutout.batches import FrameBatches
from training.data import griese
from training.data.specimens import views_of
from training.default import fit
from training.default.descent import Learner
from training.default.examples import RESOLVED_ARCSEC
from training.default.folders import checkpoints, fold_model
from training.default.models import DOUBT_LEVELS, LEAST_ARCSEC
from training.default.recipe import Recipe
from training.default.training_set import Targets, TrainingSet
from training.jobs.runner import run_jobs
from training.networks.own_view import answering
from training.networks.sky_views import sky_network

RECIPE = Recipe(steps=8000, batch=Recipe().batch | {"empty": 3})

_TEACHER_SHARE = 0.6
_DESCRIPTION = "One network that needs no source finder, trained on all five folds."


def build_cutout(
    recipe: Recipe, data: TrainingSet, ensemble: Path, work: Path, folder: Path, jobs: int
) -> None:
    """The networks of `ensemble` teach. Each fold's own model is left under `work`."""
    teacher = {"teacher": Card.load(ensemble).identity}
    design = fit.Design(
        {"architecture": "cutout", "preprocessing": sky_views.SKY_VIEWS} | teacher,
        (Learner("sky", sky_network, FrameBatches, recipe.width, recipe.steps),),
        partial(_taught, ensemble),
        answering,
        FrameBatches.as_found,
    )
    trained = {fold: Checkpoint(checkpoints(work, fold)) for fold in (*data.positions, None)}
    run_jobs([fit.job(design, recipe, data, k, one.folder) for k, one in trained.items()], jobs)

    some = data.examples[:: len(data.examples) // 250 + 1]
    examples = FrameBatches.as_found(one.specimen for one in some)
    networks = {fold: onnx_of([one], examples) for fold, one in trained.items()}
    training = {
        "data": trained[None].record["data"],
        "command": "python -m training.cutout.build",
        "recipe": asdict(recipe) | teacher,
    }
    held_out = {"fold_models_out_of_fold": _out_of_fold(networks, data)}
    fields = card_fields(sky_views.SKY_VIEWS, list(sky_view.SHAPE), training, held_out) | {
        "doubts": DOUBT_LEVELS,
        "resolved_arcsec": RESOLVED_ARCSEC,
        "least_arcsec": LEAST_ARCSEC,
    }
    for fold in data.positions:
        words = f"Trained without fold {fold}."
        seen = TrainedOn(data.without(fold).real_positions)
        write_model(fold_model(work, fold), networks[fold], words, seen, fields)
    write_model(folder, networks[None], _DESCRIPTION, trained[None].trained_on, fields)
    write_examples(folder)


def _taught(ensemble: Path, data: TrainingSet, held_out: int | None) -> Targets:
    """Mix into the labels the answers of the member that omits the same fold, or else of all."""
    networks = network_in((ensemble / WEIGHTS_FILE).read_bytes())
    teacher = OnnxCnn(networks if held_out is None else member_of(networks, held_out))
    targets = data.targets.copy()
    labels = targets[:, : len(CLASSES)]
    for rows in batched((n for n, one in enumerate(data.examples) if one.is_galaxy), 64):
        answers = teacher.run(views_of(data.examples[n].specimen for n in rows))["probabilities"]
        labels[rows] += _TEACHER_SHARE * (answers - labels[rows])
    return targets


def _out_of_fold(networks: dict[int | None, bytes], data: TrainingSet) -> Predictions:
    """Through the graph that ships, but for its calibration."""
    truth = []
    raw = []
    for fold, positions in data.positions.items():
        graph = framed(sky_views.FRAME_PIXELS)
        sky_views.add_network(graph, networks[fold])
        graph.add("probabilities = Identity(uncalibrated)")
        graph.give("probabilities", "classes")
        network = OnnxCnn(graph.serialised())
        own = set(positions)
        for some in batched((one for one in griese.training_galaxies() if one.position in own), 64):
            frames = frames_of([one.in_noise for one in some], sky_views.FRAME_PIXELS)
            raw.append(network.run(frames)["probabilities"])
            truth.append(griese.labels(some))
    return np.concatenate(truth), np.concatenate(raw, dtype=float)
