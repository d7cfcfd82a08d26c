"""The simulated world: a vehicle with a speed limit carries the instruments through the plume."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gsl_ros.arrays import Array
from gsl_ros.errors import InputError
from gsl_ros.settings import Settings
from gsl_ros.simulation.plume import Air, Plume
from gsl_ros.simulation.scenario import Scenario, draw_scenario
from gsl_ros.simulation.sensors import GasSensor, read_anemometer
from gsl_ros.simulation.settings import SimulationSettings

_STREAM = 0x51A  # keeps the world's draws apart from those of a search with the same seed


class Reading(NamedTuple):
    """The arguments of `Search.add`. The concentration is in the search's unit."""

    time_s: float
    position: Array
    concentration: float
    wind: Array | None


class World:
    """Takes the area, altitude, speed limit, unit and seed from the search's settings."""

    def __init__(
        self,
        settings: Settings,
        simulation: SimulationSettings | None = None,
        air: Callable[[Scenario, np.random.Generator], Air] = Plume,
    ) -> None:
        if settings.area is None:
            raise InputError("the simulator needs an area: x min, x max, y min, y max")
        self._given = given = simulation or SimulationSettings.parse({})
        seed = settings.seed if given.sim_seed is None else given.sim_seed
        draws, turbulence, gas, self._vane = np.random.default_rng([_STREAM, seed]).spawn(4)
        self.scenario = scenario = draw_scenario(draws, settings.area, settings.altitude, given)
        self.air = air(scenario, turbulence)
        self.true_position = np.array(scenario.source)
        self.true_rate_g_s = scenario.rate_g_s
        self.mean_wind = (scenario.weather.wind.real, scenario.weather.wind.imag)
        self.position = np.array([*scenario.start, settings.altitude])
        self.period_s = 1 / given.sim_reading_hz
        self._stride_m = settings.speed_m_s * self.period_s
        self._unit = settings.unit_in_g_m3()
        self._sensor = GasSensor(scenario.instruments, given, gas)
        self._count = 0

    @property
    def time_s(self) -> float:
        """The time of the latest reading; 0 before the first."""
        return self._count / self._given.sim_reading_hz

    def step(self, target: ArrayLike | None = None) -> Reading:
        """Fly towards `target` (x, y, z) for one period, or hover, and take a reading."""
        return self.advance(self.position if target is None else target, 1)[0]

    def fly_to(self, target: ArrayLike, dwell_s: float = 0.0) -> list[Reading]:
        """Fly to `target` and hover there: at least one reading, and far quicker than stepping."""
        distance = float(np.linalg.norm(np.asarray(target) - self.position))
        steps = math.ceil(distance / self._stride_m - 1e-9) + round(dwell_s / self.period_s)
        return self.advance(target, max(1, steps))

    def advance(self, target: ArrayLike, steps: int) -> list[Reading]:
        """The readings of `steps` calls of `step`."""
        ticks = np.arange(1, steps + 1)
        times = (self._count + ticks) / self._given.sim_reading_hz
        leg = np.asarray(target, float) - self.position
        remaining = np.maximum(1 - ticks * self._stride_m / (np.linalg.norm(leg) or 1), 0)
        positions = np.asarray(target, float) - remaining[:, None] * leg
        self.position, self._count = positions[-1].copy(), self._count + steps

        concentrations, velocities = self.air.sample(times, positions)
        gas = self._sensor.read(times, concentrations) / self._unit
        winds: Array | list[None] = [None] * steps
        if self._given.sim_anemometer:
            winds = read_anemometer(velocities, self.scenario.instruments, self._vane)
        return list(map(Reading, times.tolist(), positions, gas.tolist(), winds))
