"""The gas sensor and the anemometer."""

import math
from collections import deque

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.simulation.scenario import Instruments
from gsl_ros.simulation.settings import SimulationSettings


class GasSensor:
    """A transport delay, a first-order response, noise, limits and faults, in that order."""

    def __init__(
        self, instruments: Instruments, given: SimulationSettings, rng: np.random.Generator
    ) -> None:
        self._instruments, self._given, self._rng = instruments, given, rng
        response = instruments.response_s * given.sim_reading_hz
        self._memory = math.exp(-1 / response) if response else 0.0
        self._tube = deque([0.0] * round(instruments.delay_s * given.sim_reading_hz))
        self._level = 0.0
        self._stuck_at: float | None = None

    def read(self, times: Array, concentrations: Array) -> Array:
        """The next readings in g/m³, for the plume's concentration at the inlet."""
        sensor = self._instruments
        self._tube.extend(concentrations.tolist())
        levels = np.empty(len(times))
        for index in range(len(times)):
            self._level += (1 - self._memory) * (self._tube.popleft() - self._level)
            levels[index] = self._level
        relative, additive = self._rng.standard_normal((len(times), 2)).T
        readings = levels * (1 + sensor.relative_noise * relative) + sensor.noise * additive
        readings = np.clip(readings + sensor.background, sensor.lowest, sensor.highest)
        if self._given.sim_fault != "none" and times[-1] >= self._given.sim_fault_time_s:
            faulty = times >= self._given.sim_fault_time_s
            if self._stuck_at is None:
                self._stuck_at = readings[faulty][0] if self._given.sim_fault == "stuck" else 0.0
            readings[faulty] = self._stuck_at
        return readings


def read_anemometer(velocities: Array, instruments: Instruments, rng: np.random.Generator) -> Array:
    """Noisy (u, v) of shape (N, 2), for true velocities given as east + i·north."""
    turn, east, north = rng.standard_normal((len(velocities), 3)).T
    measured = velocities * np.exp(1j * instruments.vane_noise_rad * turn)
    measured += instruments.wind_noise_m_s * (east + 1j * north)
    return np.column_stack([measured.real, measured.imag])
