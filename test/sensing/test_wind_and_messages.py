import math

import numpy as np
import pytest

from gsl_ros.errors import InputError
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.messages import MessageReader
from gsl_ros.sensing.wind import from_components, from_direction, true_wind


@pytest.mark.parametrize(
    ("convention", "degrees"),
    [("from_cw", 300), ("towards_cw", 120), ("from_ccw", 150), ("towards_ccw", -30)],
)
def test_a_west_north_west_wind_in_every_convention(convention, degrees):
    for angle, unit in ((degrees, "deg"), (math.radians(degrees), "rad")):
        assert from_direction(2, angle, None, convention, unit) == pytest.approx((3**0.5, -1))


def test_air_that_goes_forward_and_to_the_right_in_every_body_frame():
    for frame, components in (("flu", (2, -1)), ("frd", (2, 1)), ("rfu", (1, 2))):
        assert from_components(*components, frame, "towards") == (2, -1)
    assert from_components(1, 2, "ned", "from") == (-2, -1)
    assert from_direction(1, 90, "flu", "from_cw", "deg") == pytest.approx((0, 1))


def test_flying_through_still_air_is_no_wind():
    yaw = np.linspace(-3, 3, 7)
    wind = true_wind(-4.0, 0.0, yaw, (4 * np.cos(yaw), 4 * np.sin(yaw)))
    np.testing.assert_allclose(wind, 0, atol=1e-12)


@pytest.mark.parametrize(("convention", "unit"), [(None, "deg"), ("from_cw", None)])
def test_a_direction_is_never_guessed(convention, unit):
    with pytest.raises(InputError, match=r"wind_convention|wind_angle_unit"):
        from_direction(1, 1, None, convention, unit)


def test_real_ros_messages():
    pytest.importorskip("rclpy")
    from geometry_msgs.msg import TransformStamped, TwistWithCovarianceStamped
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import NavSatFix, Temperature
    from std_msgs.msg import Float32

    reader = MessageReader(InputSettings())
    assert reader.gas(Float32(data=2.5), 9.0) == (9.0, 2.5)
    odometry = Odometry()
    odometry.header.stamp.sec, odometry.header.stamp.nanosec = 4, 500_000_000
    odometry.pose.pose.position.y = 3.0
    odometry.pose.pose.orientation.z = 1.0
    assert reader.pose(odometry, 9.0) == pytest.approx((4.5, 0, 3, 0, math.pi / 2))
    assert MessageReader(InputSettings(stamps="arrival")).pose(odometry, 9.0)[0] == 9.0
    assert MessageReader(InputSettings()).pose(TransformStamped(), 9.0) == (9, 0, 0, 0, 0)
    wind = TwistWithCovarianceStamped()
    wind.twist.twist.linear.x = 3.0
    assert reader.wind(wind, 9.0) == (9, 3, 0)
    assert math.isnan(reader.fix(NavSatFix(), 9.0)[1])
    with pytest.raises(InputError, match=r"set gas_field.*temperature, variance"):
        MessageReader(InputSettings()).gas(Temperature(), 9.0)
