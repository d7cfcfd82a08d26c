"""Listens to a live system for the preflight check. It commands nothing, and keeps no journal."""

import math
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import BatteryState

from gsl_ros.errors import InputError
from gsl_ros.flight.handover import COMMAND_MODES
from gsl_ros.flight.preflight import Finding, Heard, judge_inputs
from gsl_ros.flight.preflight_site import judge_battery, judge_place
from gsl_ros.flight.settings import FlightSettings
from gsl_ros.flight.site_frame import SiteFrame
from gsl_ros.nodes import qos, vehicle_mavros, vehicle_nav2
from gsl_ros.nodes.base import GslNode
from gsl_ros.nodes.inputs import Input
from gsl_ros.nodes.setpoint_streamer import battery_topic, charge_of
from gsl_ros.sensing.messages import MessageReader


def listen(arguments: Sequence[str], seconds: float) -> list[Finding]:
    """Judge what is heard in `seconds` by a node that is started with these ROS arguments."""
    try:
        rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"cannot start ROS: {' '.join(str(error).split())}") from None
    executor = SingleThreadedExecutor()
    try:
        executor.add_node(node := Preflight())
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            executor.spin_once(timeout_sec=min(left, 0.25))
        return list(node.findings())
    finally:
        executor.shutdown()
        rclpy.shutdown()


class Preflight(GslNode):
    def __init__(self) -> None:
        super().__init__("preflight")
        self._vehicle, self._flight = str(self.run.vehicle), self.group(FlightSettings)
        self._reader = MessageReader(self.inputs, self.settings.unit)
        self._frame = SiteFrame(self._vehicle, self.settings, self.inputs.ground_level_m, {})
        names = ("gas", "pose", "wind", "fix")
        self._inputs = {name: Input(self, name, partial(self._receive, name)) for name in names}
        self._heard = {name: Heard(one.topic) for name, one in self._inputs.items()}
        self._charges: list[float] = []
        self._battery = self.resolve_topic_name(battery_topic(self._vehicle, self._flight))
        self.create_subscription(BatteryState, self._battery, self._on_battery, qos.SENSOR)
        self._mode = ""
        if self._vehicle == "mavros":
            vehicle_mavros.watch_state(self, self._flight, self._on_state)

    def findings(self) -> Iterator[Finding]:
        for name, heard in self._heard.items():
            heard.ended_s = self.get_clock().now().nanoseconds / 1e9
            heard.refusal = self._inputs[name].fault or heard.refusal
            heard.publishers = [
                f"{info.node_name} ({info.qos_profile.reliability.short_key.replace('_', ' ')})"
                for info in self.get_publishers_info_by_topic(heard.topic)
            ]
        if self.inputs.wind_on_vehicle:
            self._turn_wind()
        yield from judge_inputs(self._vehicle, self.settings, self._flight, self._heard)
        if self._vehicle == "mavros":
            yield self._judge_autopilot()
            topic = f"{self._flight.mavros_ns}/{vehicle_mavros.SETPOINTS}"
            yield self._judge_commands(
                topic, qos_profile_sensor_data, "MAVROS's setpoint_position plugin"
            )
        elif self._vehicle == "nav2":
            yield self._judge_commands(vehicle_nav2.GOALS, qos.STREAM, "Nav2's bt_navigator")
        yield from judge_place(self._vehicle, self.settings, self._frame, self._heard)
        yield judge_battery(self._flight, self._battery, self._charges)

    def _receive(self, name: str, message: Any, arrival_s: float) -> None:
        heard = self._heard[name]
        heard.messages += 1
        try:
            row = getattr(self._reader, name)(message, arrival_s)
        except InputError as error:
            heard.refusal = str(error)
            return
        if name == "pose" and self._vehicle == "mavros" and math.isnan(row[4]):
            heard.refusal = "the pose has no heading to hold; use MAVROS's local_position/pose"
        if math.isfinite(sum(row[:3])):
            heard.rows.append(row)
            heard.arrivals.append(arrival_s)
        if name == "pose":
            self._frame.see_pose(row[0], row[1:4])
        elif name == "fix":
            self._frame.see_fix(*row[:3])

    def _turn_wind(self) -> None:
        """From the axes of a vehicle at rest to east and north."""
        poses, wind = self._heard["pose"].rows, self._heard["wind"]
        yaw = poses[-1][4] if poses and math.isfinite(poses[-1][4]) else 0.0
        cos, sin = math.cos(yaw), math.sin(yaw)
        wind.rows = [(t, a * cos - b * sin, a * sin + b * cos) for t, a, b in wind.rows]

    def _on_battery(self, battery: BatteryState) -> None:
        self._charges.append(charge_of(battery))

    def _on_state(self, armed: bool, mode: str) -> None:
        self._mode = mode
        self._frame.see_armed(armed)

    def _judge_autopilot(self) -> Finding:
        topic = self.resolve_topic_name(f"{self._flight.mavros_ns}/state")
        publishers = self.get_publishers_info_by_topic(topic)
        if not publishers:
            fix = "start MAVROS on this ROS_DOMAIN_ID, or set mavros_ns"
            return Finding("FAIL", "autopilot", f"nothing publishes {topic}", fix)
        if not any(_match(info.qos_profile, qos.STREAM) for info in publishers):
            fix = "remove the QoS override: it must be reliable"
            return Finding("FAIL", "autopilot", f"the QoS of {topic} cannot be read", fix)
        if not self._mode:
            fix = "check MAVROS's fcu_url, its baud rate and the cable"
            return Finding("FAIL", "autopilot", "MAVROS is not connected to it", fix)
        if self._mode in COMMAND_MODES:
            fix = "take off in another mode, since switching to this one hands over"
            return Finding("warn", "autopilot", f"already in {self._mode}", fix)
        return Finding("ok", "autopilot", f"connected, in {self._mode}")

    def _judge_commands(self, topic: str, ours: QoSProfile, listener: str) -> Finding:
        topic = self.resolve_topic_name(topic)
        subscribers = self.get_subscriptions_info_by_topic(topic)
        if not subscribers:
            return Finding("FAIL", "commands", f"nothing listens on {topic}", f"start {listener}")
        if not any(_match(ours, info.qos_profile) for info in subscribers):
            text = f"the QoS of the subscriber to {topic} would drop every command"
            return Finding("FAIL", "commands", text, f"remove the QoS override of {listener}")
        others = [info.node_name for info in self.get_publishers_info_by_topic(topic)]
        if "setpoint_streamer" in others:
            others.remove("setpoint_streamer")
        if others and self._vehicle == "mavros":
            text = f"{topic} is also published by {', '.join(others)}"
            return Finding("FAIL", "commands", text, "stop it, or the two will fight")
        return Finding("ok", "commands", f"{topic} is heard")


def _match(publisher: QoSProfile, subscriber: QoSProfile) -> bool:
    """Whether the publisher offers what the subscriber asks for."""
    asked = {
        "reliability": ReliabilityPolicy.RELIABLE,
        "durability": DurabilityPolicy.TRANSIENT_LOCAL,
    }
    return all(
        getattr(publisher, n) == kind for n, kind in asked.items() if getattr(subscriber, n) == kind
    )
