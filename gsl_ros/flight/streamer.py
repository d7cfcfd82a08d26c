"""From the planner's waypoints to what the vehicle is told, twenty times a second.

The search moves the vehicle only while a person has handed it over and nothing is wrong. A stale
input holds it until the input returns. A jump of the pose, a low battery, a reset, a pause or a
take-over holds it until a person asks again.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.flight.handover import AutopilotHandover, Handover
from gsl_ros.flight.ramp import Ramp
from gsl_ros.flight.settings import FlightSettings
from gsl_ros.flight.supervisor import Supervisor
from gsl_ros.settings import Settings

PERIOD_S = 0.05
NEW_FRAME_M = 0.01


@dataclass(frozen=True)
class Command:
    state: Literal["standby", "flying", "holding", "finished"]
    reason: str
    faults: dict[str, str]
    target: Array | None
    """In the vehicle's own frame: an aircraft's setpoint, or a robot's goal. None: no command."""
    yaw: float


class Streamer:
    """Feed it with the `see_` methods here and on `watch`, and call `tick` every `PERIOD_S`."""

    def __init__(
        self, vehicle: str, settings: Settings, flight: FlightSettings, near_m: float = 0.5
    ) -> None:
        self.watch = Supervisor(settings, flight)
        self.handover = AutopilotHandover() if vehicle == "mavros" else Handover()
        self.paused = False
        self._vehicle, self._floor_m, self._near_m = vehicle, flight.min_height_m, near_m
        self._ramp = Ramp(settings.speed_m_s, flight.climb_speed_m_s, near_m)
        self._setpoint: Array | None = None
        self._yaw = 0.0
        self._goal: Array | None = None  # the waypoint that the route leads to
        self._route: list[Array] = []  # its corners still ahead, in the search's frame
        self._offset: Array | None = None
        self._jump = ""
        self._ticked = math.inf
        if vehicle == "advisory":
            self.handover.ask()

    def see_pose(self, now: float, stamp_s: float, position: Sequence[float], yaw: float) -> None:
        if jump_m := self.watch.see_pose(now, stamp_s, position, yaw):
            self._setpoint = None
            self._on_jump(f"the pose jumped by {jump_m:.1f} m")

    def see_ingest(self, now: float, report: Mapping[str, Any]) -> None:
        if report["epoch"] != self.watch.ingest.get("epoch", report["epoch"]):
            self.watch.flown_s = 0.0
            self._stop("the search was reset")
        self.watch.see_ingest(now, report)
        if (offset := self.watch.offset) is not None:
            if self._offset is not None and math.dist(offset, self._offset) > NEW_FRAME_M:
                self._on_jump("the pose's origin jumped")
            self._offset = offset

    def start(self, now: float) -> tuple[bool, str]:
        """A person asks for the search to begin or go on: whether it can, and what happens next."""
        faults = self.watch.faults(now)
        if self._vehicle != "advisory" and (why := faults.get("battery") or faults.get("budget")):
            return False, why
        self.paused, self._jump = False, ""
        self.handover.ask()
        command = self.tick(now)
        return True, command.reason

    def pause(self) -> None:
        self.paused = True
        self.handover.withdraw("paused")

    def tick(self, now: float) -> Command:
        period_s, self._ticked = min(max(now - self._ticked, 0), 2 * PERIOD_S), now
        watch, place = self.watch, self.watch.place
        faults = watch.faults(now)
        if "battery" in faults:
            self._stop(faults["battery"])
        airborne = place is not None and watch.pose_is_fresh(now) and place[2] >= self._floor_m
        idle = self.handover.update(now, airborne)
        granted = self.handover.granted
        if idle != "hold" or self._setpoint is None:
            self._setpoint = watch.position if watch.pose_is_fresh(now) else None
            self._yaw = watch.yaw
        if granted:
            self.paused, self._jump = False, ""
            watch.flown_s += period_s * (self._vehicle != "advisory")
        elif self._jump:
            faults.setdefault("pose", self._jump)
        goal = None
        if not granted or faults or watch.waypoint is None or self._vehicle == "advisory":
            self._goal = None
        elif (goal := self._follow(period_s)) is None:
            faults["fence"] = "no allowed route leads to the waypoint"
        target = goal if idle == "silent" else self._setpoint
        return Command(*self._describe(idle, faults), faults, target, self._yaw)

    def _describe(self, idle: str, faults: dict[str, str]) -> tuple[Any, str]:
        planner = self.watch.planner
        if not self.handover.granted:
            return "holding" if idle == "hold" else "standby", self.handover.reason
        if faults:
            return "holding", "; ".join(faults.values())
        if planner.get("phase") == "finished":
            return "finished", f"the search is over: {planner.get('stop_reason')}"
        if self.watch.waypoint is None:
            return "holding", "waiting for a waypoint"
        return "flying", "searching"

    def _follow(self, period_s: float) -> Array | None:
        """Move on along a route that is checked here, whatever the planner checked."""
        watch = self.watch
        waypoint, place, offset, fence = watch.waypoint, watch.place, watch.offset, watch.fence
        assert waypoint is not None and place is not None and offset is not None
        assert fence is not None and self._setpoint is not None
        setpoint, flies = self._setpoint - offset, self._vehicle == "mavros"
        if self._goal is None or (self._goal != waypoint).any():
            route = fence.route(setpoint, waypoint)
            self._goal, self._route = waypoint, []
            if math.dist(route[-1], waypoint[:2]) < NEW_FRAME_M:
                self._route = [np.array([*corner, waypoint[2]]) for corner in route[1:]]
        if not self._route:
            return None
        near_m = 1e-6 if flies else self._near_m
        while len(self._route) > 1 and math.dist(setpoint[:2], self._route[0][:2]) <= near_m:
            self._route.pop(0)
        if flies:
            moved = self._ramp.advance(fence, setpoint, place, self._route[0], period_s)
            self._setpoint = moved + offset
        return self._route[0] + offset

    def _stop(self, why: str) -> None:
        if self.handover.granted and self._vehicle != "advisory":
            self.handover.withdraw(why)

    def _on_jump(self, why: str) -> None:
        if self.handover.granted:
            self._jump = why
            self._stop(why)
