"""When a waypoint has been served, so that the next one is due."""

import math
from typing import Any

from gsl_ros.planning.waypoint import Waypoint

PATIENCE_S = 10.0
"""A leg may take this much longer than three times its flying time."""


class Leg:
    """The flight to one waypoint. Only x and y count, since a pilot or a robot picks the height."""

    def __init__(
        self, waypoint: Waypoint, time_s: float, start: Any, speed_m_s: float, radius_m: float
    ) -> None:
        self.waypoint = waypoint
        self.reached = False
        """Whether the vehicle is at the waypoint."""
        self._start, self._goal = (start[0], start[1]), tuple(waypoint.position[:2])
        self._length = math.dist(self._start, self._goal)
        self._radius = min(radius_m, max(self._length / 2, radius_m / 2))
        self._give_up_s = time_s + 3 * self._length / speed_m_s + waypoint.dwell_s + PATIENCE_S
        self._shortest_s = time_s + (1.0 if self._length <= self._radius else 0.0)
        self._leave_s = math.inf

    def over(self, time_s: float, position: Any) -> bool:
        """Take a pose. True after the dwell, or once the vehicle is plainly not coming."""
        here = position[0], position[1]
        left = math.dist(here, self._goal)
        self.reached = left <= self._radius
        if self.reached:
            self._leave_s = min(
                self._leave_s, max(time_s + self.waypoint.dwell_s, self._shortest_s)
            )
        detour = math.dist(self._start, here) + left - self._length
        elsewhere = detour > max(self._length, 4 * self._radius)
        return time_s >= self._leave_s - 1e-6 or elsewhere or time_s >= self._give_up_s
