"""For random fences and keep-outs, neither a planner nor the streamer leaves the allowed region."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from random_sites import assert_legal, random_site
from streamer_bench import Bench

from gsl_ros import Search
from gsl_ros.planning.fence import Fence
from gsl_ros.simulation.world import World


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_the_streamer_keeps_the_fence_whatever_the_planner_sends(seed):
    rng = np.random.default_rng(seed)
    site = random_site(rng)
    fence = Fence(site)
    bench = Bench("px4", site, fence.nearest(rng.uniform(0, 40, 2))[0]).take_off().hand_over()
    for _ in range(8):
        point = rng.uniform(-2, 42, 2)
        bench.planner["waypoint"] = [*(point if rng.random() < 0.3 else fence.nearest(point)[0]), 2]
        bench.run(rng.uniform(0.5, 7))
    places = np.array([setpoint.place for setpoint in bench.autopilot.setpoints if setpoint.obeyed])
    assert_legal(site, places, points=3)
    strayed = shapely.distance(fence.region, shapely.points(np.array(bench.autopilot.track)[:, :2]))
    assert strayed.max() < 0.5
    goal = fence.route(bench.autopilot.target, rng.uniform(0, 40, 2))[-1]
    bench.planner["waypoint"] = [*goal, 2]
    for _ in range(30):
        if bench.run(3) < 0.05:
            break
    assert bench.autopilot.place[:2] == pytest.approx(goal, abs=0.1)


@pytest.mark.parametrize("planner", ["information", "hover_and_sample", "sweep"])
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6))
def test_a_planner_keeps_the_fence_and_keeps_moving(planner, seed):
    rng = np.random.default_rng(seed)
    site = random_site(rng, planner=planner, seed=seed, target_radius_m=0)
    fence, world, search = Fence(site), World(site), Search(**site.given())
    largest = max(shapely.get_parts(fence.region), key=shapely.area)
    world.position[:2] = shapely.shortest_line(largest, shapely.Point(world.position)).coords[0][:2]
    readings, flown = [world.step()], 0.0
    for _ in range(15):
        for reading in readings:
            search.add(*reading)
        if (waypoint := search.next_waypoint()) is None:
            return
        assert_legal(site, [world.position, waypoint.position])
        assert fence.contains(waypoint.position)[0]
        flown += np.linalg.norm(waypoint.position - world.position)
        missed = [*rng.uniform(-0.3, 0.3, 2), 0]  # which can leave it outside, or in a margin
        readings = world.fly_to(waypoint.position + missed, waypoint.dwell_s)
    assert flown > 10
