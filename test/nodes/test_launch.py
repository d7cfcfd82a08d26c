"""The launch file under the real launch tools, which only a full ROS 2 install has."""

import math
import os
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
import psutil
import pytest

launch_pytest = pytest.importorskip("launch_pytest", reason="it comes only with a full ROS 2")

from ament_index_python import get_packages_with_prefixes  # noqa: E402
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped  # noqa: E402
from launch.actions import IncludeLaunchDescription, RegisterEventHandler  # noqa: E402
from launch.event_handlers import OnProcessExit  # noqa: E402
from launch_pytest.actions import ReadyToTest  # noqa: E402
from nodes_harness import PIPELINE, Graph  # noqa: E402
from sensor_msgs.msg import PointCloud2  # noqa: E402
from sensor_msgs_py.point_cloud2 import read_points  # noqa: E402
from tf_transformations import euler_from_quaternion  # noqa: E402

from gsl_ros.nodes import qos  # noqa: E402
from gsl_ros.resources import shipped  # noqa: E402
from launch import LaunchDescription  # noqa: E402

pytestmark = pytest.mark.skipif(
    "gsl_ros" not in get_packages_with_prefixes(), reason="build with colcon, and source the result"
)
QUICK = {"rviz": "false", "real_time_factor": "0"}


@pytest.fixture
def graph(tmp_path, monkeypatch):
    with Graph(tmp_path) as graph:
        monkeypatch.setenv("ROS_DOMAIN_ID", str(graph.domain))
        yield graph


def command(graph, **arguments):
    typed = [f"{name}:={value}" for name, value in (QUICK | arguments).items()]
    file = ["gsl_ros", "uav_search.launch.py"]
    return ["ros2", "launch", *file, f"namespace:={graph.namespace}", *typed]


@contextmanager
def ros2_launch(graph, **arguments):
    """Runs the command as a terminal would, and ends it with Ctrl-C, which must go cleanly."""
    with (log := graph.folder / "launch.log").open("w") as file:
        options = {"stdout": file, "stderr": file, "env": graph.environment}
        launch = subprocess.Popen(command(graph, **arguments), start_new_session=True, **options)
    try:
        yield psutil.Process(launch.pid)
    finally:
        children = psutil.Process(launch.pid).children()
        os.killpg(launch.pid, signal.SIGINT)
        launch.wait(60)
        print(output := log.read_text())
    assert launch.returncode == 0
    assert "Traceback" not in output
    assert output.count("process has finished cleanly") == len(children)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A bag of the default search, and the simulator's last report."""
    with Graph(tmp_path_factory.mktemp("recorded")) as graph:
        endings = graph.reports("simulator")
        with ros2_launch(graph, record=graph.folder / "bag"):
            graph.wait(lambda: endings, 300)
    return graph.folder / "bag", endings[-1]


@pytest.fixture
def exits():
    return []


def including(graph, exits, **arguments):
    arguments |= QUICK | {"namespace": graph.namespace}
    file = str(shipped("launch") / "uav_search.launch.py")
    on_exit = OnProcessExit(on_exit=lambda event, _: exits.append(event.returncode))
    include = IncludeLaunchDescription(file, launch_arguments=arguments.items())
    return LaunchDescription([RegisterEventHandler(on_exit), include, ReadyToTest()])


@launch_pytest.fixture
def simulation(graph, exits):
    return including(graph, exits)


@launch_pytest.fixture
def replay(graph, exits, recorded):
    return including(graph, exits, bag=str(recorded[0]))


@pytest.mark.launch(fixture=simulation)
def test_the_simulated_search_finds_the_source(graph, exits):
    endings = graph.reports("simulator")
    estimates = graph.listen(PoseWithCovarianceStamped, "gsl/source_estimate", qos.LATCHED)
    waypoints = graph.listen(PoseStamped, "gsl/waypoint", qos.LATCHED)
    posteriors = graph.listen(PointCloud2, "gsl/posterior", qos.LATCHED)
    samples = graph.listen(PointCloud2, "gsl/samples", qos.SAMPLES)
    graph.wait(lambda: endings, 300)
    graph.spin(1)
    truth, point = endings[0]["true_position"][:2], estimates[-1].pose.pose.position
    assert endings[0]["status"]["verdict"] == "found"
    assert math.dist(truth, (point.x, point.y)) < 3

    particles = read_points(posteriors[-1], ["x", "y", "weight"])
    mean = [np.average(particles[axis], weights=particles["weight"]) for axis in "xy"]
    assert math.dist(truth, mean) < 3
    numbers = np.concatenate([read_points(cloud, ["number"])["number"] for cloud in samples])
    assert numbers.tolist() == list(range(endings[0]["samples"]))
    turn = waypoints[-1].pose.orientation
    assert euler_from_quaternion([turn.x, turn.y, turn.z, turn.w]) == pytest.approx((0, 0, 0))
    yield
    assert exits == [0] * 5


@pytest.mark.launch(fixture=replay)
def test_a_replay_comes_to_the_same_estimate(graph, exits, recorded):
    endings = graph.reports("bag_player")
    graph.wait(lambda: endings, 300)
    assert math.dist(endings[0]["status"]["position"], recorded[1]["status"]["position"]) < 0.25
    yield
    assert exits == [0] * 5


def test_each_killed_node_is_respawned_and_the_search_ends_at_the_source(graph):
    endings, statuses = graph.reports("simulator"), graph.reports("planner")
    with ros2_launch(graph, real_time_factor=20) as launch:
        for turn, name in enumerate(PIPELINE, 1):
            graph.wait(lambda turn=turn: statuses and statuses[-1]["elapsed_s"] >= 8 * turn)
            next(p for p in launch.children() if f"/{name} " in " ".join(p.cmdline())).kill()
        graph.wait(lambda: endings, 300)
    ending = endings[0]
    assert ending["samples"] == round(ending["status"]["pose_time_s"] * 5) - 1
    assert math.dist(ending["true_position"][:2], ending["status"]["position"][:2]) < 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"vehicel": "mavros"}, "did you mean 'vehicle'"),
        ({"vehicle": "advisory"}, "needs area and altitude and unit"),
        ({"vehicle": "mavros", "bag": "trial"}, "cannot be replayed with vehicle mavros"),
        ({"params_file": "corrupt.yaml"}, "corrupt.pt"),
    ],
)
def test_bad_input_ends_the_launch_with_its_cause(graph, arguments, cause):
    (graph.folder / "corrupt.pt").write_text("not a model")
    (graph.folder / "corrupt.yaml").write_text("model: corrupt.pt")
    options = {"cwd": graph.folder, "env": graph.environment, "timeout": 120, "text": True}
    result = subprocess.run(command(graph, **arguments), capture_output=True, **options)
    output = result.stdout + result.stderr
    assert result.returncode != 0
    assert cause in output
    assert "Traceback" not in output
