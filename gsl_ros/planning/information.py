"""The default planner: fly the path that gains information fastest, and look again after each step.

Information about the source is measured by how well the readings along a whole path would tell pairs
of hypotheses apart. With Gaussian errors in ln(concentration + floor), a pair's Bhattacharyya overlap is
exp(−Σ Δ² / 8σ²), and −ln of the mean overlap is a lower bound on the mutual information (Kolchinsky and
Tracey 2017). Unlike a sum of single-reading gains, it does not count the same news twice. Pairs are
weighted by the distance between their sources, since position is what the search is for.

Each candidate path scores its best gain per second over any horizon, so far-off information still
draws the vehicle when there is none near. Until gas is seen, some pairs instead set a leak in a gap of
the detection map against no leak at all.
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

GROUPS = 32
GROUP_SIZE = 4
"""Hypotheses are compared within groups. Each group gets its own draw of the meandering wind."""
SCATTER = 1.0  # σ of one second's reading
PATIENCE_S = 3.0
HOVER_S = 2.0
TURN_COST = 0.1


class InformationPlanner:
    def __init__(self, settings: Settings, fence: Fence, model: DispersionModel) -> None:
        self._settings, self._model = settings, model
        self._paths = Paths(fence, settings)
        self._leaks = detection.trial_leaks(settings, model)
        self._heading = np.zeros(2)

    def next_waypoint(self, posterior: Posterior, estimate: Estimate, position: Array) -> Waypoint:
        settings, here = self._settings, position[:2]
        random = np.random.default_rng([settings.seed, posterior.sample_count])
        leaks, rates, gaps = self._hypotheses(posterior, estimate, random)
        steps, paths = self._paths.from_here(here, leaks[:, :2], random.random())
        seconds = self._paths.distances / settings.speed_m_s

        direction = np.angle(complex(posterior.wind_u, posterior.wind_v))
        meander = np.repeat(random.standard_normal(GROUPS), GROUP_SIZE)
        speed = np.hypot(posterior.wind_u, posterior.wind_v)
        direction = direction + meander * (max(posterior.wind_spread_rad, 0.1) if speed else np.pi)
        x, y = paths.reshape(-1, 2).T
        u, v = (
            np.broadcast_to((max(speed, 0.5) * f(direction))[:, None], (len(leaks), len(x)))
            for f in (np.cos, np.sin)
        )
        unit = self._model.predict(Receptors(x, y, np.full(len(x), settings.altitude), u, v), leaks)
        floor = max(posterior.floor_g_m3, 1e-7)
        levels = np.log1p(unit * (rates / floor).astype(unit.dtype)[:, None])
        levels = levels.reshape(GROUPS, GROUP_SIZE, *paths.shape[:2])

        first, second = np.triu_indices(GROUP_SIZE, 1)
        places = leaks[:, :2].reshape(GROUPS, GROUP_SIZE, 2)
        worth = np.linalg.norm(places[:, first] - places[:, second], axis=-1) + 1e-6
        contrast = levels[:, first] - levels[:, second]
        if gaps:  # against no leak at all
            contrast[:gaps] = levels[:gaps, np.arange(len(first)) % GROUP_SIZE]
            worth[:gaps] = worth.mean()
        exposure = (np.diff(seconds, prepend=0) / (8 * SCATTER**2)).astype(unit.dtype)
        overlap = np.exp(
            -np.cumsum(np.minimum(contrast * contrast, 9) * exposure, axis=-1).clip(max=30)
        )
        gain = -np.log(np.tensordot(worth / worth.sum(), overlap, 2) + 1e-3) + 1e-3
        pace = (gain / (seconds + PATIENCE_S)).max(axis=1)

        headings = (steps - here) / settings.step_m
        best = int(np.argmax(pace * (1 + TURN_COST * headings @ self._heading)))
        self._heading = headings[best]
        hovers = np.allclose(paths[best, -1], steps[best])
        return Waypoint(np.append(steps[best], settings.altitude), HOVER_S if hovers else 0.0)

    def _hypotheses(
        self, posterior: Posterior, estimate: Estimate, random: np.random.Generator
    ) -> tuple[Array, Array, int]:
        """Model hypotheses, their rates, and how many of the first groups lie in gaps of the map."""
        chosen = random.permutation(len(posterior.particles))[: GROUPS * GROUP_SIZE]
        leaks, rates = (
            posterior.values(self._model.info.names)[chosen],
            posterior.particles["rate_g_s"][chosen],
        )
        least = self._settings.min_rate_g_s
        unseen = np.flatnonzero(estimate.detection_map_g_s.ravel() > least)
        gaps = (
            round(GROUPS * np.clip(1 - estimate.source_probability / 0.3, 0, 1))
            if len(unseen)
            else 0
        )
        gaps = min(gaps, GROUPS // 4 if estimate.status == "no_source" else GROUPS * 3 // 4)
        if count := gaps * GROUP_SIZE:  # low leaks are the last to be ruled out
            leaks[:count] = self._leaks[random.choice(unseen, count), random.integers(1, 3, count)]
            rates[:count] = least
        return leaks, rates, gaps
