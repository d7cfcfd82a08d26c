import itertools
import math
import resource
from pathlib import Path

import numpy as np
import psutil
import pytest
from message_packages import provide
from nodes_harness import Graph

# isort: split
from geometry_msgs.msg import Vector3Stamped
from live_sensors import EPOCH_S, SITE, Sensors
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Float32

from gsl_ros.logs.bags import Bag
from gsl_ros.logs.journal import read_journal
from gsl_ros.nodes import qos
from gsl_ros.nodes.base import ERROR, OK
from gsl_ros.nodes.clouds import samples_from_cloud
from gsl_ros.nodes.conversions import to_header, to_pose_stamped, to_stamp, to_vector


@pytest.fixture
def graph(tmp_path):
    with Graph(tmp_path) as graph:
        graph.ingest, graph.health = graph.reports("sensor_ingest"), graph.diagnostics()
        graph.clouds = graph.listen(PointCloud2, "gsl/samples", qos.SAMPLES)
        yield graph


def start(graph, **settings):
    return graph.start("sensor_ingest", **SITE | settings)


def wait_for_samples(graph, count):
    graph.wait(lambda: graph.ingest and graph.ingest[-1]["sample_count"] == count)
    return read_journal(Path(graph.ingest[-1]["journal"])).samples


def says(graph, subject, level, words=""):
    status = graph.health.get(f"sensor_ingest: {subject}")
    return status and status.level == level and words in status.message


def test_disordered_and_absurd_readings_are_put_in_order_or_counted(graph):
    start(graph)
    (sensors := Sensors(graph)).connect()
    for time_s, reading in ((0.2, 2), (0.1, 1), (0.4, 4), (0.3, 3), (0.5, math.nan), (0.6, 1e12)):
        sensors.send_gas(time_s, reading)
    graph.spin(0.5)
    for time_s in np.arange(0, 2, 0.25):
        sensors.send_pose(time_s, (10 * time_s, 0, 2))
    samples = wait_for_samples(graph, 4)
    assert samples["concentration"] == pytest.approx([1e-3, 2e-3, 3e-3, 4e-3])
    assert samples["position"][:, 0] == pytest.approx([1, 2, 3, 4])
    graph.wait(lambda: sum(graph.ingest[-1]["counts"].values()) == 2)
    graph.wait(lambda: graph.clouds)
    assert samples_from_cloud(graph.clouds[0])[0].tobytes() == samples[0].tobytes()


def test_default_messages_without_stamps_are_paired_and_silence_is_named(graph):
    start(graph, gas_field=None, stale_sensor_s=1.0)
    graph.wait(lambda: says(graph, "gas", ERROR, "nothing publishes"))
    sensors = Sensors(graph, gas=Float32)
    talking = {"gas": Float32(data=2.5), "pose": to_pose_stamped(to_header(0, ""), (1, 2, 3))}
    talking["wind"] = Vector3Stamped(vector=to_vector(1, -1, 0))
    graph.node.create_timer(
        0.05, lambda: [getattr(sensors, n).publish(m) for n, m in talking.items()]
    )
    graph.wait(lambda: graph.clouds and samples_from_cloud(graph.clouds[-1])["wind"][-1, 0] == 1)
    sample = samples_from_cloud(graph.clouds[-1])[-1]
    assert (*sample["position"], sample["concentration"], *sample["wind"]) == (
        1,
        2,
        3,
        25e-4,
        1,
        -1,
    )

    for name in ("wind", "gas", "pose"):
        graph.wait(lambda name=name: says(graph, name, OK))
        del talking[name]
        graph.wait(
            lambda name=name: says(graph, name, ERROR, f"no message on /{graph.namespace}/{name}")
        )
    assert graph.ingest[-1]["silent"][0] == "gas"


def test_a_pose_in_another_frame_and_stamps_of_another_clock_are_named(graph):
    start(graph, stale_sensor_s=1.0, wind=[1, 0])
    (sensors := Sensors(graph)).connect()
    sensors.send_pose(0, (0, 0, 2), frame="odom")
    graph.wait(lambda: says(graph, "pose", ERROR, "frame 'odom'"))
    graph.node.create_timer(
        0.05, lambda: (sensors.send_pose(1, (0, 0, 2)), sensors.send_gas(500, 1))
    )
    graph.wait(lambda: says(graph, "samples", ERROR, "stamps: arrival"))
    assert graph.ingest[-1]["sample_count"] == 0


def test_a_rewound_clock_and_a_reset_each_start_a_new_search_and_journal(graph):
    start(graph)
    (sensors := Sensors(graph)).connect()
    sensors.send_ramp(100, 50)
    wait_for_samples(graph, 50)
    sensors.send_ramp(0, 30)
    graph.wait(lambda: graph.ingest[-1]["epoch"] == 1 and graph.ingest[-1]["sample_count"] > 20)
    again = read_journal(Path(graph.ingest[-1]["journal"])).samples
    assert again["time_s"].max() < EPOCH_S + 3
    assert graph.call("gsl/reset").success
    graph.wait(lambda: graph.ingest[-1]["epoch"] == 2)
    assert graph.ingest[-1]["sample_count"] == 0
    journals = list(dict.fromkeys(report["journal"] for report in graph.ingest))
    assert len(journals) == len({report["search"] for report in graph.ingest}) == 3
    assert len(read_journal(Path(journals[0])).samples) == 50


