"""Plumes that we did not write: pompy's filaments, and the one in Stone Soup's example."""

import math

import numpy as np
from pompy.models import PlumeModel, Rectangle, WindModel
from pompy.processors import ConcentrationValueCalculator
from stonesoup.types.groundtruth import GroundTruthState

from benchmarks.peers import example_sensor
from gsl_ros.arrays import Array
from gsl_ros.simulation.scenario import Scenario
from gsl_ros.simulation.world import Reading


class PompyPlume:
    """pompy's wind field and filaments (Farrell et al. 2002), as the air of a `World`.

    Its parameters are set to give the scenario's mean wind, meander, and width at 10 m. pompy has
    no ground, so we add the plume's mirror image.
    """

    STEP_S = 0.2
    PUFFS_PER_S = 10
    SPIN_UP_S = 40.0
    MARGIN_M = 5.0

    def __init__(
        self, area: tuple[float, ...], scenario: Scenario, rng: np.random.Generator
    ) -> None:
        weather, spreading = scenario.weather, scenario.spreading
        region = Rectangle(*(np.array(area) + self.MARGIN_M * np.array([-1, 1, -1, 1])))
        speed, damping = abs(weather.wind), 0.7
        bandwidth = 1.5 / weather.meander_time_s
        # The corners' noise has variance gain² · bandwidth / (4 · damping); the field blends them.
        corner_noise = 1.2 * speed * weather.meander_rad
        self._wind = WindModel(
            region,
            n_x=11,
            n_y=11,
            u_av=weather.wind.real,
            v_av=weather.wind.imag,
            noise_gain=corner_noise * math.sqrt(4 * damping / bandwidth),
            noise_damp=damping,
            noise_bandwidth=bandwidth,
            rng=rng,
        )
        variance_per_s = spreading.width_at_10_m**2 * speed / 10
        self._plume = PlumeModel(
            region,
            scenario.source,
            self._wind,
            centre_rel_diff_scale=math.sqrt(spreading.walk_share * variance_per_s / self.STEP_S),
            puff_init_rad=spreading.initial_m,
            puff_spread_rate=(1 - spreading.walk_share) * variance_per_s,
            puff_release_rate=self.PUFFS_PER_S,
            init_num_puffs=0,
            rng=rng,
        )
        self._gas = ConcentrationValueCalculator(scenario.rate_g_s / self.PUFFS_PER_S)
        for _ in range(round(2 * weather.meander_time_s / self.STEP_S)):
            self._wind.update(self.STEP_S)
        self._time_s = -self.SPIN_UP_S

    def sample(self, times: Array, positions: Array) -> tuple[Array, Array]:
        gas, wind = [], []
        for time_s, (x, y, z) in zip(times, positions, strict=True):
            while self._time_s < time_s - self.STEP_S / 2:
                self._wind.update(self.STEP_S)
                self._plume.update(self.STEP_S)
                self._time_s += self.STEP_S
            puffs = self._plume.puff_array.reshape(-1, 4)
            gas.append(sum(self._gas.calc_conc_point(puffs, x, y, side) for side in (z, -z)))
            wind.append(complex(*self._wind.velocity_at_pos(x, y)))
        return np.array(gas), np.array(wind)


class ExampleWorld:
    """Stone Soup's example: its own steady plume and sensor, and one reading in g/m³ a waypoint.

    The readings are a second apart, at ground level, whatever dwell is asked for.
    """

    AREA = (0.0, 50.0, 0.0, 50.0)
    READINGS = 50
    PRIOR_WIND = (0.0, -3.0)
    """The centre of the example's prior. The true wind is 4 m/s in that direction."""

    def __init__(self, seed: int) -> None:
        self.true_position, self.true_rate_g_s = np.array([30.0, 40.0, 1.0]), 5.0
        self._truth = GroundTruthState(
            [*self.true_position, self.true_rate_g_s, 4, math.pi / 2, 1, 8]
        )
        self._rng = np.random.RandomState([1, seed])
        self._time_s = 0.0

    def step(self) -> Reading:
        return self.fly_to(np.array([5.0, 5.0]), 0)[0]

    def fly_to(self, target: Array, dwell_s: float) -> list[Reading]:
        self._time_s += 1
        position = np.array([target[0], target[1], 0.0])
        (detection,) = example_sensor(position).measure({self._truth}, random_state=self._rng)
        return [Reading(self._time_s, position, float(detection.state_vector[0, 0]), None)]
