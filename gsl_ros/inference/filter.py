"""The second stage: samples in, posterior out."""

import numpy as np

from gsl_ros.dispersion.interface import DispersionModel
from gsl_ros.inference.history import History
from gsl_ros.inference.posterior import Posterior
from gsl_ros.inference.sampler import Sampler
from gsl_ros.sensing.epochs import Epochs
from gsl_ros.sensing.samples import Samples
from gsl_ros.settings import Settings

# Work is budgeted in particles, observations and moves, never in seconds.
FLIGHT_PARTICLES = 384
FLIGHT_OBSERVATIONS = 96
EARLY_BLOCKS = 50  # until then the posterior changes fast, and moves are cheap
EARLY_MOVES, FLIGHT_MOVES = 4, 2
MOST_FLIGHT_MOVES = 16
TRIAL_PARTICLES = 768
TRIAL_OBSERVATIONS = 700
TRIAL_MOVES = 30
MOST_TRIAL_MOVES = 200


class Inference:
    """Keeps the posterior of a flight. How the samples are chunked does not matter."""

    def __init__(self, settings: Settings, model: DispersionModel) -> None:
        self.history = History(settings, model)
        self._epochs = Epochs()
        self._random = np.random.default_rng(settings.seed)
        particles = FLIGHT_PARTICLES * self.history.errors.particles_factor
        self._sampler = Sampler(self.history.prior, particles, self._random)
        self.posterior = self._publish()

    def update(self, samples: Samples) -> Posterior:
        """Take new samples, and step once for each epoch that they complete."""
        for epoch in self._epochs.split(samples):
            if len(self.history.add(epoch)):
                if self._sampler.prior is not self.history.prior:
                    self._sampler = Sampler(
                        self.history.prior, len(self._sampler.points), self._random
                    )
                likelihood = self.history.likelihood(FLIGHT_OBSERVATIONS)
                moves = EARLY_MOVES if len(self.history.blocks) < EARLY_BLOCKS else FLIGHT_MOVES
                self._sampler.follow(likelihood, moves, MOST_FLIGHT_MOVES)
            self.posterior = self._publish()
        return self.posterior

    def solve(self, samples: Samples) -> Posterior:
        """Take a whole trial instead, and temper from the prior in one go."""
        if len(self.history.add(samples)):
            self._sampler = Sampler(self.history.prior, TRIAL_PARTICLES, self._random)
            likelihood = self.history.likelihood(TRIAL_OBSERVATIONS)
            self._sampler.follow(likelihood, TRIAL_MOVES, MOST_TRIAL_MOVES, per_round=5)
        self.posterior = self._publish()
        return self.posterior

    def _publish(self) -> Posterior:
        values, history = self.history.prior.to_values(self._sampler.points), self.history
        columns = np.column_stack([values, np.full(len(values), 1 / len(values))])
        particles = columns.view([(name, "f8") for name in (*self.history.prior.names, "weight")])[
            :, 0
        ]
        levels = (
            (history.observations.threshold, history.observations.floor)
            if len(history.blocks)
            else (0.0, 0.0)
        )
        maker = history.maker
        return Posterior(particles, maker.sample_count, maker.elapsed_s, *levels, *history.wind())
