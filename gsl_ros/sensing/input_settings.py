"""What the gas, pose and wind inputs mean: the same for live topics, bags and tables."""

from typing import Literal

from gsl_ros.sensing.wind import BODY_FRAMES, Convention, Frame
from gsl_ros.settings_group import SettingsGroup, setting


class InputSettings(SettingsGroup):
    """A field is a dotted path into a message, such as `sensors[0].raw`."""

    gas_topic: str = setting("gas", "Topic of the gas readings")
    pose_topic: str = setting("pose", "Topic of the vehicle's pose")
    wind_topic: str = setting("wind", "Topic of the wind")
    fix_topic: str = setting("fix", "Topic of the latitude and longitude")
    gas_field: str | None = setting(
        None, "Field of the reading. Default: data, raw or concentration"
    )
    pose_field: str | None = setting(
        None, "Field of the pose or point. Default: as in the standard messages"
    )
    wind_field: str | None = setting(
        None,
        "Field of the wind vector, or two fields as 'a,b': components, or with wind_convention "
        "speed and direction. Default: as in the standard messages and olfaction_msgs",
    )
    frame_id: str = setting("map", "The east-north-up frame of poses and results", min_length=1)
    stamps: Literal["header", "arrival"] = setting(
        "header", "Time of a message. One without a stamp always takes its time of arrival"
    )

    wind_frame: Frame | None = setting(
        None,
        "Axes of the measured wind: east-north, north-east, or on the vehicle forward-left, "
        "forward-right, right-forward. Default: enu",
    )
    wind_vector: Literal["towards", "from"] = setting(
        "towards", "Whether wind components point where the air goes, or where it comes from"
    )
    wind_convention: Convention | None = setting(
        None,
        "What a wind direction means: where the air comes from or goes, clockwise from north or "
        "counter-clockwise from east (on the vehicle: from the nose). Weather data is from_cw",
    )
    wind_angle_unit: Literal["deg", "rad"] | None = setting(None, "Unit of a wind direction")

    inlet_offset_m: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0), "Where air is drawn: forward, left and up from the pose", "m"
    )
    ground_level_m: float | None = setting(
        None, "What z or altitude reads on the ground. Default: 0", "m", ge=-1000, le=9000
    )
    max_pose_gap_s: float = setting(
        2.0, "Readings within a longer gap between poses are dropped", "s", gt=0, le=3600
    )
    max_wind_age_s: float = setting(
        10.0, "An older wind is not paired with a reading", "s", gt=0, le=86400
    )

    @property
    def wind_on_vehicle(self) -> bool:
        """Whether the anemometer turns and moves with the vehicle."""
        return self.wind_frame in BODY_FRAMES
