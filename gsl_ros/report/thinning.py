"""Any number of samples, cut down to what can be drawn."""

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.sensing.samples import Samples

MOST_TRACK_POINTS = 4000
MOST_LABELLED_SENSORS = 16


def track(samples: Samples) -> Array:
    """The vehicle's path as (K, 2). Empty for fixed sensors, and for readings without times."""
    head, places = samples[:5000], samples["position"][:, :2]
    jumps = np.linalg.norm(np.diff(head["position"], axis=0), axis=1)
    leaps = np.sum(jumps > np.ptp(head["position"], axis=0).max() / 8)
    distinct = len(np.unique(head["position"], axis=0))
    taking_turns = leaps > max(3 * distinct, len(head) / 3)
    at_once = np.sum((jumps > 0) & (np.diff(head["time_s"]) == 0)) > 0.4 * len(head)
    if np.isnan(head["time_s"][0]) or taking_turns or at_once or (places == places[0]).all():
        return np.empty((0, 2))
    return places[np.linspace(0, len(places) - 1, min(len(places), MOST_TRACK_POINTS)).astype(int)]


def fixed_sensors(samples: Samples) -> list[Array]:
    """The rows of each sensor, if the samples are time series from a few fixed ones."""
    if np.isnan(samples["time_s"][0]) or len(track(samples)):
        return []
    positions, sensors = samples["position"], []
    unclaimed = np.ones(len(samples), bool)
    for _ in range(MOST_LABELLED_SENSORS):
        rows = np.flatnonzero((positions == positions[unclaimed.argmax()]).all(axis=1))
        sensors.append(rows)
        unclaimed[rows] = False
        if not unclaimed.any():
            return sensors
    return []


def peaks(samples: Samples, view: Array, cells: int = 110) -> Samples:
    """The highest sample in each cell of a grid over `view` (two corners), lowest first."""
    cell = np.floor((samples["position"][:, :2] - view[0]) * (cells / (view[1] - view[0])))
    rows = np.flatnonzero(((cell >= 0) & (cell < cells)).all(axis=1))
    keys, readings = (cell[rows] @ [1, cells]).astype(int), samples["concentration"][rows]
    highest = np.full(cells * cells, -np.inf)
    np.maximum.at(highest, keys, readings)
    best = readings == highest[keys]
    kept = samples[rows[best][np.unique(keys[best], return_index=True)[1]]]
    return kept[np.argsort(kept["concentration"])]


def envelope(x: Array, y: Array, bins: int) -> tuple[Array, Array]:
    """A line with the same peaks and troughs as (x, y), in at most 2 × `bins` points."""
    if len(x) <= 2 * bins:
        return x, y
    starts = np.linspace(0, len(x), bins, endpoint=False).astype(int)
    extremes = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)])
    return np.repeat(x[starts], 2), extremes.ravel()
