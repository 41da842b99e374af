"""How many sources are in each class, from a random sample that has been labelled.

The model's labels divide the sources into strata, and each stratum is taken to be like its
sampled part. A good model narrows the intervals, and a bad one cannot bias them.

estimate.js does the same on the page, and a test holds the two equal.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_Z_SQUARED = 1.959964**2
# A stratum that can expect fewer in the sample joins the largest. To go by how many it did get
# would bias the estimate against the classes that happened to come up short.
_FEWEST = 5
# A sample carries a figure once it is this large, which keeps the bias under a point.
FEWEST_TO_QUOTE = 30
# Nor may any of its intervals be wider than this.
WIDEST_TO_QUOTE = 0.2


class Estimate(NamedTuple):
    """Shares of all the sources, by class, with the ends of their 95% intervals."""

    share: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]


def among_galaxies(
    sizes: NDArray, sampled: NDArray, labelled: NDArray, added: NDArray
) -> Estimate | None:
    """As `estimate`, where the last column of the counts is of sources that proved no galaxy.

    Each stratum is first thinned as its sample was. `added` counts, by class, the galaxies that
    reviewers made of what the model did not count.
    """
    seen = sampled.sum(axis=1)
    sampled_galaxies = sampled[:, :-1]
    labelled_galaxies = labelled[:, :-1]
    real = sampled_galaxies.sum(axis=1)
    usual_share = real.sum() / seen.sum() if seen.any() else 1
    real_share = np.where(seen > 0, real / np.maximum(seen, 1), usual_share)
    unlabelled = sizes - labelled.sum(axis=1)
    # A stratum with sources left to label must not pass for one that is known whole.
    unseen = np.maximum(np.floor(unlabelled * real_share + 0.5), np.minimum(unlabelled, 1))
    galaxies = labelled_galaxies.sum(axis=1) + unseen.astype(int)
    if not (found := estimate(galaxies, sampled_galaxies, labelled_galaxies)):
        return None
    total = galaxies.sum()
    return Estimate._make((total * shares + added) / (total + added.sum()) for shares in found)


def estimate(sizes: NDArray, sampled: NDArray, labelled: NDArray) -> Estimate | None:
    """None if there is no sample.

    Parameters
    ----------
    sizes
        The number of sources in each stratum, which are in the order of the classes.
    sampled, labelled
        Counts by stratum and class: of the random sample, and of all labels however picked.
    """
    whole = labelled.sum(axis=1) == sizes
    known = labelled.sum(axis=0)
    total = sizes.sum()
    if whole.all():
        if not total:
            return None
        share = known / total
        return Estimate(share, low=share, high=share)
    if not sampled[~whole].any():
        return None
    open_sizes = np.where(whole, 0, sizes)
    pools = _pools(open_sizes, np.where(whole, 0, sampled.sum(axis=1)))
    counts = pools @ sampled
    seen = counts.sum(axis=1, keepdims=True)
    # In a pool, the model's labels stand in for the strata that the sample has too few of.
    pool_sizes = (pools @ sizes)[:, None]
    sampling_weights = (pool_sizes / seen).ravel() @ pools
    short = open_sizes - sampled.sum(axis=1) * sampling_weights
    shares = counts / seen
    # A share's variance is this times share * (1 - share) / size. It is 0 once all are seen.
    spread = pool_sizes * (pool_sizes - seen) / (seen * np.maximum(pool_sizes - 1, 1))
    middle = labelled[whole].sum(axis=0) + (pool_sizes * shares).sum(axis=0)
    low = middle - _fall(pool_sizes, shares, spread)
    high = middle + _fall(pool_sizes, 1 - shares, spread)
    middle[: len(short)] += short

    # Labels outside the sample say nothing of the other sources, but they do set limits.
    unknown = total - known.sum()
    rest = np.maximum(middle - known, 0)
    best = known + unknown * rest / rest.sum()
    low = np.minimum(np.maximum(low, known), best)
    high = np.clip(high, best, known + unknown)
    return Estimate(best / total, low / total, high / total)


def more_to_halve(sample: int, sources: int) -> int:
    """The width of an interval goes as the square root of 1/sample - 1/sources."""
    return math.ceil(4 * sample * sources / (sources + 3 * sample)) - sample


def more_to_quote(sample: int, sources: int, undecided: int, widest: float) -> int:
    """About how many more decisions it takes to carry a figure: 0 if the sample does already.

    A score interval is as wide as a plain one from z squared more sources.
    """
    needed = FEWEST_TO_QUOTE
    if widest > WIDEST_TO_QUOTE:
        now = 1 / (sample + _Z_SQUARED)
        in_the_end = 1 / (sources + _Z_SQUARED)
        wanted = in_the_end + (now - in_the_end) * (WIDEST_TO_QUOTE / widest) ** 2
        needed = max(needed, math.ceil(1 / wanted - _Z_SQUARED))
    return min(max(needed - sample, 0), undecided)


def _pools(sizes: NDArray, seen: NDArray) -> NDArray[np.bool_]:
    """For each pool, which strata are in it. Those of no size are in none."""
    is_thin = (seen == 0) | (seen.sum() * sizes < _FEWEST * sizes.sum())
    largest = np.where(seen > 0, sizes, 0).argmax()
    into = np.where(is_thin, largest, np.arange(len(seen)))
    return (np.unique(into)[:, None] == into) & (sizes > 0)


def _fall(sizes: NDArray, shares: NDArray, spread: NDArray) -> NDArray[np.float64]:
    """How far below its estimate each count may lie, by a score test: Wilson's, for strata.

    A Lagrange multiplier pulls every stratum's share down in the likeliest way. The test's
    statistic is the multiplier times the fall, so a bisection finds where it reaches z squared.
    Unlike a standard error, this gives a width to a class that the sample has not met.
    """
    logarithm = np.zeros(shares.shape[1])
    step = 16.0
    for _ in range(32):
        pull = np.exp(logarithm) * spread
        pulled = 2 * shares / (1 + pull + np.sqrt((1 - pull) ** 2 + 4 * pull * (1 - shares)))
        fall = (sizes * (shares - pulled)).sum(axis=0)
        logarithm += np.where(np.exp(logarithm) * fall < _Z_SQUARED, step, -step)
        step /= 2
    return fall
