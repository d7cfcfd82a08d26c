"""The second stage: samples in, posterior out."""

import numpy as np

from gsl_ros.dispersion.interface import DispersionModel
from gsl_ros.inference.history import History
from gsl_ros.inference.posterior import Posterior
from gsl_ros.inference.sampler import Sampler
from gsl_ros.sensing.blocks import Epochs
from gsl_ros.sensing.samples import Samples
from gsl_ros.settings import Settings

# Work is budgeted in particles, observations and moves, never in seconds.
FLIGHT_PARTICLES = 512
FLIGHT_OBSERVATIONS = 128
FLIGHT_MOVES = 3
MOST_FLIGHT_MOVES = 16
TRIAL_PARTICLES = 768
TRIAL_OBSERVATIONS = 700
TRIAL_MOVES = 30
MOST_TRIAL_MOVES = 200


class Inference:
    """Keeps the posterior of a flight. The result does not depend on how the samples are chunked."""

    def __init__(
        self, settings: Settings, model: DispersionModel, particles: int | None = None
    ) -> None:
        self._epochs = Epochs()
        self._history = History(settings, model)
        self._prior = self._history.prior
        random = np.random.default_rng(settings.seed)
        self._sampler = Sampler(
            self._prior,
            particles or FLIGHT_PARTICLES * self._history.errors.particles_factor,
            random,
        )
        self.posterior = self._publish()

    def update(self, samples: Samples) -> Posterior:
        """Take new samples, and step once for each epoch that they complete."""
        for epoch in self._epochs.split(samples):
            if len(self._history.add(epoch)):
                likelihood = self._history.likelihood(FLIGHT_OBSERVATIONS)
                self._sampler.follow(likelihood, FLIGHT_MOVES, MOST_FLIGHT_MOVES)
            self.posterior = self._publish()
        return self.posterior

    @classmethod
    def of_trial(cls, settings: Settings, model: DispersionModel, samples: Samples) -> Posterior:
        """The posterior of a whole trial, tempered from the prior in one go."""
        inference = cls(settings, model, TRIAL_PARTICLES)
        if len(inference._history.add(samples)):
            likelihood = inference._history.likelihood(TRIAL_OBSERVATIONS)
            inference._sampler.follow(likelihood, TRIAL_MOVES, MOST_TRIAL_MOVES, per_round=5)
        return inference._publish()

    def _publish(self) -> Posterior:
        values, history = self._prior.to_values(self._sampler.points), self._history
        columns = np.column_stack([values, np.full(len(values), 1 / len(values))])
        particles = columns.view([(name, "f8") for name in (*self._prior.names, "weight")])[:, 0]
        levels = (
            (history.observations.threshold, history.observations.floor)
            if len(history.blocks)
            else (0.0, 0.0)
        )
        maker = history.maker
        return Posterior(particles, maker.sample_count, maker.elapsed_s, *levels, *history.wind())
