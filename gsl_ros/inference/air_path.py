"""Where each reading's air was drawn, and the wind that brought it, under each hypothesis."""

from typing import Any

import numpy as np
from numba import njit

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import Parameter, Receptors
from gsl_ros.sensing.blocks import BLOCK_S, LAG_STEP_S, LAGS_S

PARAMETERS = (
    Parameter("wind_offset_deg", -45.0, 45.0, 0.0, 10.0, unseen_meander=(0.0, 12.0)),
    Parameter("extra_delay_s", 0.001, 6.0, 0.3, 1.5, log=True),
    Parameter("wind_memory", 0.05, 10.0, 0.8, 0.7, log=True),
)
"""The vane's error, anticlockwise; the lag left after the response time is undone; and the time
over which the wind is averaged, as a multiple of the gas's travel time."""


class AirPath:
    """Blocks laid out for quick use."""

    def __init__(self, blocks: Array) -> None:
        places = blocks["position"][:, None, :2] + blocks["track"]
        self._track = np.ascontiguousarray(places.transpose(2, 1, 0))
        self._wind_run = np.ascontiguousarray(blocks["wind_run"].transpose(2, 1, 0))
        self._z = np.maximum(blocks["position"][:, 2], 0).astype(np.float32)
        speed = np.hypot(*(blocks["wind_run"][:, 8] / LAGS_S[8]).T)
        self._slowness = (1 / np.maximum(speed, 0.3)).astype(np.float32)

    def receptors(self, sources: Array, unknowns: Array) -> Receptors:
        """For P sources (x, y) and their values of PARAMETERS."""
        (x, y), (u, v) = _trace(
            self._track, self._wind_run, self._slowness, sources.copy(), unknowns.astype(np.float32)
        )
        return Receptors(x, y, self._z, u, v)


@njit(cache=True, fastmath=True, inline="always")
def _knot(lag_s: Any, count: int) -> tuple[Any, Any]:
    """The entry of LAGS_S below `lag_s`, and the fraction of the way to the next."""
    steps = lag_s * np.float32(1 / LAG_STEP_S)
    index = min(np.int32(np.sqrt(steps)), np.int32(count - 2))
    below = np.float32(index)
    return index, (steps - below * below) / (below + below + np.float32(1))


@njit(cache=True, fastmath=True, error_model="numpy")
def _trace(
    track: Array, run: Array, slowness: Array, sources: Array, rows: Array
) -> tuple[Array, Array]:
    count, lags = len(slowness), run.shape[1]
    places, winds = np.empty((2, len(rows), count)), np.empty((2, len(rows), count), np.float32)
    for p in range(len(rows)):
        (east, north), (offset_deg, delay_s, memory) = sources[p], rows[p]
        cos, sin = np.cos(np.radians(offset_deg)), np.sin(np.radians(offset_deg))
        j, along = _knot(delay_s, track.shape[1])
        k, late = _knot(delay_s, lags)
        for n in range(count):
            x = track[0, j, n] + along * (track[0, j + 1, n] - track[0, j, n])
            y = track[1, j, n] + along * (track[1, j + 1, n] - track[1, j, n])
            travel_s = np.sqrt(np.float32((x - east) ** 2 + (y - north) ** 2)) * slowness[n]
            window_s = min(np.float32(BLOCK_S) + memory * travel_s, np.float32(58))
            m, early = _knot(delay_s + window_s, lags)
            u = run[0, m, n] + early * (run[0, m + 1, n] - run[0, m, n])
            v = run[1, m, n] + early * (run[1, m + 1, n] - run[1, m, n])
            u = (u - run[0, k, n] - late * (run[0, k + 1, n] - run[0, k, n])) / window_s
            v = (v - run[1, k, n] - late * (run[1, k + 1, n] - run[1, k, n])) / window_s
            places[0, p, n], places[1, p, n] = x, y
            winds[0, p, n], winds[1, p, n] = cos * u - sin * v, sin * u + cos * v
    return places, winds
