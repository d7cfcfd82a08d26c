"""The default planner: fly the path that gains information fastest, and look again each step.

Information about the source is measured by how well the readings along a whole path would tell
pairs of hypotheses apart. With Gaussian errors in ln(concentration + floor), a pair's Bhattacharyya
overlap is exp(−Σ Δ² / 8σ²), and −ln of the mean overlap is a lower bound on the mutual information
between readings and source. Unlike a sum of single-reading gains, it does not count the same news
twice. Pairs are weighted by the distance between their sources, and by their rates.

Each path scores its best gain per second over any horizon, so far-off information still draws the
vehicle when there is none near. Until gas is seen, some pairs instead set a leak in a gap of the
detection map against no leak at all.
"""

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import DispersionModel, Receptors
from gsl_ros.inference import detection
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.planning.fence import Fence
from gsl_ros.planning.paths import Paths
from gsl_ros.planning.waypoint import Waypoint
from gsl_ros.settings import Settings

GROUPS, GROUP_SIZE = 32, 4
"""Hypotheses are compared within groups. Each group gets its own draw of the meandering wind."""
SCATTER = 1.0  # σ of one second's reading
PATIENCE_S = 3.0  # added to every horizon, so that a small quick gain does not always win
PERSISTENCE = 0.1  # the bonus for keeping the heading, which stops dithering between equal paths
RATE_WORTH_M = 6.0  # a factor of e in the rate matters as much as this distance
HOVER_S = 2.0
_FIRST, _SECOND = np.triu_indices(GROUP_SIZE, 1)


class InformationPlanner:
    def __init__(self, settings: Settings, fence: Fence, model: DispersionModel) -> None:
        self._settings, self._model = settings, model
        self._paths = Paths(fence, settings)
        self._seconds = self._paths.distances / settings.speed_m_s
        self._trial_leaks = detection.trial_leaks(settings, model)
        self._heading = np.zeros(2)

    def next_waypoint(self, posterior: Posterior, estimate: Estimate, position: Array) -> Waypoint:
        settings, here = self._settings, position[:2]
        random = np.random.default_rng([settings.seed, posterior.sample_count])
        leaks, rates, gaps = self._hypotheses(posterior, estimate, random)
        steps, paths = self._paths.from_here(here, leaks[:, :2], random.random())

        x, y = paths.reshape(-1, 2).T
        wind = _winds(posterior, random).astype(np.complex64)[:, None].repeat(len(x), axis=1)
        receptors = Receptors(x, y, np.full(len(x), settings.altitude), wind.real, wind.imag)
        unit = self._model.predict(receptors, leaks)
        per_floor = (rates / max(posterior.floor_g_m3, 1e-7)).astype(unit.dtype)
        levels = np.log1p(unit * per_floor[:, None]).reshape(GROUPS, GROUP_SIZE, len(paths), -1)
        pace = (self._gains(levels, leaks, rates, gaps) / (self._seconds + PATIENCE_S)).max(axis=1)

        headings = (steps - here) / settings.step_m
        best = int(np.argmax(pace * (1 + PERSISTENCE * headings @ self._heading)))
        self._heading = headings[best]
        stays = np.allclose(paths[best, -1], steps[best], rtol=0, atol=settings.step_m / 8)
        return Waypoint(np.append(steps[best], settings.altitude), HOVER_S if stays else 0.0)

    def _hypotheses(
        self, posterior: Posterior, estimate: Estimate, random: np.random.Generator
    ) -> tuple[Array, Array, int]:
        """Model hypotheses, their rates, and how many of the first groups lie in gaps."""
        chosen = random.permutation(len(posterior.particles))[: GROUPS * GROUP_SIZE]
        leaks = posterior.values(self._model.info.names)[chosen]
        rates = posterior.particles["rate_g_s"][chosen]
        least = self._settings.min_rate_g_s
        unseen = np.flatnonzero(estimate.detection_map_g_s > least)
        most = 0.25 if estimate.status == "no_source" else 0.75
        share = np.clip(1 - estimate.source_probability / 0.3, 0, most) if len(unseen) else 0
        gaps = round(GROUPS * share)
        if count := gaps * GROUP_SIZE:
            low = random.integers(1, 3, count)  # low leaks are the last to be ruled out
            leaks[:count] = self._trial_leaks[random.choice(unseen, count), low]
            rates[:count] = least
        return leaks, rates, gaps

    def _gains(self, levels: Array, leaks: Array, rates: Array, gaps: int) -> Array:
        """The information gained up to each point of each path, in nats."""
        places = np.column_stack([leaks[:, :2], RATE_WORTH_M * np.log(rates)])
        places = places.reshape(GROUPS, GROUP_SIZE, -1)
        worth = np.linalg.norm(places[:, _FIRST] - places[:, _SECOND], axis=-1) + 1e-6
        contrast = levels[:, _FIRST] - levels[:, _SECOND]
        contrast[:gaps] = levels[:gaps, np.arange(len(_FIRST)) % GROUP_SIZE]
        worth[:gaps] = worth.mean()
        exposure = (np.diff(self._seconds, prepend=0) / (8 * SCATTER**2)).astype(levels.dtype)
        telling = np.minimum(contrast * contrast, 9) * exposure  # any one reading may be a fluke
        overlap = np.exp(-np.cumsum(telling, axis=-1).clip(max=30))
        return np.log(1.001 / (np.tensordot(worth / worth.sum(), overlap, 2) + 0.001))


def _winds(posterior: Posterior, random: np.random.Generator) -> Array:
    """A complex wind for each hypothesis; from anywhere while no wind is known."""
    wind = complex(posterior.wind_u, posterior.wind_v)
    spread = max(posterior.wind_spread_rad, 0.1) if wind else np.pi
    directions = np.angle(wind) + spread * random.standard_normal(GROUPS).repeat(GROUP_SIZE)
    return max(abs(wind), 0.5) * np.exp(1j * directions)
