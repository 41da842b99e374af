"""The profiles, and from one of them to the trainings of a run."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from training.becker.profiles import PROFILES as BECKER_PROFILES
from training.data import griese
from training.default.recipe import Recipe
from training.fatehi import images, pairs, radio
from training.fatehi.pairs import PAIRS, Subset
from training.jobs.runner import Job
from training.networks.architectures import ARCHITECTURES
from training.reproduction.request import Request

log = logging.getLogger(__name__)

REPEATS = 5


@dataclass(frozen=True)
class Profile:
    """A pair with no entry in `subsets` gets the whole data set and every epoch.

    `radio_steps` is the length of an epoch on radio galaxies: None's entry is for the rest.
    """

    radio_steps: dict[str | None, int]
    radio_epochs: int
    subsets: dict[str, Subset] = field(default_factory=dict)
    seeds: tuple[int, ...] = tuple(range(REPEATS))
    folds: tuple[int, ...] = tuple(griese.FOLDS)


PROFILES = {
    # 1,054 steps are every rotation of four folds once.
    "paper": Profile({None: 1054, radio.DEFAULT: Recipe.steps // 16}, radio_epochs=16),
    "cpu": Profile(
        {None: 30, "MCRG": 80},
        radio_epochs=10,
        subsets={
            "cifar10-vgg": Subset(2400, 1000, epochs=8),
            "cifar10-resnet": Subset(1300, 600, epochs=6),
            "cifar100-vgg": Subset(2400, 1000, epochs=8),
            "cifar100-resnet": Subset(1300, 600, epochs=6),
            "imagenet-vgg": Subset(640, 300, epochs=6),
            "imagenet-resnet": Subset(400, 200, epochs=5),
        },
    ),
    "smoke": Profile(
        {None: 2},
        radio_epochs=2,
        subsets=dict.fromkeys(PAIRS, Subset(40, 20, epochs=2)),
        seeds=(0,),
        folds=(0,),
    ),
}


@dataclass(frozen=True)
class Plan:
    """`skipped` are the pairs for which there are no images."""

    request: Request
    profile: Profile
    pairs: list[str]
    skipped: list[str]
    radio_keys: list[str]
    seeds: list[int]

    @classmethod
    def make(cls, request: Request) -> Self:
        profile = PROFILES[request.profile]
        usual = [*PAIRS, *radio.COMPARED]
        chosen = request.choose([*PAIRS, *ARCHITECTURES, radio.DEFAULT], usual)
        imagenet = [name for name in chosen if name.startswith("imagenet")]
        skipped = []
        if imagenet and not (profile.subsets and images.has_subset("imagenet")):
            if profile.subsets and not request.imagenet and not request.architectures:
                log.warning("Leaving out ImageNet 64x64: give --imagenet to run it.")
                skipped = imagenet
            else:
                images.imagenet_files(request.imagenet)
        return cls(
            request,
            profile,
            [name for name in chosen if name in PAIRS and name not in skipped],
            skipped,
            [name for name in chosen if name not in PAIRS],
            request.seeds or list(profile.seeds),
        )

    def pair_folder(self, pair: str, seed: int) -> Path:
        return self.request.out / "pairs" / f"{pair}-{seed}"

    def radio_folder(self, key: str, fold: int) -> Path:
        return self.request.out / "radio" / f"{key}-fold{fold}"

    def radio_budget(self, key: str) -> radio.Budget:
        steps = self.profile.radio_steps.get(key, self.profile.radio_steps[None])
        if key == radio.DEFAULT:
            return radio.Budget(steps, self.profile.radio_epochs)
        becker = BECKER_PROFILES[self.request.profile]
        # The networks that are compared share one crop. Any other keeps its own, which it accepts.
        side = (becker.default if key in radio.COMPARED else becker.budget(key, "murg")).side
        return radio.Budget(steps, self.profile.radio_epochs, side)

    def jobs(self) -> list[Job]:
        """The folds are the radio comparison's repeats, so it takes no notice of the seeds."""
        subsets = self.profile.subsets
        imagenet = self.request.imagenet
        return [
            pairs.job(pair, self.pair_folder(pair, seed), subsets.get(pair), imagenet, seed)
            for pair in self.pairs
            for seed in self.seeds
        ] + [
            radio.job(key, self.radio_folder(key, fold), self.radio_budget(key), fold, seed=fold)
            for key in self.radio_keys
            for fold in self.profile.folds
        ]
