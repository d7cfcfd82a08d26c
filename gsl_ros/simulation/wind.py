"""A meandering, gusting, sheared wind.

Its history is made once, from its spectrum, and repeats after 68 minutes. So it has a past at
time 0, and costs the same at any time.
"""

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.simulation.scenario import Weather

STEPS = 2**14
STEP_S = 0.25


def red_noise(rng: np.random.Generator, count: int, memory: float) -> Array:
    """A periodic Ornstein–Uhlenbeck series of mean 0 and variance 1, with `memory` in steps."""
    spectrum = np.fft.rfft(rng.standard_normal(count))
    spectrum /= 1 - np.exp(-1 / memory - 2j * np.pi * np.fft.rfftfreq(count))
    spectrum[0] = 0
    series = np.fft.irfft(spectrum, count)
    return series / series.std()


def _waves(rng: np.random.Generator, memory: float) -> Array:
    """Three sinusoids with a variance of 1 in all, and periods of about four times `memory`."""
    spectrum = np.zeros(STEPS // 2 + 1, complex)
    cycles = STEPS / (4 * memory) * rng.uniform([0.7, 1.4, 2.8], [1.3, 2.6, 5.2])
    spectrum[cycles.astype(int)] = [1, 0.6, 0.3] * np.exp(2j * np.pi * rng.random(3))
    series = np.fft.irfft(spectrum)
    return series / series.std()


class Wind:
    """Velocities and places are complex numbers, east + i·north."""

    def __init__(self, weather: Weather, rng: np.random.Generator) -> None:
        self.weather = weather
        memory = weather.meander_time_s / STEP_S
        turn = np.sqrt(1 - weather.wave_share) * red_noise(rng, STEPS, memory)
        turn += np.sqrt(weather.wave_share) * _waves(rng, memory)
        gust = np.exp(weather.gustiness * red_noise(rng, STEPS, weather.gust_time_s / STEP_S))
        self._velocity = weather.wind * gust / gust.mean() * np.exp(1j * weather.meander_rad * turn)
        self._run = np.concatenate([[0], np.cumsum(self._velocity) * STEP_S])

    def shear(self, heights: Array | float) -> Array:
        """The speed at `heights` over that at the reference height, by the logarithmic law."""
        roughness = self.weather.roughness_m
        return np.log1p(heights / roughness) / np.log1p(self.weather.height_m / roughness)

    def velocity(self, times: Array, offsets: Array, heights: Array) -> Array:
        """The wind at horizontal `offsets` from the source."""
        passed = times - self.weather.frozen * (offsets / self.weather.wind).real
        return self._velocity[np.floor(passed / STEP_S).astype(int) % STEPS] * self.shear(heights)

    def drift(self, released: Array, ages: Array) -> Array:
        """How far air that left the source at `released` has gone, at the reference height.

        Air that travels with the eddies sees the wind's history pass more slowly.
        """
        pace = 1 - self.weather.frozen
        return (self._integral(released + pace * ages) - self._integral(released)) / pace

    def _integral(self, times: Array) -> Array:
        steps = np.floor(times / STEP_S)
        laps, index = np.divmod(steps.astype(int), STEPS)
        within = self._velocity[index] * (times - steps * STEP_S)
        return laps * self._run[-1] + self._run[index] + within
