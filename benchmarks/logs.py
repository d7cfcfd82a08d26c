"""How long logs take to read, and in how much memory: long flights, and a bag full of images.

Each figure is of a fresh process, imports included. The files are deleted afterwards.
"""

import argparse
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from gsl_ros.arrays import Array
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.pairing import Pairing

START_NS = 1_700_000_000 * 10**9
TYPES = {
    "/gas": "std_msgs/msg/Float32",
    "/pose": "geometry_msgs/msg/PoseStamped",
    "/wind": "geometry_msgs/msg/Vector3Stamped",
    "/camera": "sensor_msgs/msg/CompressedImage",
}
OURS = """
from gsl_ros.logs.trial import read_trial
assert len(read_trial([path], {"unit": "mg/m3"}).readings.times)
"""
ROSBAGS = """
from rosbags.highlevel import AnyReader
with AnyReader([path]) as reader:
    wanted = [c for c in reader.connections if c.topic != "/camera"]
    for connection, _, data in reader.messages(wanted):
        reader.deserialize(data, connection.msgtype)
"""
LOCATE = """
from gsl_ros.cli.main import main
assert not main(["locate", str(path), "--unit", "mg/m3", "--area", "0", "40", "0", "40"])
"""
# The kernel's own high-water mark: getrusage would report the parent's, if that were higher.
USAGE = """
print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def flight(minutes: float) -> Array:
    """Rows of time, x, y, z, mg/m³, u, v at 100 Hz: a figure through a plume from (5, 20)."""
    times = np.arange(round(minutes * 6000)) / 100
    x, y = 24 + 14 * np.sin(times / 37), 20 + 15 * np.sin(times / 9)
    spread = 0.2 * (x - 5)
    noise = np.random.default_rng(0).standard_normal((3, len(times)))
    gas = (1.3 + 200 / spread**2 * np.exp(-((y - 20) ** 2) / (2 * spread**2))) * (1 + noise[0] / 20)
    return np.column_stack([times, x, y, 2 + 0 * x, gas, 3 + noise[1] / 5, noise[2] / 5])


def messages(rows: Array, ros1: bool, image_bytes: int) -> Iterator[tuple[str, int, bytes]]:
    """Gas at 100 Hz, pose at 50 Hz, wind at 20 Hz, and images at 10 Hz."""
    start = b"" if ros1 else b"\0\1\0\0"
    frame = b"\3\0\0\0map" if ros1 else b"\4\0\0\0map\0"
    pixels = np.random.default_rng(0).bytes(image_bytes)
    for tick, row in enumerate(rows):
        _, x, y, z, gas, u, v = row.tolist()
        now = START_NS + tick * 10**7
        header = (start or bytes(4)) + struct.pack("<II", *divmod(now, 10**9)) + frame
        yield "/gas", now, start + struct.pack("<f", gas)
        if tick % 2 == 0:
            yield "/pose", now, header + struct.pack("<7d", x, y, z, 0, 0, 0, 1)
        if tick % 5 == 0:
            yield "/wind", now, header + struct.pack("<3d", u, v, 0)
        if tick % 10 == 0 and pixels:
            yield "/camera", now, header + frame + struct.pack("<I", len(pixels)) + pixels


def write_log(folder: Path, kind: str, rows: Array, image_bytes: int = 0) -> Path:
    if kind == "CSV":
        header = "time_s,x_m,y_m,z_m,concentration,wind_u_mps,wind_v_mps"
        np.savetxt(folder / "log.csv", rows, "%.4f", ",", header=header, comments="")
        return folder / "log.csv"
    ros1 = kind == "ROS 1"
    path = folder / ("log.bag" if ros1 else "log")
    plugin = rosbag2.StoragePlugin["MCAP" if kind == "MCAP" else "SQLITE3"]
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    writer = (
        rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=9, storage_plugin=plugin)
    )
    with writer:
        topics = {name: writer.add_connection(name, TYPES[name], typestore=store) for name in TYPES}
        for topic, now, data in messages(rows, ros1, image_bytes):
            writer.write(topics[topic], now, data)
    return path


def measure(script: str, path: Path) -> str:
    """Wall time, CPU time and peak memory, as three cells."""
    script = f"import pathlib, re, sys, time; path = pathlib.Path(sys.argv[1]){script}{USAGE}"
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    cpu_s, kilobytes = map(float, done.stdout.split()[-2:])
    return f"{time.perf_counter() - started:.1f} | {cpu_s:.1f} | {kilobytes / 1000:.0f}"


def pairing_share(minutes: float = 5) -> float:
    """The share of one core that pairing takes live, asked for its readings at 10 Hz."""
    pairing, rows = Pairing(InputSettings()), flight(minutes).tolist()
    started = time.process_time()
    for tick, (now, x, y, z, gas, u, v) in enumerate(rows):
        pairing.add_gas((now, gas))
        if tick % 2 == 0:
            pairing.add_pose((now, x, y, z, 0.0))
        if tick % 5 == 0:
            pairing.add_wind((now, u, v))
        if tick % 10 == 0:
            pairing.take()
    assert not pairing.counts
    return (time.process_time() - started) / (60 * minutes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", default=["CSV", "MCAP", "SQLite", "ROS 1"])
    parser.add_argument("--minutes", nargs="+", type=float, default=[20, 200])
    parser.add_argument("--gigabytes", type=float, default=2, help="Of images, in the first flight")
    parser.add_argument("--locate", action="store_true", help="Time all of gsl-ros locate too")
    options = parser.parse_args()
    print("| Log | MB | Read by | Wall s | CPU s | Peak MB |\n|---|---|---|---|---|---|")
    for kind in options.kinds:
        cases = [(minutes, 0.0) for minutes in options.minutes]
        if kind != "CSV" and options.gigabytes:
            cases.insert(1, (options.minutes[0], options.gigabytes))
        for minutes, gigabytes in cases:
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(temporary)
                path = write_log(
                    folder, kind, flight(minutes), int(gigabytes * 1e9 / minutes / 600)
                )
                size = sum(file.stat().st_size for file in folder.rglob("*")) / 1e6
                readers = {"gsl_ros": OURS}
                if kind != "CSV" and minutes == options.minutes[0]:
                    readers["rosbags, decoding only"] = ROSBAGS
                if options.locate:
                    readers["`gsl-ros locate`"] = LOCATE
                name = f"{kind}, {minutes:g} min{', with images' if gigabytes else ''}"
                for reader, script in readers.items():
                    print(
                        f"| {name} | {size:.0f} | {reader} | {measure(script, path)} |", flush=True
                    )
    print(f"\nLive pairing at the same rates takes {pairing_share():.2%} of one core.")


if __name__ == "__main__":
    main()
