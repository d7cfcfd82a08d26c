"""The settings of a run of the nodes, and every group that a run's one settings file may hold."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import model_validator

from gsl_ros.errors import InputError
from gsl_ros.flight.settings import FlightSettings
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.settings import Settings
from gsl_ros.settings_group import SettingsGroup, read_settings_file, refuse_unknown, setting
from gsl_ros.simulation.settings import SimulationSettings

REAL_VEHICLES = ("advisory", "mavros", "nav2")
PLAYBACK_INPUTS = {
    "gas_topic": "gsl/playback/gas",
    "pose_topic": "gsl/playback/pose",
    "wind_topic": "gsl/playback/wind",
    "gas_field": "point.x",
    "max_wind_age_s": 1e-6,  # each reading brings its own wind, or has none
}


class RunSettings(SettingsGroup):
    """What the nodes are connected to, and what they keep."""

    vehicle: Literal["simulator", "replay", "advisory", "mavros", "nav2"] | None = setting(
        None, "What supplies the readings and follows the waypoints. Default: live topics"
    )
    run_id: int = setting(
        0, "Nodes hear only nodes with the same id. The launch file draws one", ge=0, le=2**63 - 1
    )
    params_file: str | None = setting(None, "A YAML file of settings; parameters override it")
    bag: str | None = setting(None, "The bag to replay")
    record: str | None = setting(None, "A new folder in which to record a bag")
    real_time_factor: float = setting(
        4.0, "Speed of a simulation or replay; 0 is as fast as possible", ge=0, le=1000
    )
    one_process: bool = setting(
        False, "Launch the three nodes that load the model in one process, to save memory"
    )
    host: Literal["both", "vehicle", "ground"] = setting(
        "both", "Launch only sensor_ingest and the streamer (vehicle), or only the rest (ground)"
    )
    use_sim_time: bool = setting(
        False, "Take the time from /clock, as with a simulated autopilot or `ros2 bag play --clock`"
    )
    arrival_radius_m: float = setting(
        0.5, "A waypoint is reached within this horizontal distance", "m", ge=0.01, le=50
    )

    @model_validator(mode="after")
    def _check_bag(self) -> "RunSettings":
        if self.bag is not None and self.vehicle not in (None, "replay"):
            raise ValueError(f"a bag cannot be replayed with vehicle {self.vehicle}; drop one")
        return self

    @property
    def playback(self) -> bool:
        """Whether the readings come from the simulator or from a bag."""
        return self.vehicle in ("simulator", "replay")

    @property
    def name(self) -> str:
        """What marks this run's messages. No id makes a playback's name that of a live run."""
        return f"{'playback' if self.playback else 'live'}-{self.run_id}"


GROUPS: tuple[type[SettingsGroup], ...] = (
    Settings,
    InputSettings,
    RunSettings,
    FlightSettings,
    SimulationSettings,
)


def gather(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The values in `params_file`, overridden by `parameters`, all checked."""
    file = parameters.get("params_file")
    values = (read_settings_file(Path(file).expanduser()) if file else {}) | dict(parameters)
    refuse_unknown(values, [name for group in GROUPS for name in group.model_fields])
    for group in GROUPS:
        group.pick(values)
    if (vehicle := values.get("vehicle")) in REAL_VEHICLES:
        missing = [name for name in ("area", "altitude", "unit") if values.get(name) is None]
        if missing:
            raise InputError(
                f"vehicle {vehicle} needs {' and '.join(missing)} to be set explicitly; "
                f"start from config/{vehicle}.yaml and pass it as params_file"
            )
    return values


def parameter_value(value: Any) -> Any:
    """A setting's value as a ROS parameter can hold it: polygons within a list become text."""
    if not isinstance(value, list | tuple):
        return value
    if any(isinstance(item, list | tuple) for item in value):
        return [" ".join(map(str, item)) for item in value]
    return list(value) or None


def area_of(settings: Settings) -> tuple[float, float, float, float]:
    if settings.area is None:
        raise InputError("a search needs an area: x min, x max, y min, y max")
    return settings.area
