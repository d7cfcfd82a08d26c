import subprocess
import sys

import numpy as np
import pytest
from streamer_bench import SITE, Bench

from gsl_ros.errors import InputError
from gsl_ros.flight.settings import FlightSettings, require_flyable
from gsl_ros.flight.streamer import Streamer
from gsl_ros.settings import Settings

both = pytest.mark.parametrize("kind", ["px4", "ardupilot"])


def mid_leg(kind="px4", **settings):
    bench = Bench(kind, Settings.parse(SITE | settings)).take_off().hand_over()
    assert bench.command.state == "flying"
    return bench


@both
def test_it_mirrors_the_pose_then_ramps_within_the_limits_holding_yaw(kind):
    bench = Bench(kind).take_off(height=6)
    autopilot = bench.autopilot
    assert autopilot.setpoints[-1].place == pytest.approx(autopilot.place)
    bench.hand_over().run(25)
    assert autopilot.place == pytest.approx((30, 3, 2), abs=0.05)
    places = np.array([setpoint.place for setpoint in autopilot.setpoints if setpoint.obeyed])
    speeds = np.abs(np.diff(places, axis=0)) / 0.05
    assert speeds.max(axis=0) == pytest.approx((2, 0, 1), abs=1e-3)
    assert places[places[:, 2] > 2.6, 0] == pytest.approx(3)
    assert {setpoint.yaw for setpoint in autopilot.setpoints} == {2.0}
    assert autopilot.failsafes == 0


def test_px4_is_never_lifted_off_the_ground():
    bench = Bench("px4")
    bench.run(3)
    bench.autopilot.armed = True
    assert bench.autopilot.switch("OFFBOARD")
    bench.run(5)
    assert (bench.autopilot.mode, bench.autopilot.failsafes) == ("POSCTL", 1)
    assert bench.start()[0]
    bench.run(10)
    assert np.max(bench.autopilot.track, axis=0)[2] == 0


def test_a_guided_take_off_is_neither_displaced_nor_taken_for_a_hand_over():
    bench = Bench("ardupilot")
    bench.autopilot.switch("GUIDED")
    bench.take_off(height=5).run(5)
    assert bench.autopilot.place == pytest.approx((3, 3, 5), abs=0.01)
    assert "gsl/start" in bench.command.reason
    bench.start()
    assert bench.run(10) > 5


@both
def test_after_a_take_over_the_switch_alone_does_not_resume(kind):
    bench = mid_leg(kind)
    bench.autopilot.switch(bench.autopilot.manual)
    bench.autopilot.steer((10, 20, 4))
    bench.run(12)
    assert bench.command.target == pytest.approx(bench.autopilot.pose)
    assert bench.hand_over().stands_still()
    assert bench.autopilot.place == pytest.approx((10, 20, 4), abs=0.05)
    assert bench.autopilot.mode == bench.autopilot.commanded
    assert bench.start()[0]
    bench.run(25)
    assert bench.autopilot.place == pytest.approx((30, 3, 2), abs=0.05)


@both
def test_a_new_flight_needs_only_the_switch(kind):
    bench = mid_leg(kind)
    bench.autopilot.switch(bench.autopilot.manual)
    bench.autopilot.steer((5, 5, 0))
    bench.run(10)
    bench.autopilot.armed = False
    assert bench.take_off().hand_over().command.state == "flying"


@pytest.mark.parametrize("lost", ["streamer", "state"])
def test_a_stream_that_stopped_does_not_pull_px4_back_from_the_pilot(lost):
    bench = mid_leg()
    if lost == "streamer":
        bench.streamer = None
    bench.cut = {lost}
    bench.run(6)
    assert bench.autopilot.mode == "POSCTL"
    bench.cut = set()
    if lost == "streamer":
        bench.respawn()
    bench.autopilot.steer((10, 10, 3))
    bench.run(10)
    assert bench.autopilot.place == pytest.approx((10, 10, 3), abs=0.05)
    bench.start()
    assert bench.run(5) > 1


