import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from gsl_ros.planning.fence import Fence
from gsl_ros.planning.sweep import Sweep
from gsl_ros.settings import Settings


def mower(**values):
    settings = Settings.parse({"area": (0, 40, 0, 24)} | values)
    fence = Fence(settings)
    return Sweep(settings, fence), fence


def mow(sweep, start, steps, error=lambda: 0):
    path = [np.array(start, float)]
    for _ in range(steps):
        path.append(sweep.next_waypoint(None, None, np.append(path[-1] + error(), 2)).position[:2])
    return np.array(path)


def visited(path):
    return {tuple(point) for point in path.round(3).tolist()}


GRID = {(x, y) for x in range(2, 40, 4) for y in range(2, 24, 4)}


@pytest.mark.parametrize("corner", [(1, 1), (39, 1), (1, 23), (39, 23)])
def test_one_pass_visits_each_point_once_in_whole_steps(corner):
    path = mow(mower()[0], corner, 60)[1:]
    assert visited(path) == GRID
    assert np.linalg.norm(np.diff(path, axis=0), axis=1) == pytest.approx(4)


def test_it_goes_on_after_a_pass():
    assert visited(mow(mower()[0], (1, 1), 180)[60:]) == GRID


def test_lanes_cross_a_given_wind():
    assert np.ptp(mow(mower()[0], (2, 2), 5), axis=0).tolist() == [20, 0]
    assert np.ptp(mow(mower(wind=(3, 1))[0], (2, 2), 5), axis=0).tolist() == [0, 20]


def test_it_picks_up_where_the_pilot_left_it():
    sweep, _ = mower()
    mow(sweep, (1, 1), 3)
    assert mow(sweep, (21, 15), 3)[1:].tolist() == [[22, 14], [26, 14], [30, 14]]


def test_errors_of_position_do_not_bend_the_pattern():
    rng = np.random.default_rng(0)
    assert visited(mow(mower()[0], (2, 2), 60, lambda: rng.uniform(-0.4, 0.4, 2))) >= GRID


@examples(max_examples=25)
@given(st.floats(0, 34), st.floats(-4, 20), st.floats(1, 9), st.floats(1, 9))
def test_it_goes_round_a_keep_out_and_covers_the_rest(x, y, width, height):
    sweep, fence = mower(keep_out=[(x, x + width, y, y + height)])
    start = fence.nearest((0, 24))[0]
    path = mow(sweep, start, 200)
    assert fence.allows(path[:-1], path[1:]).all()
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() <= 4 + 1e-6
    assert visited(path) >= {at for at in GRID if np.allclose(fence.route(start, at)[-1], at)}


def test_ground_that_is_cut_off_is_skipped():
    path = mow(mower(keep_out=[(19, 21, -5, 30)])[0], (1, 1), 60)
    assert visited(path[1:]) == {at for at in GRID if at[0] < 17}


@pytest.mark.parametrize("fence", [(0, 3, 0, 3), (0, 0, 8, 0, 8, 1, 1, 1, 1, 8, 0, 8)])
def test_it_hovers_where_there_is_no_room_to_mow(fence):
    sweep, _ = mower(fence=fence)
    here = np.append(mow(sweep, (0.5, 0.5), 2)[-1], 2)
    waypoint = sweep.next_waypoint(None, None, here)
    assert waypoint.position == pytest.approx(here)
    assert waypoint.dwell_s > 0
