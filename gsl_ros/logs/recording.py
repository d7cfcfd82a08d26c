"""What one bag or table holds, before its parts are joined by time."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from gsl_ros.arrays import Array


@dataclass
class Recording:
    name: str
    contents: str
    """Its columns or topics, for a message."""
    rows: dict[str, Array] = field(default_factory=dict)
    """`gas`, `position` and `wind`, as `sensing.join` describes them; only those with values."""
    sources: dict[str, str] = field(default_factory=dict)
    """The columns or the topic that each of `rows` came from."""
    lacks: dict[str, str] = field(default_factory=dict)
    """Why one of them is not there, with the remedy."""
    geographic: bool = False
    """Whether positions hold latitude and longitude in place of x and y."""
    absolute_altitude: bool = False
    """Whether z may be above sea level."""
    timed: bool = True
    """Without times, rows carry their numbers instead."""
    fixes: Array | None = None
    """Rows of time, latitude and longitude that go with local positions."""
    declared: dict[str, Any] = field(default_factory=dict)
    """The `gas` and `unit` that it states."""
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
