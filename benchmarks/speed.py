"""One table of speeds: the API beside Stone Soup, the command line, and the nodes.

    python -m benchmarks.speed [--quick] [--parts PART ...] [--field FOLDER]

Everything runs on one thread, on seeds that were not used for tuning. Use an idle machine.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import gsl_ros
from benchmarks import logs, nodes, streamer, surrogate
from benchmarks.closed_loop_flight import fly
from benchmarks.closed_loop_suites import NEVER_STOP, OURS, PEER, SITE, run
from benchmarks.nodes import Row
from gsl_ros.dispersion.loading import model_path
from gsl_ros.dispersion.torchscript import read_model
from gsl_ros.dispersion.vertical_profile import VerticalProfile
from gsl_ros.simulation.world import World

FIRST_SEED = 20_000
PROGRAM = Path(sys.executable).with_name("gsl-ros")


def decision_times(suite: str, searcher: str, seeds: range) -> np.ndarray:
    return np.concatenate([run(suite, searcher, seed).get("decision_cpu_s", []) for seed in seeds])


def flight_times(side_m: float, seconds: float, seed: int) -> np.ndarray:
    site = SITE | NEVER_STOP | {"area": (0, side_m, 0, side_m)}
    search = gsl_ros.Search(**site, max_time_s=seconds + 60, seed=seed)
    return np.array(fly(search, World(search.settings), seconds).decision_cpu_s)


def decisions(options: argparse.Namespace) -> Iterator[Row]:
    """A decision takes in the new readings, updates, localizes and plans."""
    seeds = range(FIRST_SEED, FIRST_SEED + (3 if options.quick else 10))
    flight_times(40, 30, 0)  # loads the model and compiles
    ours = decision_times("plumes", OURS, seeds)
    mean, p99 = ours.mean(), np.quantile(ours, 0.99)
    yield "API: a decision, mean and p99", f"{1e3 * mean:.1f} and {1e3 * p99:.0f} ms", ""
    for name, suite in (("4 moves", "plumes"), ("its example's 9 moves", "example")):
        peer = decision_times(suite, PEER, seeds).mean()
        against = f"against Stone Soup with {name} ({1e3 * peer:.1f} ms)"
        yield f"API: mean decision {against}", f"{mean / peer:.2f}×", "≤ 0.5×"
        yield f"API: p99 decision {against}", f"{p99 / peer:.1f}×", "≤ 4×"
    for planner in ("hover_and_sample", "sweep"):
        other = decision_times("plumes", planner, seeds[:3]).mean()
        yield f"API: mean decision of `{planner}`", f"{1e3 * other:.1f} ms", ""

    hours = [flight_times(40, 3600, seed) for seed in seeds[: 1 if options.quick else 2]]
    early, late = np.mean([(hour[150:180].mean(), hour[-30:].mean()) for hour in hours], axis=0)
    yield "API: a decision at minute 60 against minute 6", f"{late / early:.2f}×", "≤ 1.5×"
    small, large = (
        np.concatenate([flight_times(side, 900, seed) for seed in seeds[:3]]).mean()
        for side in (40, 400)
    )
    yield "API: a decision at 400 × 400 m against 40 × 40 m", f"{large / small:.2f}×", "≤ 1.5×"

    for minutes in (20, 200):
        rows = logs.flight(minutes)
        began = time.process_time()
        gsl_ros.locate(rows[:, 1:4], rows[:, 4], rows[:, 5:], rows[:, 0], **SITE)
        yield f"API: `locate`, {minutes} min at 100 Hz", f"{time.process_time() - began:.1f} s", ""


def batches(options: argparse.Namespace) -> Iterator[Row]:
    file = read_model(model_path("surface_layer"))
    profile, random = VerticalProfile(file), np.random.default_rng(FIRST_SEED)
    for name, z in (("one height", np.full(200, 2.0)), ("200 heights", random.uniform(1, 20, 200))):
        plain, table = surrogate.batch_times(file, profile, 500, z)
        measured = f"{plain / table:.0f}× ({1e9 * table:.0f} ns a pair)"
        yield f"API: 500 × 200 plumes, {name}, against the plain TorchScript call", measured, "≥ 5×"


def wall_s(*arguments: object) -> float:
    began = time.perf_counter()
    subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, check=True)
    return time.perf_counter() - began


def command(options: argparse.Namespace) -> Iterator[Row]:
    """Wall times of whole processes."""
    help_s = np.median([wall_s("--help") for _ in range(5)])
    yield "Command: `gsl-ros --help`", f"{help_s:.2f} s", "≤ 0.3 s"
    field = []
    for path in sorted(options.field.glob("*/truth.csv")):
        for truth in pd.read_csv(path).iloc[:: 9 if options.quick else 1].itertuples():
            box = truth.box_xmin_m, truth.box_xmax_m, truth.box_ymin_m, truth.box_ymax_m
            told = "--area", *box, "--gas", truth.gas, "--unit", truth.unit
            field.append(wall_s("locate", path.with_name(f"{truth.trial}.csv"), *told))
    if field:
        measured = f"median {np.median(field):.1f} s, worst {max(field):.1f} s"
        yield f"Command: `locate`, {len(field)} field trials", measured, "≤ 8 s"

    cases = [(kind, 20, 0.0, "≤ 10 s") for kind in ("CSV", "MCAP", "SQLite", "ROS 1")]
    if not options.quick:
        cases += [(kind, 200, 0.0, "≤ 40 s, 1 GB") for kind in ("CSV", "MCAP")]
        cases.append(("MCAP", 20, 2.0, "as without images"))
    for kind, minutes, gigabytes, target in cases:
        with TemporaryDirectory() as folder:
            image_bytes = int(gigabytes * 1e9 / minutes / 600)
            path = logs.write_log(Path(folder), kind, logs.flight(minutes), image_bytes)
            wall, _, memory = logs.measure(logs.LOCATE, path).split(" | ")
            what = f"{kind}, {minutes} min at 100/50/20 Hz" + " with 2 GB of images" * bool(
                gigabytes
            )
            yield f"Command: `locate`, {what}", f"{wall} s, {memory} MB", target
            if (kind, minutes) == ("CSV", 20):
                told = "--unit", "mg/m3", "--output", Path(folder) / "report"
                reported = f"{wall_s('locate', path, *told):.1f} s"
                yield "Command: the same with no area given, and a report", reported, ""


def over_dds(options: argparse.Namespace) -> Iterator[Row]:
    for what, measured, target in nodes.rows(options.quick):
        yield f"Nodes: {what}", measured, target
    flown = streamer.fly(15 if options.quick else 40)
    longest = next(figure for name, figure in flown.items() if name.startswith("Longest gap"))
    yield "Nodes: Longest gap between setpoints, with every core busy", longest, "≤ 0.25 s"


PARTS = {"decisions": decisions, "surrogate": batches, "command": command, "nodes": over_dds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer seeds and shorter inputs")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=tuple(PARTS))
    parser.add_argument("--field", type=Path, default=Path("../shared/field_data"))
    options = parser.parse_args()
    print("| What | Measured | Target |\n|---|---|---|")
    for part in options.parts:
        for row in PARTS[part](options):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
