"""Gas, pose, wind and fix out of messages of any type, by field name.

Messages are duck-typed, so those of rclpy and those decoded from a bag serve alike. Each method
returns a row as `join` describes it, and raises InputError for a message that cannot be used.
"""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from operator import attrgetter
from typing import Any

from gsl_ros.errors import InputError
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.units import spell_unit
from gsl_ros.sensing.wind import from_components, from_direction

Row = tuple[float, ...]
Getter = Callable[[Any], Any]

# The codes of `raw_units` in olfaction_msgs/GasSensor. Code 0 says nothing.
UNIT_CODES = {1: "volts", 2: "amperes", 3: "ppm", 4: "ppb", 5: "ohms", 6: "ppm·m"}
NOT_VALID_CODE = 255
_POSES = ("pose.pose", "pose", "transform", "", "point")
_WIND_VECTORS = ("vector", "twist.twist.linear", "twist.linear", "linear", "")
_WIND_DIRECTIONS = (("wind_speed", "wind_direction"), ("speed", "direction"))


def _getter(path: str) -> Getter:
    """Reads a path such as `sensors[0].raw`."""
    steps = re.findall(r"[^.\[\]\s]+", path)
    if not any(step.isdigit() for step in steps):
        return attrgetter(".".join(steps))
    return lambda message: reduce(
        lambda part, step: part[int(step)] if step.isdigit() else getattr(part, step),
        steps,
        message,
    )


def _find(message: Any, choices: Iterable[Iterable[str]]) -> list[Getter] | None:
    """Getters for the first choice whose paths all lead to numbers."""
    for paths in choices:
        with suppress(AttributeError, IndexError, TypeError, ValueError):
            getters = [_getter(path) for path in paths]
            if all(float(get(message)) is not None for get in getters):
                return getters
    return None


def _lacks(message: Any, kind: str, asked: str | None) -> InputError:
    if hasattr(message, "get_fields_and_field_types"):
        names = message.get_fields_and_field_types()
    else:
        names = [name for name in vars(message) if name[0] != "_" and not name.isupper()]
    fault = f"no usable field '{asked}'" if asked else f"no field known as {kind}"
    return InputError(
        f"the {kind} message has {fault}; set {kind}_field. It has: {', '.join(names)}"
    )


def frame_of(message: Any) -> str:
    """The frame that a message names, or nothing."""
    header = getattr(message, "header", None)
    return "" if header is None else header.frame_id.lstrip("/")


def stamp_of(message: Any) -> float:
    """A message's own stamp in s, or 0 if it has none."""
    stamp = getattr(getattr(message, "header", message), "stamp", None)
    if stamp is None or not hasattr(stamp, "nanosec"):
        return 0.0
    return seconds(stamp.sec * 1_000_000_000 + stamp.nanosec)


def seconds(nanoseconds: int) -> float:
    """ROS time in s. Stamps and arrival times go through here, so that equal ones stay equal."""
    return nanoseconds / 1_000_000_000