@both
@pytest.mark.parametrize("name", ["pose", "gas", "wind", "ingest", "planner"])
def test_a_stale_input_holds_is_named_and_lets_go(kind, name):
    bench = mid_leg(kind)
    bench.cut, bench.ingest["silent"] = {name}, [name] * (name in ("gas", "wind"))
    bench.run(1.1 if name == "pose" else 3.1)
    assert (bench.command.state, list(bench.command.faults)) == ("holding", [name])
    assert name in bench.command.reason
    assert bench.stands_still()
    assert bench.autopilot.failsafes == 0
    bench.cut, bench.ingest["silent"] = set(), []
    assert bench.run(3) > 2


@pytest.mark.parametrize("jump", [(5, 0, 0), (0, 0, 1.5)])
def test_a_jump_of_the_origin_holds_the_vehicle_where_it_really_is(jump):
    bench = mid_leg()
    bench.autopilot.origin = bench.autopilot.origin + jump
    assert bench.run(10) < 0.7
    assert "jumped" in bench.command.faults["pose"]
    bench.ingest["offset"] = (-bench.autopilot.origin).tolist()
    assert bench.stands_still()
    bench.start()
    bench.run(20)
    assert bench.autopilot.place == pytest.approx((30, 3, 2), abs=0.05)


def test_a_low_battery_holds_even_if_it_recovers_and_refuses_a_start():
    bench = mid_leg()
    bench.charge = 0.2
    assert bench.stands_still()
    assert bench.start() == (False, "the battery is below 25%")
    bench.charge = 0.3
    assert bench.stands_still()
    assert bench.start()[0]


def test_the_time_budget_ends_the_flight_whatever_the_planner_says():
    bench = mid_leg(max_time_s=5)
    assert bench.stands_still()
    assert bench.autopilot.place[0] < 14
    assert list(bench.command.faults) == ["budget"]


@pytest.mark.parametrize("why", ["pause", "reset"])
def test_a_pause_or_a_reset_holds_until_started(why):
    bench = mid_leg()
    if why == "pause":
        bench.streamer.pause()
    else:
        bench.ingest["epoch"] = bench.planner["epoch"] = 1
    assert bench.stands_still()
    assert why in bench.command.reason
    bench.start()
    assert bench.run(3) > 2
    assert not bench.streamer.paused


@pytest.mark.parametrize(
    "waypoint", [[45, 3, 2], [21, 20, 2], [30, 3, 0.2], [30, 3, 500], [np.nan, 3, 2], [35, 3, 2]]
)
def test_a_forbidden_or_unreachable_waypoint_is_refused(waypoint):
    bench = Bench(settings=Settings.parse(SITE | {"keep_out": [(20, 22, -5, 45)]}))
    bench.planner["waypoint"] = waypoint
    assert bench.take_off().hand_over().run(5) < 0.02
    assert "waypoint" in bench.command.faults["fence"]


@pytest.mark.parametrize(("outside_m", "returns"), [(2, True), (8, False)])
def test_a_vehicle_outside_the_fence_comes_back_only_from_nearby(outside_m, returns):
    bench = Bench(place=(-outside_m, 10)).take_off().hand_over()
    assert (bench.run(5) > 5) == returns
    assert ("fence" in bench.command.faults) != returns


def test_the_setpoint_waits_for_a_vehicle_that_cannot_follow():
    bench = mid_leg()
    stuck = bench.autopilot.place
    for _ in range(200):
        bench.autopilot.place = stuck
        bench.step()
    assert np.linalg.norm(bench.autopilot.target - stuck) < 3.2


def test_advisory_commands_nothing_and_still_names_faults():
    streamer = Streamer("advisory", Settings.parse(SITE), FlightSettings())
    streamer.see_pose(0, 0, (3, 3, 2), 0)
    streamer.see_ingest(0, Bench().ingest)
    streamer.watch.see_planner(0, Bench().planner)
    assert (streamer.tick(0).state, streamer.tick(0).target) == ("flying", None)
    assert set(streamer.tick(9).faults) == {"pose", "ingest", "planner"}


def test_an_altitude_below_the_floor_is_refused():
    with pytest.raises(InputError, match="below min_height_m"):
        require_flyable("mavros", Settings.parse(SITE | {"altitude": 0.5}), FlightSettings())


def test_the_node_loads_no_heavy_library():
    pytest.importorskip("rclpy")
    code = "import sys, gsl_ros.nodes.setpoint_streamer; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numba", "pandas", "scipy"} & set(loaded)
