"""What a planner returns."""

from dataclasses import dataclass

from gsl_ros.arrays import Array


@dataclass(frozen=True)
class Waypoint:
    """Fly straight to `position` (x, y, height above ground, in m), and hover for `dwell_s`."""

    position: Array
    dwell_s: float = 0.0
