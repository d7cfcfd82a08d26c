"""Moves an aircraft's setpoint along a route, within the speed limits."""

import math

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.planning.fence import Fence

LAG_S = 1.0
"""About how far in time a multirotor trails a moving position setpoint."""
LEVEL_M = 0.5


class Ramp:
    """Points are in the search's frame. The setpoint reaches its height first, and then moves on.

    A vehicle heads straight for its setpoint, so the setpoint waits for one that has fallen behind,
    or that would have to cut a corner of the fence to reach it.
    """

    def __init__(self, speed_m_s: float, climb_speed_m_s: float, near_m: float) -> None:
        self._speed, self._climb_speed, self._near = speed_m_s, climb_speed_m_s, near_m

    def advance(
        self, fence: Fence, setpoint: Array, vehicle: Array, corner: Array, period_s: float
    ) -> Array:
        """The next setpoint on the straight way to `corner`."""
        ahead = corner - setpoint
        climb = np.clip(ahead[2], -self._climb_speed * period_s, self._climb_speed * period_s)
        height = setpoint[2] + climb
        if abs(height - vehicle[2]) > max(
            1 + LAG_S * self._climb_speed, abs(setpoint[2] - vehicle[2])
        ):
            height = setpoint[2]
        stay = np.array([*setpoint[:2], height])
        if abs(ahead[2]) > LEVEL_M:
            return stay
        distance, reach = math.hypot(*ahead[:2]), self._speed * period_s
        moved = corner[:2] if distance <= reach else setpoint[:2] + ahead[:2] * reach / distance
        near = math.dist(vehicle[:2], setpoint[:2]) <= self._near
        leashed = math.dist(vehicle[:2], moved) <= 1 + LAG_S * self._speed
        # While the setpoint itself is still outside, it is on the route back in.
        in_sight = fence.allows(vehicle, moved)[0] or not fence.contains(moved)[0]
        return np.array([*moved, height]) if near or (leashed and in_sight) else stay
