"""The third stage: samples and the posterior in, the estimate out."""

from collections import deque
from dataclasses import replace

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import DispersionModel
from gsl_ros.inference import detection, model_error
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.filter import FLIGHT_OBSERVATIONS
from gsl_ros.inference.history import History
from gsl_ros.inference.likelihood import PLACE, RATE, Likelihood
from gsl_ros.inference.modes import find_modes
from gsl_ros.inference.optimiser import refine
from gsl_ros.inference.posterior import Posterior
from gsl_ros.inference.verdict import judge
from gsl_ros.sensing.epochs import Epochs
from gsl_ros.sensing.samples import Samples
from gsl_ros.settings import Settings

FLIGHT_CALLS = 3
THOROUGH_CALLS = 60
THOROUGH_OBSERVATIONS = 5000


class Localizer:
    """Refines the posterior's modes by L-BFGS-B, and adds model error and the verdict."""

    def __init__(
        self, settings: Settings, model: DispersionModel, history: History | None = None
    ) -> None:
        """In one process with the `Inference`, pass its `history` and never call `add`."""
        assert settings.area is not None
        self._settings, self._model, self._area = settings, model, settings.area
        self._epochs = Epochs()
        self._ahead: deque[Samples] = deque()
        self._history = history or History(settings, model)
        self._exposure = detection.Exposure(settings, model)
        self._idealised = model.info.idealised_area is not None
        if not self._idealised:
            self._history.listeners.append(self._exposure.add)

    def add(self, samples: Samples) -> None:
        """Take new samples of a flight. They may run ahead of the posterior."""
        self._ahead.extend(self._epochs.split(samples))

    def locate(self, posterior: Posterior, thorough: bool = False) -> Estimate:
        """The estimate from `posterior` and the samples that it includes.

        `thorough` uses far more observations, and lets the optimiser converge.
        """
        while self._ahead and self._ahead[0]["number"][-1] < posterior.sample_count:
            self._history.add(self._ahead.popleft())
        budget, calls = (
            (THOROUGH_OBSERVATIONS, THOROUGH_CALLS)
            if thorough
            else (FLIGHT_OBSERVATIONS, FLIGHT_CALLS)
        )
        points = self._history.prior.to_points(posterior.values(self._history.prior.names))
        if not len(self._history.blocks):
            reason = "No reading with a wind has come: measure the wind, or give the wind setting."
            estimate = self._summarise(posterior, points, points.mean(axis=0))
            return replace(estimate, reason=reason) if posterior.sample_count else estimate

        likelihood = self._history.likelihood(budget)
        best = points.mean(axis=0)
        if likelihood.observations.hits.any():
            modes = find_modes(points[:, 1:3])
            optima = [
                refine(likelihood, self._history.prior, points[mode], calls) for mode in modes
            ]
            sharpness = likelihood.sharpness(max(optimum.score for optimum in optima))
            merits = [
                sharpness * o.score + np.log(m.sum()) for o, m in zip(optima, modes, strict=True)
            ]
            best = optima[int(np.argmax(merits))].point
        return self._assess(self._summarise(posterior, points, best), likelihood, points, best)

    def _summarise(self, posterior: Posterior, points: Array, best: Array) -> Estimate:
        """The posterior's spread about `best`, with no verdict yet."""
        value = self._history.prior.to_values(best)
        offsets = posterior.positions - value[PLACE]
        history = self._history
        followed = history.blocks["on_track"].any() and not history.observations.meander_unseen
        low, rate, high = model_error.rate_interval(
            points[:, RATE], self._idealised or bool(followed)
        )
        return Estimate(
            status="inconclusive",
            position=value[PLACE],
            covariance=offsets.T @ offsets / len(offsets) + model_error.LEAST_M**2 * np.eye(3),
            rate_g_s=rate,
            rate_interval_g_s=(low, high),
            reason="The first 2 s of readings are not in yet.",
            source_probability=0.5,
            detection_limit_g_s=detection.UNSEEN_G_S,
            detection_map_g_s=np.full((detection.CELLS, detection.CELLS), detection.UNSEEN_G_S),
            area=self._area,
            sample_count=posterior.sample_count,
            parameters=dict(
                zip(
                    self._history.prior.names[PLACE.stop :],
                    value[PLACE.stop :].tolist(),
                    strict=True,
                )
            ),
        )

    def _assess(
        self, estimate: Estimate, likelihood: Likelihood, points: Array, best: Array
    ) -> Estimate:
        observations, value = self._history.observations, self._history.prior.to_values(best)
        if not self._idealised:
            extra = model_error.position_covariance(observations, estimate.position)
            estimate = replace(estimate, covariance=estimate.covariance + extra)
        evidence = likelihood.evidence(
            self._history.prior.to_values(np.vstack([best, points[:: len(points) // 8]]))
        )
        limits, alarm = self._exposure.assess(observations.threshold)
        cell_limits = detection.limit_map(limits)
        limit = detection.overall_limit(cell_limits)
        missed = float(np.mean(limits > self._settings.min_rate_g_s))
        verdict = judge(
            self._settings, observations, evidence, estimate.radius_m, limit, missed, alarm
        )
        sensor = {
            "evidence": evidence,
            "sensor_response_s": observations.response_s,
            "background_g_m3": float(np.median(observations.background)),
            "threshold_g_m3": observations.threshold,
        }
        counts = {"saturated": observations.censored.sum(), "stuck": observations.stuck.sum()}
        return replace(
            estimate,
            **vars(verdict),
            detection_limit_g_s=limit,
            detection_map_g_s=cell_limits,
            parameters=estimate.parameters | sensor,
            warnings=tuple(likelihood.out_of_range(value)),
            counts={
                f"{cause} sensor, blocks of readings": int(n) for cause, n in counts.items() if n
            },
        )
