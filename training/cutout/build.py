"""Rebuild ``cutout`` from the public data: ``python -m training.cutout.build``.

The test set is not read.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from export import command
from export.workers import keep_off_gpu
from radioclf.model.card import Card, find_model
from radioclf.system.machine import usable_cores
from training.cutout.model import RECIPE, build_cutout
from training.data import samudre
from training.data.fields import all_fields
from training.default.folders import CUTOUT_WORK, MODELS, fold_model
from training.default.training_set import TrainingSet
from training.jobs.backend import training_pool
from training.validation.cutout import on_unseen_galaxies


def build(
    work: Annotated[Path, typer.Option(help="Where the checkpoints go.")] = CUTOUT_WORK,
    models: Annotated[Path, typer.Option(help="Where ensemble is, and cutout goes.")] = MODELS,
    steps: Annotated[int, typer.Option(min=2)] = RECIPE.steps,
    jobs: Annotated[
        int, typer.Option(min=1, help="Networks at once; 1 on a GPU.")
    ] = usable_cores(),
) -> None:
    """Train, export and calibrate. Run it again to go on from the checkpoints."""
    keep_off_gpu()
    ensemble = find_model(models / "ensemble")
    recipe = replace(RECIPE, steps=steps)
    with training_pool(usable_cores()) as pool:
        data = TrainingSet.of(recipe, samudre.with_curated(), all_fields(), pool.map)
    build_cutout(recipe, data, ensemble, work, models / "cutout", jobs)
    # The fold models are not shipped, so the card keeps what was measured with them.
    measured = on_unseen_galaxies([fold_model(work, fold) for fold in data.positions])
    card = Card.load(models / "cutout")
    replace(card, training=card.training | {"validation": measured}).save(models / "cutout")


if __name__ == "__main__":
    command.run(build)
