"""Rebuild the shipped models from the public data: ``python -m training.build``.

Six networks are trained by one recipe: one without each fold, and one on everything. The first
five give the out-of-fold predictions that calibrate both models, and together they are
``ensemble``. The sixth is ``default``. The test set is not read.
"""

import logging
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from export.calibration import choose_threshold, fit_calibration, threshold_table
from export.ensembles import averaged
from export.folder import write_model
from export.onnx import convert
from radioclf import metrics, views
from radioclf.machine import usable_cores
from radioclf.model import calibrate
from radioclf.runtime import open_session
from training.fit import fit
from training.folders import MODELS, WORK, checkpoints, fold_model
from training.griese import FOLDS, labels, training_galaxies
from training.recipe import Recipe

# Each network sees a view and its half turn. All four mirror images validated no better.
MIRRORS = ((), (2, 3))
TRAINING_DATA = {
    "data": "The 1,758 training sources of Griese, Kummer & Rustige (doi:10.5281/zenodo.7120632, "
    "MIT), labelled by the authors of MiraBest, CoNFIG, FRICAT, FRIICAT, FR0CAT and Proctor 2011. "
    "Augmented with noise from the raw MiraBest and FR-DEEP fields, and simulated point sources.",
    "terms": "FIRST pixels are copyright University of California, for scholarly, educational and "
    "private non-commercial use (Becker, White & Helfand 1995).",
    "command": "python -m training.build",
}


def build(
    work: Annotated[Path, typer.Option(help="Checkpoints and fold models.")] = WORK,
    models: Annotated[Path, typer.Option(help="Where the two models go.")] = MODELS,
    steps: Annotated[int, typer.Option(min=2)] = Recipe.steps,
    jobs: Annotated[
        int, typer.Option(min=1, help="Networks at once; 1 on a GPU.")
    ] = usable_cores(),
) -> None:
    """Train, export and calibrate. Run it again to go on from the checkpoints."""
    recipe = Recipe(steps=steps)
    _train_all(recipe, work, jobs)
    *members, whole = (fit(recipe, fold, checkpoints(work, fold)) for fold in (*FOLDS, None))

    galaxies = training_galaxies()
    inputs = np.stack([views.posed_views(galaxy.emission) for galaxy in galaxies])
    truth = labels(galaxies)
    folds = np.array([galaxy.fold for galaxy in galaxies])
    examples = inputs[::7]

    fold_weights = [convert(averaged([member], MIRRORS), examples) for member in members]
    raw = np.empty((len(truth), 4))
    for fold, weights in enumerate(fold_weights):
        session = open_session(weights, gpu=False, threads=usable_cores())
        raw[folds == fold] = session.run(None, {"inputs": inputs[folds == fold]})[0]
    calibration = fit_calibration(truth, raw)
    calibrated = calibrate(raw, **calibration)
    threshold = choose_threshold(truth, calibrated)
    card: dict[str, Any] = {
        "input_shape": list(views.SHAPE),
        "preprocessing": "posed-views-1",
        "calibration": calibration,
        "threshold": threshold,
        "threshold_table": threshold_table(truth, calibrated, threshold),
        "training": TRAINING_DATA | {"recipe": asdict(recipe)},
        "scores": {"fold_models_out_of_fold": metrics.summary(truth, calibrated)},
    }

    for fold, weights in enumerate(fold_weights):
        write_model(fold_model(work, fold), weights, f"Trained without fold {fold}.", **card)
    about = "One network, trained on all five folds."
    write_model(models / "default", convert(averaged([whole], MIRRORS), examples), about, **card)
    about = "The mean of the five fold networks. About five times slower than default."
    write_model(models / "ensemble", convert(averaged(members, MIRRORS), examples), about, **card)


def _train_all(recipe: Recipe, work: Path, jobs: int) -> None:
    """A network this small trains faster on one core than it would on a share of several."""
    threads = str(max(1, usable_cores() // jobs))
    os.environ.update(
        TF_NUM_INTRAOP_THREADS=threads,
        TF_NUM_INTEROP_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
        # Without these, glibc hands each step's tensors back to the kernel.
        MALLOC_MMAP_THRESHOLD_="2000000000",
        MALLOC_TRIM_THRESHOLD_="4000000000",
    )
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        for job in [pool.submit(_train, recipe, work, fold) for fold in (*FOLDS, None)]:
            job.result()


def _train(recipe: Recipe, work: Path, fold: int | None) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X", force=True)
    logging.getLogger("training").setLevel(logging.INFO)
    fit(recipe, fold, checkpoints(work, fold))


if __name__ == "__main__":
    typer.run(build)
