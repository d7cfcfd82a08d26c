"""Ties the vehicle's local frame, which moves when an autopilot restarts, to the search's.

The search's x = y = 0 is one place on Earth, the origin: given, read from a journal, or else the
vehicle's own at its first fix. A fix and the pose of the same moment show how far the vehicle's
frame is from it. Both frames are east-north-up, so they differ by an offset alone.

Heights are above the ground. With MAVROS that is the pose's z when the vehicle was last disarmed.
A ground robot's pose is taken to be `altitude` above it. Otherwise z is the height.

An aircraft whose pose jumps in flight has not moved, so the offset jumps with it; fixes then
correct its horizontal part.
"""

import math
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.flight.jump import jump_between
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.settings import Settings

FIXES = 5
"""An offset is the median over this many fixes."""
MOVED_M = 2.0
"""Fixes that are further than this from where the offset puts them show a new local origin."""
STEADY_M = 0.5
LEVEL_M = 0.05
FASTEST_M_S = 20.0
PAIRED_S = 0.5
RESTART_S = 2.0
"""After a gap this long in the poses, the autopilot may have restarted."""


class SiteFrame:
    """A position in the search's frame is the pose minus `offset`."""

    def __init__(
        self,
        vehicle: str | None,
        settings: Settings,
        ground_level_m: float | None,
        stored: Mapping[str, Any],
    ) -> None:
        """`stored` is an earlier `state()`, or empty; its offset is None if it may be stale."""
        origin = settings.origin or stored.get("origin")
        self._map = None if origin is None else LocalFrame(*origin)
        self._fused = vehicle == "mavros"  # its fix and its pose come from one estimator
        self._follows = vehicle in ("mavros", "advisory", None)  # a robot's map stays put
        unplaced = self._fused or (
            settings.origin is None and vehicle in ("advisory", "nav2", None)
        )
        known = stored.get("offset")
        self._offset = tuple(known[:2]) if known else None if origin and unplaced else (0.0, 0.0)
        self._measuring = self._offset is None or (self._follows and not known)
        self._finds_ground = ground_level_m is None and vehicle in ("mavros", "nav2")
        self._ground = known[2] if known else None if self._finds_ground else ground_level_m or 0.0
        self._pose_height = settings.altitude if vehicle == "nav2" else 0.0
        self._armed: bool | None = None
        self._poses: deque[tuple[float, Array]] = deque(maxlen=100)
        self._measured: deque[tuple[float, float]] = deque(maxlen=FIXES)
        self._height: float | None = None  # the pose's z, if one came since the last heartbeat
        self._doubted = False

    @property
    def origin(self) -> tuple[float, float] | None:
        """Latitude and longitude of the search's x = y = 0, once known."""
        return None if self._map is None else self._map.origin

    @property
    def offset(self) -> Array | None:
        """The search's x = y = z = 0 in the vehicle's frame. While None, poses mean nothing."""
        if self._offset is None or self._ground is None or self._doubted:
            return None
        return np.array([*self._offset, self._ground])

    @property
    def sampling(self) -> bool:
        """Whether readings count. Those of a disarmed aircraft would only spend the budget."""
        return self.offset is not None and (bool(self._armed) or not self._fused)

    @property
    def fault(self) -> str:
        """Why there is no offset; empty when there is one."""
        if self._doubted:
            return "the pose and the fix disagree: the vehicle's local origin has moved"
        if self._offset is None:
            return "waiting for a fix, to find the search's origin from here"
        if self._ground is None and self._armed:
            return "the ground level is unknown; land and disarm, or set ground_level_m"
        return "waiting for the vehicle's pose and state" if self._ground is None else ""

    def state(self) -> dict[str, Any]:
        """What a journal keeps, as plain JSON values."""
        known = self._offset is not None and self._ground is not None
        offset = [*(self._offset or ()), self._ground] if known else None
        return {"origin": self.origin and list(self.origin), "offset": offset}

    def see_armed(self, armed: bool) -> None:
        """Take a heartbeat. Only one that says disarmed shows that the vehicle is on the ground."""
        self._armed, z, self._height = armed, self._height, None
        grounded = self._finds_ground and not armed
        if grounded and z is not None and (self._ground is None or abs(z - self._ground) > LEVEL_M):
            self._ground = z

    def see_pose(self, time_s: float, position: Any) -> None:
        """Take a position (x, y, z) in the vehicle's own frame."""
        position = np.array(position, float)
        if not math.isfinite(time_s + position.sum()):
            return
        self._height = float(position[2])
        if self._finds_ground and self._ground is None and not self._fused:
            self._ground = self._height - self._pose_height
        if self._poses:
            then, before = self._poses[-1]
            if abs(time_s - then) > RESTART_S:
                self._measure_again()
            elif self._armed:
                self._shift(jump_between(before, position, abs(time_s - then), FASTEST_M_S))
        self._poses.append((time_s, position))

    def see_fix(self, time_s: float, latitude: float, longitude: float) -> None:
        """Take a fix. NaN, and the 0, 0 of a receiver that has none, are ignored."""
        real = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
        if not (real and self._poses):
            return
        then, (x, y, _) = min(self._poses, key=lambda pose: abs(pose[0] - time_s))
        if not abs(then - time_s) <= PAIRED_S:
            return
        if self._map is None:
            self._map, self._measuring = LocalFrame.through(latitude, longitude, x, y), False
        elif self._measuring or self._follows:
            east, north = self._map.to_local(latitude, longitude)
            self._measured.append((x - east, y - north))
            self._settle()

    def _shift(self, jump: Array) -> None:
        if jump[2] and self._ground is not None:
            self._ground += float(jump[2])
        if jump[:2].any() and self._offset is not None:
            self._offset = tuple((self._offset + jump[:2]).tolist())
            self._measure_again()

    def _measure_again(self) -> None:
        self._poses.clear()
        if self._fused:
            self._measured.clear()
            self._measuring = True

    def _settle(self) -> None:
        measured = np.array(self._measured)
        moved = np.linalg.norm(measured - (self._offset or np.nan), axis=1) > MOVED_M
        self._doubted = (self._fused or self._measuring) and bool(moved[-1])
        if len(measured) < FIXES:
            return
        median = np.median(measured, axis=0)
        if self._measuring or (moved.all() and np.abs(measured - median).max() < STEADY_M):
            if self._offset is None or np.linalg.norm(median - self._offset) > STEADY_M / 2:
                self._offset = tuple(median.tolist())
            self._measuring = self._doubted = False
