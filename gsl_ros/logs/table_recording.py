"""Gas, position and wind out of one table."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.errors import InputError
from gsl_ros.logs import columns
from gsl_ros.logs.columns import ANGLES, LENGTHS, SPEEDS, Column, plain
from gsl_ros.logs.options import LogOptions
from gsl_ros.logs.recording import Recording
from gsl_ros.logs.table import MISSING_MARKS, Table
from gsl_ros.logs.times import read_times
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.units import spell_unit
from gsl_ros.sensing.wind import from_components, from_direction

_REMEDIES = {
    "gas": "name it with --gas-column",
    "position": "add a track's file, or set --x-column and --y-column, or --latitude-column and "
    "--longitude-column",
    "wind": "add a wind file, set --wind-u-column and --wind-v-column, or --wind-speed-column and "
    "--wind-direction-column, or give the mean with --wind",
}
# Naming a column of one way to give a quantity rules out the other way.
_RIVALS = (
    (("x", "y"), ("latitude", "longitude")),
    (("z",), ("altitude",)),
    (("wind_u", "wind_v"), ("wind_speed", "wind_direction")),
)


def asked_columns(options: LogOptions) -> dict[str, tuple[str, ...]]:
    """The names that the user gave, by role."""
    return {
        name.removesuffix("_column"): (value,) if isinstance(value, str) else value
        for name, value in options
        if name.endswith("_column") and value
    }


class TableReader:
    """Chooses a table's columns on opening, and reads them in `read`."""

    def __init__(
        self, path: Path, gas: str | None, inputs: InputSettings, options: LogOptions
    ) -> None:
        self._inputs, self._options = inputs, options
        asked = asked_columns(options)
        self._table = table = Table(path, [name for names in asked.values() for name in names])
        self.contents = f"columns {table.titles}"
        self._recording = Recording(path.name, self.contents)
        self._missing = [*MISSING_MARKS, *options.missing_values]
        with suppress(ValueError):
            mark = table.stated("(?:invalid|missing|no|fill)[ _]?(?:data|values?)?")
            self._missing.append(float(mark or ""))
        self.columns = self._choose(asked, gas)

    def _choose(self, asked: dict[str, tuple[str, ...]], gas: str | None) -> dict[str, Column]:
        found = self._table.columns
        chosen = {role: columns.named(found, role, names) for role, names in asked.items()}
        self.named = {role for role in chosen if chosen[role]}
        free = [column for column in found if column not in chosen.values()]
        ruled_out = {"gas", *asked} - {"time"}
        for one, other in _RIVALS:
            if any(role in asked for role in one + other):
                ruled_out.update(set(other if any(role in asked for role in one) else one))
        if not (self._inputs.wind_on_vehicle or any(self._inputs.inlet_offset_m[:2])):
            ruled_out.add("heading")
        for role in columns.NAMES:
            if role not in ruled_out and not chosen.get(role):
                chosen[role] = columns.by_name(free, role)
        if "gas" not in asked:
            try:
                chosen["gas"] = columns.gas_column(free, gas)
            except InputError as error:  # told together with whatever else the log lacks
                self._recording.lacks["gas"] = str(error)
        if (time := chosen.get("time")) and not chosen.get("date"):
            chosen["date"] = columns.date_beside(free, time)
        return {role: column for role, column in chosen.items() if column}

    def read(self, alone: bool, clock_offset_s: float) -> Recording:
        """`alone` says that no other file will be joined to this one."""
        recording, table = self._recording, self._table
        if self.columns:
            table.load(self.columns.values())
        parts = {"gas": self._gas(), "position": self._position(), "wind": self._wind()}
        values = {kind: part for kind, part in parts.items() if part is not None}
        whole = {kind: np.isfinite(part[:, :2].sum(axis=1)) for kind, part in values.items()}
        for kind, remedy in _REMEDIES.items():
            if kind in values and not whole[kind].any():
                del values[kind]
                remedy = f"there are no values in {recording.sources[kind]}; {remedy}"
            recording.lacks.setdefault(kind, remedy)
        if values:
            times = self._times(len(next(iter(values.values()))), alone) + clock_offset_s
            self._gather(times, values, whole)
        return recording

    def _times(self, rows: int, alone: bool) -> Array:
        if time := self.columns.get("time"):
            times = read_times(self._table, time, self.columns.get("date"), self._options, alone)
            if np.isfinite(times).any():
                return times
        else:
            self._recording.warnings.append(
                f"{self._recording.name} has no column known as the time, so its readings are "
                "taken as averages; if it has one, set --time-column"
            )
        self._recording.timed = False
        return np.arange(rows, dtype=float)

    def _gather(self, times: Array, values: dict[str, Array], whole: dict[str, Array]) -> None:
        """Give each quantity the rows in which it was measured."""
        recording, timed = self._recording, np.isfinite(times)
        read = whole["gas"] & timed if "gas" in values else np.zeros(len(times), bool)
        if "gas" in values:
            recording.counts += Counter(
                {
                    "row without a reading, skipped": int(np.sum(~whole["gas"])),
                    "no time, dropped": int(np.sum(whole["gas"] & ~timed)),
                }
            )
        # Rows that share a time, as those of fixed sensors do, borrow nothing from each other.
        apart = not recording.timed or len(np.unique(times[read])) < read.sum()
        for kind, part in values.items():
            own = apart and read.any() and (whole[kind][read].mean() > 0.5 or not recording.timed)
            if kind == "position" and not own:
                part = _filled(times, part)
            recording.rows[kind] = np.column_stack([times, part])[
                read if own else whole[kind] & timed
            ]
            if not len(recording.rows[kind]):
                raise InputError(f"no row has both a time and {recording.sources[kind]}")
        if recording.fixes is not None:
            recording.fixes = np.column_stack([times, recording.fixes])

    def _has(self, *roles: str) -> bool:
        return all(role in self.columns for role in roles)

    def _numbers(self, kind: str, role: str, units: dict[str, float] | None = None) -> Array:
        column, sources = self.columns[role], self._recording.sources
        sources[kind] = ", ".join(filter(None, [sources.get(kind), f"'{column.title}'"]))
        values = self._table.numbers(column, self._missing)
        return values if units is None else values * column.factor(units)

    def _gas(self) -> Array | None:
        if not self._has("gas"):
            return None
        column, declared = self.columns["gas"], self._recording.declared
        if column.species:
            declared["gas"] = column.species
        if unit := column.unit or self._table.stated("units?"):
            try:
                declared["unit"] = spell_unit(unit)
            except InputError as error:
                if column.unit or "unknown unit" not in str(error):
                    raise InputError(f"column '{column.title}': {error}") from None
        return self._numbers("gas", "gas")[:, None]

    def _position(self) -> Array | None:
        recording = self._recording
        if self._has("x", "y"):
            place = np.column_stack([self._numbers("position", axis, LENGTHS) for axis in "xy"])
            if self._has("latitude", "longitude"):
                recording.fixes = self._degrees()
        elif self._has("latitude", "longitude"):
            place, recording.geographic = self._degrees(), True
        else:
            return None
        height: Array = np.full(len(place), np.nan)
        yaw = height.copy()
        if role := next(filter(self._has, ("z", "altitude")), None):
            height = self._numbers("position", role, LENGTHS)
            recording.absolute_altitude = role == "altitude"
        if self._has("heading"):
            convention = self._options.heading_convention
            if convention is None:
                raise InputError(
                    f"the meaning of '{self.columns['heading'].title}' is not known; set "
                    "--heading-convention: cw_deg for a compass, or ccw_rad for a yaw in ROS"
                )
            yaw = self._numbers("position", "heading")
            yaw = np.radians(yaw) if convention.endswith("deg") else yaw
            yaw = np.pi / 2 - yaw if convention.startswith("cw") else yaw
        return np.column_stack([place, height, yaw])

    def _degrees(self) -> Array:
        roles = ("latitude", "longitude")
        place = np.column_stack([self._numbers("position", role) for role in roles])
        place[(place == 0).all(axis=1)] = np.nan  # what a receiver writes until it has a fix
        if (wild := (np.abs(place) > (90, 360)).any(axis=1)).any():
            raise InputError(f"{place[wild][0].tolist()} is not a place in decimal degrees")
        return place

    def _wind(self) -> Array | None:
        inputs = self._inputs
        polar = self._has("wind_speed", "wind_direction")
        if self._has("wind_u", "wind_v") and not (polar and inputs.wind_convention):
            u, v = (self._numbers("wind", role, SPEEDS) for role in ("wind_u", "wind_v"))
            return np.column_stack(from_components(u, v, inputs.wind_frame, inputs.wind_vector))
        if not polar:
            return None
        speed = self._numbers("wind", "wind_speed", SPEEDS)
        direction = self._numbers("wind", "wind_direction")
        title = self.columns["wind_direction"].title
        unit = ANGLES.get(plain(self.columns["wind_direction"].unit), inputs.wind_angle_unit)
        if inputs.wind_angle_unit not in (None, unit):
            raise InputError(f"'{title}' is in {unit}, but wind_angle_unit says otherwise")
        if unit == "rad" and np.sum(np.abs(direction) > 7) > np.sum(np.abs(direction) <= 7):
            raise InputError(f"'{title}' is mostly over 2π, so it is not in radians")
        speed[speed < 0] = np.nan
        wind = from_direction(speed, direction, inputs.wind_frame, inputs.wind_convention, unit)
        return np.column_stack(wind)


def _filled(times: Array, position: Array) -> Array:
    """Height and heading, which may be logged at other moments, interpolated to every row."""
    for index in (2, 3):
        values = position[:, index]
        known = np.flatnonzero(np.isfinite(values + times))
        known, blank = known[np.argsort(times[known])], np.isnan(values)
        if len(known):
            track = np.unwrap(values[known]) if index == 3 else values[known]
            values[blank] = np.interp(times[blank], times[known], track, np.nan, np.nan)
    return position
