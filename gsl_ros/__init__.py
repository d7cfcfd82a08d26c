"""Find a gas leak from readings tagged with pose."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gsl_ros.errors import InputError
    from gsl_ros.inference.estimate import Estimate
    from gsl_ros.planning.waypoint import Waypoint
    from gsl_ros.search import Search, locate

__version__ = "0.1.0"
__all__ = ["Estimate", "InputError", "Search", "Waypoint", "locate"]

_HOMES = {
    "Estimate": "inference.estimate",
    "InputError": "errors",
    "Search": "search",
    "Waypoint": "planning.waypoint",
    "locate": "search",
}


def __getattr__(name: str) -> Any:
    """Import the public names on first use, so that `--help` and the streamer start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'gsl_ros' has no attribute {name!r}")
    return getattr(import_module(f"gsl_ros.{_HOMES[name]}"), name)
