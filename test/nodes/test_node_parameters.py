import signal

import pytest
from nodes_harness import Graph

# isort: split
from rcl_interfaces.srv import DescribeParameters, GetParameters

from gsl_ros.settings import Settings

SITE = {"area": [0, 40, 0, 40], "unit": "g/m3"}


@pytest.mark.parametrize(
    ("node", "settings", "cause"),
    [
        ("sensor_ingest", {"altitud": 3}, "unknown setting 'altitud'; did you mean 'altitude'?"),
        ("sensor_ingest", {"unit": "furlongs"}, "unknown unit 'furlongs'"),
        ("sensor_ingest", {"unit": None}, "unit of the readings is not set"),
        ("sensor_ingest", {"gas_topic": "no good"}, "not a ROS topic name"),
        ("sensor_ingest", {"vehicle": "advisory"}, "needs altitude to be set explicitly"),
        ("planner", {"area": [0, 0, 0, 40]}, "the area is empty"),
        ("localizer", {"model": "nowhere.pt"}, "nowhere.pt"),
        ("surrogate_inference", {"model": __file__}, __file__),
        ("simulator", {}, "vehicle:=simulator"),
    ],
)
def test_bad_input_gives_one_line_and_status_2(tmp_path, node, settings, cause):
    with Graph(tmp_path) as graph:
        assert graph.start(node, **SITE | settings).wait(120) == 2
        (line,) = graph.output().splitlines()
    assert cause in line
    assert not list(tmp_path.rglob("*.journal"))


def test_parameters_are_described_and_ranged_and_a_whole_number_serves_as_a_double(tmp_path):
    def ask(kind, service, names):
        client = graph.node.create_client(kind, f"sensor_ingest/{service}")
        graph.wait(client.service_is_ready)
        future = client.call_async(kind.Request(names=names))
        graph.wait(future.done)
        return future.result()

    (file := tmp_path / "site.yaml").write_text("altitude: 9\nstep_m: 5\n")
    with Graph(tmp_path) as graph:
        node = graph.start("sensor_ingest", **SITE, altitude=3, params_file=str(file))
        described = ask(DescribeParameters, "describe_parameters", list(Settings.model_fields))
        values = ask(GetParameters, "get_parameters", ["altitude", "step_m"]).values
        node.send_signal(signal.SIGINT)
        assert node.wait(60) == 0
    assert [value.double_value for value in values] == [3, 5]
    descriptors = {descriptor.name: descriptor for descriptor in described.descriptors}
    assert all(descriptors[name].description for name in Settings.model_fields)
    assert descriptors["altitude"].floating_point_range[0].to_value == 120
    assert descriptors["seed"].integer_range[0].from_value == 0
