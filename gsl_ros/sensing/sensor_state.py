"""What the readings show of the sensor itself: its response time, its ceiling, and sticking."""

import numpy as np

from gsl_ros.arrays import Array

STUCK_S = 20.0


def response_time(excess: Array, slope: Array, level: float) -> float:
    """The time constant τ of a first-order sensor, from its steepest decays.

    The air holds excess + τ·slope, which cannot be negative. So τ ≤ excess / −slope, with equality
    whenever the sensor is in clean air just after a whiff. Only decays from above `level` count.
    """
    level = max(level, 0.03 * np.sort(excess)[int(0.95 * len(excess))])
    falling = (excess - slope > level) & (slope < 0)
    if not falling.any():
        return 0.0
    bounds = np.sort(excess[falling].clip(0) / -slope[falling])
    return float(min(bounds[len(bounds) // 7], 0.5 + 0.25 * len(bounds), 20.0))


def dropout_rate(excess: Array, threshold: float) -> float:
    """How often a reading is blank although those before and after it show plenty of gas."""
    around = np.minimum(excess[:-2], excess[2:])
    inside = around > 3 * threshold
    blank = excess[1:-1] < 0.02 * around
    return float((blank & inside).sum() / (inside.sum() + 2))


def saturated(blocks: Array, ceiling: float | None, clear: Array) -> Array:
    """Which blocks touched the ceiling: the given one, or a top reading that repeats exactly."""
    peaks = blocks["peak"]
    if ceiling is not None:
        return peaks >= ceiling * (1 - 1e-6)
    top = clear & (peaks == peaks.max())
    return top & (top.sum() >= 3)


def stuck(blocks: Array) -> Array:
    """Which blocks come from a sensor that has stopped changing.

    A coarse or thresholded sensor also rests, at its floor, but it has been seen to wake from
    there.
    """
    values, flat_s = blocks["value"], blocks["flat_s"]
    if not blocks["on_track"].any():
        return np.full(len(blocks), len(blocks) > 3 and np.ptp(values) == 0)
    if flat_s.max() < STUCK_S:
        return np.zeros(len(blocks), bool)
    rest = np.cumsum(flat_s < 1.0)  # numbers each unbroken rest
    woken_from = values[(flat_s >= 2.0) & (rest < rest[-1])]
    long = np.isin(rest, rest[flat_s >= STUCK_S]) & (flat_s >= 1.0)
    if len(woken_from):
        long &= values > np.median(woken_from) * (1 + 1e-9)
    return long
