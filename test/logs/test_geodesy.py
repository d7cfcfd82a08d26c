import pytest

from gsl_ros.logs.geodesy import LocalFrame


def test_a_minute_of_arc_at_45_degrees_has_its_tabulated_length():
    frame = LocalFrame(45, 7)
    assert frame.to_local(45 + 1 / 60, 7) == pytest.approx((0, 1852.2), abs=0.05)
    assert frame.to_local(45, 7 + 1 / 60)[0] == pytest.approx(1314.1, abs=0.05)


def test_the_date_line_is_no_edge():
    assert LocalFrame(0, 179.9999).to_local(0, -179.9999)[0] == pytest.approx(22.26, abs=0.01)


def test_one_fix_with_its_pose_gives_the_origin():
    fix = LocalFrame(70, -150).to_geographic(3000, -2000)
    assert LocalFrame.through(*fix, 3000, -2000).origin == pytest.approx((70, -150), abs=1e-9)
