"""Stone Soup's source term estimation, behind the methods of `Search`.

The filter, the plume model and the reward are the library's own, put together as in its example
"Autonomous Source Term Estimation". Its state is (x, y, z, rate, wind speed, the direction that
the wind comes from, diffusivity, lifetime). It draws from NumPy's global generator.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from stonesoup.models.transition.linear import CombinedGaussianTransitionModel, RandomWalk
from stonesoup.predictor.particle import ParticlePredictor
from stonesoup.regulariser.particle import MCMCRegulariser
from stonesoup.resampler.particle import ESSResampler
from stonesoup.sensor.gas import GasIntensitySensor
from stonesoup.sensormanager.reward import MultiUpdateExpectedKLDivergence
from stonesoup.types.array import StateVector, StateVectors
from stonesoup.types.detection import Detection
from stonesoup.types.hypothesis import SingleHypothesis
from stonesoup.types.state import ParticleState
from stonesoup.types.track import Track
from stonesoup.updater.particle import ParticleUpdater

from gsl_ros.arrays import Array
from gsl_ros.planning.waypoint import Waypoint
from gsl_ros.settings import Settings
from gsl_ros.simulation.settings import SimulationSettings
from gsl_ros.simulation.world import World

PARTICLES = 10_000
EPOCH = datetime(2000, 1, 1)
COMPASS = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]], float)


@dataclass(frozen=True)
class PeerEstimate:
    """The posterior's mean and spread. Stone Soup gives no verdict."""

    position: Array
    covariance: Array
    rate_g_s: float
    rate_interval_g_s: tuple[float, float]
    status: None = None


def example_sensor(position: Array) -> GasIntensitySensor:
    """The sensor of Stone Soup's example."""
    return GasIntensitySensor(
        position=StateVector(position), missed_detection_probability=0.3, sensing_threshold=5e-4
    )


def _unphysical(state: ParticleState) -> Array:
    return (state.state_vector[[3, 4, 6, 7], :] < 0).any(axis=0)


class StoneSoup:
    """Updates on the mean of each hover, then takes the move of greatest expected divergence."""

    def __init__(
        self,
        settings: Settings,
        prior: list[Array],
        sensor_at: Callable[[Array], GasIntensitySensor],
        moves: Array,
        dwell_s: float = 0.0,
        background: float = 0.0,
    ) -> None:
        """`prior` holds draws of the state after x and y; `background` is in g/m³."""
        np.random.seed(settings.seed)  # noqa: NPY002
        self._low, self._high = np.reshape(np.array(settings.area), (2, 2)).T
        place = np.random.uniform(self._low, self._high, (PARTICLES, 2)).T  # noqa: NPY002
        self._state = ParticleState(
            StateVectors([*place, *prior]),
            log_weight=np.full(PARTICLES, -math.log(PARTICLES)),
            timestamp=EPOCH,
        )
        self._state.parent = self._state
        self._predictor = ParticlePredictor(CombinedGaussianTransitionModel([RandomWalk(0)] * 8))
        self._updater = ParticleUpdater(
            None,
            resampler=ESSResampler(),
            regulariser=MCMCRegulariser(constraint_func=_unphysical),
            constraint_func=_unphysical,
        )
        self._reward = MultiUpdateExpectedKLDivergence(
            updater=ParticleUpdater(None), updates_per_track=4
        )
        self._sensor_at, self._moves, self._dwell_s = sensor_at, moves, dwell_s
        self._unit, self._background = settings.unit_in_g_m3(), background
        self._position: Array = np.zeros(3)
        self._target: Array | None = None
        self._hover: list[tuple[float, float]] = []

    def add(self, time_s: float, position: Array, concentration: float, wind: Any) -> None:
        """Stone Soup has no input for measured wind, nor for readings taken on the move."""
        self._position = position
        if self._target is not None and math.dist(position, self._target) > 1e-6:
            return
        self._hover.append((time_s, concentration))
        if time_s - self._hover[0][0] >= self._dwell_s - 1e-6:
            mean = float(np.mean([reading for _, reading in self._hover])) * self._unit
            self._update(EPOCH + timedelta(seconds=time_s), mean - self._background)
            self._hover = []

    def _update(self, when: datetime, concentration: float) -> None:
        model = self._sensor_at(self._position).measurement_model
        detection = Detection([concentration], timestamp=when, measurement_model=model)
        prediction = self._predictor.predict(self._state, timestamp=when)
        self._state = self._updater.update(SingleHypothesis(prediction, detection))

    def next_waypoint(self) -> Waypoint:
        if self._hover:  # the first hover is where the vehicle starts
            return Waypoint(self._position, self._dwell_s)
        targets = self._position + self._moves
        targets = targets[((targets[:, :2] >= self._low) & (targets[:, :2] <= self._high)).all(1)]
        tracks, when = {Track([self._state])}, self._state.timestamp + timedelta(seconds=1)
        gains = [self._reward({self._sensor_at(at): ()}, tracks, when) for at in targets]
        self._target = targets[np.nanargmax(gains)]
        return Waypoint(self._target, self._dwell_s)

    def estimate(self) -> PeerEstimate:
        states = np.asarray(self._state.state_vector, float)
        weights = np.exp(self._state.log_weight)
        order = np.argsort(states[3])
        low, high = np.interp([0.05, 0.95], np.cumsum(weights[order]), states[3, order])
        mean = states @ weights
        return PeerEstimate(mean[:3], np.cov(states[:3], aweights=weights), mean[3], (low, high))