def test_unstamped_readings_take_the_simulated_time(graph):
    (file := graph.folder / "site.yaml").write_text("use_sim_time: true")
    start(graph, gas_field=None, params_file=str(file), remap={"/clock": "clock"})
    sensors, ticks = Sensors(graph, gas=Float32), itertools.count()
    clock = graph.node.create_publisher(Clock, "clock", qos.SENSOR)

    def send():
        time_s = next(ticks) / 20
        clock.publish(Clock(clock=to_stamp(EPOCH_S + time_s)))
        sensors.send_pose(time_s, (0, 0, 2))
        sensors.gas.publish(Float32(data=1.0))

    graph.node.create_timer(0.05, send)
    graph.wait(lambda: graph.clouds)
    assert 0 <= samples_from_cloud(graph.clouds[0])["time_s"][-1] - EPOCH_S <= next(ticks) / 20


def test_a_respawn_goes_on_and_a_new_run_resumes_only_when_asked(graph):
    sensors = Sensors(graph)

    def restart(old, start_new):
        graph.kill(old)
        search = graph.ingest[-1]["search"]
        new = start_new()
        sensors.reconnect(graph.ingest, search)
        return new

    node = start(graph, run_id=1)
    sensors.connect()
    sensors.send_ramp(50, 20)
    wait_for_samples(graph, 20)
    node = restart(node, node.again)
    sensors.send_ramp(60, 10)
    first = wait_for_samples(graph, 30)
    assert first["concentration"] * 1e3 == pytest.approx(first["time_s"] - EPOCH_S)

    node = restart(node, lambda: start(graph, run_id=2))
    assert graph.ingest[-1]["sample_count"] == 0
    restart(node, lambda: start(graph, run_id=3, resume="latest"))
    sensors.send_ramp(0, 10)  # a computer without a clock battery starts again from early on
    resumed = wait_for_samples(graph, 40)
    assert resumed[:30].tobytes() == first.tobytes()
    assert (np.diff(resumed["time_s"]) > 0).all()


def test_an_input_over_the_rate_limit_is_refused_by_name(graph):
    start(graph)
    (sensors := Sensors(graph)).connect()
    ticks = iter(range(10**9))
    graph.node.create_timer(
        0.02, lambda: [sensors.send_gas(next(ticks) / 1e4, 1) for _ in range(100)]
    )
    graph.wait(lambda: says(graph, "gas", ERROR, "over the limit of 2,000 a second"))
    graph.wait(lambda: any("throttle" in fault for fault in graph.ingest[-1]["faults"]))


def test_a_full_disk_is_reported_while_samples_flow_and_then_loses_none(graph):
    node = psutil.Process(start(graph).pid)
    (sensors := Sensors(graph)).connect()
    node.rlimit(resource.RLIMIT_FSIZE, (4000, resource.RLIM_INFINITY))
    sensors.send_ramp(0, 200)
    graph.wait(lambda: says(graph, "journal", ERROR, "cannot write"))
    graph.wait(lambda: sum(cloud.width for cloud in graph.clouds) == 200)
    assert graph.ingest[-1]["faults"] == []
    node.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    graph.wait(lambda: says(graph, "journal", OK))
    assert len(wait_for_samples(graph, 200)) == 200


def test_custom_messages_shaped_like_olfaction_msgs_work_and_ohms_are_refused(tmp_path):
    provide("gas_test_msgs")
    from gas_test_msgs.msg import Anemometer, GasSensor

    settings = {"gas": "CH4", "unit": "ppm", "gas_field": None, "record": str(tmp_path / "bag")}
    settings |= {"wind_convention": "from_cw", "wind_angle_unit": "rad"}
    with Graph(tmp_path) as graph:
        graph.ingest, graph.health = graph.reports("sensor_ingest"), graph.diagnostics()
        graph.start("sensor_ingest", "recorder", **SITE | settings)
        sensors, gas = (
            Sensors(graph, gas=GasSensor, wind=Anemometer),
            GasSensor(raw=1e4, raw_units=5),
        )

        def send():
            sensors.wind.publish(Anemometer(wind_speed=3.0, wind_direction=0.0))
            sensors.pose.publish(to_pose_stamped(to_header(0, "map"), (1, 2, 3)))
            sensors.gas.publish(gas)

        graph.node.create_timer(0.05, send)
        graph.wait(lambda: says(graph, "gas", ERROR, "ohms"))
        assert graph.ingest[-1]["sample_count"] == 0
        gas.raw, gas.raw_units = 10.0, 3
        graph.wait(lambda: graph.ingest[-1]["sample_count"] > 10)
        assert graph.ingest[-1]["faults"] == []
    sample = read_journal(Path(graph.ingest[-1]["journal"])).samples[-1]
    assert sample["concentration"] == pytest.approx(6.785e-3, rel=1e-3)
    assert sample["wind"] == pytest.approx((0, -3), abs=1e-6)

    bag = Bag(tmp_path / "bag")
    *_, (_, _, data) = bag.messages(["/gas"])
    assert bag.decoder("/gas")(data).raw == 10
