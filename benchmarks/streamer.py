"""Gaps between setpoints in a real-time flight, while inference keeps every core busy.

python -m benchmarks.streamer [--seconds 60]
"""

import argparse
import itertools
import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from gsl_ros.planning.fence import Fence
from gsl_ros.settings import MAX_KEEP_OUTS, MAX_POLYGON_VERTICES, Settings

TARGET_GAP_S = 0.25


def use_the_tests_stand_in() -> None:
    tests = Path(__file__).resolve().parents[1] / "test"
    sys.path += [str(tests), str(tests / "flight")]
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


def infer_flat_out(decisions: Any) -> None:
    from gsl_ros import Search
    from gsl_ros.simulation.world import World

    for seed in itertools.count():
        settings = Settings.parse({"area": (0, 40, 0, 40), "unit": "mg/m3", "seed": seed})
        search, world = Search(**settings.given()), World(settings)
        search.add(*world.step())
        while waypoint := search.next_waypoint():
            decisions.value += 1
            for reading in world.fly_to(waypoint.position, waypoint.dwell_s):
                search.add(*reading)


def fly(seconds: float) -> dict[str, str]:
    use_the_tests_stand_in()
    from airfield import Airfield
    from nodes_harness import Graph
    from stand_in_autopilot import Autopilot

    spawn, cores = multiprocessing.get_context("spawn"), len(os.sched_getaffinity(0))
    decisions = [spawn.Value("i", 0) for _ in range(cores)]
    loads = [spawn.Process(target=infer_flat_out, args=(d,), daemon=True) for d in decisions]
    with tempfile.TemporaryDirectory() as folder, Graph(Path(folder)) as graph:
        site = {"keep_out": ["15 10, 22 10, 22 18, 15 18"], "target_radius_m": 0}
        field = Airfield(graph, Autopilot("px4"), real_time=True, **site).start().take_off()
        for load in loads:
            load.start()
        field.until(lambda: all(made.value for made in decisions))
        field.hand_over()
        streamer = psutil.Process(field.processes["setpoint_streamer"].pid)
        first, used_s = len(field.arrivals_s), sum(streamer.cpu_times()[:2])
        psutil.cpu_percent()
        field.run(seconds)
        busy, used_s = psutil.cpu_percent(), sum(streamer.cpu_times()[:2]) - used_s
        memory = streamer.memory_full_info().pss
        for load in loads:
            load.terminate()
    gaps = np.diff(field.arrivals_s[first:])
    return {
        f"Load on {cores} cores": f"{busy:.0f}%",
        "Setpoints": f"{len(gaps) + 1} at {1 / gaps.mean():.1f} Hz",
        "Gap, 99th percentile": f"{np.percentile(gaps, 99):.3f} s",
        f"Longest gap (target {TARGET_GAP_S} s)": f"{gaps.max():.3f} s",
        "Autopilot failsafes": str(field.autopilot.failsafes),
        "Streamer": f"{used_s / gaps.sum():.1%} of a core, {memory / 1e6:.0f} MB",
    }


def slowest_route_s() -> float:
    """CPU time of a route across the most intricate site that the settings allow."""
    angles = np.linspace(0, 2 * np.pi, MAX_POLYGON_VERTICES, endpoint=False)
    circle = 8 * np.column_stack([np.cos(angles), np.sin(angles)])
    centres = [
        (20 + 30 * (n % 7) + 9 * (n // 7 % 2), 20 + 28 * (n // 7)) for n in range(MAX_KEEP_OUTS)
    ]
    site = {"area": (0, 240, 0, 240), "keep_out": [circle + centre for centre in centres]}
    fence, times = Fence(Settings.parse(site)), []
    for start, goal in fence.nearest(np.random.default_rng(0).uniform(0, 240, (20, 2))).reshape(
        -1, 2, 2
    ):
        began = time.process_time()
        fence.route(start, goal)
        times.append(time.process_time() - began)
    return max(times)


def print_table(rows: dict[str, str]) -> None:
    print("| Measure | Result |\n|---|---|")
    for name, value in rows.items():
        print(f"| {name} | {value} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60, help="Length of the flight")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    rows = fly(parser.parse_args().seconds)
    limits = f"{MAX_KEEP_OUTS} keep-outs of {MAX_POLYGON_VERTICES} vertices"
    print_table(rows | {f"Slowest route among {limits}": f"{slowest_route_s():.3f} s"})


if __name__ == "__main__":
    main()
