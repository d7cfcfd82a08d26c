"""Every setting of a search, declared once: type, default, unit, range and meaning."""

import math
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, field_validator, model_validator

from gsl_ros.sensing.units import grams_per_cubic_metre, spell_gas, spell_unit
from gsl_ros.settings_group import SettingsGroup, setting

MAX_AREA_SIDE_M = 5000.0
MAX_POLYGON_VERTICES = 500
MAX_KEEP_OUTS = 50
MAX_WIND_M_S = 75.0
TEXTBOOK_MODELS = ("square_km", "square_km_published")


def _flatten(polygon: Any) -> Any:
    """Accept a polygon as pairs, as a flat list, or as text: ROS parameters cannot nest."""
    if isinstance(polygon, str):
        return polygon.replace(",", " ").split()
    if hasattr(polygon, "tolist"):
        polygon = polygon.tolist()
    if not isinstance(polygon, list | tuple):
        return polygon
    if len(polygon) > 2 * MAX_POLYGON_VERTICES:
        raise ValueError(f"a polygon has at most {MAX_POLYGON_VERTICES} vertices")
    return [n for item in polygon for n in (item if isinstance(item, list | tuple) else [item])]


Polygon = Annotated[tuple[float, ...], BeforeValidator(_flatten)]


class Settings(SettingsGroup):
    """What a search is told. `None` means not given: it is inferred, derived or not needed."""

    area: tuple[float, float, float, float] | None = setting(
        None, "Where the source may be: x min, x max, y min, y max", "m"
    )
    fence: Polygon | None = setting(
        None,
        "Where the vehicle may fly: a box like the area, or a polygon's corners. Default: the area",
        "m",
    )
    keep_out: tuple[Polygon, ...] = setting(
        (), "Polygons never to fly over, each as 'x y, x y, x y'", "m", max_length=MAX_KEEP_OUTS
    )
    keep_out_margin_m: float = setting(2.0, "Distance kept from each keep-out", "m", ge=0, le=100)
    fence_coordinates: Literal["local", "latlon"] = setting(
        "local", "Whether fence and keep-out vertices are x y in metres, or latitude longitude"
    )
    origin: tuple[float, float] | None = setting(
        None, "Latitude and longitude of x = y = 0. Default: from the fix, if any", "deg"
    )
    altitude: float = setting(2.0, "Search height above ground", "m", gt=0, le=120)

    gas: str | None = setting(None, "The gas, such as CH4; needed with ppm and ppb")
    unit: str | None = setting(None, "Unit of the readings: ppm, ppb, mg/m3 or g/m3")
    pressure_kpa: float = setting(101.325, "Air pressure at the site", "kPa", ge=40, le=115)
    temperature_c: float = setting(15.0, "Air temperature at the site", "°C", ge=-60, le=60)
    sensor_delay_s: float = setting(
        0.0, "Known transport delay of the gas sensor, as from tubing", "s", ge=0, le=120
    )
    sensor_response_s: float | None = setting(
        None, "Time constant of the gas sensor. Default: inferred", "s", ge=0, le=60
    )
    saturation: float | None = setting(
        None, "The sensor's highest reading, in its unit. Default: detected", gt=0
    )

    wind: tuple[float, float] | None = setting(
        None, "Mean wind (u, v) that the air moves towards, for readings that bring none", "m/s"
    )
    wind_height_m: float | None = setting(
        None, "Height at which the wind is measured. Default: the altitude", "m", gt=0, le=120
    )
    roughness_m: float | None = setting(
        None, "Roughness length of the ground. Default: inferred", "m", ge=0.001, le=0.5
    )
    obukhov_length_m: float | None = setting(
        None, "Obukhov length, 5 m or more in size; negative is unstable. Default: inferred", "m"
    )
    lateral_spread_deg: float | None = setting(
        None, "Spread of wind direction within a reading. Default: inferred", "deg", ge=1, le=60
    )

    model: str = setting(
        "surface_layer", "surface_layer, isotropic, square_km, or the path of a model file"
    )
    planner: Literal["information", "hover_and_sample", "sweep"] = setting(
        "information", "How waypoints are chosen; hover_and_sample defaults to the isotropic model"
    )
    step_m: float = setting(4.0, "Distance between waypoints", "m", ge=0.5, le=100)
    speed_m_s: float = setting(2.0, "Speed limit between waypoints", "m/s", ge=0.1, le=10)
    target_radius_m: float = setting(
        2.0, "Stop once the 90% region is this small; 0 never stops for it", "m", ge=0, le=1000
    )
    min_rate_g_s: float = setting(0.1, "The smallest leak worth finding", "g/s", ge=1e-6, le=1e4)
    max_time_s: float = setting(1200.0, "Time budget of the search", "s", gt=0, le=86400)
    seed: int = setting(0, "Seed of every random draw", ge=0, le=2**63 - 1)

    @field_validator("area")
    @classmethod
    def _check_area(cls, area: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if area is not None:
            sides = area[1] - area[0], area[3] - area[2]
            if min(sides) <= 0:
                raise ValueError("the area is empty; give x min < x max, then y min < y max")
            if max(sides) > MAX_AREA_SIDE_M:
                raise ValueError(f"a side is over the limit of {MAX_AREA_SIDE_M:.0f} m")
        return area

    @field_validator("unit")
    @classmethod
    def _check_unit(cls, unit: str | None) -> str | None:
        return None if unit is None else spell_unit(unit)

    @field_validator("gas")
    @classmethod
    def _check_gas(cls, gas: str | None) -> str | None:
        return None if gas is None else spell_gas(gas)

    @field_validator("obukhov_length_m")
    @classmethod
    def _check_stability(cls, length: float | None) -> float | None:
        if length is not None and abs(length) < 5:
            raise ValueError("similarity theory needs at least 5 m, of either sign")
        return length

    @field_validator("wind")
    @classmethod
    def _check_wind(cls, wind: tuple[float, float] | None) -> tuple[float, float] | None:
        if wind is not None and math.hypot(*wind) > MAX_WIND_M_S:
            raise ValueError(f"give u and v in m/s, at most {MAX_WIND_M_S:.0f} in all")
        return wind

    @field_validator("origin")
    @classmethod
    def _check_origin(cls, origin: tuple[float, float] | None) -> tuple[float, float] | None:
        if origin is not None and (abs(origin[0]) > 90 or abs(origin[1]) > 180):
            raise ValueError("give latitude within ±90, then longitude within ±180")
        return origin

    @model_validator(mode="before")
    @classmethod
    def _use_the_papers_model(cls, values: dict[str, Any]) -> dict[str, Any]:
        published = values.get("planner") == "hover_and_sample"
        return {"model": "isotropic"} | values if published else values

    @model_validator(mode="after")
    def _check_conversion(self) -> "Settings":
        if self.unit is not None:
            grams_per_cubic_metre(self.unit, self.gas, self.pressure_kpa, self.temperature_c)
        return self

    @property
    def idealised(self) -> bool:
        """Whether the model is a textbook problem, with its own area, wind and unit."""
        if self.model in ("surface_layer", "isotropic"):
            return False
        from gsl_ros.dispersion.loading import load_model

        return self.model in TEXTBOOK_MODELS or bool(load_model(self).info.idealised_area)

    def unit_in_g_m3(self) -> float:
        """What a reading of 1 is in g/m³. A textbook problem's readings are left as they are."""
        if self.idealised:
            return 1.0
        return grams_per_cubic_metre(self.unit, self.gas, self.pressure_kpa, self.temperature_c)
