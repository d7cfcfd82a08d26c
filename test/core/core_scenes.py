"""Readings for the core's tests."""

import numpy as np

from benchmarks.closed_loop_flight import fly
from gsl_ros import Search
from gsl_ros.settings import Settings
from gsl_ros.simulation.settings import SimulationSettings
from gsl_ros.simulation.world import World

SITE = {"area": (0, 40, 0, 40), "unit": "mg/m3"}
SOURCE = (12.0, 22.0, 1.0)
LEAK = {
    "sim_source": SOURCE,
    "sim_rate_g_s": 2.0,
    "sim_wind": (3.0, 0.0),
    "sim_noise_mg_m3": 0.03,
    "sim_background_mg_m3": 1.3,
    "sim_meander_deg": 12.0,
}


def world(seed=1, **changes):
    return World(Settings.parse(SITE | {"seed": seed}), SimulationSettings.parse(LEAK | changes))


def flown(until_s, air=None, **settings):
    """A search, and its flight."""
    search = Search(**SITE | settings)
    return search, fly(search, air or world(), until_s)


def survey(air=None):
    """Keywords of `locate` for crosswind passes at growing distances from the leak."""
    air, readings = air or world(), []
    for number, x in enumerate((6, 15, 18, 21, 25, 30, 36, 23, 17, 20)):
        for y in (2, 38)[:: 1 - 2 * (number % 2)]:
            readings += air.fly_to(np.array([x, y, 2.0]), 0)
    times, positions, concentrations, winds = (np.array(c) for c in zip(*readings, strict=True))
    return {
        "positions": positions,
        "concentrations": concentrations,
        "winds": winds,
        "times": times,
    }


def error_m(estimate, source=SOURCE):
    return float(np.hypot(*(estimate.position - source)[:2]))
