"""The first stage: raw readings in, numbered samples in SI units out."""

import math
from collections import Counter
from datetime import datetime, timedelta, timezone
from typing import Any

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.errors import InputError
from gsl_ros.sensing.samples import MAX_SAMPLES, SAMPLE, Samples
from gsl_ros.settings import MAX_WIND_M_S, Settings

LOWEST_G_M3 = -2e-3  # a baseline may sit a little below zero; a missing-value mark lies far below
HIGHEST_G_M3 = 7e3  # pure sulfur hexafluoride
MAX_COORDINATE_M = 2e7
MAX_FROM_AREA_M = 1e4
MAX_TIME_S = 1e11  # Unix time in seconds lies below this, and in any finer unit above
CALM_M_S = 0.3
LEAP_S = 10.0
STRAY_S = 86400.0
_STRAY_TIME = "time far from its neighbours, dropped"
_NO_POSITION, _NO_WIND = (math.nan,) * 3, (math.nan,) * 2


class Ingest:
    """Converts the unit, undoes the known sensor delay, and drops and counts absurd readings."""

    def __init__(self, settings: Settings, previous: Samples | None = None) -> None:
        """`previous` are the samples of a search that this one continues."""
        self.counts: Counter[str] = Counter()
        self.position: Array | None = None
        """The latest usable position taken in, whatever its reading was."""
        self._idealised = settings.idealised
        self._unit = settings.unit_in_g_m3()
        self._delay_s = settings.sensor_delay_s
        self._area = np.array(settings.area or (-np.inf, np.inf) * 2)
        self._queued: list[tuple[float, ...]] = []
        self._leap: tuple[float, ...] | None = None  # a reading whose time is yet to be borne out
        self._added_s, self._interval_s = math.nan, math.inf
        self._ready: list[Samples] = []
        self._recent = np.empty((0, 7))  # raw rows, to look back over the delay
        self._number, self._latest_s = 0, -np.inf
        if previous is not None and len(previous):
            self._number = int(previous["number"][-1]) + 1
            self._latest_s = float(previous["time_s"][-1])

    def add(self, time_s: float, position: Any, concentration: float, wind: Any = None) -> None:
        """Take one reading, with the position (x, y, z) and wind (u, v) at that time."""
        try:
            position = _NO_POSITION if position is None else tuple(position)
            x, y, z = (*position[:2], 0) if self._idealised else position
            u, v = _NO_WIND if wind is None else wind
        except (TypeError, ValueError):
            raise InputError("a position is (x, y, z), and a wind is (u, v) or None") from None
        try:
            row = tuple(map(_number, (time_s, x, y, z, concentration, u, v)))
        except (TypeError, ValueError) as error:
            raise InputError(f"a reading must be numbers: {error}") from None
        self._queue(row)

    def _queue(self, row: tuple[float, ...]) -> None:
        """A time that leaps ahead waits for the next: if false, it would outdate the rest."""
        if abs(row[0]) < MAX_TIME_S:
            if leap := self._leap:
                self._leap = None
                if row[0] >= leap[0]:
                    self._queued.append(leap)
                    self._added_s = leap[0]
                else:
                    self.counts[_STRAY_TIME] += 1
            elif row[0] - self._added_s > max(LEAP_S, 10 * self._interval_s):
                self._leap = row
                return
            if row[0] > self._added_s:
                self._interval_s = row[0] - self._added_s
            if not row[0] < self._added_s:
                self._added_s = row[0]
        self._queued.append(row)

    def extend(self, times: Any, positions: Any, concentrations: Any, winds: Any = None) -> None:
        """Take many readings, in any order. `times` may be None; one wind may serve for all."""
        values = _numbers("concentrations", concentrations).reshape(-1)
        if len(values) > MAX_SAMPLES:
            raise InputError(f"{len(values):,} readings are over the limit of {MAX_SAMPLES:,}")
        places = _numbers("positions", positions)
        if self._idealised and places.ndim == 2:
            places = np.pad(places[:, :2], ((0, 0), (0, 1)))
        if isinstance(winds, list | tuple) and len(winds) == len(values):
            winds = [_NO_WIND if wind is None else wind for wind in winds]
        winds = _numbers("winds", _NO_WIND if winds is None else winds)
        times = _numbers("times", np.full(len(values), np.nan) if times is None else times)
        if not len(values):
            return
        if winds.shape == (2,):
            winds = np.broadcast_to(winds, (len(values), 2))
        for name, array, tail in (
            ("positions", places, (3,)),
            ("winds", winds, (2,)),
            ("times", times, ()),
        ):
            if array.shape != (shape := (len(values), *tail)):
                raise InputError(f"{name} must have shape {shape}, not {array.shape}")
        self._flush()
        rows = np.column_stack([times, places, values, winds])[np.argsort(times, kind="stable")]
        rows = rows[~self._count(_STRAY_TIME, _stray(rows[:, 0]))]
        self._accept(rows, timed=bool(np.isfinite(times).any()))

    def take(self) -> Samples:
        """The samples that are new since the last call."""
        self._flush()
        ready, self._ready = self._ready, []
        return np.concatenate(ready) if ready else np.empty(0, SAMPLE)

    def _flush(self) -> None:
        if self._queued:
            queued, self._queued = self._queued, []
            self._accept(np.array(queued), timed=True)

    def _count(self, cause: str, which: Any) -> Array:
        if count := int(np.count_nonzero(which)):
            self.counts[cause] += count
        return which

    def _accept(self, rows: Array, timed: bool) -> None:
        rows = self._drop_absurd(rows, timed)
        if not len(rows):
            return
        speed = np.hypot(*rows[:, 5:].clip(-2 * MAX_WIND_M_S, 2 * MAX_WIND_M_S).T)
        self._count("absurd wind, ignored", speed > MAX_WIND_M_S)
        self._count("calm wind, given little weight", speed < CALM_M_S)
        rows[~(speed <= MAX_WIND_M_S), 5:] = np.nan
        if timed and self._delay_s:
            rows = self._undo_delay(rows)
        samples = np.empty(len(rows), SAMPLE)
        samples["number"] = self._number + np.arange(len(rows))
        samples["time_s"], samples["position"] = rows[:, 0], rows[:, 1:4]
        samples["concentration"], samples["wind"] = rows[:, 4] * self._unit, rows[:, 5:]
        self._number += len(rows)
        self._ready.append(samples)

    def _drop_absurd(self, rows: Array, timed: bool) -> Array:
        placed = (np.abs(rows[:, 1:4]) < MAX_COORDINATE_M).all(axis=1)
        rows = rows[~self._count("no position, dropped", ~placed)]
        outside = np.maximum(self._area[::2] - rows[:, 1:3], rows[:, 1:3] - self._area[1::2])
        far = outside.max(axis=1) > MAX_FROM_AREA_M
        rows = rows[~self._count(f"over {MAX_FROM_AREA_M / 1000:g} km from the area, dropped", far)]
        if len(rows):
            self.position = rows[-1, 1:4].copy()
        rows = rows[~self._count("reading not a number, dropped", ~np.isfinite(rows[:, 4]))]
        rows = rows[
            ~self._count("impossibly high, dropped", rows[:, 4] * self._unit > HIGHEST_G_M3)
        ]
        lowest = -1.0 if self._idealised else LOWEST_G_M3
        rows = rows[~self._count("far below zero, dropped", rows[:, 4] * self._unit < lowest)]
        self._count("a little below zero, kept", rows[:, 4] < 0)
        if timed:
            rows = rows[~self._count("no time, dropped", ~np.isfinite(rows[:, 0]))]
            rows = rows[~self._count("time not in seconds, dropped", abs(rows[:, 0]) >= MAX_TIME_S)]
            latest = np.maximum.accumulate(np.append(self._latest_s, rows[:, 0]))
            self._latest_s = latest[-1]
            rows = rows[~self._count("out of order, dropped", rows[:, 0] < latest[:-1])]
        room = np.arange(len(rows)) < MAX_SAMPLES - self._number
        return rows[~self._count("over the limit of samples, dropped", ~room)]

    def _undo_delay(self, rows: Array) -> Array:
        """Give each reading the position and wind of the moment at which its air was drawn."""
        past = np.concatenate([self._recent, rows])
        first_needed = np.searchsorted(past[:, 0], past[-1, 0] - self._delay_s) - 1
        self._recent = past[max(first_needed, 0) :]
        several_sensors = np.mean(np.diff(past[:, 0], prepend=-np.inf) == 0) > 0.4
        drawn = rows[:, 0] - self._delay_s
        for column in (5, 6) if several_sensors else (1, 2, 3, 5, 6):
            rows[:, column] = np.interp(drawn, past[:, 0], past[:, column])
        return rows[~self._count("drawn before the first position, dropped", drawn < past[0, 0])]


