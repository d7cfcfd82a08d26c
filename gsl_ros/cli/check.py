"""`gsl-ros check`: a preflight. Exits 0 when fit to fly, 1 when a check fails, 2 on bad input."""

import argparse
import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from gsl_ros.cli.options import add_settings, given_settings
from gsl_ros.errors import InputError
from gsl_ros.flight.settings import FlightSettings, require_flyable
from gsl_ros.nodes.settings import REAL_VEHICLES, gather
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.settings import Settings
from gsl_ros.settings_group import SettingsGroup

GROUPS: dict[str, type[SettingsGroup]] = {
    "search": Settings,
    "inputs": InputSettings,
    "flight": FlightSettings,
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--params-file", type=Path, metavar="FILE", help="YAML settings; options override them"
    )
    parser.add_argument(
        "--vehicle",
        choices=REAL_VEHICLES,
        help="As for the launch (default: the file's, or advisory)",
    )
    parser.add_argument("--namespace", default="", metavar="NAME", help="As for the launch")
    parser.add_argument(
        "--seconds", type=float, default=6, metavar="S", help="How long to listen (default 6)"
    )
    parser.add_argument("--json", action="store_true", help="Print the findings as a JSON object")
    for title, group in GROUPS.items():
        add_settings(parser, group, title, skip=("resume",))


def run(options: argparse.Namespace) -> int:
    values = {"params_file": str(options.params_file)} if options.params_file else {}
    for group in GROUPS.values():
        values |= given_settings(options, group)
    vehicle = options.vehicle or gather(values).get("vehicle", "advisory")
    if vehicle not in REAL_VEHICLES:
        raise InputError(f"there is nothing to check for vehicle {vehicle}; give --vehicle")
    checked = gather(values := values | {"vehicle": vehicle})
    settings, flight = Settings.pick(checked), FlightSettings.pick(checked)
    require_flyable(vehicle, settings, flight)
    if not 1 <= options.seconds <= 600:
        raise InputError("--seconds must be from 1 to 600")
    if not re.fullmatch(r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", options.namespace, re.ASCII):
        raise InputError(f"'{options.namespace}' is not a ROS namespace")
    if find_spec("rclpy") is None:
        raise InputError("the check needs ROS 2: source its setup file")

    from gsl_ros.flight.preflight_site import judge_disk, judge_model
    from gsl_ros.nodes.preflight import listen
    from gsl_ros.nodes.processes import ros_arguments

    print(f"Listening for {options.seconds:g} s, as vehicle {vehicle}", file=sys.stderr)
    findings = listen(ros_arguments(values, options.namespace), options.seconds)
    findings += [judge_model(settings), judge_disk(settings, flight)]
    failures = sum(finding.level == "FAIL" for finding in findings)
    if options.json:
        print(json.dumps({"passed": not failures, "findings": [f._asdict() for f in findings]}))
    else:
        for level, subject, text, fix in findings:
            print(f"{level:<5} {subject:<12} {text}" + (fix and f"\n{'':<18} fix: {fix}"))
        print(f"Not fit to fly: {failures} failed." if failures else "All checks passed.")
    return 1 if failures else 0
