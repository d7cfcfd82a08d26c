"""The real streamer and ingest over DDS, with a stand-in autopilot and a scripted planner."""

import resource
from pathlib import Path

import numpy as np
import pytest
from airfield import MAP, Airfield
from stand_in_autopilot import Autopilot

from gsl_ros.logs.journal import read_journal
from gsl_ros.nodes.base import ERROR, OK

FAR = [390, 3, 2]


def mid_leg(graph, kind="px4", **settings):
    field = Airfield(graph, Autopilot(kind), area=[0, 400, 0, 40], **settings)
    field.script = FAR
    field.start("sensor_ingest", stale_sensor_s=1.0).start("setpoint_streamer")
    field.take_off().hand_over()
    field.until(lambda: field.autopilot.place[0] > 6)
    return field


def flies_on(field):
    here = field.autopilot.place[0]
    field.until(lambda: field.autopilot.place[0] > here + 2)


def named(field, subject):
    """Wait for the streamer's error about the subject, and return its sentence."""
    name = f"setpoint_streamer: {subject}"
    field.until(lambda: field.diagnostics[name].level == ERROR)
    return field.diagnostics[name].message


@pytest.mark.parametrize("kind", ["px4", "ardupilot"])
def test_the_pilot_takes_over_and_then_the_streamer_is_killed(graph, kind):
    field = mid_leg(graph, kind)
    autopilot = field.autopilot
    assert autopilot.place[2] == pytest.approx(2, abs=0.1)  # the ground is at z = -3 in the pose
    assert autopilot.yaw == pytest.approx(2)

    autopilot.switch(autopilot.manual)
    autopilot.steer((5, 15, 4))
    field.run(1.2)
    assert autopilot.manual in field.streamer["reason"]
    field.run(8)
    assert autopilot.switch(autopilot.commanded)
    assert field.stands_still()
    assert autopilot.place == pytest.approx((5, 15, 4), abs=0.05)
    assert graph.call("gsl/start").success
    flies_on(field)
    assert autopilot.failsafes == 0

    field.kill("setpoint_streamer")
    where = autopilot.place
    field.respawn("setpoint_streamer")
    field.until(lambda: "armed" in field.streamer.get("reason", ""))
    assert field.stands_still()
    assert np.linalg.norm(autopilot.place - where) < 3.2
    assert autopilot.mode == {"px4": "POSCTL", "ardupilot": "GUIDED"}[kind]
    assert graph.call("gsl/start").success
    flies_on(field.hand_over())
    assert autopilot.place[2] == pytest.approx(2, abs=0.1)


def test_each_fault_holds_the_vehicle_and_is_named(graph):
    field = mid_leg(graph)
    autopilot = field.autopilot
    for name, timeout_s in (("pose", 1), ("planner", 3), ("gas", None), ("wind", None)):
        field.cut = {name}
        if timeout_s:  # on the injected clock; ingest times gas and wind on its own
            field.run(timeout_s + 0.3)
            graph.wait(lambda name=name: name in field.streamer["faults"])  # the clock stands still
        assert name in named(field, name)
        assert field.stands_still()
        field.cut = set()
        field.until(lambda name=name: name not in field.streamer["faults"])
        if name == "pose":  # it may have moved further meanwhile than a pose may jump
            assert graph.call("gsl/start").success
        flies_on(field)

    where, autopilot.origin = autopilot.place, np.add(autopilot.origin, (6, -4, -1.5))
    assert "jumped" in named(field, "pose")
    field.until(lambda: (field.latest("sensor_ingest")["offset"] or [0])[0] < -5)
    assert field.stands_still()
    assert np.linalg.norm(autopilot.place - where) < 1.5
    field.until(lambda: list(field.streamer["faults"]) == ["pose"])
    assert graph.call("gsl/start").success
    flies_on(field)
    assert autopilot.place[1:] == pytest.approx((3, 2), abs=0.3)

    for service in ("gsl/pause", "gsl/reset"):
        assert graph.call(service).success
        field.until(lambda service=service: service[4:] in field.streamer["reason"])
        assert field.stands_still()
        assert graph.call("gsl/start").success
        flies_on(field)

    field.charge = 0.2
    assert "battery" in named(field, "battery")
    assert field.stands_still()
    assert not graph.call("gsl/start").success
    assert autopilot.failsafes == 0


def test_the_end_of_the_time_budget_holds_the_vehicle(graph):
    field = mid_leg(graph, max_time_s=8)
    assert "time budget" in named(field, "budget")
    assert field.stands_still()


def test_a_full_disk_is_reported_and_the_flight_goes_on(graph):
    field = mid_leg(graph)
    journal, ingest = (
        Path(field.latest("sensor_ingest")["journal"]),
        field.processes["sensor_ingest"],
    )
    field.until(lambda: journal.stat().st_size > 4096 + ingest.log.stat().st_size)
    usual = resource.prlimit(ingest.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(ingest.pid, resource.RLIMIT_FSIZE, (journal.stat().st_size + 30, usual[1]))
    field.until(lambda: field.diagnostics["sensor_ingest: journal"].level == ERROR)
    assert "cannot write the journal" in field.diagnostics["sensor_ingest: journal"].message
    flies_on(field)
    count = field.latest("sensor_ingest")["sample_count"]
    assert len(read_journal(journal).samples) < count
    resource.prlimit(ingest.pid, resource.RLIMIT_FSIZE, usual)
    field.until(lambda: field.diagnostics["sensor_ingest: journal"].level == OK)
    assert len(read_journal(journal).samples) >= count


def test_a_search_resumes_after_a_battery_swap_with_a_new_origin(graph):
    corners = [MAP.to_geographic(x, y) for x, y in ((15, -5), (20, -5), (20, 10), (15, 10))]
    keep_out = {"keep_out": [[n for c in corners for n in c]], "fence_coordinates": "latlon"}
    field = mid_leg(graph, **keep_out)
    old = Path(field.latest("sensor_ingest")["journal"])
    for name in field.processes:
        field.kill(name)
    before, kept = old.read_bytes(), read_journal(old).samples

    field.autopilot = autopilot = Autopilot("px4", place=(10, 4), origin=(10, 4, -1))
    field.script, field.settings["resume"] = [26, 4, 2], "latest"
    field.settings["seed"] = 1  # a launch would draw a new run id, which the script does not know
    field.start("sensor_ingest", "setpoint_streamer").take_off().hand_over()
    field.until(lambda: autopilot.place[0] > 25 and autopilot.arrived)
    assert autopilot.place == pytest.approx((26, 4, 2), abs=0.1)
    assert np.max(autopilot.track, axis=0)[1] > 11.5  # round the keep-out, where it really is
    samples = read_journal(Path(field.latest("sensor_ingest")["journal"])).samples
    assert samples[: len(kept)].tobytes() == kept.tobytes()
    assert samples["position"][len(kept)] == pytest.approx((10, 4, 0), abs=0.3)
    assert (np.diff(samples["time_s"]) > 0).all()
    assert old.read_bytes() == before
