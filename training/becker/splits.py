"""The two experiments' training, validation and test sets: Tables 7 and 8."""

from dataclasses import dataclass

import numpy as np

from catalogs import CLASSES
from radioclf.sky.matching import SkyIndex
from training.becker.samples import Sample

# Sources of each class, for training and for validation.
OVERFIT_QUOTA = (80, 60)
MURG_QUOTA = (250, 100)

# What a class too small for its quota gives up: Table 8's proportion, with some left to test.
_SHARES = (0.6, 0.24)


@dataclass(frozen=True)
class Split:
    train: Sample
    valid: Sample
    tests: dict[str, Sample]

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        parts = {"train": self.train, "valid": self.valid} | self.tests
        return {name: part.counts for name, part in parts.items()}


def overfit(mlrg: Sample, murg: Sample, seed: int) -> Split:
    """Train on MLRG. The paper tests on the whole of MURG, though some of it is in MLRG."""
    train, valid, test = _draw(mlrg, OVERFIT_QUOTA, seed)
    unshared = murg[np.flatnonzero(SkyIndex(mlrg.positions).nearest(murg.positions) < 0)]
    return Split(train, valid, {"mlrg": test, "murg": murg, "murg_unshared": unshared})


def murg_random(murg: Sample, seed: int) -> Split:
    train, valid, test = _draw(murg, MURG_QUOTA, seed)
    return Split(train, valid, {"murg": test})


def _draw(sample: Sample, quota: tuple[int, int], seed: int) -> tuple[Sample, Sample, Sample]:
    # Every entry of a source that is listed twice goes to the test set, so none is in two parts.
    free = ~SkyIndex(sample.positions).repeated() & ~sample.test_only
    random = np.random.default_rng(seed)
    part = np.full(len(sample), "test", "U5")
    for label in range(len(CLASSES)):
        rows = random.permutation(np.flatnonzero(free & (sample.labels == label)))
        train, valid = quota if len(rows) > sum(quota) else (round(s * len(rows)) for s in _SHARES)
        part[rows[:train]] = "train"
        part[rows[train : train + valid]] = "valid"
    parts = (sample[np.flatnonzero(part == name)] for name in ("train", "valid", "test"))
    return next(parts), next(parts), next(parts)