def _stray(times: Array) -> Array:
    """Which of these sorted times are lone glitches: the last or first few, far from all others."""
    known = times[np.abs(times) < MAX_TIME_S]
    if len(known) < 20:
        return np.zeros(len(times), bool)
    few = 1 + len(known) // 1000
    first, last = known[few], known[-1 - few]
    reach = STRAY_S + 10 * (last - first)
    return np.isfinite(times) & ((times < first - reach) | (times > last + reach))


def _number(value: Any) -> float:
    """A missing value is NaN, and a date or duration is seconds. A date with no zone is UTC."""
    if isinstance(value, float):
        return value
    if value is None or value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType"):
        return math.nan
    if isinstance(value, np.datetime64 | np.timedelta64):
        return float(_numbers("times", value))
    if isinstance(value, datetime):
        return value.replace(tzinfo=value.tzinfo or timezone.utc).timestamp()
    if isinstance(value, timedelta):
        return value.total_seconds()
    try:
        return float(value)
    except OverflowError:
        return math.inf


def _numbers(name: str, values: Any) -> Array:
    """`_number` for a whole array."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "M":
            array = array - np.datetime64(0, "s")
        if array.dtype.kind == "m":
            array = array / np.timedelta64(1, "s")
        if array.dtype.kind == "O":
            array = np.vectorize(_number, otypes=[float])(array)
        array = array.astype(float, copy=False)
        return np.where(values.mask, np.nan, array) if np.ma.isMaskedArray(values) else array
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers: {error}") from None
