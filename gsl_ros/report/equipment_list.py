"""A list of equipment, from a table or from GeoJSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from gsl_ros.arrays import Array
from gsl_ros.errors import InputError
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.report.equipment import Item

MAX_BYTES = 20_000_000
MAX_ITEMS = 10_000
MAX_VERTICES = 200_000
MAX_RADIUS_M = 1000.0
MAX_RANGE_M = 20_000.0
"""Some item must be this near the origin, or the coordinates are taken to be wrong."""
DEFAULT_RADIUS_M = 1.0
"""Of an item that is given as a point or a line."""
_NAMES = ("name", "equipmentname", "equipment", "tag", "equipmentid", "label", "item", "id")

_Listing = tuple[list[str], Array, Array, bool]
"""Names, shapely geometries, radii (0 or NaN where not given), and whether they are in degrees."""


def read_equipment(path: str | Path, origin: tuple[float, float] | None) -> list[Item]:
    """The items in local metres. `origin` is the latitude and longitude of x = y = 0, if known."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES:,} bytes")
        is_json = path.suffix.lower() in (".geojson", ".json")
        names, shapes, radii, in_degrees = _geojson(path) if is_json else _table(path, origin)
        if (wild := (radii < 0) | (radii > MAX_RADIUS_M)).any():
            raise InputError(
                f"the radius of '{names[wild.argmax()]}' is not 0 to {MAX_RADIUS_M:g} m"
            )
        if in_degrees:
            shapes = _to_local(shapes, origin)
        elif not np.abs(shapely.get_coordinates(shapes)).max() < 1e8:
            raise InputError("its x and y are too large to be metres")
    except (InputError, OSError) as error:
        raise InputError(f"cannot use the equipment list {path}: {error}") from None
    shapes = shapely.make_valid(shapes)
    usual = np.where(shapely.area(shapes) > 0.01, 0, DEFAULT_RADIUS_M)
    radii = np.where(radii > 0, np.maximum(radii, 0.05), usual)
    return list(map(Item, names, shapely.buffer(shapes, radii, quad_segs=4)))


def _check_count(count: int) -> None:
    if not 0 < count <= MAX_ITEMS:
        raise InputError(f"it has {count:,} items; a list holds 1 to {MAX_ITEMS:,}")


def _table(path: Path, origin: tuple[float, float] | None) -> _Listing:
    from gsl_ros.logs.columns import LENGTHS, by_name, named
    from gsl_ros.logs.table import MISSING_MARKS, Table

    table = Table(path, _NAMES)
    first, second = (by_name(table.columns, role) for role in ("longitude", "latitude"))
    x, y = (by_name(table.columns, role) for role in "xy")
    in_degrees = bool(first and second) and (origin is not None or not (x and y))
    if not in_degrees:
        first, second = x, y
    name = named(table.columns, "name", _NAMES)
    if not (name and first and second):
        raise InputError(
            f"it needs a name with x and y, or latitude and longitude; it has {table.titles}"
        )
    radius = named(table.columns, "radius", ["radius"])
    table.load([name, first, second, *filter(None, [radius])], labels=[name])
    labels = table.labels(name)
    _check_count(len(labels))
    places = np.column_stack(
        [
            table.numbers(column, MISSING_MARKS) * (1 if in_degrees else column.factor(LENGTHS))
            for column in (first, second)
        ]
    )
    if (unplaced := np.isnan(places).any(axis=1)).any():
        raise InputError(f"line {labels.index[unplaced.argmax()]} has no position")
    radii = table.numbers(radius) * radius.factor(LENGTHS) if radius else np.zeros(len(places))
    names = [label or f"Line {line}" for line, label in labels.items()]
    return names, np.asarray(shapely.points(places)), radii, in_degrees


def _geojson(path: Path) -> _Listing:
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not JSON: {error}") from None
    features: Any = document.get("features", [document]) if isinstance(document, dict) else None
    if not isinstance(features, list):
        raise InputError("it is not a GeoJSON feature or feature collection")
    _check_count(len(features))
    names, shapes, radii = [], [], []
    for number, feature in enumerate(features, 1):
        try:
            given = {"id": feature.get("id")} | (feature.get("properties") or {})
            given = {key.lower().replace("_", ""): value for key, value in given.items()}
            labels = (str(given[key]) for key in _NAMES if given.get(key) not in (None, ""))
            names.append(next(labels, f"Feature {number}"))
            radii.append(float(given.get("radiusm") or 0))
            shapes.append(shapely.force_2d(shape(feature["geometry"])))
            if shapes[-1].is_empty:
                raise ValueError("empty")
        except (AttributeError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError):
            raise InputError(f"feature {number} has no valid geometry, or a bad radius_m") from None
    if shapely.get_num_coordinates(shapes).sum() > MAX_VERTICES:
        raise InputError(f"it is over the limit of {MAX_VERTICES:,} vertices")
    return names, np.array(shapes), np.array(radii), True


def _to_local(shapes: Array, origin: tuple[float, float] | None) -> Array:
    if origin is None:
        raise InputError(
            "it is in latitude and longitude, but the readings are not; "
            "give the origin setting, or a table with x and y in metres"
        )
    frame = LocalFrame(*origin)
    if (np.abs(shapely.get_coordinates(shapes)) <= (360, 90)).all():
        local = shapely.transform(
            shapes, lambda at: np.column_stack(frame.to_local(*at.T[::-1].tolist()))
        )
        if shapely.distance(local, shapely.Point(0, 0)).min() <= MAX_RANGE_M:
            return local
    raise InputError(
        f"its places are not within {MAX_RANGE_M / 1000:g} km of the site at {origin[0]:.5f}, "
        f"{origin[1]:.5f}; they must be WGS 84 degrees, and GeoJSON has the longitude first"
    )
