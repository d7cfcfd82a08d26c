"""Between plain values and small messages.

Every number is cast here, since rclpy sends an int or a float32 in a float64 field as garbage.
"""

import json
import math
from collections.abc import Mapping
from typing import Any

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Vector3
from std_msgs.msg import Header


def to_stamp(time_s: float) -> Time:
    seconds, nanoseconds = divmod(round(max(time_s, 0.0) * 1e9), 10**9)
    return Time(sec=seconds, nanosec=nanoseconds)


def from_stamp(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


def to_header(time_s: float, frame_id: str) -> Header:
    return Header(stamp=to_stamp(time_s), frame_id=frame_id)


def to_point(position: Any) -> Point:
    return Point(x=float(position[0]), y=float(position[1]), z=float(position[2]))


def to_vector(x: float, y: float, z: float) -> Vector3:
    return Vector3(x=float(x), y=float(y), z=float(z))


def to_pose(position: Any, yaw: float = 0.0) -> Pose:
    heading = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    return Pose(position=to_point(position), orientation=heading)


def to_pose_stamped(header: Header, position: Any, yaw: float = 0.0) -> PoseStamped:
    return PoseStamped(header=header, pose=to_pose(position, yaw))


def to_key_values(values: Mapping[str, Any]) -> list[KeyValue]:
    """Each value as JSON, but for text that cannot be mistaken for JSON, which stays bare."""
    return [
        KeyValue(
            key=key,
            value=value
            if isinstance(value, str) and _decode(value) is value
            else json.dumps(value, default=lambda array: array.tolist(), ensure_ascii=False),
        )
        for key, value in values.items()
    ]


def from_key_values(status: DiagnosticStatus) -> dict[str, Any]:
    return {pair.key: _decode(pair.value) for pair in status.values}


def _decode(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