def stone_soup(settings: Settings, world: World, threshold: float = 1e-4) -> StoneSoup:
    """Stone Soup set up for turbulent plumes: 5 s hovers, four directions, noise of 100%.

    It is told the `wind` setting or else the true mean wind. It cannot infer a background, so
    it is given the sensor's mean in clean air, and `threshold` (g/m³) is raised to clear the noise.
    """
    wind = complex(*(settings.wind or world.mean_wind))
    clean_air = World(settings, SimulationSettings.parse({"sim_rate_g_s": 0}))
    readings = clean_air.fly_to(clean_air.position, 200)
    blank = np.array([reading.concentration for reading in readings]) * settings.unit_in_g_m3()
    threshold = max(threshold, 3 * blank.std() / math.sqrt(5 / world.period_s))
    rng = np.random.default_rng(settings.seed)
    prior = [
        rng.uniform(0, 3, PARTICLES),
        rng.gamma(1, 5, PARTICLES),
        np.abs(rng.normal(abs(wind), 1, PARTICLES)),
        rng.normal(cmath.phase(-wind), math.radians(10), PARTICLES),
        rng.uniform(0.1, 3, PARTICLES),
        rng.uniform(1, 200, PARTICLES),
    ]

    def sensor_at(position: Array) -> GasIntensitySensor:
        return GasIntensitySensor(
            position=StateVector(position),
            min_noise=threshold,
            sensing_threshold=threshold,
            standard_deviation_percentage=1.0,
            missed_detection_probability=0.3,
        )

    return StoneSoup(settings, prior, sensor_at, settings.step_m * COMPASS, 5.0, blank.mean())


def stone_soup_of_its_example(settings: Settings) -> StoneSoup:
    """The example's priors and sensor. It may stay, or move 2 or 4 m along x or y."""
    rng = np.random.default_rng(settings.seed)
    prior = [
        rng.uniform(0, 5, PARTICLES),
        rng.gamma(2, 5, PARTICLES),
        rng.uniform(0, 6, PARTICLES),
        rng.uniform(0, math.pi, PARTICLES),
        rng.uniform(0, 2, PARTICLES),
        rng.uniform(6, 10, PARTICLES),
    ]
    moves = np.vstack([np.zeros(3), 2 * COMPASS, 4 * COMPASS])
    return StoneSoup(settings, prior, example_sensor, moves)
