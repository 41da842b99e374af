"""From a profile to the images, splits and networks of a run."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from catalogs import ma
from export.checkpoint import Checkpoint
from radioclf.errors import FetchFailed
from radioclf.remote.images import RemoteImages
from radioclf.settings import Network
from radioclf.sky.survey import FIRST
from training.becker import protocol, samples, splits, timing
from training.becker.profiles import PROFILES, Profile
from training.becker.protocol import Budget
from training.becker.samples import Sample
from training.becker.splits import Split
from training.jobs.runner import Job
from training.networks.architectures import ARCHITECTURES
from training.reproduction.request import Request

log = logging.getLogger(__name__)

EXPERIMENTS = ("overfit", "murg")


@dataclass(frozen=True)
class Plan:
    request: Request
    profile: Profile
    keys: list[str]
    seeds: list[int]
    mlrg: Sample
    murg: Sample

    @classmethod
    def make(cls, request: Request) -> Self:
        profile = PROFILES[request.profile]
        keys = request.choose(list(ARCHITECTURES))
        seeds = request.seeds or list(profile.seeds)
        log.info(
            "Becker et al. 2021, profile %s: both experiments with seeds %s, for %s.",
            *(request.profile, seeds, ", ".join(keys)),
        )
        remote = RemoteImages(Network(), FIRST)
        if profile.fetches and _within_reach(remote):
            log.info("Fetching the cutouts that are not in the cache: hours, the first time.")
            mlrg, murg = (samples.fetched(sources, remote) for sources in (ma.mlrg(), ma.murg()))
        else:
            mlrg = samples.stood_in(ma.mlrg())
            murg = samples.stood_in(ma.murg())
        return cls(request, profile, keys, seeds, mlrg, murg)

    @property
    def stands_in(self) -> bool:
        """Whether the images are those of Griese et al., in place of SkyView's."""
        return self.mlrg.preprocessing == "griese-becker-2"

    def split(self, experiment: str, seed: int) -> Split:
        if experiment == "overfit":
            whole = splits.overfit(self.mlrg, self.murg, seed)
        else:
            whole = splits.murg_random(self.murg, seed)
        tests = {name: self._limited(sample) for name, sample in whole.tests.items()}
        return Split(self._limited(whole.train), self._limited(whole.valid), tests)

    def budget(self, key: str, experiment: str) -> Budget:
        return replace(self.profile.budget(key, experiment), bfloat16=self.request.bfloat16)

    def checkpoint(self, experiment: str, key: str, seed: int) -> Checkpoint:
        return Checkpoint(self.request.out / experiment / f"{key}-{seed}")

    def jobs(self) -> list[Job]:
        return [
            protocol.job(
                f"{experiment} {key} {seed}",
                self.checkpoint(experiment, key, seed).folder,
                *(key, self.budget(key, experiment), split, seed),
            )
            for experiment in EXPERIMENTS
            for seed in self.seeds
            for split in [self.split(experiment, seed)]
            for key in self.keys
        ]

    def timing_folder(self, key: str) -> Path:
        return self.request.out / "timing" / key

    def timing_jobs(self) -> list[Job]:
        wanted = self.profile.timing
        return [
            timing.job(self.timing_folder(key), key, side, wanted)
            for key in self.keys
            for side in [
                FIRST.cutout_pixels if wanted.full_size else self.profile.budget(key, "murg").side
            ]
        ]

    def _limited(self, sample: Sample) -> Sample:
        by_class = (np.flatnonzero(sample.labels == label) for label in np.unique(sample.labels))
        return sample[np.concatenate([rows[: self.profile.most_sources] for rows in by_class])]


def _within_reach(remote: RemoteImages) -> bool:
    try:
        remote.cutout(ma.mlrg()[0].position)
    except FetchFailed as failure:
        log.warning("SkyView is out of reach (%s): the Griese images stand in", failure)
        return False
    return True
