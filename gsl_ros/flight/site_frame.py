"""Ties the vehicle's local frame, which moves when an autopilot restarts, to the search's.

The search's x = y = 0 is one place on Earth, the origin: given, read from a journal, or else the
vehicle's own at its first fix. A fix and the pose of the same moment show how far the vehicle's
frame is from it. Both frames are east-north-up, so they differ by an offset alone.
"""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.settings import Settings

FIXES = 5
"""An offset is the median over this many fixes."""
MOVED_M = 2.0
"""Fixes that are further than this from where the offset puts them show a new local origin."""
STEADY_M = 0.5
PAIRED_S = 0.5
RESTART_S = 2.0
"""After a gap this long in the poses, the autopilot may have restarted."""


class SiteFrame:
    """A position in the search's frame is the pose's x and y minus `offset`."""

    def __init__(self, vehicle: str | None, settings: Settings, stored: Mapping[str, Any]) -> None:
        """`stored` is an earlier `state()`, or empty; its offset is None if it may be stale."""
        origin = settings.origin or stored.get("origin")
        self._map = None if origin is None else LocalFrame(*origin)
        self._fused = vehicle == "mavros"  # its fix and its pose come from one estimator
        self._follows = vehicle in ("mavros", "advisory", None)  # a robot's map stays put
        unplaced = self._fused or (
            settings.origin is None and vehicle in ("advisory", "nav2", None)
        )
        self._offset = stored.get("offset") or (None if origin and unplaced else (0.0, 0.0))
        self._measuring = self._offset is None or (self._follows and not stored.get("offset"))
        self._poses: deque[tuple[float, float, float]] = deque(maxlen=100)
        self._measured: deque[tuple[float, float]] = deque(maxlen=FIXES)
        self._doubted = False

    @property
    def origin(self) -> tuple[float, float] | None:
        """Latitude and longitude of the search's x = y = 0, once known."""
        return None if self._map is None else self._map.origin

    @property
    def offset(self) -> tuple[float, float] | None:
        """The search's x = y = 0 in the vehicle's frame. While it is None, poses mean nothing."""
        return None if self._offset is None or self._doubted else (self._offset[0], self._offset[1])

    @property
    def fault(self) -> str:
        if self._doubted:
            return "the pose and the fix disagree: the vehicle's local origin has moved"
        return "" if self._offset else "waiting for a fix, to find the search's origin from here"

    def state(self) -> dict[str, Any]:
        """What a journal keeps, as plain JSON values."""
        origin, offset = self.origin, self._offset
        return {"origin": origin and list(origin), "offset": offset and list(offset)}

    def see_pose(self, time_s: float, x: float, y: float) -> None:
        """Take a pose in the vehicle's own frame."""
        if not np.isfinite((time_s, x, y)).all():
            return
        if self._poses and abs(time_s - self._poses[-1][0]) > RESTART_S:
            self._poses.clear()
            if self._fused:
                self._measured.clear()
                self._measuring = True
        self._poses.append((time_s, x, y))

    def see_fix(self, time_s: float, latitude: float, longitude: float) -> None:
        """Take a fix. NaN, and the 0, 0 of a receiver that has none, are ignored."""
        real = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
        if not (real and self._poses):
            return
        then, x, y = min(self._poses, key=lambda pose: abs(pose[0] - time_s))
        if not abs(then - time_s) <= PAIRED_S:
            return
        if self._map is None:
            self._map, self._measuring = LocalFrame.through(latitude, longitude, x, y), False
        elif self._measuring or self._follows:
            east, north = self._map.to_local(latitude, longitude)
            self._measured.append((x - east, y - north))
            self._settle()

    def _settle(self) -> None:
        measured = np.array(self._measured)
        moved = np.linalg.norm(measured - (self._offset or np.nan), axis=1) > MOVED_M
        self._doubted = self._fused and bool(moved[-1])
        if len(measured) < FIXES:
            return
        median = np.median(measured, axis=0)
        if self._measuring or (moved.all() and np.abs(measured - median).max() < STEADY_M):
            if self._offset is None or np.linalg.norm(median - self._offset) > STEADY_M / 2:
                self._offset = tuple(median.tolist())
            self._measuring = self._doubted = False
