"""Rebuild ``default`` and ``ensemble`` from the public data: ``python -m training.build``.

The test set is not read.
"""

from pathlib import Path
from typing import Annotated

import typer

from export import command
from export.workers import keep_off_gpu
from radioclf.system.machine import usable_cores
from training.data import samudre
from training.data.fields import all_fields
from training.default.folders import MODELS, WORK
from training.default.models import build_models
from training.default.recipe import Recipe
from training.default.training_set import TrainingSet
from training.jobs.backend import training_pool


def build(
    work: Annotated[Path, typer.Option(help="Where the checkpoints go.")] = WORK,
    models: Annotated[Path, typer.Option(help="Where the two models go.")] = MODELS,
    steps: Annotated[
        int, typer.Option(min=6, help="Scales every network's training.")
    ] = Recipe.steps,
    jobs: Annotated[
        int, typer.Option(min=1, help="Networks at once; 1 on a GPU.")
    ] = usable_cores(),
) -> None:
    """Train, export and calibrate. Run it again to go on from the checkpoints."""
    keep_off_gpu()
    recipe = Recipe().scaled(steps)
    with training_pool(usable_cores()) as pool:
        data = TrainingSet.of(recipe, samudre.with_curated(), all_fields(), pool.map)
    build_models(recipe, data, work, models, jobs)


if __name__ == "__main__":
    command.run(build)
