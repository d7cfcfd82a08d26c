import subprocess
import sys

import numpy as np
import pytest

from gsl_ros.errors import InputError
from gsl_ros.settings import Settings
from gsl_ros.simulation.settings import SimulationSettings
from gsl_ros.simulation.world import World

SITE = {"area": (0, 40, 0, 40), "unit": "mg/m3"}
IN_THE_PLUME = {"sim_source": (5, 20, 1), "sim_wind": (3, 0), "sim_start": (15, 20)}


def world(seed=0, **simulation):
    return World(Settings.parse(SITE | {"seed": seed}), SimulationSettings.parse(simulation))


def gas(readings):
    return np.array([reading.concentration for reading in readings])


class SwitchedOn:
    """Air that holds 0.1 g/m³ from 10 s on."""

    def __init__(self, scenario, rng):
        pass

    def sample(self, times, positions):
        return 0.1 * (times > 10), np.ones(len(times), complex)


@pytest.mark.parametrize("seed", range(6))
def test_what_the_source_releases_passes_a_curtain_downwind(seed):
    """By Monte Carlo over the curtain and half an hour. Ignoring the ground loses a third."""
    air = world(seed, sim_rate_g_s=2, sim_meander_deg=10, **IN_THE_PLUME).air
    rng, count = np.random.default_rng(0), 60_000
    times = np.sort(rng.uniform(0, 1800, count))
    points = rng.uniform([13, 8, 0], [13, 32, 8], (count, 3))
    concentration, wind = air.sample(times, points)
    assert np.mean(concentration * wind.real) * 24 * 8 == pytest.approx(2, rel=0.12)


@pytest.mark.parametrize("seed", range(4))
def test_the_plume_is_developed_at_the_start_and_absent_upwind(seed):
    air = world(seed, sim_meander_deg=10, **IN_THE_PLUME).air
    line = np.column_stack([np.zeros(200), np.linspace(-20, 60, 200), np.full(200, 2)])
    assert air.concentration(np.zeros(200), np.add(line, [40, 0, 0])).max() > 1e-5
    assert air.concentration(np.zeros(200), line).max() < 1e-7


@pytest.mark.parametrize("seed", range(8))
def test_stepping_and_whole_legs_give_the_same_readings(seed):
    stepped, flown = world(seed, **IN_THE_PLUME), world(seed, **IN_THE_PLUME)
    leg = flown.fly_to((35, 24, 2), dwell_s=5)
    steps = [stepped.step((35, 24, 2)) for _ in leg]
    for field in range(4):
        expected = np.array([reading[field] for reading in leg])
        assert np.array([reading[field] for reading in steps]) == pytest.approx(expected, abs=1e-4)


def test_the_vehicle_keeps_to_its_speed_limit_then_hovers():
    leg = world(sim_start=(0, 0)).fly_to((3, 4, 2), dwell_s=1)
    track = np.array([(0, 0, 2)] + [reading.position for reading in leg])
    speeds = np.linalg.norm(np.diff(track, axis=0), axis=1) * 5
    assert speeds == pytest.approx([2] * 12 + [1] + [0] * 5)
    assert leg[-1].position.tolist() == [3, 4, 2]


@pytest.mark.parametrize("seed", range(6))
def test_the_wind_meanders_as_asked(seed):
    site = world(seed, sim_wind=(0, -4), sim_meander_deg=20)
    wind = site.air.sample(np.arange(4000.0), np.tile([-900, 900, 2], (4000, 1)))[1]
    assert np.angle(wind / -4j, deg=True).std() == pytest.approx(20, rel=0.05)
    assert np.angle(wind.mean(), deg=True) == pytest.approx(-90, abs=2)
    assert np.abs(wind).mean() == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("hertz", [20, 100])
def test_a_step_in_the_gas_arrives_late_by_the_lag(seed, hertz):
    given = {"sim_lag_s": 1.5, "sim_reading_hz": hertz, "sim_background_mg_m3": 0}
    site = World(Settings.parse(SITE | {"seed": seed}), SimulationSettings.parse(given), SwitchedOn)
    dose = gas(site.fly_to(site.position, 20)).sum() / hertz
    assert 10 - dose / 100 == pytest.approx(1.5, abs=0.25)


def test_no_leak_reads_background_and_noise_in_the_unit_of_the_search():
    settings = Settings.parse(SITE | {"unit": "ppm", "gas": "CH4"})
    given = {"sim_rate_g_s": 0, "sim_background_mg_m3": 1.357, "sim_noise_mg_m3": 0.0678}
    site = World(settings, SimulationSettings.parse(given | {"sim_anemometer": False}))
    readings = site.fly_to(site.position, 400)
    assert gas(readings).mean() == pytest.approx(2, rel=0.01)
    assert gas(readings).std() == pytest.approx(0.1, rel=0.05)
    assert readings[0].wind is None


def test_saturation_and_faults():
    def hover(**given):
        site = world(**IN_THE_PLUME, sim_fault_time_s=30, **given)
        return gas([site.step() for _ in range(300)])

    sound = hover()
    limit = sound.max() / 2
    assert hover(sim_saturation_mg_m3=limit) == pytest.approx(np.minimum(sound, limit))
    assert hover(sim_fault="dead").tolist() == [*sound[:149], *[0] * 151]
    assert hover(sim_fault="stuck").tolist() == [*sound[:149], *[sound[149]] * 151]


def test_seeds_span_the_family_and_a_setting_changes_nothing_else():
    drawn = [world(seed).scenario for seed in range(150)]
    for values, low, high in [
        ([one.source[0] for one in drawn], 0, 40),
        ([one.source[2] for one in drawn], 0.5, 1.5),
        ([one.rate_g_s for one in drawn], 0.3, 5),
        ([abs(one.weather.wind) for one in drawn], 2, 5),
        ([np.degrees(one.weather.meander_rad) for one in drawn], 10, 25),
        ([one.instruments.delay_s + one.instruments.response_s for one in drawn], 0.5, 2),
    ]:
        assert low <= min(values) and max(values) <= high
        assert np.ptp(values) > 0.85 * (high - low)
    assert {one.start for one in drawn} == {(1, 1), (1, 39), (39, 1), (39, 39)}
    changed = world(7, sim_source=(1, 2, 3), sim_wind=(1, 1), sim_lag_s=0).scenario
    assert (changed.rate_g_s, changed.spreading) == (drawn[7].rate_g_s, drawn[7].spreading)
    assert world(0, sim_seed=7).scenario == drawn[7]


@pytest.mark.parametrize("bad", [{"sim_wind": (0, 0)}, {"sim_source": (1, 1, -1)}])
def test_an_impossible_world_is_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        world(**bad)


def test_the_simulator_shares_no_code_with_the_estimator():
    code = "import sys, gsl_ros.simulation.world; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "gsl_ros.simulation.plume" in loaded
    assert not {"gsl_ros.dispersion", "gsl_ros.inference", "rclpy", "torch"} & set(loaded)
