import numpy as np

from gsl_ros.nodes.leg import Leg
from gsl_ros.planning.waypoint import Waypoint


def end_of(track, goal=(4, 0), dwell_s=0.0):
    """When a leg from the origin ends for a vehicle at `track(time)`, and whether it arrived."""
    leg = Leg(Waypoint(np.array([*goal, 2.0]), dwell_s), 0.0, (0, 0), speed_m_s=2, radius_m=0.5)
    time_s = next(t for t in np.arange(1, 1000) / 10 if leg.over(t, track(t)))
    return time_s, leg.reached


def test_a_leg_ends_on_arrival_or_after_the_dwell():
    assert end_of(lambda t: (min(2 * t, 4), 0)) == (1.8, True)
    assert end_of(lambda t: (min(2 * t, 4), 0), dwell_s=5) == (6.8, True)


def test_a_leg_ends_soon_for_a_pilot_who_flies_elsewhere_and_late_for_one_who_stays():
    assert end_of(lambda t: (-2 * t, 0)) == (1.1, False)
    assert end_of(lambda t: (2 * t, 1.5))[0] < 3
    assert end_of(lambda t: (0, 0)) == (16, False)


def test_a_waypoint_on_the_spot_is_not_served_at_every_pose():
    assert end_of(lambda t: (0, 0), goal=(0, 0)) == (1, True)
