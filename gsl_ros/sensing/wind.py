"""Wind conventions. Each function takes numbers or arrays.

Every measured wind first becomes the vector that the air moves towards: east and north, or
forward and left for an anemometer on the vehicle. `true_wind` then removes heading and motion.
"""

from typing import Any, Literal

import numpy as np

from gsl_ros.errors import InputError

Frame = Literal["enu", "ned", "flu", "frd", "rfu"]
Convention = Literal["from_cw", "towards_cw", "from_ccw", "towards_ccw"]
BODY_FRAMES = ("flu", "frd", "rfu")


def from_components(first: Any, second: Any, frame: Frame | None, sense: str) -> tuple[Any, Any]:
    """The wind whose components lie along the first two axes of `frame`."""
    if sense == "from":
        first, second = -first, -second
    if frame == "ned":
        return second, first
    if frame == "frd":
        return first, -second
    if frame == "rfu":
        return second, -first
    return first, second


def from_direction(
    speed: Any, direction: Any, frame: Frame | None, convention: Convention | None, unit: str | None
) -> tuple[Any, Any]:
    """The wind of this speed and direction. The convention and the unit must be declared."""
    if convention is None:
        raise InputError(
            "the wind is a speed and a direction, so set wind_convention: from_cw (weather data: "
            "where it comes from, clockwise from north), towards_cw, from_ccw or towards_ccw"
        )
    if unit is None:
        raise InputError(
            "the unit of the wind direction is not known; set wind_angle_unit: deg or rad"
        )
    angle = np.radians(direction) if unit == "deg" else direction
    if convention.endswith("_cw"):
        angle = (0.0 if frame in BODY_FRAMES else np.pi / 2) - angle
    if convention.startswith("from"):
        speed = -speed
    return speed * np.cos(angle), speed * np.sin(angle)


def to_map(forward: Any, left: Any, yaw: Any) -> tuple[Any, Any]:
    """East and north of a body-frame vector; `yaw` is in radians, counter-clockwise from east."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return forward * cos - left * sin, forward * sin + left * cos


def true_wind(forward: Any, left: Any, yaw: Any, velocity: tuple[Any, Any]) -> tuple[Any, Any]:
    """The wind over the ground, from the apparent wind on a vehicle moving east and north."""
    east, north = to_map(forward, left, yaw)
    return east + velocity[0], north + velocity[1]
