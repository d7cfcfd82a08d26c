"""What every error model offers to the sampler and the optimiser."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import DispersionModel, Parameter, Receptors
from gsl_ros.inference.observations import Observations
from gsl_ros.inference.prior import Prior
from gsl_ros.settings import Settings

RATE = 0
"""A hypothesis is the rate, then what the model takes (x, y, z, …), then the error model's own."""
PLACE = slice(1, 4)
_PAIRS_IN_CACHE = 40_000


def effective_count(weights: Array) -> float:
    """What weighted observations are worth. A subset weighted up is no more than it contains."""
    total = float(weights.sum())
    return total * min(1.0, total / (float(weights @ weights) + 1e-30))


class Likelihood(ABC):
    """An error model, bound to a dispersion model and some observations."""

    particles_factor = 1
    """An error model that uses few observations can afford more particles."""

    def __init__(self, model: DispersionModel, observations: Observations) -> None:
        self.model = model
        self.observations = observations
        self._plume = slice(1, 3 + len(model.info.parameters))

    @classmethod
    def prior(cls, settings: Settings, model: DispersionModel, meander_unseen: bool) -> Prior:
        """The prior over whole hypotheses."""
        assert settings.area is not None
        rate, *own = cls.unknowns(settings)
        place = Parameter("x", *settings.area[:2]), Parameter("y", *settings.area[2:])
        return Prior([rate, *place, *model.info.parameters, *own], meander_unseen)

    @staticmethod
    def select(observations: Observations, budget: int) -> Observations:
        """The observations to work on, about `budget` at most."""
        return observations.subset(budget)

    @staticmethod
    @abstractmethod
    def unknowns(settings: Settings) -> tuple[Parameter, ...]:
        """The rate, then the error model's own unknowns."""

    @abstractmethod
    def receptors(self, values: Array) -> Receptors:
        """Where, and in what wind, the observations were made under each hypothesis."""

    @abstractmethod
    def score(self, expected: Array) -> Array:
        """How well each row of expected excess concentrations fits; see `sharpness`."""

    @abstractmethod
    def slope(self, expected: Array) -> Array:
        """The gradient of `score` for one row."""

    def sharpness(self, best_score: float) -> float:
        """The factor that makes scores into log-likelihoods, given the best score found."""
        return 1.0

    def log_gain(self, unit: Array) -> Array:
        """How strongly each row of unit-rate predictions shows where gas was seen.

        The readings fix rate × gain far better than the rate, so the sampler moves in that product.
        """
        return np.zeros(len(unit))

    def unit_plumes(self, values: Array) -> Array:
        """Concentration per unit rate, for each hypothesis and observation."""
        return self.model.predict(self.receptors(values), values[:, self._plume])

    def evaluate(self, values: Array, per_gain: bool = False) -> tuple[Array, Array]:
        """Scores and log-gains. With `per_gain`, the rate column holds rate × gain."""
        scores, gains = np.empty((2, len(values)))
        size = max(_PAIRS_IN_CACHE // len(self.observations), 32)
        for start in range(0, len(values), size):
            rows = slice(start, start + size)
            unit = self.unit_plumes(values[rows])
            gains[rows] = self.log_gain(unit)
            rates = values[rows, RATE] * (np.exp(-gains[rows]) if per_gain else 1)
            scores[rows] = self.score(unit * rates.clip(max=1e12)[:, None].astype(unit.dtype))
        return scores, gains

    def evidence(self, values: Array) -> float:
        """The log-likelihood of the best of these hypotheses, less that of no source at all."""
        none = self.score(np.zeros((1, len(self.observations))))
        best = float(self.evaluate(values)[0].max())
        return self.sharpness(best) * (best - float(none[0]))

    def receptors_of(self, value: Array) -> Receptors:
        """`receptors` for one hypothesis, with every array of shape (N,)."""
        return Receptors(*(array.reshape(-1) for array in self.receptors(value[None])))

    def differentiable(self, start: Array) -> Callable[[Array], tuple[float, Array]]:
        """Score and gradient through the model itself, with the receptors of `start`."""
        receptors = self.receptors_of(start)

        def function(value: Array) -> tuple[float, Array]:
            unit, pullback = self.model.linearise(receptors, value[self._plume])
            expected = value[RATE] * unit
            slope, gradient = self.slope(expected), np.zeros(len(value))
            gradient[RATE], gradient[self._plume] = slope @ unit, pullback(value[RATE] * slope)
            return float(self.score(expected[None])[0]), gradient

        return function

    def out_of_range(self, value: Array) -> list[str]:
        """What the model says of being asked about this hypothesis."""
        return self.model.out_of_range(self.receptors_of(value), value[self._plume])
