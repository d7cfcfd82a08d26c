"""The square kilometre's exact solution, by images, and least squares on it. Lengths are in m."""

import numpy as np
from scipy.optimize import least_squares
from scipy.special import k0

from gsl_ros.arrays import Array

DRIFT = 1.5e-3
"""Each component of v/2κ, in 1/m."""
SHIFTS = 2000.0 * np.arange(-3, 4).repeat(2)
SIGNS = np.tile([1.0, -1.0], 7)


def exact(points: Array, source: Array) -> Array:
    """The concentration at (N, 2) points."""
    dx, dy = (points[:, [axis]] - SHIFTS - SIGNS * source[axis] for axis in (0, 1))
    images = k0(np.sqrt(2) * DRIFT * np.hypot(dx[:, :, None], dy[:, None]))
    return np.exp(DRIFT * (points - source).sum(axis=1)) * (images @ SIGNS @ SIGNS) / (2 * np.pi)


def exact_fit(points: Array, readings: Array, start: Array) -> Array:
    """The least-squares source within the allowed square."""
    fit = least_squares(
        lambda source: exact(points, source) - readings, start, bounds=(350, 650), xtol=1e-6
    )
    return np.asarray(fit.x)
