"""Fitting an `OddsRule` to cases from the real sky and cases from chance alone.

Where the odds against chance are e^g, real cases outnumber chance ones by 1 + e^g. So telling
the two sets apart as well as can be finds g, even if no case is known to be physical.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from radioclf.sources.odds import Features, OddsRule

FITS = 4
UNITS = 6
PENALTY = 0.7

Real = NDArray[np.float64]


class Cases(NamedTuple):
    """Some that are all from the real sky, or all chance. A `known` one is surely not chance."""

    features: Features
    is_real: bool
    weights: Real | float = 1.0
    known: NDArray[np.bool_] | bool = False


def fit_odds(cases: list[Cases]) -> OddsRule:
    """The mean of several fits from different starts, which is steadier than any one."""
    names = list(cases[0].features)
    tables = [
        np.column_stack(np.broadcast_arrays(*some.features.values(), *some[1:])) for some in cases
    ]
    values, about = np.hsplit(np.concatenate(tables), [len(names)])
    is_real = about[:, 0] > 0
    limits = np.percentile(values[is_real], [0.1, 99.9], axis=0)
    values = values.clip(*limits)
    mean = values[is_real].mean(axis=0)
    scale = values[is_real].std(axis=0).clip(0.1)
    inputs = np.column_stack([(values - mean) / scale, np.ones(len(values))])

    lines, units, heights = zip(*(_fit(inputs, about, seed) for seed in range(FITS)), strict=True)
    # Column 0 is the line, and the last row holds the biases.
    layer = np.column_stack([np.mean(lines, axis=0), *units])
    slopes = layer[:-1] / scale[:, None]
    bias = layer[-1] - mean @ slopes
    return OddsRule(
        names=np.array(names),
        limits=limits,
        slopes=slopes[:, 0],
        bias=np.array(bias[0]),
        unit_slopes=slopes[:, 1:],
        unit_bias=bias[1:],
        unit_weights=np.concatenate(heights) / FITS,
    )


def _fit(inputs: Real, about: Real, seed: int) -> tuple[Real, Real, Real]:
    size = inputs.shape[1]
    is_real, weights, known = about.T

    def unpacked(flat: Real) -> tuple[Real, Real, Real]:
        return flat[:size], flat[size:-UNITS].reshape(size, UNITS), flat[-UNITS:]

    def loss(flat: Real) -> tuple[float, Real]:
        line, units, heights = unpacked(flat)
        hidden = np.tanh(inputs @ units)
        odds = inputs @ line + hidden @ heights
        fit_if_real = np.where(known, odds, np.logaddexp(0, odds))
        slope_if_real = np.where(known, 1, expit(odds))
        misfit = np.logaddexp(np.log(2), odds) - np.where(is_real, fit_if_real, 0)
        slope = weights * (expit(odds - np.log(2)) - np.where(is_real, slope_if_real, 0))
        through_units = inputs.T @ (slope[:, None] * heights * (1 - hidden**2))
        gradient = np.concatenate([slope @ inputs, through_units.ravel(), slope @ hidden])
        return weights @ misfit + PENALTY * flat @ flat / 2, gradient + PENALTY * flat

    start = np.random.default_rng(seed).normal(0, 0.2, size * (1 + UNITS) + UNITS)
    return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x)
