"""One closed loop for every searcher, ours or a peer's."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

from gsl_ros.arrays import Array
from gsl_ros.planning.waypoint import Waypoint
from gsl_ros.simulation.world import Reading


class Searcher(Protocol):
    def add(self, time_s: float, position: Array, concentration: float, wind: Any) -> None: ...

    def next_waypoint(self) -> Waypoint | None: ...

    def estimate(self) -> Any:
        """Has at least the position, covariance, rate and status fields of `Estimate`."""


class Flyable(Protocol):
    """A `World`, or anything that answers a waypoint with readings as it does."""

    true_position: Array
    true_rate_g_s: float

    def step(self) -> Reading: ...

    def fly_to(self, target: Array, dwell_s: float) -> list[Reading]: ...


@dataclass
class Flight:
    estimates: dict[float, Any] = field(default_factory=dict)
    """By checkpoint. A search that has stopped keeps its final estimate."""
    final: Any = None
    stopped_s: float | None = None
    """When the search stopped itself, if it did."""
    decision_cpu_s: list[float] = field(default_factory=list)
    """For each waypoint, the CPU time to take in the readings since the last and to choose it."""
    readings: list[Reading] = field(default_factory=list)


def fly(
    searcher: Searcher, world: Flyable, until_s: float, checkpoints: Iterable[float] = ()
) -> Flight:
    """Fly the searcher's waypoints until it stops or the time is up. Thinking takes no time.

    The estimate at a checkpoint has seen the readings up to that time and no others.
    """
    flight, pending = Flight(), sorted(checkpoints)
    readings = leg = [world.step()]
    while True:
        began = time.process_time()
        for reading in readings:
            while pending and reading.time_s > pending[0]:
                paused = time.process_time()
                flight.estimates[pending.pop(0)] = searcher.estimate()
                began += time.process_time() - paused
            searcher.add(*reading)
        flight.readings += readings
        if leg[-1].time_s >= until_s:
            break
        waypoint = searcher.next_waypoint()
        flight.decision_cpu_s.append(time.process_time() - began)
        if waypoint is None:
            flight.stopped_s = leg[-1].time_s
            break
        leg = world.fly_to(waypoint.position, waypoint.dwell_s)
        readings = [reading for reading in leg if reading.time_s <= until_s]
    flight.final = searcher.estimate()
    flight.estimates |= dict.fromkeys(pending, flight.final)
    return flight
