"""PX4 and ArduPilot, through MAVROS."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from gsl_ros.errors import InputError
from gsl_ros.flight.settings import FlightSettings
from gsl_ros.nodes import qos


def watch_state(node: Node, flight: FlightSettings, callback: Callable[[Any], None]) -> None:
    """Call back with each mavros_msgs/State, of which MAVROS sends one for every heartbeat."""
    try:
        from mavros_msgs.msg import State
    except ImportError:
        raise InputError(
            "vehicle mavros needs mavros_msgs: sudo apt install ros-$ROS_DISTRO-mavros"
        ) from None
    node.create_subscription(State, f"{flight.mavros_ns}/state", callback, qos.LATCHED_QUEUE)


def watch_armed(node: Node, flight: FlightSettings, callback: Callable[[bool], None]) -> None:
    """Call back with whether the vehicle is armed. A lost link says nothing about that."""
    watch_state(node, flight, lambda state: callback(state.armed) if state.connected else None)
