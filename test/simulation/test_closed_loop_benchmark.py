import numpy as np
import pytest

from benchmarks.closed_loop_flight import fly
from gsl_ros.planning.waypoint import Waypoint
from gsl_ros.settings import Settings
from gsl_ros.simulation.settings import SimulationSettings
from gsl_ros.simulation.world import World

SITE = Settings.parse({"area": (0, 40, 0, 40), "unit": "g/m3"})


class Scripted:
    """Flies three 4 m legs with 1 s hovers. Its estimate is the time of its latest reading."""

    def __init__(self):
        self.waypoints = [Waypoint(np.array([x, 0, 2]), 1) for x in (4, 8, 12)]

    def add(self, time_s, position, concentration, wind):
        self.latest_s = time_s

    def next_waypoint(self):
        return self.waypoints.pop(0) if self.waypoints else None

    def estimate(self):
        return self.latest_s


@pytest.fixture
def peers():
    pytest.importorskip("stonesoup", reason="the benchmark's peers are not installed")
    pytest.importorskip("pompy", reason="the benchmark's peers are not installed")


@pytest.mark.parametrize(("until_s", "end_s", "stopped_s"), [(8, 8, None), (60, 9.2, 9.2)])
def test_a_checkpoint_sees_no_later_reading(until_s, end_s, stopped_s):
    world = World(SITE, SimulationSettings.parse({"sim_start": (0, 0)}))
    flight = fly(Scripted(), world, until_s, checkpoints=(1, 5, until_s))
    assert flight.estimates == {1: 1, 5: 5, until_s: end_s}
    assert (flight.final, flight.stopped_s) == (end_s, stopped_s)


def test_the_peer_solves_its_own_example(peers):
    from benchmarks.closed_loop_suites import PEER, run

    result = run("example", PEER, seed=2)
    assert len(result["decision_cpu_s"]) == 49
    assert result["final"]["error_m"] < 5


def test_our_crashes_count_against_us_and_those_of_the_peer_are_left_out(peers):
    from benchmarks.closed_loop_suites import OURS, PEER
    from benchmarks.closed_loop_tables import Scores, targets_table

    runs = [{"at": {}, "final": {"error_m": 1}}, {"crash": "x"}, {"crash": "y"}]
    results = {("pompy", OURS): runs, ("pompy", PEER): runs}
    assert Scores(results, "pompy", OURS).quantile("error_m", "final") > 1e6
    assert Scores(results, "pompy", PEER).quantile("error_m", "final") == 1
    assert "| Crashes or NaN | 67% | 67% | ≤ 0% | **no** |" in targets_table(results)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pompy_carries_the_released_gas_past_a_curtain(peers):
    from functools import partial

    from benchmarks.plumes import PompyPlume

    given = {"sim_source": (5, 20, 1), "sim_wind": (3, 0), "sim_rate_g_s": 2, "sim_meander_deg": 10}
    air = World(SITE, SimulationSettings.parse(given), partial(PompyPlume, (0, 20, 0, 40))).air
    points = np.random.default_rng(0).uniform([15, 10, 0], [15, 30, 7], (8000, 3))
    gas, wind = air.sample(np.linspace(0, 100, len(points)), points)
    assert np.mean(gas * wind.real) * 20 * 7 == pytest.approx(2, rel=0.2)
