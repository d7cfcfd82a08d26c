"""A table's time column as seconds: since 1970 in UTC where it has dates.

A time without a zone is taken as it stands, so two such files agree if their clocks did.
"""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
from dateutil import parser

from gsl_ros.arrays import Array
from gsl_ros.errors import InputError
from gsl_ros.logs.columns import DURATIONS, Column, plain
from gsl_ros.logs.options import LogOptions
from gsl_ros.logs.table import Table

DAY_S = 86400.0
_EPOCH = date(1970, 1, 1)
_SPREADSHEET_EPOCH = 25569
_CLOCK = re.compile(
    r"^(?P<date>.*?)[T_, ]*(?<![\d:])(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d(?:[.,]\d+)?))? ?(?:(?P<half>[ap])\.?m\.?)? ?(?:Z|UTC|GMT)? ?"
    r"(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?(?P<year> ?\d{4})?$",
    re.IGNORECASE,
)


def read_times(
    table: Table, time: Column, day: Column | None, options: LogOptions, alone: bool
) -> Array:
    """NaN where a row has none. In a table read `alone`, only differences of time matter."""
    if table.is_numeric(time):
        return _from_numbers(table.numbers(time), time, options.time_unit)
    text = table.text(time)
    if day is not None and text[:1].str.match(r"\d\d?:").all():
        text = (
            table.text(day).str.replace(r"[ T]00:00:00$|\.0$", "", regex=True) + " " + text
        ).dropna()
    if text.str.match(r"\d{4}-\d\d-\d\d[T ]\d\d:").all():
        with suppress(ValueError):
            return table.spread(_from_iso(text))
    return table.spread(_from_text(text, time, options.date_order, alone))


def _from_iso(text: pd.Series) -> pd.Series:
    moments = pd.to_datetime(text, format="ISO8601", utc=True)
    return (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(seconds=1)


def _from_numbers(values: Array, column: Column, declared: str | None) -> Array:
    stated = "s" if column.stem == "seconds" else plain(column.unit)
    if unit := stated if stated in DURATIONS else declared:
        return _scaled(values, unit)
    known = np.unique(values[np.isfinite(values)])
    if len(known) < 2:
        return values
    for unit in ("s", "ms", "us", "ns"):
        if 0.9e9 < np.median(known) * DURATIONS[unit] < 4e9:  # Unix time, from 1998 to 2096
            return _scaled(values, unit)
    step = np.median(np.diff(known))
    if step < 0.002 and 36_000 < known[0] <= known[-1] < 73_000:  # a spreadsheet's days
        return np.round((values - _SPREADSHEET_EPOCH) * DAY_S, 3)
    if 0.002 <= step < 10:
        hhmmss = np.ptp(known) > 100 and known[-1] < 240_000 and (known % 100 < 60).all()
        return (
            values // 10_000 * 3600 + values // 100 % 100 * 60 + values % 100 if hhmmss else values
        )
    raise InputError(f"the unit of the times in '{column.title}' is not known; set --time-unit")


def _scaled(values: Array, unit: str) -> Array:
    factor = DURATIONS[unit]
    return values * factor if factor >= 1 else values / round(1 / factor)


def _from_text(text: pd.Series, column: Column, order: str | None, alone: bool) -> pd.Series:
    parts = text.str[:80].str.extract(_CLOCK)
    if (unread := parts["hour"].isna()).any():
        line = unread.idxmax()
        raise InputError(
            f"line {line} has {text[line]!r:.50} in column '{column.title}', which is not a time "
            "such as 2024-06-26 13:45:40"
        )

    def number(name: str) -> pd.Series:
        return parts[name].fillna("0").str.replace(",", ".").astype(float)

    half = parts["half"].fillna("").str.lower()
    hour = number("hour").where(half == "", number("hour") % 12 + 12 * (half == "p"))
    zone = (60 * number("zone_hour") + number("zone_minute")) * np.where(
        parts["sign"] == "-", -1, 1
    )
    clock = 3600 * hour + 60 * (number("minute") - zone)
    dates = (parts["date"].fillna("") + " " + parts["year"].fillna("")).str.strip()
    if (dates == "").all():
        days = (clock.diff() < -DAY_S / 2).cumsum()
    else:
        days = dates.map(_days(list(dates.unique()), order, alone))
    return days * DAY_S + clock + number("second")


def _days(dates: list[str], order: str | None, alone: bool) -> dict[str, int]:
    """Days since 1970 of each date, if only one order of day, month and year reads them all."""
    readings, unread = [], dates[0]
    if re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", dates[0]):  # with points, the day comes first
        order = order or "dmy"
    for tried in [order] if order else ["dmy", "mdy", "ymd"]:
        days = {text: _day(text, tried) for text in dates}
        if None in days.values():
            unread = next(text for text in dates if days[text] is None)
        else:
            readings.append(np.array(list(days.values())))
    if not readings:
        raise InputError(f"{unread!r:.40} is not a date{f' in the order {order}' if order else ''}")
    spans = [days - days[0] if alone else days for days in readings]
    if any((span != spans[0]).any() for span in spans):
        raise InputError(f"the date '{dates[0]}' can be read in two ways; set --date-order")
    return dict(zip(dates, readings[0].tolist(), strict=True))


def _day(text: str, order: str) -> int | None:
    if re.fullmatch(r"[3-6]\d{4}", text):
        return int(text) - _SPREADSHEET_EPOCH
    numbers = re.findall(r"\d+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text))
    with suppress(ValueError, OverflowError):
        if len(numbers) == 2 and re.search("[A-Za-z]{3}", text):  # the month is a word
            return (parser.parse(text, ignoretz=True).date() - _EPOCH).days
        parts = dict(
            zip(
                "ymd" if numbers and len(numbers[0]) == 4 else order, map(int, numbers), strict=True
            )
        )
        year = parts["y"] + (2000 if parts["y"] < 100 else 0)
        return (date(year, parts["m"], parts["d"]) - _EPOCH).days
    return None
