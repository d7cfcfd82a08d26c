"""The nodes over DDS: latency, CPU, memory, start-up, an hour at full rate, and the demo.

python -m benchmarks.nodes [--quick] [--parts live hour demo]
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.nodes_rig import Rig

Row = tuple[str, str, str]
"""What was measured, the figure, and the target."""

SLOW_HZ, FULL_HZ = (5, 5, 5), (100, 50, 20)


def live(quick: bool) -> Iterator[Row]:
    """An advisory flight in real time: the four nodes and the streamer, with the journal on."""
    for one_process, rates in ((False, SLOW_HZ), (True, SLOW_HZ), (True, FULL_HZ)):
        with Rig(rates, one_process) as rig:
            start_s = rig.first_waypoint()
            rig.fly(6, real_time=True)
            cpu_s, began = rig.cpu_s(), time.monotonic()
            rig.latencies_s.clear()
            rig.fly(20 if quick else 120, real_time=True)
            share = (rig.cpu_s() - cpu_s) / (time.monotonic() - began)
            latency = np.quantile(rig.latencies_s, 0.95)
            mode = "one_process" if one_process else "a process each"
            case = f"{mode}, gas/pose/wind at {'/'.join(map(str, rates))} Hz"
            if rates == SLOW_HZ:
                yield f"Start to first waypoint, {mode}", f"{start_s:.1f} s", "≤ 8 s"
            yield f"Arrival to next waypoint, p95, {case}", f"{1e3 * latency:.0f} ms", "≤ 100 ms"
            yield f"CPU of all nodes, {case}", f"{share:.0%} of a core", "≤ 25%"
            yield f"Memory (PSS) of all nodes, {case}", f"{rig.memory_mb('pss'):.0f} MB", "≤ 700 MB"


def hour(quick: bool) -> Iterator[Row]:
    """Best-effort inputs at full rate, as fast as the nodes take them."""
    minutes = 3 if quick else 60
    with Rig(FULL_HZ, one_process=True) as rig:
        rig.first_waypoint()
        sizes = rig.watch_message_sizes()
        rig.fly(6 * minutes, real_time=False)
        early_mb, early_kb = rig.memory_mb("rss"), max(sizes.values()) / 1e3
        rig.fly(54 * minutes, real_time=False)
        sent, lost = rig.finish()
        case = f"{minutes} min at 100/50/20 Hz"
        yield f"Readings dropped, {case}", f"{lost} of {sent:,}", "none"
        growth = f"{early_mb:.0f} → {rig.memory_mb('rss'):.0f} MB"
        yield f"Memory (RSS) after a tenth and after all of {case}", growth, "bounded"
        largest = f"{early_kb:.0f} → {max(sizes.values()) / 1e3:.0f} kB"
        yield f"Largest message after a tenth and after all of {case}", largest, "bounded"


def demo(quick: bool) -> Iterator[Row]:
    walls, errors = [], []
    for seed in range(2 if quick else 10):
        with TemporaryDirectory() as folder:
            program = Path(sys.executable).with_name("gsl-ros")
            command = [program, "demo", "--seed", str(seed), "--json", "--output", folder]
            began = time.monotonic()
            result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            walls.append(time.monotonic() - began)
        errors.append(math.dist(result["position"][:2], result["true_position"][:2]))
    seeds = f"seeds 0–{len(walls) - 1}"
    wall = f"median {np.median(walls):.0f} s, worst {max(walls):.0f} s"
    yield f"`gsl-ros demo`, whole process, {seeds}", wall, "≤ 60 s"
    error = f"median {np.median(errors):.2f} m, worst {max(errors):.2f} m"
    yield f"`gsl-ros demo`, horizontal error, {seeds}", error, "median ≤ 2 m"


PARTS = {"live": live, "hour": hour, "demo": demo}


def rows(quick: bool = False, parts: tuple[str, ...] = tuple(PARTS)) -> Iterator[Row]:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for part in parts:
        yield from PARTS[part](quick)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="Shorter flights and two demos")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=tuple(PARTS))
    options = parser.parse_args()
    print("| What | Measured | Target |\n|---|---|---|")
    for row in rows(options.quick, options.parts):
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
