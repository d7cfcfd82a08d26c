"""The one node that commands a vehicle. It has a process to itself, and loads no model."""

import math
import time
from typing import Any

from sensor_msgs.msg import BatteryState
from std_srvs.srv import Trigger

from gsl_ros.errors import InputError
from gsl_ros.flight.handover import AutopilotHandover
from gsl_ros.flight.settings import FlightSettings, require_flyable
from gsl_ros.flight.streamer import PERIOD_S, Command, Streamer
from gsl_ros.flight.supervisor import SUBJECTS
from gsl_ros.nodes import qos
from gsl_ros.nodes.base import ERROR, HEARTBEAT_S, OK, WARN, GslNode
from gsl_ros.nodes.input_health import WatchedInput
from gsl_ros.nodes.settings import REAL_VEHICLES
from gsl_ros.nodes.vehicle_mavros import MavrosLink, watch_state
from gsl_ros.nodes.vehicle_nav2 import Nav2Link
from gsl_ros.sensing.messages import Row
from gsl_ros.settings import Settings


def battery_topic(vehicle: str | None, flight: FlightSettings) -> str:
    return f"{flight.mavros_ns}/battery" if vehicle == "mavros" else "battery"


def charge_of(battery: BatteryState) -> float:
    """The fraction left; NaN or negative if unknown. A message left unfilled reads 0 and absent."""
    return battery.percentage if battery.present or battery.percentage else math.nan


class SetpointStreamer(GslNode):
    """Keeps time by the steady clock or, with `use_sim_time`, by a simulated autopilot's /clock."""

    def __init__(self) -> None:
        super().__init__("setpoint_streamer", Settings, FlightSettings)
        vehicle, flight = self.run.vehicle, self.group(FlightSettings)
        if vehicle is None or vehicle not in REAL_VEHICLES:
            raise InputError(f"the setpoint streamer needs vehicle: {', '.join(REAL_VEHICLES)}")
        require_flyable(vehicle, self.settings, flight)
        self._streamer = streamer = Streamer(
            vehicle, self.settings, flight, self.run.arrival_radius_m
        )
        self._simulated = bool(self.get_parameter("use_sim_time").value)
        self._clock_s = self._rewound_s = 0.0
        self._shown: tuple[float, Any] = (-math.inf, None)
        self._headless = False
        self._link: MavrosLink | Nav2Link | None = None
        if isinstance(handover := streamer.handover, AutopilotHandover):
            watch_state(self, flight, lambda *state: handover.see_state(self._now(), *state))
            self._link = MavrosLink(self, flight)
        elif vehicle == "nav2":
            self._link = Nav2Link(self, streamer, self._now)
        self._pose = WatchedInput(self, "pose", self._on_pose)
        self.follow("sensor_ingest", lambda report: streamer.see_ingest(self._now(), report))
        self.follow("planner", lambda report: streamer.watch.see_planner(self._now(), report))
        battery = battery_topic(vehicle, flight)
        self.create_subscription(BatteryState, battery, self._on_battery, qos.SENSOR)
        self.create_service(Trigger, "gsl/start", self._on_start)
        self.create_service(Trigger, "gsl/pause", self._on_pause)
        (self.create_timer if self._simulated else self.every)(PERIOD_S, self._tick)

    def close(self) -> None:
        if self._link:
            self._link.close()

    def _now(self) -> float:
        if not self._simulated:
            return time.monotonic()
        before, self._clock_s = self._clock_s, self.get_clock().now().nanoseconds / 1e9
        self._rewound_s += max(before - self._clock_s, 0)  # a simulator may restart
        return self._clock_s + self._rewound_s

    def _on_pose(self, row: Row) -> None:
        self._headless = self.run.vehicle == "mavros" and not math.isfinite(row[4])
        if not self._headless:
            self._streamer.see_pose(self._now(), row[0], row[1:4], row[4])

    def _on_battery(self, battery: BatteryState) -> None:
        self._streamer.watch.see_battery(self._now(), battery.location, charge_of(battery))

    def _on_start(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = self._streamer.start(self._now())
        return response

    def _on_pause(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._streamer.pause()
        response.success, response.message = True, "paused"
        return response

    def _tick(self) -> None:
        headless = "the pose has no heading to hold" if self._headless else ""
        self._streamer.watch.pose_fault = self._pose.fault or headless
        command = self._streamer.tick(now := self._now())
        if self._link:
            self._link.send(command)
        values = {
            "state": command.state,
            "reason": command.reason,
            "paused": self._streamer.paused,
            "commanding": command.target is not None,
            "faults": command.faults,
        }
        if values != self._shown[1] or now - self._shown[0] >= HEARTBEAT_S:
            self._shown = now, values
            self._show(command, values)

    def _show(self, command: Command, values: dict[str, Any]) -> None:
        level = OK if command.state == "flying" else WARN
        self.report(values, level, command.reason)
        # A fault is an error once the vehicle is ours; before that, things are still starting.
        severity = WARN if command.state == "standby" else ERROR
        findings = dict.fromkeys(SUBJECTS, (OK, "fine"))
        findings |= {name: (severity, fault) for name, fault in command.faults.items()}
        self.diagnose(findings | {"flight": (level, f"{command.state}: {command.reason}")})
