"""The error model and priors of Hutchinson, Liu, Thomas and Chen (IEEE RAM, 2020).

Only hovers count, each as one averaged reading z. With c the model's concentration and t the
threshold,

    z > t:      N(z; c, σ²),   σ = c/2 + t
    otherwise:  Pb · P(background < t) + Pm + Ps · Φ((t − c)/σ)

The wind is one unknown constant, normal about its measured mean.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import Parameter, Receptors
from gsl_ros.inference.likelihood import Likelihood
from gsl_ros.inference.observations import Observations
from gsl_ros.sensing.blocks import LAGS_S
from gsl_ros.settings import Settings

P_BACKGROUND, P_MISS, P_WEAK = 0.1, 0.2, 0.7
HOVER_S = 5.0
_STILL_M_S = 0.4
_LOOK_BACK = 2  # of LAGS_S


def reading_spread(expected: Array, threshold: float) -> Array:
    return 0.5 * expected + threshold


def log_density(readings: Array, expected: Array, threshold: float) -> Array:
    """The paper's likelihood, elementwise. The background never reaches the threshold."""
    spread = reading_spread(expected, threshold)
    detected = -0.5 * ((readings - expected) / spread) ** 2 - np.log(spread / threshold)
    missed = np.log(P_BACKGROUND + P_MISS + P_WEAK * ndtr((threshold - expected) / spread))
    return np.where(readings > threshold, detected, missed)


def steady_wind(wind: complex, unknowns: Array) -> Array:
    """The wind as a complex column, for rows of (direction error, speed error)."""
    speed = np.maximum(abs(wind) + unknowns[:, 1:], 0.1)
    return speed * np.exp(1j * (np.angle(wind) + np.radians(unknowns[:, :1])))


class PublishedErrors(Likelihood):
    """What `planner="hover_and_sample"` infers with."""

    particles_factor = 6

    @staticmethod
    def unknowns(settings: Settings) -> tuple[Parameter, ...]:
        return (
            Parameter("rate_g_s", 1e-3, 150.0, centre=5.0, log=True),  # Gamma(1, 5)
            Parameter("wind_offset_deg", -60.0, 60.0, 0.0, 10.0),
            Parameter("wind_speed_error_m_s", -5.0, 5.0, 0.0, 1.0),
        )

    @staticmethod
    def select(observations: Observations, budget: int) -> Observations:
        blocks = observations.blocks
        moving = np.hypot(*blocks["track"][:, _LOOK_BACK].T) > _STILL_M_S * LAGS_S[_LOOK_BACK]
        moving &= moving.mean() < 0.8  # a vehicle that does not hover has only readings on the move
        still = np.flatnonzero(~moving)
        apart = np.linalg.norm(np.diff(blocks["position"][still], axis=0), axis=1) > 1.0
        starts = np.flatnonzero(
            np.append(True, apart | (blocks["duration_s"][still][1:] >= HOVER_S))
        )
        excess = np.add.reduceat(observations.excess[still], starts) / np.diff(
            starts, append=len(still)
        )
        hovers = observations.take(still[starts])
        hovers.blocks["wind"] = blocks["wind"].mean(axis=0)
        weight = 1.0 - hovers.stuck
        return replace(hovers, excess=excess, weight=weight, floor=hovers.threshold).subset(budget)

    def receptors(self, values: Array) -> Receptors:
        blocks = self.observations.blocks
        wind = steady_wind(complex(*blocks["wind"][0]), values[:, -2:]).repeat(len(blocks), axis=1)
        x, y, z = blocks["position"].T
        return Receptors(x, y, z, wind.real, wind.imag)

    def score(self, expected: Array) -> Array:
        return self._terms(expected) @ self.observations.weight

    def slope(self, expected: Array) -> Array:
        step = 1e-5 * (expected + self.observations.threshold)
        change = self._terms(expected + step) - self._terms(expected - step)
        return self.observations.weight * change / (2 * step)

    def _terms(self, expected: Array) -> Array:
        return log_density(self.observations.excess, expected, self.observations.threshold)
