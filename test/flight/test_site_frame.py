import numpy as np
import pytest

from gsl_ros.flight.site_frame import SiteFrame
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.settings import Settings

SITE = LocalFrame(47.0, 8.0)


def level_frame(vehicle, settings, stored):
    return SiteFrame(vehicle, settings, 0.0, stored)


def shift(frame):
    return None if frame.offset is None else tuple(frame.offset[:2])


def fly(frame, local_origin, start_s=0.0, fixes=6):
    """Fly east through the site, with poses about a local origin that is at `local_origin`."""
    for time_s in start_s + 0.2 * np.arange(fixes):
        place = np.array([time_s, 5.0])
        frame.see_pose(time_s, (*(place - local_origin), 0))
        frame.see_fix(time_s, *SITE.to_geographic(*place))


def test_the_first_fix_places_the_vehicles_own_origin():
    frame = level_frame("mavros", Settings(), {})
    frame.see_pose(-0.2, (0, 0, 0))
    for no_fix in ((0, 0), (np.nan, np.nan)):
        frame.see_fix(0, *no_fix)
    assert (frame.origin, shift(frame)) == (None, (0, 0))
    fly(frame, (0, 0))
    assert frame.origin == pytest.approx((47, 8), abs=1e-8)
    assert shift(frame) == (0, 0)


@pytest.mark.parametrize("vehicle", ["mavros", "advisory", "nav2"])
def test_a_resumed_search_waits_for_a_fix_and_finds_its_origin(vehicle):
    frame = level_frame(vehicle, Settings(), {"origin": [47, 8], "offset": None})
    assert frame.offset is None
    assert "fix" in frame.fault
    fly(frame, (12, -7))
    assert shift(frame) == pytest.approx((-12, 7), abs=0.01)
    assert shift(level_frame(vehicle, Settings(), frame.state())) == shift(frame)


@pytest.mark.parametrize(
    ("vehicle", "before", "after"),
    [("mavros", None, (-12, 7)), ("advisory", (0, 0), (-12, 7)), ("nav2", (0, 0), (0, 0))],
)
def test_a_given_origin_is_where_the_area_is_measured_from(vehicle, before, after):
    frame = level_frame(vehicle, Settings(origin=(47, 8)), {})
    assert shift(frame) == before
    fly(frame, (12, -7))
    assert shift(frame) == pytest.approx(after, abs=0.01)


def test_an_origin_that_moves_in_flight_is_doubted_at_once_and_then_followed():
    frame = level_frame("mavros", Settings(), {})
    fly(frame, (0, 0))
    fly(frame, (9, 0), start_s=1.2, fixes=1)
    assert frame.offset is None
    assert "moved" in frame.fault
    fly(frame, (9, 0), start_s=1.4)
    assert shift(frame) == pytest.approx((-9, 0), abs=0.01)


def test_a_small_move_over_a_restart_of_the_autopilot_is_followed():
    frame = level_frame("mavros", Settings(), {})
    fly(frame, (0, 0))
    fly(frame, (1, 0), start_s=60)
    assert shift(frame) == pytest.approx((-1, 0), abs=0.01)


def test_the_ground_is_where_the_aircraft_took_off_even_if_news_of_arming_is_late():
    frame = SiteFrame("mavros", Settings(), None, {})
    frame.see_pose(0, (0, 0, -3))
    frame.see_armed(False)
    for time_s in np.arange(0.1, 5, 0.1):
        frame.see_pose(time_s, (0, 0, time_s - 3))
    assert not frame.sampling
    frame.see_armed(True)
    frame.see_pose(6, (0, 0, 2))
    assert frame.sampling
    assert frame.offset[2] == -3
    assert SiteFrame("mavros", Settings(), None, frame.state()).offset[2] == -3


def test_a_jump_in_flight_with_no_fix_moves_neither_the_fence_nor_the_ground():
    frame = level_frame("mavros", Settings(), {})
    frame.see_armed(True)
    for time_s, pose in ((0, (3, 3, 2)), (0.05, (3.7, 3, 2.2)), (0.1, (9.7, 3, 3.7))):
        frame.see_pose(time_s, pose)
    assert pose - frame.offset == pytest.approx((3.7, 3, 2.2))


def test_the_ground_is_never_guessed_in_the_air():
    frame = SiteFrame("mavros", Settings(), None, {})
    frame.see_armed(True)
    frame.see_pose(0, (0, 0, 5))
    assert frame.offset is None
    assert "ground_level_m" in frame.fault


@pytest.mark.parametrize(("vehicle", "height"), [("nav2", 0.4), ("advisory", 7)])
def test_heights_without_a_take_off(vehicle, height):
    frame = SiteFrame(vehicle, Settings(altitude=0.4), None, {})
    frame.see_pose(0, (0, 0, 7))
    assert frame.sampling
    assert 7 - frame.offset[2] == pytest.approx(height)
