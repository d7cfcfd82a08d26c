import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
from bag_making import CUSTOM, START_S, Maker, as_rows, flight
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer

from gsl_ros.errors import InputError
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.logs.trial import read_trial

METHANE = {"gas": "CH4"}
KINDS = [
    ("mcap", ""),
    ("mcap", "STORAGE"),
    ("mcap", "MESSAGE"),
    ("sqlite", ""),
    ("sqlite", "MESSAGE"),
    ("ros1", ""),
    ("ros1", "BZ2"),
    ("ros1", "LZ4"),
]
NOISE = np.random.default_rng(0).integers(1, 256, 20_000, np.uint8)


@pytest.mark.parametrize(("storage", "packing"), KINDS)
def test_every_storage_gives_the_readings_exactly(tmp_path, storage, packing):
    with Maker(tmp_path, storage, packing) as bag:
        bag.rows(flight())
    (bag.path / "metadata.yaml").unlink() if bag.path.is_dir() else None
    trial = read_trial([bag.path], METHANE)
    np.testing.assert_array_equal(as_rows(trial), flight())
    assert (trial.settings.unit, trial.warnings, dict(trial.counts)) == ("ppm", (), {})


@pytest.mark.parametrize("zeros", [0, 100_000])
@pytest.mark.parametrize(
    ("storage", "packing"), [k for k in KINDS if k[1] not in ("MESSAGE", "BZ2")]
)
def test_a_bag_cut_short_gives_what_is_whole(tmp_path, storage, packing, zeros):
    rows = flight(120)
    with Maker(tmp_path, storage, packing) as bag:
        bag.rows(rows, NOISE)
    whole = bag.file.read_bytes()
    bag.file.write_bytes(whole[: int(0.7 * len(whole))] + bytes(zeros))
    trial = read_trial([bag.path], METHANE)
    found = as_rows(trial)
    assert 45 <= len(found) < 120
    np.testing.assert_array_equal(found, rows[: len(found)])
    assert "cut short" in trial.warnings[0]


