"""The preflight check's judgement of a few seconds of each input."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from gsl_ros.flight.settings import FlightSettings
from gsl_ros.sensing.messages import Row
from gsl_ros.sensing.units import grams_per_cubic_metre
from gsl_ros.settings import Settings

MAX_SKEW_S = 0.5
SLOWEST_POSE_HZ = 3.0
STRONGEST_WIND_M_S = 20.0
CALM_M_S = 0.5
METHANE_PPM = (0.5, 200.0)
"""Air holds about 2 ppm. Even beside a leak, a take-off site should read within these."""
REQUEST_STREAMS = (
    "ArduPilot sends nothing until asked: ros2 service call {}/set_stream_rate "
    "mavros_msgs/srv/StreamRate '{{stream_id: 0, message_rate: 10, on_off: true}}'"
)


class Finding(NamedTuple):
    level: Literal["ok", "warn", "FAIL"]
    subject: str
    text: str
    fix: str = ""


@dataclass
class Heard:
    """What came on one input's topic."""

    topic: str
    publishers: list[str] = field(default_factory=list)
    """Each as its node's name and its reliability."""
    refusal: str = ""
    """Why its messages cannot be read, with the fix."""
    messages: int = 0
    rows: list[Row] = field(default_factory=list)
    """The usable ones, each with its stamp first."""
    arrivals: list[float] = field(default_factory=list)
    ended_s: float = 0.0
    """When listening stopped, on the clock of `arrivals`."""

    @property
    def skew_s(self) -> float:
        return float(np.median(np.array(self.rows)[:, 0] - self.arrivals))


def judge_inputs(
    vehicle: str, settings: Settings, flight: FlightSettings, heard: Mapping[str, Heard]
) -> Iterator[Finding]:
    """The rate, stamps and values of gas, pose and wind."""
    for name in ("gas", "pose", "wind"):
        one = heard[name]
        if name == "wind" and settings.wind is not None and not one.publishers:
            yield Finding("ok", name, f"no anemometer; the wind setting {settings.wind} is used")
            continue
        from_mavros = vehicle == "mavros" and name == "pose"
        faster = REQUEST_STREAMS.format(flight.mavros_ns) if from_mavros else ""
        yield (delivery := _delivery(name, one, faster))
        if delivery.level != "FAIL":
            yield _rate(name, one, flight, faster, vehicle == "mavros")
            yield _stamps(name, one, heard["pose"])
    if heard["gas"].rows:
        yield _gas_values(settings, np.array(heard["gas"].rows)[:, 1])
    if heard["wind"].rows:
        yield _wind_values(np.array(heard["wind"].rows)[:, 1:3])


def _delivery(name: str, heard: Heard, wake: str) -> Finding:
    def fail(text: str, fix: str) -> Finding:
        return Finding("FAIL", name, text, fix)

    if heard.refusal:
        fault, _, fix = heard.refusal.partition("; ")
        return fail(fault, fix or "correct the sensor's driver, or the settings that describe it")
    if not heard.publishers:
        otherwise = ", or give the mean wind as wind: [u, v]" if name == "wind" else ""
        fix = f"start its driver on this ROS_DOMAIN_ID, or set {name}_topic{otherwise}"
        return fail(f"nothing publishes {heard.topic}", fix)
    if not heard.messages:
        return fail(f"{heard.topic} is silent", wake or "check the sensor's power and cable")
    if not heard.rows:
        return fail(f"{heard.topic} brings only NaN", "let the sensor warm up, or check its driver")
    text = f"{heard.topic} from {', '.join(heard.publishers)}"
    if len(heard.publishers) > 1:
        return fail(f"{text}: their messages would be mixed", "stop or remap all but one")
    return Finding("ok", name, text)


def _rate(name: str, heard: Heard, flight: FlightSettings, faster: str, flies: bool) -> Finding:
    limit = "stale_pose_s" if name == "pose" else "stale_sensor_s"
    gap_s = float(np.diff([*heard.arrivals, heard.ended_s]).max())
    span_s = heard.arrivals[-1] - heard.arrivals[0]
    subject, hertz = f"{name} rate", (len(heard.arrivals) - 1) / span_s if span_s > 0 else 0.0
    if not hertz or gap_s > getattr(flight, limit):
        text = f"gaps of {gap_s:.1f} s or more, which would hold the vehicle"
        return Finding("FAIL", subject, text, faster or f"publish it faster, or raise {limit}")
    if name == "pose" and hertz < SLOWEST_POSE_HZ:
        fix = faster or "publish it at 10 Hz or more"
        return Finding("FAIL" if flies else "warn", subject, f"only {hertz:.1f} Hz", fix)
    return Finding("ok", subject, f"{hertz:.1f} Hz")


def _stamps(name: str, heard: Heard, pose: Heard) -> Finding:
    subject, stamps = f"{name} stamps", np.array(heard.rows)[:, 0]
    fix = "stamp every input by one clock, or set stamps: arrival"
    if len(stamps) > 2 and np.mean(np.diff(stamps) <= 0) > 0.5:
        return Finding("FAIL", subject, "they stand still or run backwards", fix)
    if name != "pose" and pose.rows and abs(skew_s := heard.skew_s - pose.skew_s) > MAX_SKEW_S:
        return Finding("FAIL", subject, f"skewed by {skew_s:+.1f} s from the pose's", fix)
    if (stamps == heard.arrivals).all():
        return Finding("ok", subject, "the time of arrival is used")
    return Finding("ok", subject, f"{heard.skew_s:+.2f} s from this computer's clock")


def _gas_values(settings: Settings, readings: np.ndarray) -> Finding:
    typical = float(np.median(readings))
    text = f"reads {typical:.4g} {settings.unit}"
    fix = "set unit and gas to what the sensor reports, and check from clean air"
    air = settings.gas or "CH4", settings.pressure_kpa, settings.temperature_c
    ppm = typical * grams_per_cubic_metre(settings.unit, *air) / grams_per_cubic_metre("ppm", *air)
    if ppm > (METHANE_PPM[1] if settings.gas == "CH4" else 1e6) or ppm < -3:
        return Finding("FAIL", "gas unit", f"{text}, which ambient air cannot be", fix)
    if settings.gas == "CH4" and ppm < METHANE_PPM[0]:
        fix += "; a sensor that subtracts the background is fine"
        return Finding("warn", "gas unit", f"{text}, but air holds about 2 ppm of methane", fix)
    if len(readings) > 2 and np.ptp(readings) == 0:
        fix = "hold a test gas to the inlet, and see that the reading rises"
        return Finding("warn", "gas unit", f"{text} without any change", fix)
    return Finding("ok", "gas unit", text)


def _wind_values(winds: np.ndarray) -> Finding:
    speed = float(np.median(np.hypot(*winds.T)))
    first, second = winds.mean(axis=0)
    bearing = math.degrees(math.atan2(-first, -second)) % 360
    text = f"{speed:.1f} m/s from {bearing:.0f}° (clockwise from north)"
    if speed > STRONGEST_WIND_M_S:
        return Finding("FAIL", "wind unit", text, "publish the wind in m/s, or wait for less")
    if speed < CALM_M_S:
        return Finding("warn", "wind unit", text, "calm air carries no plume; wait for 1 m/s")
    return Finding("ok", "wind unit", f"{text}; compare that with the wind you feel")
