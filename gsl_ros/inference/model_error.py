"""The error that the posterior cannot see, because it lies in the model.

A plume model that is a little wrong moves the source by a fraction of the distance over which it is
extrapolated: from the nearest strong readings back to the source. Along the wind that error is
larger than across it. The fractions are calibrated on simulated flights and field releases
together.
"""

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.inference.observations import Observations

ALONG_WIND = 0.04
ACROSS_WIND = 0.03
ONE_VIEWPOINT = 0.25
"""Added along the wind when all the gas was seen from one range and bearing, as in one curtain.
The range then rests on the model's growth law alone."""
VARIETY = 0.2  # the spread of log-range and bearing at which that begins to fade
UNSEEN_RISE = 0.45
"""Added along the wind for each metre between the heights of source and sensor, since the plume is
not seen at all until it has spread that far."""
LEAST_M = 0.1
RATE_SPREAD = 0.22
"""In ln(rate), unless the wind was measured along the track. A told wind has an unknown error of
speed, and the record of fixed sensors spans changes of weather that one fit ignores."""


def position_covariance(observations: Observations, position: Array) -> Array:
    """What to add to the posterior's covariance, 3 × 3."""
    covariance = np.zeros((3, 3))
    strength = observations.weight * observations.activity * observations.hits
    if strength.any():
        offsets = observations.blocks["position"][:, :2] - position[:2]
        distances = np.hypot(*offsets.T) + 0.5
        share = strength / distances**2
        share /= share.sum()
        bearings = offsets / distances[:, None]
        along = (bearings.T * share) @ bearings
        variety = np.cov(np.column_stack([np.log(distances), bearings]).T, aweights=share, ddof=0)
        lengthwise = ALONG_WIND + ONE_VIEWPOINT * np.exp(-np.trace(variety) / VARIETY**2)
        shape = lengthwise**2 * along + ACROSS_WIND**2 * (np.eye(2) - along)
        rise = share @ np.abs(observations.blocks["position"][:, 2] - position[2])
        covariance[:2, :2] += (share @ distances) ** 2 * shape + (UNSEEN_RISE * rise) ** 2 * along
    return covariance


def rate_interval(log_rates: Array, wind_followed: bool) -> tuple[float, float, float]:
    """The 5th, 50th and 95th percentiles of the rate, with model error added in quadrature."""
    low, middle, high = np.quantile(log_rates, [0.05, 0.5, 0.95])
    extra = 1.645 * RATE_SPREAD * (not wind_followed)
    low, high = middle - np.hypot(middle - low, extra), middle + np.hypot(high - middle, extra)
    return float(np.exp(low)), float(np.exp(middle)), float(np.exp(high))
