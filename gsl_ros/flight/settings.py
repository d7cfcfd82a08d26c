"""The settings of a real vehicle and of its journal."""

from gsl_ros.errors import InputError
from gsl_ros.settings import Settings
from gsl_ros.settings_group import SettingsGroup, setting


class FlightSettings(SettingsGroup):
    """What the setpoint streamer, the preflight check and the journal are told."""

    mavros_ns: str = setting("/mavros", "Namespace of MAVROS's topics", pattern=r"^/?\w+(/\w+)*$")
    min_height_m: float = setting(
        1.0, "Height floor: no search is flown or taken over below it", "m", ge=0.3, le=120
    )
    climb_speed_m_s: float = setting(1.0, "Speed limit up and down", "m/s", ge=0.1, le=5)
    min_battery: float = setting(
        0.25, "Hold when the battery's charge falls below this fraction", ge=0, le=0.9
    )
    stale_pose_s: float = setting(1.0, "Hold when the pose is this old", "s", ge=0.1, le=30)
    stale_sensor_s: float = setting(
        3.0, "Hold when gas or wind has been silent this long", "s", ge=0.5, le=600
    )
    stale_planner_s: float = setting(
        3.0, "Hold when the planner has been silent this long", "s", ge=1.5, le=60
    )

    journal: bool = setting(True, "Keep a crash-safe journal of every live sample")
    journal_dir: str = setting("~/gsl_journals", "Folder for journals; each search gets a new file")
    resume: str | None = setting(None, "Go on from this journal, or from the 'latest' one")


def require_flyable(vehicle: str | None, settings: Settings, flight: FlightSettings) -> None:
    """Refuse an altitude below the floor, and a fence that is invalid."""
    from gsl_ros.planning.fence import Fence

    if vehicle == "mavros" and settings.altitude < flight.min_height_m:
        raise InputError(
            f"altitude {settings.altitude:g} m is below min_height_m {flight.min_height_m:g} m"
        )
    if settings.fence_coordinates == "local" or settings.origin is not None:
        Fence(settings)
