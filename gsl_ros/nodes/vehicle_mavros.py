"""PX4 and ArduPilot, through MAVROS. Position setpoints are all that is ever sent."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from gsl_ros.errors import InputError
from gsl_ros.flight.settings import FlightSettings
from gsl_ros.flight.streamer import Command
from gsl_ros.nodes import qos
from gsl_ros.nodes.base import GslNode
from gsl_ros.nodes.conversions import to_pose_stamped

SETPOINTS = "setpoint_position/local"


def watch_state(node: Node, flight: FlightSettings, callback: Callable[[bool, str], None]) -> None:
    """Call back with `armed` and `mode` at each heartbeat of a connected autopilot."""
    try:
        from mavros_msgs.msg import State
    except ImportError:
        raise InputError(
            "vehicle mavros needs mavros_msgs: sudo apt install ros-$ROS_DISTRO-mavros"
        ) from None

    def receive(state: Any) -> None:
        if state.connected:  # a lost link reads as disarmed
            callback(state.armed, state.mode)

    # Not latched: MAVROS keeps its last ten states, and an old "disarmed" must not pass for news.
    node.create_subscription(State, f"{flight.mavros_ns}/state", receive, qos.STREAM)


def watch_armed(node: Node, flight: FlightSettings, callback: Callable[[bool], None]) -> None:
    watch_state(node, flight, lambda armed, _: callback(armed))


class MavrosLink:
    def __init__(self, node: GslNode, flight: FlightSettings) -> None:
        self._node = node
        topic = f"{flight.mavros_ns}/{SETPOINTS}"
        self._setpoints = node.create_publisher(PoseStamped, topic, qos_profile_sensor_data)

    def send(self, command: Command) -> None:
        if command.target is not None:
            header = self._node.header()
            self._setpoints.publish(to_pose_stamped(header, command.target, command.yaw))

    def close(self) -> None:
        """The end of the stream is itself the signal: PX4 falls back, and ArduPilot holds."""
