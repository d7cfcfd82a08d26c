"""How to read tables, where their headers do not settle it."""

from typing import Any, Literal

from gsl_ros.settings_group import SettingsGroup, setting


def _column(holds: str) -> Any:
    return setting(None, f"Column of {holds}")


class LogOptions(SettingsGroup):
    time_column: tuple[str, ...] = setting(
        (), "Column of the time; several names where files differ", max_length=20
    )
    date_column: str | None = _column("the date, if it is apart from the time")
    gas_column: str | None = _column("the gas reading")
    x_column: str | None = _column("the distance east")
    y_column: str | None = _column("the distance north")
    z_column: str | None = _column("the height above ground")
    latitude_column: str | None = _column("the latitude, in decimal degrees")
    longitude_column: str | None = _column("the longitude, in decimal degrees")
    altitude_column: str | None = _column("the altitude, which reads ground_level_m on the ground")
    heading_column: str | None = _column("the vehicle's heading")
    wind_u_column: str | None = _column("the wind along the first axis of wind_frame")
    wind_v_column: str | None = _column("the wind along the second axis of wind_frame")
    wind_speed_column: str | None = _column("the wind speed")
    wind_direction_column: str | None = _column("the wind direction")

    heading_convention: Literal["cw_deg", "cw_rad", "ccw_deg", "ccw_rad"] | None = setting(
        None, "Heading clockwise from north, or counter-clockwise from east, and its unit"
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = setting(
        None, "Order of day, month and year in a date such as 01/02/2024"
    )
    time_unit: Literal["s", "ms", "us", "ns", "min", "h", "d"] | None = setting(
        None, "Unit of a numeric time whose header gives none"
    )
    clock_offsets_s: tuple[float, ...] = setting(
        (), "Added to the times of each table, in the order of the files", "s", max_length=1000
    )
    missing_values: tuple[float, ...] = setting(
        (), "Numbers that mark a missing value, besides -999, -9999 and the like", max_length=100
    )
    msg_files: tuple[str, ...] = setting(
        (), "The .msg files of custom types that a bag does not define", max_length=100
    )
