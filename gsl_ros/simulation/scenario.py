"""A scenario: every number that defines one simulated search, drawn from a seed."""

import cmath
import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from gsl_ros.simulation.settings import SimulationSettings

Value = TypeVar("Value")


@dataclass(frozen=True)
class Weather:
    """The wind. Horizontal vectors are complex numbers, east + i·north."""

    wind: complex
    """At `height_m`, in m/s."""
    height_m: float
    roughness_m: float
    meander_rad: float
    meander_time_s: float
    wave_share: float
    """The share of the meander's variance that is in sinusoids; the rest is Ornstein–Uhlenbeck."""
    gustiness: float
    """Standard deviation of the logarithm of speed."""
    gust_time_s: float
    frozen: float
    """0 for a wind that turns everywhere at once; towards 1, eddies drift by with the wind."""


@dataclass(frozen=True)
class Spreading:
    """How gas spreads about the meandering centre line.

    After a travel of d metres, σ = width_at_10_m · (d/10)^exponent · √((1 + 10/b) / (1 + d/b))
    across the wind, with b = `bend_m`, and `flatness` times that in height.
    """

    width_at_10_m: float
    exponent: float
    bend_m: float
    flatness: float
    initial_m: float
    walk_share: float
    """The share of σ² that scatters the puffs; the rest grows them. High is intermittent."""
    walk_time_s: float
    """Puffs released within this time stray together."""
    puffs_per_s: float


@dataclass(frozen=True)
class Instruments:
    """The gas sensor, in g/m³, and the anemometer."""

    response_s: float
    delay_s: float
    noise: float
    relative_noise: float
    background: float
    lowest: float
    highest: float
    wind_noise_m_s: float
    vane_noise_rad: float


@dataclass(frozen=True)
class Scenario:
    source: tuple[float, float, float]
    rate_g_s: float
    start: tuple[float, float]
    weather: Weather
    spreading: Spreading
    instruments: Instruments


def draw_scenario(
    rng: np.random.Generator,
    area: tuple[float, float, float, float],
    altitude: float,
    given: SimulationSettings,
) -> Scenario:
    """Draw everything, then apply what is given, so that one setting changes nothing else."""
    low, high = np.array(area[::2]), np.array(area[1::2])
    x, y = rng.uniform(low, high).tolist()
    inset = np.minimum(1.0, (high - low) / 4)
    start = np.where(rng.random(2) < 0.5, low + inset, high - inset).tolist()
    return Scenario(
        source=_either(given.sim_source, (x, y, rng.uniform(0.5, 1.5))),
        rate_g_s=_either(given.sim_rate_g_s, _log_uniform(rng, 0.3, 5)),
        start=_either(given.sim_start, (start[0], start[1])),
        weather=_draw_weather(rng, altitude, given),
        spreading=_draw_spreading(rng),
        instruments=_draw_instruments(rng, given),
    )


def _draw_weather(rng: np.random.Generator, altitude: float, given: SimulationSettings) -> Weather:
    wind = cmath.rect(rng.uniform(2, 5), rng.uniform(0, math.tau))
    return Weather(
        wind=complex(*given.sim_wind) if given.sim_wind else wind,
        height_m=altitude,
        roughness_m=_log_uniform(rng, 0.001, 0.15),
        meander_rad=math.radians(_either(given.sim_meander_deg, rng.uniform(10, 25))),
        meander_time_s=_log_uniform(rng, 5, 60),
        wave_share=rng.choice([0, 0, rng.uniform(0.2, 0.8), 1]),
        gustiness=rng.uniform(0.02, 0.25),
        gust_time_s=_log_uniform(rng, 2, 20),
        frozen=rng.choice([0, 0, 0, rng.uniform(0.3, 0.9), 0.98]),
    )


def _draw_spreading(rng: np.random.Generator) -> Spreading:
    linear, square_root = (1.0, math.inf), (0.5, math.inf)
    power, briggs = (rng.uniform(0.6, 0.95), math.inf), (1.0, _log_uniform(rng, 10, 700))
    exponent, bend_m = [linear, square_root, power, briggs][rng.integers(4)]
    return Spreading(
        width_at_10_m=_log_uniform(rng, 0.7, 2.2),
        exponent=exponent,
        bend_m=bend_m,
        flatness=min(1.0, rng.uniform(0.45, 1.25)),
        initial_m=rng.uniform(0.1, 0.4),
        walk_share=rng.uniform(0.05, 0.9),
        walk_time_s=_log_uniform(rng, 0.01, 1.5),
        puffs_per_s=_log_uniform(rng, 4, 40),
    )


def _draw_instruments(rng: np.random.Generator, given: SimulationSettings) -> Instruments:
    lag_s = _either(given.sim_lag_s, rng.uniform(0.5, 2))
    delayed = rng.choice([0, 0, 0, rng.random(), rng.random(), 1])
    return Instruments(
        response_s=lag_s * (1 - delayed),
        delay_s=lag_s * delayed,
        noise=1e-3 * _either(given.sim_noise_mg_m3, _log_uniform(rng, 0.01, 0.5)),
        relative_noise=max(0.0, rng.uniform(-0.03, 0.15)),
        background=1e-3 * _either(given.sim_background_mg_m3, max(0.0, rng.uniform(-0.7, 2))),
        lowest=rng.choice([0, -math.inf]),
        highest=1e-3 * _either(given.sim_saturation_mg_m3, math.inf),
        wind_noise_m_s=rng.uniform(0.05, 0.4),
        vane_noise_rad=math.radians(max(0.0, rng.uniform(-4, 8))),
    )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def _either(given: Value | None, drawn: Value) -> Value:
    return drawn if given is None else given
