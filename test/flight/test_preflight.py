"""`gsl-ros check` as a user runs it, against a stand-in vehicle over DDS."""

import json
import re
import shutil
import subprocess
import sys
from collections import namedtuple

import pytest
from airfield import SITE, Airfield

# isort: split
from geometry_msgs.msg import PoseStamped
from stand_in_autopilot import Autopilot

from gsl_ros.cli.main import main
from gsl_ros.flight.preflight import Heard, judge_inputs
from gsl_ros.flight.preflight_site import judge_disk, judge_model
from gsl_ros.flight.settings import FlightSettings, require_flyable
from gsl_ros.nodes import qos
from gsl_ros.nodes.settings import gather
from gsl_ros.resources import shipped
from gsl_ros.settings import Settings

COMMAND = [sys.executable, "-c", "from gsl_ros.cli.main import main; raise SystemExit(main())"]


@pytest.fixture
def field(graph):
    return Airfield(graph, Autopilot("px4"), real_time=True, model="isotropic")


def check(field, *options, **settings):
    """The exit status, and what was printed."""
    graph, lenient = field.graph, {"stale_pose_s": 3}  # the test's own process may be held up
    (file := graph.folder / "site.yaml").write_text(json.dumps(field.settings | lenient | settings))
    arguments = ["check", "--params-file", file, "--namespace", graph.namespace, "--seconds", "4"]
    with subprocess.Popen(
        [*COMMAND, *arguments, *options], env=graph.environment, stdout=subprocess.PIPE, text=True
    ) as process:
        field.until(lambda: process.poll() is not None)
        return process.returncode, process.stdout.read()


def failures(field, **settings):
    status, printed = check(field, "--json", **settings)
    failed = [finding for finding in json.loads(printed)["findings"] if finding["level"] == "FAIL"]
    assert status == 1
    assert all(finding["fix"] for finding in failed)
    return {finding["subject"]: f"{finding['text']}; {finding['fix']}" for finding in failed}


def test_a_sound_system_passes_and_is_sent_nothing(field):
    status, printed = check(field)
    assert status == 0, printed
    assert re.search(r"ok +wind unit +\d\.\d m/s from (\d\d|1[01]\d)°", printed)
    assert "47.0000000, 8.0000000" in printed
    assert not field.autopilot.setpoints
    assert not (field.graph.folder / "journals").exists()


def test_faults_of_the_site_are_each_named(field, tmp_path):
    field.charge, field.skew_s = 0.1, -7
    field.cut = {"wind"}
    field.graph.node.create_publisher(PoseStamped, "mavros/setpoint_position/local", 1)
    (tmp_path / "file").touch()
    wrong = {"area": [50, 90, 0, 40], "unit": "g/m3", "gas": "CH4", "model": "missing.pt"}
    field.gas_scale = 1000
    named = failures(field, journal_dir=str(tmp_path / "file" / "journals"), **wrong)
    expected = {
        "gas stamps": "skewed by -7",
        "gas unit": "set unit",
        "wind": "is silent",
        "commands": "also published by test",
        "fence": "47.0 m outside",
        "battery": "10%",
        "model": "missing.pt",
        "disk": "journal_dir",
    }
    assert named.keys() == expected.keys()
    assert all(expected[subject] in named[subject] for subject in expected), named


def test_faults_of_the_wiring_are_each_named(field):
    field.graph.node.create_subscription(
        PoseStamped, "other/setpoint_position/local", print, qos.STREAM
    )
    pose = {"pose_topic": "mavros/local_position/pose", "frame_id": "odom"}
    named = failures(field, mavros_ns="other", gas_field="ppm", wind_topic="nowhere", **pose)
    expected = {
        "gas": "no usable field 'ppm'",
        "pose": "frame 'map', not 'odom'",
        "wind": "nothing publishes",
        "autopilot": "mavros_ns",
        "commands": "QoS",
    }
    assert named.keys() == expected.keys()
    assert all(expected[subject] in named[subject] for subject in expected), named


def heard(hertz=10, value=(2.0, 1.0), stamp=lambda arrival: arrival, publishers=("driver",)):
    arrivals = [step / hertz for step in range(int(6 * hertz) + 1)]
    rows = [(stamp(arrival), *value) for arrival in arrivals]
    return Heard("/topic", list(publishers), "", len(rows), rows, arrivals, 6.0)


@pytest.mark.parametrize(
    ("name", "fault", "subject", "fix"),
    [
        ("pose", heard(hertz=2), "pose rate", "set_stream_rate"),
        ("pose", Heard("/topic", ["mavros"]), "pose", "set_stream_rate"),
        ("gas", heard(hertz=0.2), "gas rate", "stale_sensor_s"),
        ("gas", heard(value=(1950.0,)), "gas unit", "set unit"),
        ("gas", Heard("/topic", ["driver"], messages=9), "gas", "warm up"),
        ("gas", heard(publishers=("a", "b")), "gas", "all but one"),
        ("wind", heard(stamp=lambda _: 3.0), "wind stamps", "stamps: arrival"),
        ("wind", heard(value=(300.0, 0.0)), "wind unit", "m/s"),
    ],
)
def test_rates_stamps_and_units(name, fault, subject, fix):
    inputs = {"gas": heard(), "pose": heard(), "wind": heard()} | {name: fault}
    settings = Settings.parse(SITE | {"gas": "CH4", "unit": "ppm"})
    found = judge_inputs("mavros", settings, FlightSettings(), inputs)
    (failure,) = (finding for finding in found if finding.level == "FAIL")
    assert failure.subject == subject
    assert fix in failure.fix


def test_a_full_disk_and_a_corrupt_or_textbook_model_fail(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(5e6))
    disk = judge_disk(Settings(), FlightSettings(journal_dir=str(tmp_path)))
    assert (disk.level, disk.fix) == ("FAIL", "free 110 MB, or set journal_dir")
    (tmp_path / "bad.pt").write_text("not a model")
    assert "corrupt" in judge_model(Settings(model=str(tmp_path / "bad.pt"))).text
    assert judge_model(Settings(model="square_km")).level == "FAIL"
    assert judge_model(Settings.parse(SITE)).level == "ok"


def test_a_real_vehicle_needs_an_explicit_area_altitude_and_unit(capsys):
    assert main(["check", "--vehicle", "mavros", "--area", "0", "40", "0", "40"]) == 2
    assert "altitude and unit" in capsys.readouterr().err


@pytest.mark.parametrize("vehicle", ["advisory", "mavros", "nav2"])
def test_the_example_files_are_valid_as_they_are_and_with_every_line_in_force(vehicle, tmp_path):
    example = shipped("config") / f"{vehicle}.yaml"
    text = re.sub(r"^# (\w+:( |$)|  - )", r"\1", example.read_text(), flags=re.MULTILINE)
    (everything := tmp_path / "all.yaml").write_text(text)
    for file in (example, everything):
        values = gather({"params_file": str(file), "vehicle": vehicle})
        require_flyable(vehicle, Settings.pick(values), FlightSettings.pick(values))
    assert {"keep_out", "journal_dir"} <= values.keys()
