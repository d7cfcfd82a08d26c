import numpy as np
import pytest

from gsl_ros.flight.site_frame import SiteFrame
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.settings import Settings

SITE = LocalFrame(47.0, 8.0)


def fly(frame, local_origin, start_s=0.0, fixes=6):
    """Fly east through the site, with poses about a local origin that is at `local_origin`."""
    for time_s in start_s + 0.2 * np.arange(fixes):
        place = np.array([time_s, 5.0])
        frame.see_pose(time_s, *(place - local_origin))
        frame.see_fix(time_s, *SITE.to_geographic(*place))


def test_the_first_fix_places_the_vehicles_own_origin():
    frame = SiteFrame("mavros", Settings(), {})
    frame.see_pose(-0.2, 0, 0)
    for no_fix in ((0, 0), (np.nan, np.nan)):
        frame.see_fix(0, *no_fix)
    assert (frame.origin, frame.offset) == (None, (0, 0))
    fly(frame, (0, 0))
    assert frame.origin == pytest.approx((47, 8), abs=1e-8)
    assert frame.offset == (0, 0)


@pytest.mark.parametrize("vehicle", ["mavros", "advisory", "nav2"])
def test_a_resumed_search_waits_for_a_fix_and_finds_its_origin(vehicle):
    frame = SiteFrame(vehicle, Settings(), {"origin": [47, 8], "offset": None})
    assert frame.offset is None
    assert "fix" in frame.fault
    fly(frame, (12, -7))
    assert frame.offset == pytest.approx((-12, 7), abs=0.01)
    assert SiteFrame(vehicle, Settings(), frame.state()).offset == frame.offset


@pytest.mark.parametrize(
    ("vehicle", "before", "after"),
    [("mavros", None, (-12, 7)), ("advisory", (0, 0), (-12, 7)), ("nav2", (0, 0), (0, 0))],
)
def test_a_given_origin_is_where_the_area_is_measured_from(vehicle, before, after):
    frame = SiteFrame(vehicle, Settings(origin=(47, 8)), {})
    assert frame.offset == before
    fly(frame, (12, -7))
    assert frame.offset == pytest.approx(after, abs=0.01)


def test_an_origin_that_moves_in_flight_is_doubted_at_once_and_then_followed():
    frame = SiteFrame("mavros", Settings(), {})
    fly(frame, (0, 0))
    fly(frame, (9, 0), start_s=1.2, fixes=1)
    assert frame.offset is None
    assert "moved" in frame.fault
    fly(frame, (9, 0), start_s=1.4)
    assert frame.offset == pytest.approx((-9, 0), abs=0.01)


def test_a_small_move_over_a_restart_of_the_autopilot_is_followed():
    frame = SiteFrame("mavros", Settings(), {})
    fly(frame, (0, 0))
    fly(frame, (1, 0), start_s=60)
    assert frame.offset == pytest.approx((-1, 0), abs=0.01)
