"""The background and the noise on it, read off the low readings.

Gas from a leak only ever adds, so the lowest readings of a stretch are background even when most of
the stretch lies in the plume. Each fixed sensor has a background of its own, and all may drift.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from gsl_ros.arrays import Array

TRACK_STRETCH = 150  # blocks over which a moving sensor's background is taken as steady
POST_STRETCH = 40
LEAST_POST_READINGS = 8
FLAT_STRETCH = 13
LEAST_POSTS = 4
CLEAN_STRETCH = 8
CLEAN_DRIFT = 0.1  # how far the background may have risen since the cleanest stretch, as a fraction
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


def _sensor_labels(blocks: Array) -> Array:
    """A number for each fixed sensor; all zero for a moving one, or for posts read only once."""
    if not blocks["on_track"].any():
        _, labels = np.unique(np.round(blocks["position"], 1), axis=0, return_inverse=True)
        if len(blocks) >= LEAST_POST_READINGS * (labels.max() + 1):
            return labels.reshape(-1)
    return np.zeros(len(blocks), int)


def background(blocks: Array, usable: Array) -> tuple[Array, float]:
    """The background under each block, and a block's noise, judging by the `usable` ones."""
    baseline, noise = _background(blocks if usable.all() else blocks[usable])
    return np.interp(np.arange(len(blocks)), np.flatnonzero(usable), baseline), noise


def _background(blocks: Array) -> tuple[Array, float]:
    values, jitter, labels = blocks["value"], _least_noise(blocks), _sensor_labels(blocks)
    level, spread = low_cluster(values, jitter)
    baseline = np.full(len(values), level)
    if np.isfinite(blocks["duration_s"]).all():
        stretch = POST_STRETCH if labels.any() else TRACK_STRETCH
        for label in range(labels.max() + 1):
            mine = labels == label
            baseline[mine] = _drifting_floor(values[mine], stretch)
        highest = level + 2 * spread + SENSOR_MISMATCH * abs(level)
        baseline = np.minimum(baseline, highest)  # or a steady plume would pass for background
    if labels.max() + 1 >= LEAST_POSTS:
        baseline += _common_rise(blocks["time_s"], values - baseline)
    offset, noise = low_cluster(values - baseline, jitter)
    baseline += offset
    for _ in range(2):  # noise that is cut off at zero is wider above than below
        above = (values - baseline)[(values >= baseline) & (values <= baseline + 4 * noise)]
        noise = max(noise, float(np.sqrt(np.mean(above**2)))) if len(above) else noise

    if blocks["on_track"].all() and len(values) >= CLEAN_STRETCH:
        level, spread = _cleanest_stretch(blocks)
        if noise > 3 * spread:  # the vehicle has hardly left the plume since then
            noise = 1.3 * spread
            baseline = np.minimum(baseline, level + noise + CLEAN_DRIFT * abs(level))
    return baseline, max(noise, _resolution(blocks) / 2) * (1 + FEW_BLOCKS / len(values))


def smooth_rise(excess: Array, threshold: float, level: float) -> Array:
    """The part of a moving sensor's excess that is drift.

    A plume fluctuates by at least its own mean. A modest rise that stays flat for many seconds is
    the background on the move, and is taken to hold until the next flat stretch.
    """
    span = maximum_filter1d(excess, FLAT_STRETCH) - minimum_filter1d(excess, FLAT_STRETCH)
    mean = uniform_filter1d(excess, FLAT_STRETCH)
    flat = np.flatnonzero((span < 1.5 * threshold) & (mean < 10 * threshold + abs(level) / 2))
    if len(excess) < FLAT_STRETCH or not len(flat):
        return np.zeros(len(excess))
    return np.interp(np.arange(len(excess)), flat, (mean * (mean > 0.4 * threshold))[flat])


def _least_noise(blocks: Array) -> float:
    """The scatter within, and between, the lowest blocks."""
    values = blocks["value"]
    count = min(len(values) // 3, 40)
    low = np.argpartition(values, count)[: count + 1]
    steps = np.sort(np.abs(blocks["slope"][low] * np.minimum(blocks["duration_s"][low], 3)))
    return max(float(np.median(blocks["jitter"][low])), 0.8 * steps[len(steps) // 4])


def _cleanest_stretch(blocks: Array) -> tuple[float, float]:
    """Mean and spread of the run of blocks whose readings stay lowest."""
    runs = np.arange(0, len(blocks) - CLEAN_STRETCH + 1, 3)[:, None] + np.arange(CLEAN_STRETCH)
    values = blocks["value"][runs]
    best = int(np.argmin(values.max(axis=1)))
    return values[best].mean(), max(values[best].std(), blocks["jitter"][runs[best]].mean())


def _resolution(blocks: Array) -> float:
    """The smallest step that the sensor has been seen to make."""
    steps = np.diff(np.unique(blocks["peak"]))
    return float(steps.min()) if len(steps) else 0.0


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
