"""Gas joined with pose and wind by time: the one rule for live topics, bags and tables.

Each input is an array of rows in time order:

    gas    time, reading
    pose   time, x, y, z, yaw     yaw in radians counter-clockwise from east; NaN if unknown
    wind   time, first, second    towards: east and north, or on the vehicle forward and left

A pose is interpolated. The wind is the latest one, so that a slow anemometer delays nothing.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.wind import to_map, true_wind

POSE_HOLD_S = 0.1
"""A pose also stands for this long after it, where no next one follows in time."""
VELOCITY_SPAN_S = 0.2
"""The vehicle's velocity is its displacement from this long before to this long after."""
NO_POSE = "no position at that time, dropped"
STALE_WIND = "stale wind, ignored"


class Paired(NamedTuple):
    """Readings with their place and wind, as `Ingest.extend` takes them."""

    times: Array
    positions: Array
    concentrations: Array
    winds: Array
    """NaN where there is none."""


def in_time_order(rows: Array) -> Array:
    """The rows sorted by their first column; rows of one time keep their order."""
    return rows[np.argsort(rows[:, 0], kind="stable")]


def _latest(times: Array, stamps: Array) -> Array:
    """Index of the last stamp at or before each time, or -1.

    Where stamps repeat, as from several fixed sensors, the k-th reading takes the k-th row.
    """
    repeat = np.arange(len(times)) - np.searchsorted(times, times)
    first, after = np.searchsorted(stamps, times), np.searchsorted(stamps, times, "right")
    return np.minimum(first + repeat, after - 1)


def interpolate_pose(times: Array, poses: Array, max_gap_s: float) -> Array:
    """x, y, z and yaw at each of the sorted times; NaN where no pose is near enough."""
    if not len(poses):
        return np.full((len(times), 4), np.nan)
    index = _latest(times, poses[:, 0])
    before, after = poses[index], poses[np.minimum(index + 1, len(poses) - 1)]
    age, gap = times - before[:, 0], after[:, 0] - before[:, 0]
    between = (age > 0) & (gap > 0) & (gap <= max_gap_s)
    change = after[:, 1:] - before[:, 1:]
    change[:, 3] = (change[:, 3] + np.pi) % (2 * np.pi) - np.pi
    found = before[:, 1:]
    found[between] += change[between] * (age[between] / gap[between])[:, None]
    found[(index < 0) | ~(between | (age <= POSE_HOLD_S))] = np.nan
    return found


def _over_ground(winds: Array, poses: Array, max_gap_s: float) -> Array:
    """Rows of apparent wind, each corrected with the heading and velocity of its own time."""
    early, now, late = (
        interpolate_pose(winds[:, 0] + shift, poses, max_gap_s)
        for shift in (-VELOCITY_SPAN_S, 0.0, VELOCITY_SPAN_S)
    )
    east, north = (late - early)[:, :2].T / (2 * VELOCITY_SPAN_S)
    return np.column_stack(true_wind(winds[:, 1], winds[:, 2], now[:, 3], (east, north)))


def join(
    gas: Array, poses: Array, winds: Array, inputs: InputSettings, counts: Counter[str]
) -> Paired:
    """Pair each reading. Those without a pose are dropped, and added to `counts`."""
    pose = interpolate_pose(gas[:, 0], poses, inputs.max_pose_gap_s)
    positions = pose[:, :3]
    forward, left, up = inputs.inlet_offset_m
    if forward or left:
        positions[:, :2] += np.column_stack(to_map(forward, left, pose[:, 3]))
    positions[:, 2] += up - (inputs.ground_level_m or 0.0)
    placed = np.isfinite(positions).all(axis=1)

    wind = np.full((len(gas), 2), np.nan)
    if len(winds):
        index = _latest(gas[:, 0], winds[:, 0])
        fresh = (index >= 0) & (gas[:, 0] - winds[index, 0] <= inputs.max_wind_age_s)
        used, which = np.unique(index[fresh], return_inverse=True)
        if inputs.wind_on_vehicle:
            wind[fresh] = _over_ground(winds[used], poses, inputs.max_pose_gap_s)[which]
        else:
            wind[fresh] = winds[used, 1:][which]
        counts += Counter({STALE_WIND: int(np.sum(placed & ~fresh & (index >= 0)))})
    counts += Counter({NO_POSE: int(np.sum(~placed))})
    return Paired(gas[placed, 0], positions[placed], gas[placed, 1], wind[placed])