class MessageReader:
    """Learns each input's fields from its first message."""

    def __init__(self, inputs: InputSettings, unit: str | None = None) -> None:
        self.inputs = inputs
        self.unit = unit
        """The unit of the readings: the one given, or else the one that the messages declare."""
        self._frame = inputs.frame_id.lstrip("/")
        self._gas: list[Getter] | None = None
        self._pose: list[Getter] | None = None
        self._wind: list[Getter] | None = None
        self._wind_is_vector = True
        self._unit_code = 0

    def _time(self, message: Any, arrival_s: float) -> float:
        return (self.inputs.stamps == "header" and stamp_of(message)) or arrival_s

    def gas(self, message: Any, arrival_s: float) -> Row:
        """(time, reading in `unit`)."""
        asked = self.inputs.gas_field
        if self._gas is None:
            paths = [asked] if asked else ["data", "raw", "concentration"]
            with_unit = [(path, f"{path}_units") for path in paths]
            self._gas = _find(message, [*with_unit, *((path,) for path in paths)])
            if self._gas is None:
                raise _lacks(message, "gas", asked)
        try:
            reading = float(self._gas[0](message))
            code = self._gas[1](message) if len(self._gas) > 1 else 0
        except IndexError:
            reading, code = math.nan, 0
        if code == NOT_VALID_CODE:
            reading = math.nan
        elif code and code != self._unit_code:
            self._adopt_unit(code)
        return self._time(message, arrival_s), reading

    def _adopt_unit(self, code: int) -> None:
        if code not in UNIT_CODES:
            raise InputError(f"the gas messages declare unit {code}, which is not a concentration")
        try:
            unit = spell_unit(UNIT_CODES[code])
        except InputError as error:
            raise InputError(f"the gas messages are in {UNIT_CODES[code]}: {error}") from None
        if self.unit not in (None, unit):
            raise InputError(f"the gas messages are in {unit}, but unit is {self.unit}")
        self.unit, self._unit_code = unit, code

    def pose(self, message: Any, arrival_s: float) -> Row:
        """(time, x, y, z, yaw)."""
        if (frame := frame_of(message)) not in ("", self._frame):
            raise InputError(
                f"the pose is in frame '{frame}', not '{self._frame}'; if '{frame}' is "
                "east-north-up and fixed to the ground, set frame_id to it"
            )
        if self._pose is None:
            self._pose = self._find_pose(message)
        x, y, z, *rotation = [get(message) for get in self._pose]
        yaw = math.nan
        if any(rotation):
            i, j, k, w = rotation
            yaw = math.atan2(2 * (w * k + i * j), w * w + i * i - j * j - k * k)
        return self._time(message, arrival_s), x, y, z, yaw

    def _find_pose(self, message: Any) -> list[Getter]:
        asked = self.inputs.pose_field
        roots = [asked] if asked else _POSES
        choices = [
            [f"{root}.{place}.{axis}" for axis in "xyz"] + [f"{root}.{turn}.{q}" for q in "xyzw"]
            for root in roots
            for place, turn in (("position", "orientation"), ("translation", "rotation"))
        ]
        if found := _find(message, choices):
            return found
        # A bare x, y, z is taken only when asked for: PX4's own messages have them north-east-down.
        found = _find(message, [[f"{asked or 'point'}.{axis}" for axis in "xyz"]])
        if found is None:
            raise _lacks(message, "pose", asked)
        if self.inputs.wind_on_vehicle or any(self.inputs.inlet_offset_m[:2]):
            raise InputError("the pose has no heading, which wind_frame or inlet_offset_m needs")
        return found

    def wind(self, message: Any, arrival_s: float) -> Row:
        """(time, first, second): towards east and north, or on the vehicle forward and left."""
        inputs = self.inputs
        if inputs.wind_frame is None and (frame := frame_of(message)) not in ("", self._frame):
            raise InputError(
                f"the wind is in frame '{frame}', not '{self._frame}'; set wind_frame: enu for a "
                "fixed anemometer facing east, or flu for one on the vehicle"
            )
        if self._wind is None:
            self._wind = self._find_wind(message)
        try:
            first, second = float(self._wind[0](message)), float(self._wind[1](message))
        except IndexError:
            first = second = math.nan
        if self._wind_is_vector:
            wind = from_components(first, second, inputs.wind_frame, inputs.wind_vector)
        else:
            convention, unit = inputs.wind_convention, inputs.wind_angle_unit
            wind = from_direction(first, second, inputs.wind_frame, convention, unit)
        return self._time(message, arrival_s), *wind

    def _find_wind(self, message: Any) -> list[Getter]:
        asked = self.inputs.wind_field
        if asked and "," in asked:
            found = _find(message, [asked.split(",", 1)])
            polar = re.search("dir|angle", asked.partition(",")[2].rpartition(".")[2])
            self._wind_is_vector = self.inputs.wind_convention is None and not polar
        else:
            roots = [asked] if asked else _WIND_VECTORS
            found = _find(message, [(f"{root}.x", f"{root}.y") for root in roots])
            self._wind_is_vector = found is not None
            polars = [[f"{asked or ''}.{name}" for name in pair] for pair in _WIND_DIRECTIONS]
            found = found or _find(message, polars)
        if found is None:
            raise _lacks(message, "wind", asked)
        return found

    def fix(self, message: Any, arrival_s: float) -> Row:
        """(time, latitude, longitude, altitude); NaN but for the time while there is no fix."""
        try:
            place = float(message.latitude), float(message.longitude)
        except AttributeError:
            raise InputError("the fix message has no latitude and longitude") from None
        no_fix = getattr(getattr(message, "status", None), "status", 0) == -1
        if no_fix or not any(place) or not (abs(place[0]) <= 90 and abs(place[1]) <= 180):
            return self._time(message, arrival_s), math.nan, math.nan, math.nan
        return self._time(message, arrival_s), *place, getattr(message, "altitude", math.nan)
