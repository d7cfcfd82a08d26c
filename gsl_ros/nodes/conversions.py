"""Between plain values and small messages.

Every number is cast here, since rclpy sends an int or a float32 in a float64 field as garbage.
"""

import json
import math
from collections.abc import Mapping
from typing import Any

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import (
    Point,
    Pose,
    PoseStamped,
    PoseWithCovarianceStamped,
    Quaternion,
    Vector3,
)
from std_msgs.msg import Header


def to_nanoseconds(time_s: float) -> int:
    seconds, fraction = divmod(max(time_s, 0.0), 1)
    return int(seconds) * 10**9 + round(fraction * 1e9)


def to_stamp(time_s: float) -> Time:
    seconds, nanoseconds = divmod(to_nanoseconds(time_s), 10**9)
    return Time(sec=seconds, nanosec=nanoseconds)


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


def to_pose_with_covariance(
    header: Header, position: Any, covariance: Any
) -> PoseWithCovarianceStamped:
    """A point with its 3 × 3 covariance. It has no orientation, so that part stays zero."""
    message = PoseWithCovarianceStamped(header=header)
    message.pose.pose = to_pose(position)
    message.pose.covariance.reshape(6, 6)[:3, :3] = covariance
    return message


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
