"""The default search through the nodes: as separate processes, replayed, and as the demo."""

import json
import math
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from nodes_harness import Graph

# isort: split
from rosgraph_msgs.msg import Clock

from gsl_ros.logs.bags import Bag
from gsl_ros.nodes.lineup import line_up

SEED = 3


def start(graph, **arguments):
    lineup = line_up({"real_time_factor": 0, **arguments}, graph.folder)
    return [graph.start(*nodes, params_file=str(file)) for nodes, file in lineup.processes.items()]


def gsl_ros(*arguments):
    program = "import sys; from gsl_ros.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    with Graph(tmp_path_factory.mktemp("flown")) as graph:
        endings, clock = graph.reports("simulator"), graph.listen(Clock, "clock")
        nodes = start(graph, seed=SEED, record=str(graph.folder / "bag"))
        graph.wait(lambda: endings, 600)
        published = {
            topic.removeprefix(f"/{graph.namespace}/")
            for topic, _ in graph.node.get_topic_names_and_types()
            if graph.node.count_publishers(topic) and graph.namespace in topic
        }
        for node in nodes:
            node.send_signal(signal.SIGINT)
        statuses = [node.wait(60) for node in nodes]
    return SimpleNamespace(
        **endings[0], bag=graph.folder / "bag", clock=clock, published=published, exits=statuses
    )


def test_separate_processes_find_the_source_lose_nothing_and_end_cleanly(flown):
    assert flown.status["verdict"] == "found"
    assert math.dist(flown.true_position[:2], flown.status["position"][:2]) < 3
    assert flown.samples == round(flown.status["pose_time_s"] * 5) - 1
    assert flown.clock[-1].clock.sec > 10
    assert flown.exits == [0] * 6


def test_a_simulation_publishes_on_no_topic_that_a_flight_takes_input_from(flown):
    assert {topic for topic in flown.published if not topic.startswith("gsl/")} == {"clock"}


def test_the_bag_holds_the_inputs_and_the_results_with_waypoints_a_step_apart(flown):
    bag = Bag(flown.bag)

    def read(topic):
        decode = bag.decoder(topic)
        return [decode(data) for _, _, data in bag.messages([topic])]

    assert bag.topics["/gas"].type == "std_msgs/msg/Float32"
    assert len(read("/gas")) == flown.samples
    drawn = {marker.ns for array in read("/gsl/markers") for marker in array.markers}
    assert drawn >= {"readings", "wind", "waypoint", "estimate", "region", "true source"}
    assert max(read("/gsl/plume_map")[-1].data) == max(read("/gsl/posterior_map")[-1].data) > 0
    points = np.array([(w.pose.position.x, w.pose.position.y) for w in read("/gsl/waypoint")])
    steps = np.hypot(*np.diff(points, axis=0).T)
    assert np.median(steps) == pytest.approx(4) and steps.max() < 4.001


def test_a_replay_needs_no_settings_and_comes_to_the_same_estimate(flown, tmp_path):
    with Graph(tmp_path) as graph:
        endings = graph.reports("bag_player")
        start(graph, bag=str(flown.bag), one_process=True)
        graph.wait(lambda: endings, 600)
    assert endings[0]["samples"] == flown.samples
    assert math.dist(endings[0]["status"]["position"], flown.status["position"]) < 0.25


def test_a_ros1_bag_without_settings_replays_over_an_area_derived_from_it(flown, tmp_path):
    convert = [
        sys.executable,
        "-m",
        "rosbags.convert",
        "--src",
        flown.bag,
        "--dst",
        tmp_path / "old.bag",
    ]
    subprocess.run([*convert, "--include-topic", "/gas", "/pose", "/wind"], check=True)
    with Graph(tmp_path) as graph:
        endings = graph.reports("bag_player")
        sensor = {"gas": "CH4", "unit": "ppm", "model": "isotropic"}
        start(graph, bag=str(tmp_path / "old.bag"), one_process=True, **sensor)
        graph.wait(lambda: endings, 600)
    assert endings[0]["samples"] == flown.samples
    assert math.dist(endings[0]["status"]["position"][:2], flown.true_position[:2]) < 10


def test_the_demo_repeats_that_search_exactly_and_leaves_its_files(flown, tmp_path):
    demo = gsl_ros("demo", "--seed", SEED, "--json", "--output", tmp_path)
    assert demo.returncode == 0, demo.stderr
    result = json.loads(demo.stdout)
    assert result["position"] == flown.status["position"]
    assert (result["true_position"], result["status"]) == (flown.true_position, "found")
    assert "s flown" in demo.stderr
    assert (tmp_path / "search.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "report.html").exists() and (tmp_path / "bag/metadata.yaml").exists()

    located = json.loads(gsl_ros("locate", tmp_path / "bag", "--json").stdout)
    assert math.dist(located["position"][:2], flown.true_position[:2]) < 3
    again = gsl_ros("demo", "--output", tmp_path)
    assert (again.returncode, "exists already" in again.stderr) == (2, True)


def test_the_demo_says_once_that_a_model_is_corrupt(tmp_path):
    demo = gsl_ros("demo", "--model", __file__, "--output", tmp_path)
    (line,) = demo.stderr.splitlines()
    assert demo.returncode == 2 and __file__ in line
    assert not list(tmp_path.iterdir())


def test_a_simulation_gives_way_to_a_live_run_in_its_namespace(tmp_path):
    with Graph(tmp_path) as graph:
        site = {"area": [0, 40, 0, 40], "unit": "g/m3"}
        live = graph.start("sensor_ingest", **site)
        assert graph.start("simulator", vehicle="simulator", **site).wait(120) == 3
        assert "another run is alive" in graph.output() and live.poll() is None
