"""A lawnmower pattern over the ground that the fence allows."""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from gsl_ros.arrays import Array
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.planning.fence import Fence
from gsl_ros.planning.waypoint import Waypoint
from gsl_ros.settings import Settings

_SAME_M = 1e-3


class Sweep:
    """Flies lanes one step apart, and back over them after each pass, whatever it reads.

    Lanes run along x or y: across the `wind` setting if there is one, else along the longer side.
    """

    def __init__(self, settings: Settings, fence: Fence) -> None:
        self._fence, self._step_m, self._altitude = fence, settings.step_m, settings.altitude
        low, high = np.reshape(fence.bounds, (2, 2)).T
        self._along = int(
            np.argmin(np.abs(settings.wind)) if settings.wind else np.argmax(high - low)
        )
        counts = np.maximum(1, np.ceil((high - low) / self._step_m - 1e-9))
        self._ticks = [
            centre + self._step_m * (np.arange(count) - (count - 1) / 2)
            for centre, count in zip((low + high) / 2, counts, strict=True)
        ]
        self._forwards: list[bool] = []
        self._goals: Iterator[Array] = iter(())
        self._goal: Array = np.full(2, np.inf)
        self._last: Array = self._goal

    def next_waypoint(self, posterior: Posterior, estimate: Estimate, position: Array) -> Waypoint:
        """The next step. A vehicle that is not at the last waypoint joins the nearest lane."""
        here = start = np.asarray(position, float)[:2]
        if math.dist(here, self._last) > self._step_m / 2:
            self._goals = self._mow_from(here)
            self._goal = next(self._goals, here)
        else:
            start = self._last  # keeps the vehicle's small errors out of the pattern
        for _ in range(2):  # a lone point of a lane comes twice when the pass turns round
            if math.dist(start, self._goal) <= _SAME_M:
                self._goal = next(self._goals, self._goal)
        target = self._fence.step(start, self._goal, self._step_m)
        if not self._fence.allows(here, target)[0]:
            target = self._fence.step(here, self._goal, self._step_m)
        self._last = target
        nowhere_to_go = math.dist(start, target) <= _SAME_M
        return Waypoint(np.append(target, self._altitude), dwell_s=1.0 if nowhere_to_go else 0.0)

    def _mow_from(self, here: Array) -> Iterator[Array]:
        """The reachable points from the one nearest `here`, for ever if there are any."""
        ground = min(shapely.get_parts(self._fence.region), key=shapely.Point(here).distance)
        shapely.prepare(ground)
        along, across = self._along, 1 - self._along
        nearest = [int(np.abs(self._ticks[axis] - here[axis]).argmin()) for axis in (0, 1)]
        forwards = self._forwards = self._forwards or [
            2 * nearest[axis] < len(self._ticks[axis]) for axis in (0, 1)
        ]
        lanes, lane, first = self._ticks[across], nearest[across], nearest[along]
        empty_lanes = 0
        while empty_lanes <= 2 * len(lanes):
            points: Array = np.full((len(self._ticks[along]), 2), lanes[lane])
            points[:, along] = self._ticks[along]
            points = points[first :: 1 if forwards[along] else -1]
            points = points[shapely.intersects_xy(ground, points)]
            yield from points
            empty_lanes = 0 if len(points) else empty_lanes + 1
            forwards[along] = not forwards[along]
            first = 0 if forwards[along] else -1
            if lane == (len(lanes) - 1 if forwards[across] else 0):
                forwards[across] = not forwards[across]
            lane = (lane + (1 if forwards[across] else -1)) % len(lanes)