@pytest.mark.parametrize("storage", ["mcap", "sqlite", "ros1"])
def test_no_cut_crashes_or_invents_a_reading(tmp_path, storage):
    rows = flight(40)
    with Maker(tmp_path, storage) as bag:
        bag.rows(rows)
    whole, read = bag.file.read_bytes(), 0
    for length in range(0, len(whole), len(whole) // 23):
        bag.file.write_bytes(whole[:length] + bytes(read % 2 * 5000))
        try:
            found = as_rows(read_trial([bag.path], METHANE))
        except InputError:
            continue
        kept = np.isin(rows[:, 4], found[:, 4])  # a lost pose is interpolated
        np.testing.assert_allclose(found[:, 1:5], rows[kept, 1:5], atol=0.05)
        read += 1
    assert read >= 2


@pytest.mark.parametrize("compression", [CompressionType.LZ4, CompressionType.ZSTD])
def test_a_damaged_chunk_costs_only_its_own_messages(tmp_path, compression):
    with Maker(tmp_path) as bag:
        bag.rows(flight())
    path = tmp_path / "chunks.mcap"
    with bag.file.open("rb") as source, path.open("wb") as target:
        writer, channels = Writer(target, 4000, compression), {}
        writer.start("ros2")
        for schema, channel, message in make_reader(source).iter_messages():
            if channel.id not in channels:
                number = writer.register_schema(schema.name, schema.encoding, schema.data)
                channels[channel.id] = writer.register_channel(channel.topic, "cdr", number)
            writer.add_message(channels[channel.id], message.log_time, message.data, 0)
        writer.finish()
    with path.open("r+b") as file:
        file.seek(make_reader(file).get_summary().chunk_indexes[5].chunk_start_offset + 200)
        file.write(b"damage")
    trial = read_trial([path], METHANE)
    assert 270 < len(trial.readings.times) < 300
    assert trial.readings.times[-1] == flight()[-1, 0]
    assert "damaged" in trial.warnings[0]


@pytest.mark.parametrize("storage", ["mcap", "sqlite", "ros1"])
def test_images_are_never_loaded(tmp_path, storage):
    with Maker(tmp_path, storage) as bag:
        bag.rows(flight(4), np.ones(8_000_000, np.uint8))
    read_trial([bag.path], METHANE)
    tracemalloc.start()
    trial = read_trial([bag.path], METHANE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(trial.readings.times) == 4
    assert peak < 4_000_000


def test_split_files_are_read_in_their_order(tmp_path):
    (tmp_path / "bag").mkdir()
    for number, rows in zip((2, 9, 10), np.split(flight(), 3), strict=True):
        with Maker(tmp_path / str(number)) as part:
            part.rows(rows)
        part.file.rename(tmp_path / "bag" / f"bag_{number}.mcap")
    np.testing.assert_array_equal(as_rows(read_trial([tmp_path / "bag"], METHANE)), flight())


def test_a_humble_database_needs_only_the_custom_definition(tmp_path):
    with Maker(tmp_path, "sqlite") as bag:
        bag.rows(flight())
    with closing(sqlite3.connect(bag.file)) as database:
        database.execute("DROP TABLE message_definitions")
    with pytest.raises(InputError, match=r"nose_msgs/msg/GasSensor.*--msg-files"):
        read_trial([bag.path], METHANE)
    (tmp_path / "GasSensor.msg").write_text(CUSTOM["nose_msgs/msg/GasSensor"])
    trial = read_trial([bag.path], METHANE | {"msg_files": [str(tmp_path / "GasSensor.msg")]})
    np.testing.assert_array_equal(as_rows(trial), flight())


def test_fixed_sensors_that_share_stamps_keep_their_places(tmp_path):
    rows = flight(24)
    rows[:, 0] = 60 * (np.arange(24) // 8)
    with Maker(tmp_path) as bag:
        bag.rows(rows)
    np.testing.assert_array_equal(as_rows(read_trial([bag.path], METHANE)), rows)


def test_a_looping_recording_counts_nothing_twice(tmp_path):
    with Maker(tmp_path) as bag:
        for count in (100, 300, 50):
            bag.rows(flight(count))
    trial = read_trial([bag.path], METHANE)
    np.testing.assert_array_equal(as_rows(trial), flight())
    assert trial.counts == {"the clock rewound, dropped": 150}


def test_custom_topics_fields_and_an_anemometer_on_the_vehicle(tmp_path):
    """Flying north at 2 m/s through air that goes east at 3 m/s."""
    with Maker(tmp_path) as bag:
        for step in range(40):
            time = START_S + step / 4
            bag.pose(time, 0.0, step / 2, 2.0, np.pi / 2, topic="/uav/local_position/pose")
            bag.pose(time, 9.0, 9.0, 9.0, topic="/uav/setpoint_position/local")
            channels = np.array([0.0, step])
            bag.write("/nose", time, bag.make("nose_msgs/Array", bag.header(0), channels))
            apparent = np.hypot(2, 3), np.arctan2(3, 2)  # from ahead and from the left
            bag.write(
                "/mast", time, bag.make("nose_msgs/Anemometer", bag.header(time, "m"), *apparent)
            )
    values = {"unit": "mg/m3", "gas_topic": "nose", "gas_field": "channels[1]"}
    with pytest.raises(InputError, match="set wind_frame"):
        read_trial([bag.path], values)
    with pytest.raises(InputError, match="set wind_convention"):
        read_trial([bag.path], values | {"wind_frame": "flu"})
    values |= {"wind_frame": "flu", "wind_convention": "from_ccw", "wind_angle_unit": "rad"}
    readings = read_trial([bag.path], values).readings
    np.testing.assert_allclose(readings.winds[1:-1], np.tile([3, 0], (38, 1)), atol=1e-5)
    np.testing.assert_allclose(readings.positions[:, 1], readings.concentrations / 2)


def test_unstamped_gas_follows_poses_stamped_on_another_clock(tmp_path):
    with Maker(tmp_path) as bag:
        for step in range(1, 20):
            bag.pose(step, float(step), 0.0, 2.0, arrival=START_S + step)
            bag.write("/gas", START_S + step, bag.make("std_msgs/Float32", float(step)))
    trial = read_trial([bag.path], {"unit": "mg/m3", "wind": (1, 0)})
    np.testing.assert_allclose(trial.readings.positions[:, 0], np.arange(1, 20))
    assert "without stamps" in trial.warnings[0]


@pytest.mark.parametrize("with_pose", [True, False])
def test_fixes_place_the_track_on_the_earth(tmp_path, with_pose):
    frame, rows = LocalFrame(-33.9, 151.2), flight(60)
    with Maker(tmp_path) as bag:
        bag.fix(START_S - 1, 1.0, 1.0, 0.0, status=-1)
        for time, x, y, z, value, u, v in rows.tolist():
            time += START_S
            bag.fix(time, *frame.to_geographic(x, y), 80 + z)
            bag.gas(time, value)
            bag.wind(time, u, v)
            if with_pose:
                bag.pose(time, x, y, z)
    if not with_pose:
        with pytest.raises(InputError, match="ground-level-m"):
            read_trial([bag.path], METHANE)
    trial = read_trial([bag.path], METHANE | ({} if with_pose else {"ground_level_m": 80}))
    x, y, z = trial.readings.positions.T
    on_earth = LocalFrame(*trial.settings.origin).to_geographic(x, y)
    np.testing.assert_allclose(
        np.column_stack([*frame.to_local(*on_earth), z]), rows[:, 1:4], atol=1e-3
    )


@pytest.mark.parametrize(
    ("change", "values", "cause"),
    [
        ({"units": 5}, {}, "ohms"),
        ({"units": 1}, {"unit": "ppm"}, "volts"),
        ({"units": 6}, {}, "ppm·m"),
        ({"units": 0}, {}, "unit of the readings is not set"),
        ({"units": 4}, {"unit": "ppm"}, "in ppb, but unit is ppm"),
        ({"frame": "odom"}, {}, "frame 'odom'"),
        ({"late": 500}, {}, "no overlap in time"),
        ({}, {"gas_topic": "/ch4"}, r"no topic 'ch4'.*/gas \(nose_msgs"),
        ({}, {"gas_field": "ppm"}, "no usable field 'ppm'.*raw_units, raw"),
    ],
)
def test_refusals_name_their_cause(tmp_path, change, values, cause):
    with Maker(tmp_path) as bag:
        for time in range(START_S, START_S + 5):
            bag.pose(time, 0.0, 0.0, 2.0, frame=change.get("frame", "map"))
            bag.wind(time, 1.0, 0.0)
            bag.gas(time + change.get("late", 0), 2.0, change.get("units", 3))
    with pytest.raises(InputError, match=cause):
        read_trial([bag.path], METHANE | values)


def test_the_write_ahead_log_of_a_crashed_database_is_read(tmp_path):
    with Maker(tmp_path, "sqlite") as bag:
        bag.rows(flight(40))
    with closing(sqlite3.connect(bag.file, isolation_level=None)) as database:
        newest = database.execute("SELECT * FROM messages WHERE id > 60").fetchall()
        database.execute("DELETE FROM messages WHERE id > 60")
        database.execute("PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", newest)
        shutil.copytree(bag.path, tmp_path / "crashed")
    np.testing.assert_array_equal(as_rows(read_trial([tmp_path / "crashed"], METHANE)), flight(40))
