"""A turbulent plume of Gaussian puffs over reflecting ground.

Puffs of equal mass leave the source at a steady rate, and have done so for ever. Each drifts with
the wind at its own height, strays from its neighbours, and grows. A puff's state is a closed form
of its number and the time, so nothing is stepped, and only the puffs near a reading are evaluated.
"""

from typing import NamedTuple, Protocol

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.simulation.scenario import Scenario
from gsl_ros.simulation.wind import Wind, red_noise

STRAYS = 6000
"""The puffs' random directions repeat after this many."""
REACH = 5.0
"""A puff adds nothing beyond this many standard deviations."""
BLOCK_S = 2.5
"""Readings within this time share one search for the puffs near them."""


class Air(Protocol):
    """What the instruments measure."""

    def sample(self, times: Array, positions: Array) -> tuple[Array, Array]:
        """At N rising times and N positions: the gas in g/m³, and the wind as east + i·north."""


class Puffs(NamedTuple):
    """Centres, as a complex offset from the source and a height, and variances in m²."""

    offset: Array
    height: Array
    horizontal_variance: Array
    vertical_variance: Array


class Plume:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self._source = complex(*scenario.source[:2])
        self._height = scenario.source[2]
        self._spreading = spreading = scenario.spreading
        self._speed = abs(scenario.weather.wind)
        self._puff_g = scenario.rate_g_s / spreading.puffs_per_s
        self._wind = Wind(scenario.weather, rng)
        memory = spreading.walk_time_s * spreading.puffs_per_s
        east, north, up = (
            np.sqrt(spreading.walk_share) * red_noise(rng, STRAYS, memory) for _ in range(3)
        )
        self._stray, self._rise = east + 1j * north, spreading.flatness * up

    def sample(self, times: Array, positions: Array) -> tuple[Array, Array]:
        wind = self._wind.velocity(times, self._offsets(positions), positions[:, 2])
        return self.concentration(times, positions), wind

    def concentration(self, times: Array, positions: Array) -> Array:
        if self._puff_g == 0:
            return np.zeros(len(times))
        cuts = [0, *np.flatnonzero(np.diff((times - times[0]) // BLOCK_S)) + 1, len(times)]
        blocks = map(slice, cuts, cuts[1:])
        return np.concatenate([self._block(times[rows], positions[rows]) for rows in blocks])

    def _offsets(self, positions: Array) -> Array:
        return positions[:, 0] + 1j * positions[:, 1] - self._source

    def _block(self, times: Array, positions: Array) -> Array:
        offsets, heights = self._offsets(positions), positions[:, 2:]
        numbers = self._numbers_near(times, offsets)
        if not len(numbers):
            return np.zeros(len(times))
        offset, height, wide, tall = self._puffs(numbers, times[:, None])
        gap = offsets[:, None] - offset
        across = (gap.real**2 + gap.imag**2) / wide
        direct = np.exp(-0.5 * (across + (heights - height) ** 2 / tall))
        reflected = np.exp(-0.5 * (across + (heights + height) ** 2 / tall))
        present = (numbers <= times[:, None] * self._spreading.puffs_per_s) & (across < REACH**2)
        density = present * (direct + reflected) / (wide * np.sqrt(tall))
        return self._puff_g / (2 * np.pi) ** 1.5 * density.sum(axis=1)

    def _numbers_near(self, times: Array, offsets: Array) -> Array:
        """The puffs that may come within reach of these readings."""
        distances = np.abs(offsets)
        oldest_s = (3 * distances.max() + 25) / self._speed
        youngest_s = max(0.0, distances.min() / 4 - 3) / self._speed
        first, last = np.array([times[0] - oldest_s, times[-1] - youngest_s])
        rate = self._spreading.puffs_per_s
        numbers = np.arange(int(first * rate), int(last * rate) + 1)
        middle = len(times) // 2
        puffs = self._puffs(numbers, times[middle])
        movement = 2 * self._speed * max(times[-1] - times[middle], times[middle] - times[0])
        slack = movement + np.abs(offsets - offsets[middle]).max()
        reach = REACH * np.sqrt(puffs.horizontal_variance) + slack
        return numbers[np.abs(puffs.offset - offsets[middle]) < reach]

    def _puffs(self, numbers: Array, times: Array) -> Puffs:
        law = self._spreading
        released = numbers / law.puffs_per_s
        ages = np.maximum(times - released, 0)
        travel = self._speed * ages
        width = law.width_at_10_m * (travel / 10) ** law.exponent
        width *= np.sqrt((1 + 10 / law.bend_m) / (1 + travel / law.bend_m))
        growth = (1 - law.walk_share) * width**2
        tall = law.initial_m**2 + law.flatness**2 * growth
        rise = self._rise[numbers % STRAYS] * width
        # The gas's typical height half-way through its journey sets its mean speed.
        carried_at = np.sqrt((self._height + rise / 2) ** 2 + tall / 4)
        offset = self._wind.drift(released, ages) * self._wind.shear(carried_at)
        offset += self._stray[numbers % STRAYS] * width
        return Puffs(offset, np.abs(self._height + rise), law.initial_m**2 + growth, tall)
