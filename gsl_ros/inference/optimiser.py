"""L-BFGS-B on the log-posterior, with gradients taken through the network."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from gsl_ros.arrays import Array
from gsl_ros.inference.likelihood import Likelihood
from gsl_ros.inference.prior import Prior

_SOURCE = np.arange(4)  # rate, x, y, z


@dataclass(frozen=True)
class Optimum:
    point: Array
    """In the prior's coordinates."""
    score: float
    improvement: float
    """Of the log-posterior, from the starting point."""


def refine(likelihood: Likelihood, prior: Prior, mode: Array, most_calls: int) -> Optimum:
    """Improve the source's rate and place, from the mean of a mode's particles.

    The air's parameters stay at their means. Their own optimum is a poor summary: many are barely
    constrained, and would trade themselves against the source's range.
    """
    start = mode.mean(axis=0).clip(prior.low, prior.high)
    free = _SOURCE[prior.free[_SOURCE]]
    scale = 0.3 * mode.std(axis=0)[free] + 1e-3
    function = likelihood.differentiable(prior.to_values(start))
    tried: list[tuple[float, float, Array]] = []

    sharpness = 1.0

    def cost(step: Array) -> tuple[float, Array]:
        nonlocal sharpness
        if len(tried) == most_calls:
            raise StopIteration  # scipy's own limit is checked only between line searches
        point = start.copy()
        point[free] = np.clip(start[free] + step * scale, prior.low[free], prior.high[free])
        score, gradient = function(prior.to_values(point))
        if not tried:
            sharpness = likelihood.sharpness(score)
        gradient = sharpness * gradient * prior.value_slopes(point) + prior.gradient(point)
        tried.append((sharpness * score + float(prior.log_density(point)), score, point))
        return -tried[-1][0], -gradient[free] * scale

    bounds = ((np.array([prior.low, prior.high]) - start)[:, free] / scale).T
    with suppress(StopIteration):
        minimize(
            cost,
            np.zeros(len(free)),
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"gtol": 1e-2},
        )
    best, score, point = max(tried, key=lambda trial: trial[0])
    return Optimum(point, score, best - tried[0][0])
