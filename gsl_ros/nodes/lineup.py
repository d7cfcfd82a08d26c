"""Which processes make a run, and with what settings: for the launch file and the demo alike."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gsl_ros.errors import InputError
from gsl_ros.flight.settings import FlightSettings, require_flyable
from gsl_ros.nodes.processes import LOOPBACK_ONLY
from gsl_ros.nodes.settings import GROUPS, REAL_VEHICLES, RunSettings, gather
from gsl_ros.planning.fence import Fence
from gsl_ros.resources import shipped
from gsl_ros.settings import Settings
from gsl_ros.settings_group import read_settings_file

MODEL_NODES = ("surrogate_inference", "localizer", "planner")
RESPAWNED = ("sensor_ingest", "setpoint_streamer", *MODEL_NODES)


@dataclass(frozen=True)
class Lineup:
    values: dict[str, Any]
    """Every setting that was given or derived, checked."""
    processes: dict[tuple[str, ...], Path]
    """The nodes of each process, and its params_file, which no edit can change before a respawn."""
    environment: dict[str, str]


def line_up(arguments: Mapping[str, Any], scratch: Path) -> Lineup:
    """Check a run's settings before anything starts. `scratch` must last as long as the run.

    Only `arguments` choose the vehicle or a bag: no file can turn a rehearsal into a flight.
    """
    given = dict(arguments)
    if file := given.pop("params_file", None):
        given = read_settings_file(Path(file).expanduser()) | given
    given["bag"] = arguments.get("bag")
    given["vehicle"] = arguments.get("vehicle") or ("replay" if given["bag"] else "simulator")
    given.pop("params_file", None)
    if given["vehicle"] == "simulator":
        given = read_settings_file(shipped("config") / "simulation.yaml") | given
    run = RunSettings.pick(given := gather(given))
    if run.playback:  # its journal serves a respawn, and must not pass for a flight's
        given |= {"journal_dir": str(scratch), "resume": None}
    if run.host != "both" and (run.playback or not run.run_id):
        raise InputError("two hosts need a real vehicle, and the same run_id on both")
    given["run_id"] = run.run_id or 1 + secrets.randbits(31)
    values = users = _checked(given)
    if run.vehicle == "replay":
        values = _checked(given | _replay_settings(run, given))
        users["frame_id"] = values["frame_id"]
    _check(values, run)
    files = {nodes: scratch / f"{nodes[0]}.yaml" for nodes in _processes(run)}
    for nodes, file in files.items():  # the player reads the bag as the user asked
        text = json.dumps(users if "bag_player" in nodes else values, ensure_ascii=False)
        file.write_text(text, "utf-8")
    return Lineup(values, files, dict(LOOPBACK_ONLY) if run.playback else {})


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    groups = (group.pick(given).given() for group in GROUPS)
    return {name: value for group in groups for name, value in group.items() if value is not None}


def _check(values: Mapping[str, Any], run: RunSettings) -> None:
    from gsl_ros.dispersion.loading import model_path

    settings = Settings.pick(values)
    if run.playback:
        Fence(settings)
    else:
        require_flyable(run.vehicle, settings, FlightSettings.pick(values))
    if run.host != "vehicle" and settings.model != "isotropic":
        model_path(settings.model)
    if run.record is not None:
        folder = Path(run.record).expanduser()
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} already holds something; record to a new folder")


def _replay_settings(run: RunSettings, given: Mapping[str, Any]) -> dict[str, Any]:
    """The bag's own settings under the user's, and an area if neither has one."""
    from gsl_ros.logs.trial import read_trial

    if run.bag is None:
        raise InputError("give the bag to replay: bag:=PATH")
    trial = read_trial([Path(run.bag).expanduser()], given)
    values = trial.settings.given() | {"frame_id": trial.inputs.frame_id}
    if trial.settings.area is None:
        from gsl_ros.analysis import derive_area
        from gsl_ros.sensing.ingest import Ingest

        ingest = Ingest(trial.settings)
        ingest.extend(*trial.readings)
        values["area"] = derive_area(ingest.take(), trial.settings)
    return values


def _processes(run: RunSettings) -> list[tuple[str, ...]]:
    source = {"simulator": "simulator", "replay": "bag_player"}.get(run.vehicle or "")
    on_vehicle = ["sensor_ingest", "setpoint_streamer" if run.vehicle in REAL_VEHICLES else source]
    processes: list[tuple[str, ...]] = []
    if run.host != "vehicle":
        processes += [MODEL_NODES] if run.one_process else [(name,) for name in MODEL_NODES]
    if run.host != "ground":
        processes += [(name,) for name in on_vehicle if name]
    return processes + [("recorder",)] * (run.record is not None)
