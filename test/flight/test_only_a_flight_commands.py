"""Neither the simulator nor a replay can reach a vehicle, even one in its own namespace."""

import numpy as np
import pytest
from airfield import SITE, Airfield

# isort: split
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nodes_harness import PIPELINE
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from stand_in_autopilot import Autopilot
from std_msgs.msg import Float32

from gsl_ros.errors import InputError
from gsl_ros.nodes.conversions import to_header, to_key_values, to_pose_stamped
from gsl_ros.nodes.inputs import type_name_of
from gsl_ros.nodes.lineup import line_up


def bag_of_a_flight(folder, namespace):
    """With its setpoints, goals and planner's reports, under the names that are live now."""
    order = to_key_values({"epoch": 0, "phase": "searching", "waypoint": [30, 30, 2]})
    orders = DiagnosticArray(status=[DiagnosticStatus(hardware_id="live-7", values=order)])
    store, topics = get_typestore(Stores.ROS2_JAZZY), {}
    with Writer(folder, version=9) as writer:
        for second in range(1, 20):
            pose = to_pose_stamped(to_header(second, "map"), (second, 20, 2))
            messages = {"/gas": Float32(data=1.0 + second % 3), "/pose": pose}
            for topic in ("mavros/setpoint_position/local", "goal_pose", "gsl/waypoint"):
                messages[f"/{namespace}/{topic}"] = messages[f"/{topic}"] = pose
            messages[f"/{namespace}/gsl/status"] = orders
            for topic, message in messages.items():
                if topic not in topics:
                    kind = type_name_of(type(message))
                    topics[topic] = writer.add_connection(topic, kind, typestore=store)
                writer.write(topics[topic], second * 10**9, serialize_message(message))
    return str(folder)


@pytest.mark.parametrize("vehicle", ["simulator", "replay"])
def test_a_playback_leaves_a_waiting_vehicle_alone(graph, vehicle):
    field = Airfield(graph, Autopilot("ardupilot"))
    field.autopilot.armed, field.autopilot.place[2] = True, 2
    field.autopilot.switch("GUIDED")
    field.start("setpoint_streamer").until(lambda: field.streamer)
    assert graph.call("gsl/start").success  # all that it lacks is a search to follow
    goals = graph.listen(PoseStamped, "goal_pose")
    values = SITE | {"vehicle": vehicle, "run_id": 7, "model": "isotropic", "wind": [3, 0]}
    values |= {"max_time_s": 15, "real_time_factor": 4}
    source = "simulator"
    if vehicle == "replay":
        source, values["bag"] = "bag_player", bag_of_a_flight(graph.folder / "bag", graph.namespace)
    ended = graph.reports(source)
    graph.start(*PIPELINE, source, **values)
    # Late discovery may miss every report of a short search but the last, which is latched.
    field.until(lambda: ended or field.latest("planner").get("phase") == "finished")
    field.until(lambda: field.latest("planner").get("sample_count"))
    assert {report["run"] for report in field.reports["planner"]} == {"playback-7"}
    assert "planner" in field.streamer["faults"]
    assert not (goals or field.autopilot.setpoints)
    assert np.ptp(field.autopilot.track, axis=0).max() == 0


def test_a_playback_has_no_streamer_and_a_bag_no_real_vehicle(graph, tmp_path):
    (file := tmp_path / "site.yaml").write_text("vehicle: mavros\n")
    assert ("setpoint_streamer",) not in line_up({"params_file": file}, tmp_path).processes
    with pytest.raises(InputError, match="bag cannot be replayed"):
        line_up(SITE | {"vehicle": "mavros", "bag": "trial"}, tmp_path)
    streamer = graph.start("setpoint_streamer", **SITE, vehicle="simulator")
    assert streamer.wait(120) == 2
    assert "needs vehicle" in graph.output()
