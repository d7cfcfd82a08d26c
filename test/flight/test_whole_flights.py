"""Whole searches through every node over DDS, flown by a stand-in autopilot."""

import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import shapely
from airfield import FASTEST, SOURCE, Airfield

# isort: split
from geometry_msgs.msg import PoseStamped
from nodes_harness import PIPELINE
from sensor_msgs.msg import PointCloud2
from stand_in_autopilot import Autopilot

from gsl_ros.cli.main import main
from gsl_ros.logs.journal import read_journal
from gsl_ros.nodes import qos
from gsl_ros.nodes.clouds import samples_from_cloud

ROUND_THE_SOURCE = shapely.Point(SOURCE[:2]).buffer(1.5, cap_style="square")


def found(field):
    field.until(lambda: field.latest("planner")["phase"] == "finished", timeout_s=900)
    status = field.latest("planner")
    assert status["verdict"] == "found"
    assert math.dist(status["position"][:2], SOURCE[:2]) < 4
    field.until(lambda: field.streamer["state"] == "finished")
    assert field.stands_still()
    assert field.autopilot.failsafes == 0
    return status


def test_px4_finds_a_source_inside_a_keep_out_while_a_demo_runs_on_its_domain(graph, capsys):
    keep_out = [shapely.get_coordinates(ROUND_THE_SOURCE).ravel().tolist()]
    field = Airfield(graph, Autopilot("px4"), keep_out=keep_out, target_radius_m=3)
    field.start("sensor_ingest", "setpoint_streamer").start(PIPELINE[1:]).take_off()
    command = [sys.executable, "-c", "from gsl_ros.cli.main import main; raise SystemExit(main())"]
    command += ["demo", "--domain-id", str(graph.domain), "--output", graph.folder / "demo"]
    with subprocess.Popen([*command, "--max-time-s", "60"], env=graph.environment) as demo:
        graph.wait(lambda: "simulator" in graph.node.get_node_names())
        field.hand_over()
        status = found(field)
        assert demo.wait(300) == 0
    track = np.array(field.autopilot.track)
    assert shapely.distance(ROUND_THE_SOURCE, shapely.points(track[:, :2])).min() > 1.5
    assert -0.5 < track[:, :2].min() < track[:, :2].max() < 40.5
    assert track[:, 2].max() < 2.1
    assert {report["run"] for report in field.reports["planner"]} == {"live-7"}

    journal = field.latest("sensor_ingest")["journal"]
    flown = shapely.LineString(track[:, :2])
    places = shapely.points(read_journal(Path(journal)).samples["position"][:, :2])
    assert shapely.distance(flown, places).max() < 0.1  # none of the demo's is among them
    capsys.readouterr()
    assert main(["locate", journal, "--json"]) == 0
    assert math.dist(json.loads(capsys.readouterr().out)["position"], status["position"]) < 3


def test_ardupilot_finds_the_source_though_each_node_is_killed(graph):
    field = Airfield(graph, Autopilot("ardupilot"), target_radius_m=3)
    clouds = graph.listen(PointCloud2, "gsl/samples", qos.SAMPLES)
    field.start().take_off().hand_over()
    for name in PIPELINE:
        field.run(2)
        assert field.latest("planner")["phase"] != "finished"
        field.kill(name)
        reports = graph.reports(name)
        field.respawn(name)
        field.fastest = (
            1  # readings keep coming, at the rate at which a real respawn would miss them
        )
        field.until(lambda reports=reports: len(reports) > 1)
        field.fastest = FASTEST
        field.until(lambda: field.streamer["state"] == "flying")
    found(field)

    (path,) = (graph.folder / "journals").iterdir()
    journalled = read_journal(path).samples
    published = np.concatenate([samples_from_cloud(cloud) for cloud in clouds])
    assert (np.diff(published["number"]) > 0).all()
    assert journalled[published["number"]].tobytes() == published.tobytes()
    assert (np.diff(journalled["time_s"]) > 0).all()
    assert field.latest("planner")["sample_count"] > len(journalled) - 150


def test_a_pilot_who_flies_elsewhere_gets_new_advice_and_no_commands(graph):
    field = Airfield(graph, Autopilot("px4", origin=(0, 0, 0)), "advisory", model="isotropic")
    waypoints = graph.listen(PoseStamped, "gsl/waypoint", qos.LATCHED)
    field.start("sensor_ingest", "setpoint_streamer").start(PIPELINE[1:]).take_off()
    field.autopilot.steer((35, 5, 2))

    def advice():
        return field.latest("planner")["waypoint"]

    field.until(
        lambda: field.autopilot.arrived and math.dist(advice() or (0, 0, 0), (35, 5, 2)) < 4.5
    )
    assert waypoints
    assert graph.call("gsl/pause").success
    field.until(lambda: advice() is None)
    assert graph.call("gsl/start").success
    field.until(advice)
    assert not field.autopilot.setpoints
    assert not graph.node.count_publishers("goal_pose")
