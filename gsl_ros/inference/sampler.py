"""A sequential Monte Carlo sampler that follows a changing likelihood.

The particles always represent prior × likelihood^β for the *whole* history (Chopin 2002; Del Moral,
Doucet and Jasra 2006). Each round picks the highest β ≤ 1 that keeps enough effective particles,
reweights, resamples, and moves every particle by Metropolis–Hastings. From the prior, that is
ordinary tempering. In flight β usually stays at 1; after a surprise, such as the first whiff, it
drops and climbs back, so the cloud is not left on the few particles that happened to fit.
"""

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.inference.likelihood import RATE, Likelihood
from gsl_ros.inference.prior import Prior

EFFECTIVE_FRACTION = 0.45
_LADDER = np.concatenate([[1.0], 0.85 ** np.arange(1, 40), 0.5 ** np.arange(10, 30)])
_TAIL_DEGREES = 8.0


class Sampler:
    """Equally weighted particles, in the prior's coordinates."""

    def __init__(self, prior: Prior, count: int, random: np.random.Generator) -> None:
        self.points = prior.draw(count, random)
        self.power = 0.0
        self.prior, self._random = prior, random
        self._scores: Array = np.zeros(count)
        self._gains: Array = np.zeros(count)
        self._reach: Array = np.array([0.5, 0.3])  # of the two kinds of move

    def follow(
        self, likelihood: Likelihood, least_moves: int, most_moves: int, per_round: int = 1
    ) -> int:
        """Move towards `likelihood`, and say how many moves of all particles that took."""
        held = self.power * self._scores
        self._scores, self._gains = likelihood.evaluate(self.prior.to_values(self.points))
        moves = settled = 0
        while moves < most_moves and settled < least_moves:
            arrived = self._reweight(held, likelihood.sharpness(self._scores.max()))
            for _ in range(per_round):
                self._move(likelihood)
            moves += per_round
            settled += per_round * arrived
            held = self.power * self._scores
        return moves

    def _reweight(self, held: Array, sharpness: float) -> bool:
        """Choose β, and resample from the density whose log-likelihood part is `held`."""
        log_weights = sharpness * _LADDER[:, None] * self._scores - held
        weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
        effective = weights.sum(axis=1) ** 2 / (weights * weights).sum(axis=1) / len(held)
        rung = int(np.argmax(effective >= min(EFFECTIVE_FRACTION, 0.8 * effective.max())))
        self.power = sharpness * float(_LADDER[rung])
        cumulative = np.cumsum(weights[rung])
        marks = (np.arange(len(held)) + self._random.random()) * (cumulative[-1] / len(held))
        chosen = np.searchsorted(cumulative, marks).clip(max=len(held) - 1)
        self.points, self._scores, self._gains = (
            array[chosen] for array in (self.points, self._scores, self._gains)
        )
        return rung == 0

    def _move(self, likelihood: Likelihood) -> None:
        prior, random, count = self.prior, self._random, len(self.points)
        states = self.points.copy()
        states[:, RATE] += self._gains
        kinds = random.choice(3, count, p=(0.55, 0.35, 0.1))
        states[:, prior.free], log_ratio = self._propose(states[:, prior.free], kinds == 0)
        # The third kind changes the place alone, to anywhere, so that no mode is lost for good.
        jumps = np.flatnonzero(kinds == 2)
        states[jumps] = self.points[jumps]
        states[jumps, RATE] += self._gains[jumps]
        anywhere = random.uniform(prior.low[1:3], prior.high[1:3], (len(jumps), 2))
        scale = 30.0 ** -random.random((len(jumps), 1))
        states[jumps, 1:3] += scale * (anywhere - (prior.low[1:3] + prior.high[1:3]) / 2) * 2

        tried = np.flatnonzero(((states >= prior.low) & (states <= prior.high))[:, 1:].all(axis=1))
        points = states[tried]
        scores, gains = likelihood.evaluate(prior.to_values(points), per_gain=True)
        points[:, RATE] -= gains
        log_ratio = log_ratio[tried] + self.power * (scores - self._scores[tried])
        log_ratio += prior.log_density(points) - prior.log_density(self.points[tried])
        taken = -random.exponential(size=len(tried)) < log_ratio
        moved = tried[taken]
        self.points[moved] = points[taken]
        self._scores[moved], self._gains[moved] = scores[taken], gains[taken]

        acceptance = np.bincount(kinds[moved], minlength=3) / np.bincount(kinds, minlength=3).clip(
            1
        )
        self._reach = np.clip(self._reach * np.exp(1.5 * (acceptance[:2] - 0.25)), 0.02, 0.95)

    def _propose(self, states: Array, fitted: Array) -> tuple[Array, Array]:
        """New states, and the log of the proposal's density ratio.

        Where `fitted`, a Crank–Nicolson step that preserves a Student-t fitted to the cloud, which
        stays efficient in many dimensions. Elsewhere, differential evolution, which suits any
        shape.
        """
        random, (count, size) = self._random, states.shape
        centre = states.mean(axis=0)
        offsets = states - centre
        covariance = offsets.T @ offsets / count
        root = np.linalg.cholesky(covariance + np.diag(1e-4 * covariance.diagonal() + 1e-12))
        white = offsets @ np.linalg.inv(root).T
        distance2 = _TAIL_DEGREES + (white * white).sum(axis=1)
        spread = np.sqrt(distance2 / random.chisquare(_TAIL_DEGREES + size, count))
        step = self._reach[0]
        white = np.sqrt(1 - step**2) * white + step * spread[:, None] * random.standard_normal(
            white.shape
        )
        new_distance2 = _TAIL_DEGREES + (white * white).sum(axis=1)
        log_ratio = 0.5 * (_TAIL_DEGREES + size) * np.log(new_distance2 / distance2)

        first, second = random.integers(count, size=(2, count))
        stride = self._reach[1] * np.exp(0.6 * random.standard_normal((count, 1)))
        evolved = states + stride * (states[first] - states[second])
        return np.where(fitted[:, None], centre + white @ root.T, evolved), log_ratio * fitted
