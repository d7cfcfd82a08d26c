"""Independent priors over named unknowns, in the coordinates that the sampler moves in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import Parameter


class Prior:
    """A point's coordinate is the value itself, or its logarithm where the parameter says so."""

    def __init__(self, parameters: Sequence[Parameter], meander_unseen: bool = False) -> None:
        if meander_unseen:
            parameters = [
                replace(p, centre=wide[0], spread=wide[1]) if (wide := p.unseen_meander) else p
                for p in parameters
            ]
        self.names = tuple(p.name for p in parameters)
        self._log = np.array([p.log for p in parameters])
        self.low = self.to_points(np.array([p.low for p in parameters], float))
        self.high = self.to_points(np.array([p.high for p in parameters], float))
        self.free = self.high > self.low
        self._exponential = np.flatnonzero(
            [bool(p.log and p.centre and not p.spread) for p in parameters]
        )
        # A uniform prior is a normal one far wider than its bounds.
        centres = [p.low if p.centre is None else p.centre for p in parameters]
        self._centre = self.to_points(np.array(centres, float))
        self._spread = np.array(
            [
                p.spread or 1e3 * max(w, 1)
                for p, w in zip(parameters, self.high - self.low, strict=True)
            ]
        )

    def to_points(self, values: Array) -> Array:
        points = np.array(values, float)
        points[..., self._log] = np.log(points[..., self._log])
        return points

    def to_values(self, points: Array) -> Array:
        values = points.copy()
        values[..., self._log] = np.exp(values[..., self._log])
        return values

    def quantiles(self, levels: Array) -> Array:
        """The points at which each coordinate's distribution function equals `levels`."""
        low, high = (ndtr((bound - self._centre) / self._spread) for bound in (self.low, self.high))
        points = self._centre + self._spread * ndtri(low + levels * (high - low))
        k = self._exponential
        points[..., k] = self._centre[k] + np.log(-np.log1p(-levels[..., k]))
        return np.clip(points, self.low, self.high)

    def draw(self, count: int, random: np.random.Generator) -> Array:
        """A Latin hypercube sample, shape (count, unknowns)."""
        strata = random.permuted(np.tile(np.arange(count), (len(self.names), 1)), axis=1).T
        return self.quantiles((strata + random.random(strata.shape)) / count)

    def log_density(self, points: Array) -> Array:
        """Up to a constant; −∞ outside the bounds."""
        inside = ((points >= self.low) & (points <= self.high)).all(axis=-1)
        deviation = (points - self._centre) / self._spread
        logs = (points - self._centre)[..., self._exponential]
        density = (logs - np.exp(logs)).sum(axis=-1) - 0.5 * (deviation * deviation).sum(axis=-1)
        return np.where(inside, density, -np.inf)

    def gradient(self, point: Array) -> Array:
        """Of `log_density`, inside the bounds."""
        slopes = (self._centre - point) / self._spread**2
        slopes[self._exponential] += 1 - np.exp((point - self._centre)[self._exponential])
        return slopes

    def value_slopes(self, point: Array) -> Array:
        """d(value)/d(coordinate) for each unknown."""
        return np.where(self._log, self.to_values(point), 1.0)
