"""The dissertation's six pairs of a baseline and its GFNN."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import keras

from export.checkpoint import Record
from training.fatehi import images, networks
from training.fatehi.networks import FAMILIES, TASKS
from training.fatehi.race import Contender, race
from training.jobs.backend import start_afresh
from training.jobs.runner import Job

PAIRS = {f"{task}-{family}": (task, family) for task in TASKS for family in FAMILIES}

# For both of a pair on a 32 x 32 image, on one core of an AMD EPYC.
_SECONDS_AN_IMAGE = {"vgg": 0.016, "resnet": 0.042}
_OFFICIAL_SIZES = {"cifar10": 50_000, "cifar100": 50_000, "imagenet": 1_281_167}


@dataclass(frozen=True)
class Subset:
    train: int
    valid: int
    epochs: int


def job(pair: str, folder: Path, subset: Subset | None, imagenet: Path | None, seed: int) -> Job:
    """With no `subset`, the dissertation's whole data set and epochs."""
    task, family = PAIRS[pair]
    seen = subset.train * subset.epochs if subset else _OFFICIAL_SIZES[task] * TASKS[task].epochs
    seconds = 10 + seen * _SECONDS_AN_IMAGE[family] * (TASKS[task].side / 32) ** 2
    settings = {"pair": pair, "seed": seed, "subset": asdict(subset) if subset else None}
    settings["normalisation"] = "measured each epoch"
    work = partial(_train, pair, subset, imagenet, seed)
    return Job(f"{pair} {seed}", folder, work, settings, seconds)


def _train(
    pair: str, subset: Subset | None, imagenet: Path | None, seed: int, folder: Path
) -> Record:
    name, family = PAIRS[pair]
    task = TASKS[name]
    data = images.load(name, (subset.train, subset.valid) if subset else None, imagenet)
    classes = int(data.valid.labels.max()) + 1
    start_afresh(seed)
    contenders = {
        role: Contender(
            networks.build(task, family, fixed_filters, classes),
            keras.optimizers.Adam(task.learning_rate),
        )
        for role, fixed_filters in (("baseline", False), ("gfnn", True))
    }
    epochs = subset.epochs if subset else task.epochs
    record = race(
        f"{pair} {seed}", contenders, epochs, partial(data.epoch, seed), data.validation, folder
    )
    return record | {"data": data.origin}
