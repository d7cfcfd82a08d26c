"""The error model of a textbook problem: unit rate, and white Gaussian noise of unknown size.

Integrating σ out under Jeffreys' prior leaves −(N/2) · ln(sum of squared errors), whose peak is the
least-squares solution.
"""

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import Parameter, Receptors
from gsl_ros.inference.likelihood import Likelihood, effective_count
from gsl_ros.settings import Settings

_LEAST_VARIANCE = 1e-10  # about the network's own error


class GaussianErrors(Likelihood):
    """Least squares."""

    @staticmethod
    def unknowns(settings: Settings) -> tuple[Parameter, ...]:
        return (Parameter("rate_g_s", 1.0, 1.0, log=True),)

    def receptors(self, values: Array) -> Receptors:
        blocks = self.observations.blocks
        return Receptors(*blocks["position"].T, *blocks["wind"].T)

    def score(self, expected: Array) -> Array:
        return -0.5 * effective_count(self.observations.weight) * np.log(self._variance(expected))

    def slope(self, expected: Array) -> Array:
        errors = self.observations.excess - expected
        weight = self.observations.weight
        return weight * errors / self._variance(expected) * (effective_count(weight) / weight.sum())

    def _variance(self, expected: Array) -> Array:
        errors, weight = self.observations.excess - expected, self.observations.weight
        return errors**2 @ weight / weight.sum() + _LEAST_VARIANCE
