"""The default error model, for real air.

A reading y scatters about the model's mean m roughly as a gamma variable, so its misfit is the
gamma deviance d = r − 1 − ln r of the ratio r = (y + s) / (m + s). Unlike a squared error of
logarithms, that is least when m is the *mean* of y, so patchy gas does not bias the rate. The floor
s makes errors absolute near the background. Misfits count as c · ln(1 + d/c), so that a miss or a
stray whiff is cheap.

The size of the scatter is inferred from the best fit. With S = Σ weight · misfit,

    log-likelihood = −(n/2) · S / (prior misfit + S of the best hypothesis)

where n counts the observations that saw gas. n levels off, since in the end the
model's own bias, which no number of readings averages out, is the larger error.
"""

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import DispersionModel, Parameter, Receptors
from gsl_ros.inference import air_path
from gsl_ros.inference.likelihood import Likelihood, effective_count
from gsl_ros.inference.observations import Observations
from gsl_ros.settings import Settings

TAIL, BLANK_TAIL = 1.0, 0.5  # c for a hit, and for a blank, since patchy plumes are often missed
MEAN_TAIL = 6.0  # c when the meander is unseen: only the mean of hits and misses says anything
DROPOUT_SOFTENING = 25.0  # added to a blank's 1/c, times the sensor's rate of dropouts
PRIOR_COUNT = 6.0  # how many observations the prior on the scatter is worth
PRIOR_MISFIT = 0.2  # mean deviance of a scatter of about 60%
TRACK_MOST, POST_MOST = 120.0, 260.0  # the most independent readings of a moving sensor, of posts


class TurbulentErrors(Likelihood):
    """Heavy-tailed relative errors of unknown size."""

    def __init__(
        self, model: DispersionModel, observations: Observations, leniency: float = 1
    ) -> None:
        """A `leniency` above 1 makes the fit readier to ignore readings altogether."""
        super().__init__(model, observations)
        self._path = air_path.AirPath(observations.blocks)
        tail, blank_tail = (MEAN_TAIL,) * 2 if observations.meander_unseen else (TAIL, BLANK_TAIL)
        blank_tail = 1 / (1 / blank_tail + DROPOUT_SOFTENING * observations.dropout_rate)
        self._tail = np.where(observations.hits, tail / leniency, blank_tail).astype(np.float32)
        self._per_floor = 1 / observations.floor
        self._seen = np.maximum(1 + observations.excess * self._per_floor, 0.3).astype(np.float32)
        self._weight = observations.weight.astype(np.float32)
        self._censored = np.flatnonzero(observations.censored)
        activity = observations.weight * observations.activity
        self._gain_weight = (activity * observations.hits / self._seen).astype(np.float32)

        count = PRIOR_COUNT + effective_count(activity) / (1 - min(observations.dropout_rate, 0.5))
        most = TRACK_MOST if observations.blocks["on_track"].any() else POST_MOST
        self._half_count = 0.5 * count / (1 + count / most)
        # Noise on blank readings is no fault of any hypothesis, so it is kept out of the scatter.
        quiet = observations.excess < observations.threshold / 2
        self._noise_misfit = self._misfit(self._seen)[quiet] @ self._weight[quiet]

    @staticmethod
    def unknowns(settings: Settings) -> tuple[Parameter, ...]:
        least = settings.min_rate_g_s
        rate = Parameter("rate_g_s", least / 100, max(1e5, least * 1e3), 10 * least, 2.3, log=True)
        return rate, *air_path.PARAMETERS

    def receptors(self, values: Array) -> Receptors:
        return self._path.receptors(values[:, 1:3], values[:, -len(air_path.PARAMETERS) :])

    def log_gain(self, unit: Array) -> Array:
        if not self._gain_weight.any():
            return super().log_gain(unit)
        return np.log(unit @ self._gain_weight / self._gain_weight.sum() + 1e-7)

    def score(self, expected: Array) -> Array:
        misfit = self._misfit(self._ratio(expected)) @ self._weight
        return np.asarray(self._noise_misfit - misfit, float)

    def sharpness(self, best_score: float) -> float:
        return self._half_count / (PRIOR_COUNT * PRIOR_MISFIT + max(-best_score, 0))

    def slope(self, expected: Array) -> Array:
        ratio = self._ratio(expected[None])[0]
        deviance_slope = (1 - ratio) / (expected + self.observations.floor)
        damping = np.exp(-self._misfit(ratio) / self._tail)
        return -self._weight * damping * deviance_slope

    def _ratio(self, expected: Array) -> Array:
        ratio = self._seen / (1 + expected * self._per_floor)
        if len(self._censored):
            ratio[:, self._censored] = np.maximum(ratio[:, self._censored], 1)
        return ratio

    def _misfit(self, ratio: Array) -> Array:
        tail = self._tail
        return tail * np.log((ratio - np.log(ratio) + (tail - 1)) * (1 / tail))
