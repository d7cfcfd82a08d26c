import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.serialization import deserialize_message, serialize_message

from gsl_ros import Search
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.nodes import clouds, conversions, maps, markers
from gsl_ros.sensing.samples import SAMPLE

HEADER = conversions.to_header(1.5, "map")


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


def reported(values):
    status = DiagnosticStatus(values=conversions.to_key_values(values))
    return conversions.from_key_values(sent(status))


def test_samples_cross_exactly_and_only_to_their_own_run():
    samples = np.random.default_rng(0).normal(1e9, 1, (5, 8)).view(SAMPLE)[:, 0]
    samples["number"], samples["wind"][0] = range(5), np.nan
    cloud = sent(clouds.samples_to_cloud(samples, HEADER, "live-1", 2**47 + 1))
    assert clouds.samples_from_cloud(cloud).tobytes() == samples.tobytes()
    assert clouds.search_of(cloud, "live-1") == 2**47 + 1
    assert clouds.search_of(cloud, "playback-1") is None


def test_a_posterior_crosses_exactly_whatever_fields_its_particles_have():
    layout = [(name, "f8") for name in ("rate_g_s", "x", "y", "z", "new", "weight")]
    particles = np.random.default_rng(0).random((9, 8)).view([*layout, ("pair", "f8", 2)])[:, 0]
    fields = dataclasses.fields(Posterior)[1:]
    scalars = {field.name: field.type(n + 1 / 3) for n, field in enumerate(fields)}
    cloud = clouds.posterior_to_cloud(Posterior(particles, **scalars), HEADER, "live-1", 1)
    crossed = clouds.posterior_from_cloud(sent(cloud))
    assert crossed.particles.dtype == particles.dtype
    assert crossed.particles.tobytes() == particles.tobytes()
    assert repr({name: getattr(crossed, name) for name in scalars}) == repr(scalars)


def test_an_estimate_crosses_exactly_as_a_report_and_as_a_pose():
    estimate = Search(area=(0, 40, 0, 30), unit="g/m3", model="isotropic").estimate()
    assert Estimate.from_dict(reported(estimate.to_dict())).to_dict() == estimate.to_dict()
    pose = sent(conversions.to_pose_with_covariance(HEADER, (1, 2, 3), estimate.covariance)).pose
    assert (pose.pose.position.x, pose.pose.position.z) == (1, 3)
    assert (pose.covariance.reshape(6, 6)[:3, :3] == estimate.covariance).all()


@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))
    | st.sampled_from(["1", "true", "null", '"x"', "NaN"])
    | st.floats(allow_nan=False)
    | st.none()
    | st.lists(st.integers())
)
def test_a_reported_value_keeps_its_type(value):
    assert repr(reported({"key": value})) == repr({"key": value})


def test_a_map_of_an_oblong_area_puts_its_peak_in_the_right_place():
    probabilities = np.zeros((maps.CELLS, maps.CELLS))
    probabilities[maps.CELLS // 4, 3 * maps.CELLS // 4] = 1
    grid = sent(maps.posterior_grid(probabilities, (100, 180, -20, 20), HEADER))
    row, column = divmod(np.argmax(grid.data), grid.info.width)
    origin, size = grid.info.origin.position, grid.info.resolution
    assert (origin.x + size * column, origin.y + size * row) == pytest.approx((160, -10), abs=size)


def test_the_readings_shown_stay_few_and_keep_the_highest():
    samples = np.zeros(50_000, SAMPLE)
    samples["number"], samples["concentration"][12_345] = np.arange(len(samples)), 7
    readings = markers.Readings()
    for batch in np.array_split(samples, 100):
        readings.add(batch)
    assert markers.MOST_READINGS / 2 <= len(readings.rows) <= markers.MOST_READINGS
    assert readings.rows[:, 4].max() == 7
