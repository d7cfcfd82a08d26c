import json
import shutil
from importlib import import_module

import numpy as np
import pytest
from bag_making import Maker, as_rows, flight
from mcap.writer import Writer
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from gsl_ros.errors import InputError
from gsl_ros.logs.bag_writer import BagWriter, message_definition
from gsl_ros.logs.bags import Bag
from gsl_ros.logs.trial import read_trial
from gsl_ros.sensing.ingest import Ingest
from gsl_ros.settings import Settings

STORED = {"gas": "CH4", "unit": "ppm", "area": [0, 40, 0, 40], "seed": 7}


def record(tmp_path, settings):
    with Maker(tmp_path) as made:
        made.rows(flight(50))
    source, writer = Bag(made.path), BagWriter(tmp_path / "ours", settings)
    for topic in source.topics.values():
        writer.add_topic(topic.name, topic.type, topic.definition, latched=topic.name == "/wind")
    for message in source.messages(source.topics):
        writer.write(*message)
    return writer


def test_another_reader_opens_it_and_it_needs_no_options(tmp_path):
    record(tmp_path, STORED).close()
    with AnyReader([tmp_path / "ours"]) as reader:
        last = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()][-1]
        assert (reader.message_count, last.raw) == (150, flight(50)[-1, 4])
        (latched,) = reader.topics["/wind"].connections[0].ext.offered_qos_profiles
        assert latched.durability.name == "TRANSIENT_LOCAL"
    trial = read_trial([tmp_path / "ours"], {"seed": 8})
    assert (trial.settings.area, trial.settings.seed, trial.warnings) == ((0, 40, 0, 40), 8, ())


def test_another_reader_gets_messages_in_order_of_time(tmp_path):
    with BagWriter(tmp_path / "ours", {}) as writer:
        writer.add_topic("/gas", "std_msgs/msg/Float32", "float32 data")
        for time_ns in (2, 1, 3):
            writer.write("/gas", time_ns, b"\0\1" + bytes(6))
    assert {path.name for path in writer.path.parent.iterdir()} == {"ours_0.mcap", "metadata.yaml"}
    with AnyReader([tmp_path / "ours"]) as reader:
        assert [time_ns for _, time_ns, _ in reader.messages()] == [1, 2, 3]


def test_a_recorder_that_dies_loses_nothing(tmp_path):
    with record(tmp_path, STORED):
        shutil.copytree(tmp_path / "ours", tmp_path / "crashed")
    trial = read_trial([tmp_path / "crashed"], {})
    np.testing.assert_array_equal(as_rows(trial), flight(50))
    assert "every message in it was recovered" in trial.warnings[0]


def test_a_recording_is_never_overwritten(tmp_path):
    record(tmp_path, STORED).close()
    before = (tmp_path / "ours" / "ours_0.mcap").read_bytes()
    with pytest.raises(InputError, match="not empty"):
        BagWriter(tmp_path / "ours", {})
    assert (tmp_path / "ours" / "ours_0.mcap").read_bytes() == before


@pytest.mark.parametrize(
    ("model", "kept"), [("mine.pt", {}), ("isotropic", {"model": "isotropic"})]
)
def test_stored_settings_choose_no_model_file_output_or_vehicle(tmp_path, model, kept):
    unsafe = {"model": model, "vehicle": "mavros", "record": "out", "msg_files": ["a.msg"]}
    record(tmp_path, STORED | unsafe).close()
    assert Bag(tmp_path / "ours").settings == STORED | kept


def test_a_newer_format_is_refused(tmp_path):
    with (tmp_path / "new.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start("ros2")
        writer.add_metadata("gsl_ros", {"format_version": "2", "settings": json.dumps({})})
        writer.finish()
    with pytest.raises(InputError, match="format version 2; upgrade"):
        Bag(tmp_path / "new.mcap")


def message_class(name):
    package, _, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)


@pytest.mark.parametrize(
    "kind",
    ["nav_msgs/msg/Odometry", "diagnostic_msgs/msg/DiagnosticArray", "sensor_msgs/msg/PointCloud2"],
)
def test_definitions_from_generated_classes_have_the_standard_hash(kind):
    pytest.importorskip("rclpy")
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(message_definition(kind, message_class), kind))
    assert store.hash_rihs01(kind) == get_typestore(Stores.ROS2_JAZZY).hash_rihs01(kind)


def test_our_bag_gives_the_samples_that_the_search_used(tmp_path):
    pytest.importorskip("rclpy")
    from rclpy.serialization import serialize_message
    from std_msgs.msg import Header

    from gsl_ros.nodes.clouds import samples_to_cloud

    rows = flight(50)
    rows[:, 3] -= 0.5  # the ground as the vehicle found it at take-off
    ingest = Ingest(Settings.parse(STORED))
    ingest.extend(rows[:, 0], rows[:, 1:4], rows[:, 4], rows[:, 5:])
    with record(tmp_path, STORED) as writer:
        kind = "sensor_msgs/msg/PointCloud2"
        writer.add_topic("/gsl/samples", kind, message_definition(kind, message_class))
        for part in np.split(ingest.take(), 5):
            writer.write(
                "/gsl/samples", 1, serialize_message(samples_to_cloud(part, Header(), "", 0))
            )
    np.testing.assert_allclose(as_rows(read_trial([tmp_path / "ours"], {})), rows, rtol=1e-14)
    anew = read_trial([tmp_path / "ours"], {"ground_level_m": 1})
    assert set(anew.readings.positions[:, 2]) == {1.0}
