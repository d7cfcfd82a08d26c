"""The background and the noise on it, read off the low readings.

Gas from a leak only ever adds, so the lowest readings of a stretch are background even when most of
the stretch lies in the plume. Each fixed sensor has a background of its own, and all may drift.
"""

import numpy as np

from gsl_ros.arrays import Array

TRACK_STRETCH = 150  # blocks over which a moving sensor's background is taken as steady
POST_STRETCH = 40
LEAST_POST_READINGS = 8
LEAST_POSTS = 4
FEW_BLOCKS = 8  # the noise is overstated while it rests on about this few
SENSOR_MISMATCH = 0.35  # how far one sensor's background may lie above the lowest, as a fraction


def low_cluster(values: Array, jitter: float = 0.0) -> tuple[float, float]:
    """Centre and spread of the lowest cluster of `values`, grown from below.

    `jitter` is a known least spread. The spread is taken on the low side, which gas cannot reach.
    """
    ordered = np.sort(values)
    count = max(len(ordered) // 5, min(len(ordered), 3))
    for _ in range(5):
        centre = ordered[count // 2]
        spread = max(centre - ordered[count // 6], jitter)
        count = max(int(np.searchsorted(ordered, centre + 3 * spread, "right")), count)
    return float(centre), float(spread)


def sensor_labels(blocks: Array) -> Array:
    """A number for each fixed sensor; all zero for a moving one, or for posts read only once."""
    if not blocks["on_track"].any():
        _, labels = np.unique(np.round(blocks["position"], 1), axis=0, return_inverse=True)
        if len(blocks) >= LEAST_POST_READINGS * (labels.max() + 1):
            return labels.reshape(-1)
    return np.zeros(len(blocks), int)


def background(blocks: Array, labels: Array) -> tuple[Array, float]:
    """The background under each block, and the standard deviation of a block about it."""
    values = blocks["value"]
    low = values <= np.partition(values, len(values) // 3)[len(values) // 3]
    steps = np.sort(np.abs(blocks["slope"] * np.minimum(blocks["duration_s"], 3))[low])
    jitter = max(float(np.median(blocks["jitter"][low])), 0.8 * steps[len(steps) // 4])
    level, spread = low_cluster(values, jitter)
    baseline = np.full(len(values), level)
    if np.isfinite(blocks["duration_s"]).all():
        stretch = POST_STRETCH if labels.any() else TRACK_STRETCH
        for label in range(labels.max() + 1):
            mine = labels == label
            baseline[mine] = _drifting_floor(values[mine], stretch)
        highest = level + 2 * spread + SENSOR_MISMATCH * abs(level)
        baseline = np.minimum(baseline, highest)  # or a steady plume would pass for it
    if labels.max() + 1 >= LEAST_POSTS:
        baseline += _common_rise(blocks["time_s"], values - baseline)
    offset, noise = low_cluster(values - baseline, jitter)
    excess = values - baseline - offset
    for _ in range(2):  # noise that is cut off at zero is wider above than below
        above = excess[(excess >= 0) & (excess <= 4 * noise)]
        noise = max(noise, float(np.sqrt(np.mean(above**2)))) if len(above) else noise
    return baseline + offset, noise * (1 + FEW_BLOCKS / len(values))


def _common_rise(times: Array, excess: Array) -> Array:
    """What nearly all sensors show at once, as on a still night, is not a plume."""
    order = np.lexsort([excess, times])
    _, starts, moment, sizes = np.unique(times, True, True, True)
    rise = np.where(sizes >= LEAST_POSTS, excess[order][starts + sizes // 4], 0)
    return np.maximum(rise - np.median(rise), 0)[moment]


def _drifting_floor(values: Array, stretch: int) -> Array:
    """A low quantile of each stretch, joined by straight lines."""
    stretch = min(stretch, len(values))
    starts = np.linspace(0, len(values) - stretch, -(-len(values) // stretch)).astype(int)
    rank = stretch // 6
    floors = np.partition(values[starts[:, None] + np.arange(stretch)], rank, axis=1)[:, rank]
    return np.interp(np.arange(len(values)), starts + stretch / 2, floors)
