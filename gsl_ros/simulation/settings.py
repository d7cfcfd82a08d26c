"""The simulator's settings. What is not given is drawn from the seed."""

from typing import Literal

from pydantic import field_validator

from gsl_ros.settings_group import SettingsGroup, setting


class SimulationSettings(SettingsGroup):
    """The truth of a simulated search. The search itself never sees it."""

    sim_seed: int | None = setting(
        None, "Seed of the simulated world. Default: the search's seed", ge=0, le=2**63 - 1
    )
    sim_source: tuple[float, float, float] | None = setting(
        None, "The leak's x, y and height. Default: anywhere in the area, 0.5–1.5 m high", "m"
    )
    sim_rate_g_s: float | None = setting(
        None, "The leak's rate; 0 for no leak. Default: 0.3–5", "g/s", ge=0, le=1e4
    )
    sim_wind: tuple[float, float] | None = setting(
        None, "Wind (u, v) at the search altitude. Default: 2–5 m/s from any side", "m/s"
    )
    sim_meander_deg: float | None = setting(
        None, "Standard deviation of the wind's direction. Default: 10–25", "deg", ge=0, le=45
    )
    sim_start: tuple[float, float] | None = setting(
        None, "Where the vehicle starts. Default: just inside a corner of the area", "m"
    )
    sim_reading_hz: float = setting(5.0, "Rate of readings", "Hz", ge=0.1, le=200)
    sim_lag_s: float | None = setting(
        None, "The gas sensor's response time plus its delay. Default: 0.5–2", "s", ge=0, le=60
    )
    sim_noise_mg_m3: float | None = setting(
        None, "The gas sensor's additive noise. Default: 0.01–0.5", "mg/m³", ge=0, le=1e6
    )
    sim_background_mg_m3: float | None = setting(
        None, "Gas in clean air. Default: 0–2", "mg/m³", ge=0, le=1e6
    )
    sim_saturation_mg_m3: float | None = setting(
        None, "The gas sensor's highest reading. Default: no limit", "mg/m³", gt=0
    )
    sim_fault: Literal["none", "dead", "stuck"] = setting(
        "none", "A dead gas sensor reads 0; a stuck one repeats its last reading"
    )
    sim_fault_time_s: float = setting(0.0, "When the fault begins", "s", ge=0)
    sim_anemometer: bool = setting(True, "Whether the vehicle measures the wind")

    @field_validator("sim_source")
    @classmethod
    def _check_source(cls, source: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if source is not None and source[2] < 0:
            raise ValueError("the source is below the ground")
        return source

    @field_validator("sim_wind")
    @classmethod
    def _check_wind(cls, wind: tuple[float, float] | None) -> tuple[float, float] | None:
        if wind is not None and not 0.5 <= abs(complex(*wind)) <= 30:
            raise ValueError("the simulator needs a speed of 0.5 to 30 m/s")
        return wind
