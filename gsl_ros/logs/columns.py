"""What a column holds and in which unit, by its name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gsl_ros.errors import InputError
from gsl_ros.sensing.units import GASES

# Each role's names, best first, without case, spaces or punctuation.
_NAMES = {
    "time": "timeutc utctime timestamputc datetimeutc epochtime unixtime timestamp datetime time "
    "yearmonthdayhourminutesecond utc epoch stamp gpstime timeloc timelocal localtime "
    "elapsedtime elapsed seconds date t",
    "x": "x east easting positionx posx",
    "y": "y north northing positiony posy",
    "z": "z agl heightagl altitudeagl altagl heightaboveground positionz posz",
    "latitude": "latitude lat gpslatitude gpslat gpsabslat",
    "longitude": "longitude lon long lng gpslongitude gpslon gpsabslong",
    "altitude": "height altitude alt altitudemsl altmsl altitudeasl gpsaltitude gpsalt elevation",
    "heading": "heading yaw",
    "wind_u": "windu uwind windeast windx uu u",
    "wind_v": "windv vwind windnorth windy vv v",
    "wind_speed": "windspeed windspd wspd ws",
    "wind_direction": "winddirection winddir wdir wd",
    "gas": "concentration conc gasconcentration gas reading",
}
NAMES = {role: names.split() for role, names in _NAMES.items()}
SPECIES = {
    spelling: formula
    for formula, (name, _) in GASES.items()
    for spelling in (formula.lower(), name.replace(" ", ""))
}


def _spellings(factors: dict[str, float]) -> dict[str, float]:
    return {name: factor for names, factor in factors.items() for name in names.split()}


# What a unit is in s, m or m/s.
DURATIONS = _spellings(
    {"s sec secs seconds": 1.0, "ms msec millis millisecond milliseconds": 1e-3, "us μs": 1e-6}
    | {"ns": 1e-9, "min minutes": 60.0, "h hours": 3600.0, "d days": 86400.0}
)
LENGTHS = _spellings(
    {"m metres meters magl masl": 1.0, "ft feet": 0.3048, "cm": 0.01, "mm": 0.001, "km": 1000.0}
)
SPEEDS = _spellings(
    {"mps ms ms1 msec": 1.0, "kmh kph kmhr kmh1": 1 / 3.6, "kt kts kn knots": 1852 / 3600}
    | {"mph": 0.44704, "cms": 0.01, "fts fps": 0.3048}
)
ANGLES = {"deg": "deg", "degree": "deg", "degrees": "deg", "rad": "rad", "radians": "rad"}
_GAS_UNITS = "ppm ppmv ppb ppbv ppt mgm3 gm3 ugm3 μgm3 ppmm ppmxm ohm ohms kohm v mv volt volts lel"
_UNITS = {*DURATIONS, *LENGTHS, *SPEEDS, *ANGLES, *_GAS_UNITS.split()}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower().replace("°", " deg"))


def plain(text: str) -> str:
    """The text without case, spaces or punctuation."""
    return "".join(_words(text))


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    """As the file has it."""
    stem: str
    """The plain title without its unit."""
    unit: str
    species: str | None
    """The gas that the title begins with."""

    @classmethod
    def parse(cls, index: int, title: str, unit_below: str = "") -> "Column":
        """Split `CH4 (ppm)` or `wind_u_mps`. `unit_below` is its cell in a row of units."""
        title = title.strip()
        name, unit = unicodedata.normalize("NFKC", title[:200]), ""
        if bracketed := re.fullmatch(r"(.+?)[(\[]([^(\[]*)[)\]]", name):
            name, unit = bracketed.groups()
        words = _words(name)
        for count in (3, 2, 1):
            tail = words[-count:]
            suffixed = len(words) > count and "".join(tail) in _UNITS and words != ["wind", "v"]
            if suffixed and not unit:
                words, unit = words[:-count], "/".join(tail).replace("ppm/m", "ppm·m")
        if words in (["ppm"], ["ppb"]):
            words, unit = ["concentration"], words[0]
        stem = "".join(words)
        species = SPECIES.get(stem) or SPECIES.get("".join(words[:1]))
        return cls(index, title, stem, (unit or unit_below).strip("()[] -"), species)

    def factor(self, units: dict[str, float]) -> float:
        """What 1 is in SI, which a column without a unit is already in."""
        if self.unit and plain(self.unit) not in units:
            raise InputError(f"column '{self.title}' is in '{self.unit}', which is not understood")
        return units.get(plain(self.unit), 1.0)


def recognised(titles: Iterable[str], asked: Iterable[str]) -> int:
    """How many of a row's cells name a column of use."""
    known = {*map(plain, asked), *SPECIES, *(name for names in NAMES.values() for name in names)}
    return sum(
        plain(title) in known or Column.parse(0, title).stem in known for title in set(titles)
    )


def _only(found: list[Column], role: str) -> Column:
    if len(found) > 1:
        titles = " and ".join(f"'{column.title}'" for column in found[:5])
        option = role.replace("_", "-")
        raise InputError(f"columns {titles} could each be the {role}; set --{option}-column")
    return found[0]


def named(columns: Sequence[Column], role: str, names: Iterable[str]) -> Column | None:
    """The column that the user named, with or without its unit, in any letter case."""
    for name in names:
        for found in (
            [column for column in columns if column.title == name],
            [column for column in columns if plain(column.title) == plain(name)],
            [column for column in columns if column.stem == plain(name)],
        ):
            if found:
                return _only(found, role)
    return None


def by_name(columns: Sequence[Column], role: str) -> Column | None:
    """The column with the best of the role's usual names."""
    for name in NAMES[role]:
        found = [column for column in columns if column.stem == name]
        if name == "t":  # a capital T is a temperature
            found = [c for c in found if c.title == "t" or plain(c.unit) in DURATIONS]
        if role == "time":  # such as `Time (UTC)` beside `Time (local)`
            found = [column for column in found if plain(column.unit) == "utc"] or found
        if found:
            return _only(found, role)
    return None


def gas_column(columns: Sequence[Column], gas: str | None) -> Column | None:
    """The column named after the gas, or as a concentration, or the only one named after a gas."""
    species = [column for column in columns if column.species]
    ours = [column for column in species if column.species == gas]
    if exact := [column for column in ours if column.stem in SPECIES]:
        return _only(exact, "gas")
    if general := by_name(columns, "gas"):
        return general
    if gas is None:
        ours = [column for column in species if column.species != "NO"]  # `No.` counts rows
        if len(gases := sorted({str(column.species) for column in ours})) > 1:
            raise InputError(f"there are columns of {' and '.join(gases)}; choose one with --gas")
        return gas_column(columns, gases[0]) if gases else None
    return _only(ours, "gas") if ours else None


def date_beside(columns: Sequence[Column], time: Column) -> Column | None:
    """The date that goes with a time of day: `Date_UTC` with `Time_UTC`, or else `Date`."""
    for name in (time.stem.replace("time", "date"), "date"):
        found = [column for column in columns if column.stem == name and column != time]
        found = [column for column in found if column.unit == time.unit] or found
        if found:
            return _only(found, "date")
    return None
