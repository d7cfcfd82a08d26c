"""The planner of Hutchinson, Liu, Thomas and Chen (IEEE RAM, 2020), their Algorithm 3.

For each move, draw readings that might be taken there, reweight the particles by each, and average
the Kullback–Leibler divergence of the new weights from the old. Take the best move, then hover.
"""

import numpy as np
from scipy.special import log_softmax

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import DispersionModel, Receptors
from gsl_ros.inference import published_errors
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.planning.fence import Fence
from gsl_ros.planning.waypoint import Waypoint
from gsl_ros.settings import Settings

MOVES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
DRAWS = 16


class HoverAndSample:
    def __init__(self, settings: Settings, fence: Fence, model: DispersionModel) -> None:
        self._settings, self._fence, self._model = settings, fence, model

    def next_waypoint(self, posterior: Posterior, estimate: Estimate, position: Array) -> Waypoint:
        settings, here = self._settings, position[:2]
        moves = here + settings.step_m * MOVES
        moves = moves[self._fence.allows(here, moves)]
        if len(moves):
            best = moves[np.argmax(self._utilities(posterior, moves))]
        else:
            best = self._fence.step(here, estimate.position[:2], settings.step_m)
        return Waypoint(np.append(best, settings.altitude), published_errors.HOVER_S)

    def _utilities(self, posterior: Posterior, moves: Array) -> Array:
        random = np.random.default_rng([self._settings.seed, posterior.sample_count])
        errors = posterior.values(("wind_offset_deg", "wind_speed_error_m_s"))
        wind = published_errors.steady_wind(complex(posterior.wind_u, posterior.wind_v), errors)
        wind = wind.repeat(len(moves), axis=1)
        heights = np.full(len(moves), self._settings.altitude)
        receptors = Receptors(moves[:, 0], moves[:, 1], heights, wind.real, wind.imag)
        unit = self._model.predict(receptors, posterior.values(self._model.info.names))
        expected = (unit * posterior.particles["rate_g_s"][:, None]).T  # [move, particle]

        threshold = max(posterior.threshold_g_m3, 1e-9)
        truths = expected[:, random.choice(len(unit), DRAWS, p=posterior.weights)]
        noise = published_errors.reading_spread(truths, threshold) * random.standard_normal(DRAWS)
        sensed = random.random(DRAWS) < published_errors.P_WEAK
        readings = ((truths + noise) * sensed)[..., None]
        log_old = np.log(posterior.weights)
        log_new = log_old + published_errors.log_density(readings, expected[:, None], threshold)
        log_new = log_softmax(log_new, axis=-1)
        return (np.exp(log_new) * (log_new - log_old)).sum(axis=-1).mean(axis=-1)
