"""What RViz draws besides maps and the path. Sizes follow the area, so any site looks alike."""

import math
from typing import Any

import numpy as np
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from gsl_ros.arrays import Array
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.nodes.conversions import to_point, to_pose, to_vector
from gsl_ros.sensing.samples import Samples

MOST_READINGS = 400
WHITE, GREY, GREEN = (1.0, 1.0, 1.0), (0.6, 0.6, 0.6), (0.2, 1.0, 0.3)
CYAN, ORANGE, RED = (0.2, 0.9, 1.0), (1.0, 0.6, 0.1), (1.0, 0.2, 0.2)
_LOW, _HIGH = np.array([0.45, 0.45, 0.5]), np.array([1.0, 0.95, 0.1])

Colour = tuple[float, float, float]


class Readings:
    """A bounded selection of all samples: the highest of each run of `stride` of them."""

    def __init__(self) -> None:
        self.rows = np.empty((0, 5))
        """Number, x, y, z and concentration."""
        self._stride = 1

    def add(self, samples: Samples) -> None:
        new = np.column_stack([samples[name] for name in ("number", "position", "concentration")])
        rows = np.concatenate([self.rows, new])
        while rows[-1, 0] >= self._stride * MOST_READINGS:
            self._stride *= 2
        rows = rows[np.argsort(-rows[:, 4], kind="stable")]
        self.rows = rows[np.unique(rows[:, 0] // self._stride, return_index=True)[1]]


def findings(
    header: Header, posterior: Posterior, estimate: Estimate, readings: Readings
) -> MarkerArray:
    """The area, the readings, the wind, and the estimate with its region and verdict."""
    west, east, south, north = estimate.area
    unit, (x, y, z) = _unit(estimate.area), estimate.position
    corners = [(west, south), (east, south), (east, north), (west, north), (west, south)]
    spot = _marker(header, "estimate", Marker.SPHERE, WHITE, 0.7 * unit, (x, y, z))
    verdict = f"{estimate.status}, within {estimate.radius_m:.1f} m, {estimate.rate_g_s:.2g} g/s"
    speed = math.hypot(posterior.wind_u, posterior.wind_v)
    vane = (west - 4 * unit, (south + north) / 2, 0)
    wind = _marker(header, "wind", Marker.ARROW, CYAN, 0.4 * unit)
    half = 2.5 * unit * np.array([posterior.wind_u, posterior.wind_v, 0]) / (speed or 1)
    wind.points = [to_point(vane - half), to_point(vane + half)]
    wind.scale = to_vector(0.4 * unit, 1.1 * unit, 1.4 * unit)
    wind.action = Marker.ADD if speed else Marker.DELETE
    return MarkerArray(
        markers=[
            _line(header, "area", corners, GREY, 0.1 * unit),
            _dots(header, readings.rows, 0.5 * unit),
            spot,
            _line(header, "region", estimate.region(), WHITE, 0.15 * unit, z),
            wind,
            _text(header, "wind speed", f"{speed:.1f} m/s", np.add(vane, (0, -4 * unit, 0)), unit),
            _text(header, "verdict", verdict, ((west + east) / 2, south - 2 * unit, 0), unit),
        ]
    )


def plan(header: Header, fence: Any, position: Any, waypoint: Any) -> MarkerArray:
    """The fence, the keep-outs, the vehicle and its next waypoint, if it has one."""
    unit = _unit(fence.bounds)
    leg = _marker(header, "waypoint", Marker.ARROW, ORANGE, unit)
    leg.scale = to_vector(0.25 * unit, 0.8 * unit, 0.9 * unit)
    if waypoint is None:
        leg.action = Marker.DELETE
    else:
        leg.points = [to_point(position), to_point(waypoint)]
    outlines = [_line(header, "fence", fence.outline.exterior.coords, ORANGE, 0.1 * unit)]
    for number, polygon in enumerate(fence.keep_outs):
        outlines.append(_line(header, "keep-out", polygon.exterior.coords, RED, 0.2 * unit))
        outlines[-1].id = number
    vehicle = _marker(header, "vehicle", Marker.SPHERE, ORANGE, 0.9 * unit, position)
    return MarkerArray(markers=[*outlines, vehicle, leg])


def truth(header: Header, area: tuple[float, ...], position: Any) -> MarkerArray:
    """A cross on the simulated source."""
    unit = _unit(area)
    cross = _marker(header, "true source", Marker.LINE_LIST, GREEN, 0.2 * unit, position)
    cross.points = [
        to_point((a * unit, b * unit, 0)) for a, b in ((-1, -1), (1, 1), (-1, 1), (1, -1))
    ]
    return MarkerArray(markers=[cross])


def _unit(area: tuple[float, ...]) -> float:
    return max(area[1] - area[0], area[3] - area[2]) / 40


def _colour(colour: Any) -> ColorRGBA:
    return ColorRGBA(r=float(colour[0]), g=float(colour[1]), b=float(colour[2]), a=1.0)


def _marker(
    header: Header, name: str, kind: int, colour: Colour, size: float, place: Any = (0, 0, 0)
) -> Marker:
    scale, pose = to_vector(size, size, size), to_pose(place)
    return Marker(header=header, ns=name, type=kind, pose=pose, scale=scale, color=_colour(colour))


def _line(
    header: Header, name: str, vertices: Any, colour: Colour, width: float, z: float = 0.1
) -> Marker:
    line = _marker(header, name, Marker.LINE_STRIP, colour, width)
    line.points = [to_point((x, y, z)) for x, y in vertices]
    return line


def _text(header: Header, name: str, text: str, place: Any, unit: float) -> Marker:
    label = _marker(header, name, Marker.TEXT_VIEW_FACING, WHITE, 1.5 * unit, place)
    label.scale.x, label.text = 0.5 * unit, text  # rviz2 takes x as the width of a space
    return label


def _dots(header: Header, rows: Array, size: float) -> Marker:
    """Grey for the background, up to yellow for the highest reading."""
    dots = _marker(header, "readings", Marker.SPHERE_LIST, WHITE, size)
    if not len(rows):
        dots.action = Marker.DELETE
        return dots
    excess = np.maximum(rows[:, 4] - np.quantile(rows[:, 4], 0.2), 0)
    shades = np.cbrt(excess / (excess.max() or 1))[:, None]
    dots.points = [to_point(place) for place in rows[:, 1:4].tolist()]
    dots.colors = [_colour(colour) for colour in (_LOW + shades * (_HIGH - _LOW)).tolist()]
    return dots
