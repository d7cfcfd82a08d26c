"""`gsl-ros demo`: a simulated search through the ROS 2 nodes, as fast as they will go."""

import argparse
import json
import math
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gsl_ros.cli.options import add_settings, given_settings
from gsl_ros.errors import InputError
from gsl_ros.settings import Settings
from gsl_ros.simulation.settings import SimulationSettings

if TYPE_CHECKING:
    from gsl_ros.nodes.watcher import Outcome

BAG, PICTURE = "bag", "search.png"
LINE_EVERY_S = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the result as a JSON object")
    parser.add_argument(
        "--output",
        type=Path,
        metavar="DIR",
        help="Folder for the bag, the picture and the report (default: a new one in output/)",
    )
    parser.add_argument(
        "--params-file", type=Path, metavar="FILE", help="YAML settings; options override them"
    )
    parser.add_argument(
        "--domain-id", type=int, metavar="N", help="DDS domain to use (default: a spare one)"
    )
    add_settings(parser, Settings, "search (default area 0 40 0 40, CH4 in ppm)")
    add_settings(parser, SimulationSettings, "simulated world")


def run(options: argparse.Namespace) -> int:
    if find_spec("rclpy") is None:
        raise InputError(
            'the demo needs ROS 2: source its setup file, or in a clone run pip install ".[ros]"'
        )
    if not 0 <= (options.domain_id or 0) <= 232:
        raise InputError("--domain-id must be from 0 to 232")
    from gsl_ros.nodes.watcher import watch

    folder = options.output or Path("output", time.strftime("demo_%Y%m%d_%H%M%S"))
    arguments = given_settings(options, Settings) | given_settings(options, SimulationSettings)
    arguments |= {"params_file": options.params_file, "record": str(folder / BAG)}
    arguments |= {"real_time_factor": 0, "one_process": True}
    _check_destination(folder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the nodes are stopped too
    with _progress() as show:
        outcome = watch(arguments, show, options.domain_id)
    truth = {name: outcome.ending[name] for name in ("true_position", "true_rate_g_s")}
    print(json.dumps(outcome.estimate.to_dict() | truth) if options.json else _describe(outcome))
    sys.stdout.flush()
    for path in (folder / BAG, *_write_results(outcome, folder)):
        print(f"wrote {path}", file=sys.stderr)
    return 0


def _check_destination(folder: Path) -> None:
    from gsl_ros.report.files import check_destination

    check_destination(folder)
    if (folder / PICTURE).exists():
        raise InputError(f"{folder / PICTURE} exists already; choose another --output")


@contextmanager
def _progress() -> Iterator[Callable[[dict[str, Any]], None]]:
    """A line that is redrawn on a terminal; elsewhere, a line now and then."""
    from rich.console import Console

    console, printed = Console(stderr=True, highlight=False, soft_wrap=True), {0}

    def show(status: dict[str, Any]) -> None:
        if status["position"] is None:
            return
        x, y, _ = status["position"]
        line = (
            f"{status['elapsed_s']:4.0f} s flown: {status['verdict']}, best guess "
            f"x {x:.1f}, y {y:.1f} m, within {status['radius_m']:.1f} m"
        )
        spinner.update(line)
        if (
            not console.is_terminal
            and (period := status["elapsed_s"] // LINE_EVERY_S) not in printed
        ):
            printed.add(period)
            console.print(line)

    with console.status("Starting the nodes") as spinner:
        yield show


def _describe(outcome: "Outcome") -> str:
    from gsl_ros.report.summary import points_to_a_source

    estimate, status = outcome.estimate, outcome.ending["status"]
    place, rate = outcome.ending["true_position"], outcome.ending["true_rate_g_s"]
    low, high = estimate.rate_interval_g_s
    lines = [f"Stopped after {status['elapsed_s']:.0f} s: {status['stop_reason']}."]
    lines.append(f"  verdict   {estimate.status}. {estimate.reason}")
    if points_to_a_source(estimate):
        lines.append(
            f"  estimate  {_place(estimate.position)}, {estimate.rate_g_s:.3g} g/s"
            f"  (90%: within {estimate.radius_m:.2f} m, {low:.3g} to {high:.3g} g/s)"
        )
    if not rate:
        return "\n".join([*lines, "  truth     no leak"])
    side = "inside" if estimate.region_holds(place) else "outside"
    error = math.dist(place[:2], estimate.position[:2])
    lines.append(f"  truth     {_place(place)}, {rate:.3g} g/s")
    return "\n".join([*lines, f"  error     {error:.2f} m; the truth is {side} the 90% region"])


def _place(position: Any) -> str:
    return "x {:6.2f}, y {:6.2f}, z {:4.2f} m".format(*position)


def _write_results(outcome: "Outcome", folder: Path) -> list[Path]:
    from gsl_ros.analysis import of_flight
    from gsl_ros.report.files import write_report
    from gsl_ros.report.picture import save_picture

    analysis = of_flight(outcome.settings, outcome.samples, outcome.posterior, outcome.estimate)
    truth = outcome.ending["true_position"] if outcome.ending["true_rate_g_s"] else None
    save_picture(analysis, folder / PICTURE, truth)
    title = f"Simulated search, seed {outcome.settings.seed}"
    return [folder / PICTURE, *write_report(analysis, folder, title=title, true_position=truth)]
