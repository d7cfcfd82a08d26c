"""Bags for the tests, written by the rosbags library and not by gsl_ros."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

START_S = 1_700_000_000
CUSTOM = {
    "nose_msgs/msg/GasSensor": "std_msgs/Header header\nuint8 PPM=3\nuint8 raw_units\nfloat64 raw",
    "nose_msgs/msg/Anemometer": "Header header\nfloat64 wind_speed\nfloat64 wind_direction",
    "nose_msgs/msg/Array": "std_msgs/Header header\nfloat64[] channels",
}


def flight(count=300):
    """Rows of time, x, y, z, ppm, u, v: a zigzag through a plume from (5, 20) in a west wind."""
    time = np.arange(count) / 4
    x, y = 15 + time / 4, 20 + 9 * np.sin(time / 4)
    spread = 0.2 * (x - 5)
    ppm = 2 + 900 / spread**2 * np.exp(-((y - 20) ** 2) / (2 * spread**2))
    ppm *= 1 + 0.02 * np.random.default_rng(0).standard_normal(count)
    steady = np.ones(count)
    return np.column_stack([time, x, y, 2 * steady, ppm, 3 * steady, 0.1 * np.sin(time)])


def nanoseconds(time):
    return round(Fraction(time) * 10**9)


@dataclass
class Maker:
    """`storage` is mcap, sqlite or ros1. `packing` is the library's name of a compression."""

    folder: object
    storage: str = "mcap"
    packing: str = ""

    def __enter__(self):
        ros1 = self.storage == "ros1"
        self.store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
        for name, text in CUSTOM.items():
            self.store.register(get_types_from_msg(text, name))
        self.serialize = self.store.serialize_ros1 if ros1 else self.store.serialize_cdr
        self.path = self.folder / ("trial.bag" if ros1 else self.storage)
        if ros1:
            self.writer = rosbag1.Writer(self.path)
            if self.packing:
                self.writer.set_compression(rosbag1.Writer.CompressionFormat[self.packing])
        else:
            plugin = rosbag2.StoragePlugin["MCAP" if self.storage == "mcap" else "SQLITE3"]
            self.writer = rosbag2.Writer(self.path, version=9, storage_plugin=plugin)
            if self.packing:
                mode = rosbag2.CompressionMode[self.packing]
                self.writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
        self.writer.open()
        self.connections = {}
        return self

    def __exit__(self, *_):
        self.writer.close()

    @property
    def file(self):
        return self.path if self.path.is_file() else next(self.path.glob(f"{self.storage}.*"))

    def make(self, kind, *values, **named):
        return self.store.types[kind.replace("/", "/msg/")](*values, **named)

    def header(self, time, frame=""):
        stamp = self.make("builtin_interfaces/Time", *divmod(nanoseconds(time), 10**9))
        sequence = {"seq": 0} if self.storage == "ros1" else {}
        return self.make("std_msgs/Header", stamp=stamp, frame_id=frame, **sequence)

    def write(self, topic, time, message):
        kind = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        self.writer.write(self.connections[topic], nanoseconds(time), self.serialize(message, kind))

    def gas(self, time, value, units=3, topic="/gas"):
        self.write(topic, time, self.make("nose_msgs/GasSensor", self.header(time), units, value))

    def pose(self, time, x, y, z, yaw=0.0, frame="map", topic="/pose", arrival=None):
        turn = self.make("geometry_msgs/Quaternion", 0, 0, math.sin(yaw / 2), math.cos(yaw / 2))
        pose = self.make("geometry_msgs/Pose", self.make("geometry_msgs/Point", x, y, z), turn)
        message = self.make("geometry_msgs/PoseStamped", self.header(time, frame), pose)
        self.write(topic, arrival or time, message)

    def wind(self, time, u, v, frame="map"):
        vector = self.make("geometry_msgs/Vector3", u, v, 0.0)
        message = self.make("geometry_msgs/Vector3Stamped", self.header(time, frame), vector)
        self.write("/wind", time, message)

    def fix(self, time, latitude, longitude, altitude, status=0):
        status = self.make("sensor_msgs/NavSatStatus", status, 1)
        values = self.header(time), status, latitude, longitude, altitude, np.zeros(9), 0
        self.write("/fix", time, self.make("sensor_msgs/NavSatFix", *values))

    def image(self, time, pixels):
        message = self.make("sensor_msgs/CompressedImage", self.header(time), "jpeg", pixels)
        self.write("/camera", time, message)

    def rows(self, rows, pixels=None):
        for time, x, y, z, value, u, v in rows.tolist():
            time += START_S
            self.pose(time, x, y, z)
            self.wind(time, u, v)
            self.gas(time, value)
            if pixels is not None:
                self.image(time, pixels)


def as_rows(trial):
    return np.column_stack(trial.readings)
