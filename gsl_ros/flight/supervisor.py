"""Watches everything that a flight depends on, and names what is wrong.

Times named `now` are on one clock that never jumps; the caller owns it.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.errors import InputError
from gsl_ros.flight.jump import jump_between
from gsl_ros.flight.settings import FlightSettings
from gsl_ros.planning.fence import Fence
from gsl_ros.settings import Settings

SUBJECTS = ("pose", "ingest", "gas", "wind", "frame", "planner", "fence", "battery", "budget")
RETURN_M = 3.0
"""From further outside the allowed region than this, the pilot must bring the vehicle back."""
CEILING_M = 120.0
FORGET_BATTERY_S = 10.0


class Supervisor:
    """The latest pose, reports and battery readings, and their ages."""

    def __init__(self, settings: Settings, flight: FlightSettings) -> None:
        self._settings, self._flight = settings, flight
        self.position: Array | None = None
        """In the vehicle's own frame."""
        self.yaw = 0.0
        self.offset: Array | None = None
        """The search's origin, on the ground, in the vehicle's frame."""
        self.fence: Fence | None = None
        self.flown_s = 0.0
        self.pose_fault = ""
        """Why poses arrive but cannot be used, if the caller knows."""
        self.ingest: Mapping[str, Any] = {}
        self.planner: Mapping[str, Any] = {}
        self._heard = dict.fromkeys(("pose", "ingest", "planner"), -math.inf)
        self._stamp_s = math.nan
        self._charges: dict[str, tuple[float, float]] = {}
        self._origin: Any = settings.origin
        self._fence_fault = self._place_fence()

    def see_pose(self, now: float, stamp_s: float, position: Sequence[float], yaw: float) -> float:
        """Take a pose, and return how far it jumped: 0 if the vehicle can have flown there."""
        if not math.isfinite(sum(position)):
            return 0.0
        before, self.position = self.position, np.array(position, float)
        waited = max(now - self._heard["pose"], stamp_s - self._stamp_s)
        self._heard["pose"], self._stamp_s, self.yaw = now, stamp_s, yaw
        if before is None:
            return 0.0
        period_s, fastest = min(waited, self._flight.stale_pose_s), 1 + 2 * self._settings.speed_m_s
        return math.hypot(*jump_between(before, self.position, period_s, fastest))

    def see_ingest(self, now: float, report: Mapping[str, Any]) -> None:
        self._heard["ingest"], self.ingest = now, report
        self.offset = None if report["offset"] is None else np.array(report["offset"], float)
        if (origin := report["origin"] and tuple(report["origin"])) not in (None, self._origin):
            self._origin = origin
            if self._settings.fence_coordinates == "latlon":
                self._fence_fault = self._place_fence()

    def see_planner(self, now: float, report: Mapping[str, Any]) -> None:
        self._heard["planner"], self.planner = now, report

    def see_battery(self, now: float, which: str, charge: float) -> None:
        """Take a battery's charge as a fraction. An unknown one is negative or NaN."""
        if charge >= 0:
            recent = {n: c for n, c in self._charges.items() if now - c[1] < FORGET_BATTERY_S}
            self._charges = recent | {which: (charge, now)}

    def pose_is_fresh(self, now: float) -> bool:
        return now - self._heard["pose"] <= self._flight.stale_pose_s

    @property
    def place(self) -> Array | None:
        """The vehicle's position in the search's frame."""
        return None if self.position is None or self.offset is None else self.position - self.offset

    @property
    def waypoint(self) -> Array | None:
        """The planner's waypoint for the present search, unchecked."""
        current = self.planner.get("epoch") == self.ingest.get("epoch")
        if current and self.planner.get("phase") == "searching" and self.planner["waypoint"]:
            return np.array(self.planner["waypoint"], float)
        return None

    def faults(self, now: float) -> dict[str, str]:
        """A sentence for each of `SUBJECTS` that forbids moving now."""
        found = self._input_faults(now)
        if now - self._heard["planner"] > self._flight.stale_planner_s:
            found["planner"] = "the planner is silent"
        if fault := self._fence_fault or self._place_fault():
            found["fence"] = fault
        if any(charge < self._flight.min_battery for charge, _ in self._charges.values()):
            found["battery"] = f"the battery is below {self._flight.min_battery:.0%}"
        if max(self.flown_s, self.planner.get("elapsed_s", 0)) >= self._settings.max_time_s:
            found["budget"] = f"the time budget of {self._settings.max_time_s:g} s is spent"
        return found

    def _input_faults(self, now: float) -> dict[str, str]:
        found = {}
        if not self.pose_is_fresh(now):
            found["pose"] = self.pose_fault or "the pose is stale"
        if now - self._heard["ingest"] > self._flight.stale_sensor_s:
            return found | {"ingest": "sensor_ingest is silent"}
        for name in self.ingest["silent"]:
            found.setdefault(name, f"the {name} is stale")
        if self.offset is None:
            found["frame"] = "; ".join(self.ingest["faults"]) or "the search's frame is unknown"
        elif self.ingest["faults"]:
            found["ingest"] = "; ".join(self.ingest["faults"])
        return found

    def _place_fault(self) -> str:
        assert self.fence is not None
        if (place := self.place) is not None and self.fence.distance(place) > RETURN_M:
            return "the vehicle is outside the fence or in a keep-out; bring it back"
        if (waypoint := self.waypoint) is None:
            return ""
        floor = min(self._flight.min_height_m, self._settings.altitude)
        if not (self.fence.contains(waypoint)[0] and floor <= waypoint[2] <= CEILING_M):
            return "the waypoint is outside the fence, in a keep-out or below the floor"
        return ""

    def _place_fence(self) -> str:
        try:
            self.fence = Fence(self._settings.model_copy(update={"origin": self._origin}))
        except InputError as error:
            self.fence = None
            return str(error)
        return ""
