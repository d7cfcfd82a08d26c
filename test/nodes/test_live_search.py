"""The four nodes on live topics."""

import math

import numpy as np
import pytest
from nodes_harness import PIPELINE, Graph

# isort: split
from live_sensors import EPOCH_S, SITE, Sensors
from sensor_msgs.msg import NavSatFix

from gsl_ros import Search
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.nodes import qos
from gsl_ros.nodes.conversions import to_header
from gsl_ros.settings import Settings
from gsl_ros.simulation.settings import SimulationSettings
from gsl_ros.simulation.world import World

QUICK = SITE | {"model": "isotropic", "target_radius_m": 0, "run_id": 1, "stale_sensor_s": 300}


def searching(statuses):
    return statuses and statuses[-1]["phase"] == "searching"


def test_killed_and_late_nodes_catch_up_to_exactly_the_result_of_the_python_api(tmp_path):
    settings = {name: QUICK[name] for name in ("area", "unit", "model")}
    simulation = SimulationSettings(sim_source=(10, 20, 1), sim_wind=(3, 0), sim_start=(20, 1))
    world = World(Settings.parse(settings), simulation)
    with Graph(tmp_path) as graph:
        statuses, ingest = graph.reports("planner"), graph.reports("sensor_ingest")
        nodes = {name: graph.start(name, **QUICK) for name in PIPELINE}
        (sensors := Sensors(graph)).connect(pose_subscribers=2)
        search, sent = Search(**settings), 0
        for turn, name in enumerate((*PIPELINE, None)):
            readings = world.fly_to((20 + turn, 1 if turn % 2 else 39, 2))
            for time_s, *reading in readings:
                sensors.send(time_s, *reading)
                search.add(EPOCH_S + time_s, *reading)
            for time_s, position, *_ in world.advance(world.position, 6):
                sensors.send_pose(time_s, position)
            sent += len(readings)
            graph.wait(lambda sent=sent: ingest and ingest[-1]["sample_count"] == sent)
            search_id = ingest[-1]["search"]
            if name:
                graph.kill(nodes[name])
                nodes[name].again()
            if name == "sensor_ingest":
                sensors.reconnect(ingest, search_id)
        expected = search.estimate()
        graph.wait(lambda: statuses and statuses[-1]["sample_count"] == expected.sample_count)
    assert statuses[-1]["position"] == pytest.approx(expected.position, abs=1e-9)


def test_a_pilot_who_flies_elsewhere_gets_waypoints_from_there_until_a_node_is_lost(tmp_path):
    with Graph(tmp_path) as graph:
        statuses = graph.reports("planner")
        settings = QUICK | {"vehicle": "advisory", "keep_out": [[28, 32, 0, 40]]}
        graph.start("sensor_ingest", "planner", "setpoint_streamer", **settings)
        estimators = graph.start("surrogate_inference", "localizer", **settings)
        (sensors := Sensors(graph)).connect(pose_subscribers=3)
        for turn, place in enumerate([(2, 2), (20, 30), (5, 35), (25, 8)]):
            sensors.send(turn, (*place, 7), 0.1)
            graph.wait(
                lambda p=place: (
                    searching(statuses) and math.dist(statuses[-1]["waypoint"][:2], p) < 4.01
                )
            )
            assert statuses[-1]["waypoint"][0] <= 26 and statuses[-1]["waypoint"][2] == 2

        assert graph.call("gsl/pause").success
        graph.wait(lambda: statuses[-1]["phase"] == "paused")
        assert statuses[-1]["waypoint"] is None
        graph.call("gsl/start")
        graph.wait(lambda: searching(statuses))
        graph.kill(estimators)
        graph.wait(lambda: "localizer" in statuses[-1]["message"])
        assert (statuses[-1]["phase"], statuses[-1]["waypoint"]) == ("waiting", None)


def test_a_fence_in_latitude_and_longitude_waits_for_a_fix_and_other_runs_are_ignored(tmp_path):
    frame = LocalFrame(47.0, 8.0)
    fence = np.column_stack(frame.to_geographic(np.array([9, 30, 30, 9]), np.array([9, 9, 12, 12])))
    settings = QUICK | {"fence": fence.ravel().tolist(), "fence_coordinates": "latlon"}
    with Graph(tmp_path) as graph:
        statuses = graph.reports("planner")
        graph.start(*PIPELINE, **settings)
        other = graph.start("sensor_ingest", **settings | {"run_id": 2, "origin": [10, 10]})
        ingests = graph.reports("sensor_ingest")
        (sensors := Sensors(graph)).connect(pose_subscribers=3)
        sensors.send(0, (10, 10, 2), 0.1)
        graph.wait(lambda: statuses and "fix" in statuses[-1]["message"])
        assert not any(status["waypoint"] for status in statuses)

        latitude, longitude = map(float, frame.to_geographic(10, 10))
        fix = NavSatFix(header=to_header(EPOCH_S, ""), latitude=latitude, longitude=longitude)
        fix.status.status = 0
        fixes = graph.node.create_publisher(NavSatFix, "fix", qos.SENSOR)
        graph.node.create_timer(0.2, lambda: fixes.publish(fix))
        graph.wait(lambda: searching(statuses))
        assert other.poll() is None
    x, y, _ = statuses[-1]["waypoint"]
    assert 8.99 < x < 14.01 and 8.99 < y < 12.01
    searches = {report["run"]: report["search"] for report in ingests}
    assert {status["search"] for status in statuses} - {None} == {searches["live-1"]}
