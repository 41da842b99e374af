"""From a recipe and data to the model folders of ``default`` and ``ensemble``.

One model is trained without each fold, and one on everything. The former give the out-of-fold
predictions that calibrate both models, and together they are ``ensemble``. The last is ``default``.
"""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from export.assemble import onnx_of
from export.checkpoint import Checkpoint, Predictions, Record
from export.folder import card_fields, write_model
from export.merge import member_of
from radioclf.model.cnn import OnnxCnn
from radioclf.model.preprocessing.steps import TWO_VIEWS
from radioclf.status import Flag
from training.data.specimens import views_of
from training.default import fit
from training.default.batches import Batches, SkyBatches
from training.default.descent import Learner
from training.default.examples import RESOLVED_ARCSEC
from training.default.folders import checkpoints
from training.default.recipe import Recipe
from training.default.training_set import Targets, TrainingSet
from training.jobs.runner import run_jobs
from training.networks.own_view import small_network
from training.networks.sky_views import sky_network
from training.networks.two_views import two_opinions

# A row that is taken for an artefact leaves every count, so that takes the most evidence.
DOUBT_LEVELS = {Flag.ARTEFACT: 0.7, Flag.MARGINAL: 0.12, Flag.INDISTINCT: 0.5, Flag.UNFAMILIAR: 0.5}
# Two beams can show a double, but a jet or a bend takes more.
LEAST_ARCSEC = {"FRI": 15, "Bent": 20}
# This gains as much on the folds as showing every source four ways, at under half the cost.
MIRROR_BELOW = 0.6


def design_of(recipe: Recipe) -> fit.Design:
    learners = (
        Learner("own", small_network, Batches, recipe.width, recipe.steps),
        Learner("sky", sky_network, SkyBatches, recipe.sky_width, recipe.sky_steps),
    )
    settings = {"architecture": "default", "preprocessing": TWO_VIEWS}
    return fit.Design(settings, learners, _label_sets, two_opinions, views_of)


def _label_sets(data: TrainingSet, _held_out: int | None) -> Targets:
    return data.label_sets()


def build_models(recipe: Recipe, data: TrainingSet, work: Path, models: Path, jobs: int) -> None:
    folders = {fold: checkpoints(work, fold) for fold in (*data.positions, None)}
    design = design_of(recipe)
    run_jobs([fit.job(design, recipe, data, k, folder) for k, folder in folders.items()], jobs)
    *members, whole = map(Checkpoint, folders.values())
    examples = views_of(one.specimen for one in data.examples[:: len(data.examples) // 250 + 1])
    default = onnx_of([whole], examples)
    ensemble = onnx_of(members, examples)
    fields = _card_fields(recipe, whole, _out_of_fold(ensemble, data))
    for name, weights, description in (
        ("default", default, "Two views of each source, trained on all five folds."),
        ("ensemble", ensemble, "The mean of the five fold models, which is slower."),
    ):
        write_model(models / name, weights, description, whole.trained_on, fields)


def _out_of_fold(ensemble: bytes, data: TrainingSet) -> Predictions:
    truth = []
    raw = []
    for number, fold in enumerate(data.positions):
        network = OnnxCnn(member_of(ensemble, number))
        valid = data.as_published(fold)
        inputs = views_of(one.specimen for one in valid)
        raw.append(network.run(inputs, MIRROR_BELOW)["probabilities"])
        truth += [one.target.label for one in valid]
    return np.array(truth), np.concatenate(raw, dtype=float)


def _card_fields(recipe: Recipe, whole: Checkpoint, out_of_fold: Predictions) -> Record:
    training = {
        "data": whole.record["data"],
        "command": "python -m training.build",
        "recipe": asdict(recipe),
    }
    held_out = {"fold_models_out_of_fold": out_of_fold}
    return card_fields(TWO_VIEWS, whole.input_shape, training, held_out) | {
        "doubts": DOUBT_LEVELS,
        "resolved_arcsec": RESOLVED_ARCSEC,
        "least_arcsec": LEAST_ARCSEC,
        "mirror_below": MIRROR_BELOW,
    }
