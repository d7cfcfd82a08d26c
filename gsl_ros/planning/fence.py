"""Where the vehicle may fly: inside the fence, its edge included, and clear of every keep-out.

The planner and the setpoint streamer share these rules. A leg is allowed when all of it is in that
region. A vehicle that has strayed outside may fly any leg that it could fly from the nearest
allowed point, if the leg also brings it no nearer to a keep-out than the margin, or than it is.
So it can always come back, and it never strays further on the way.
"""

from functools import cached_property
from typing import Any

import numpy as np
import shapely

from gsl_ros.arrays import Array
from gsl_ros.errors import InputError
from gsl_ros.planning.shortest_path import Corners
from gsl_ros.settings import Settings

ROUNDING_M = 1e-6
STRAY_M = 1.0
"""Up to this far outside, a route goes straight on. From further out it first comes back in."""
MAX_RANGE_M = 20_000.0
"""How far from the origin a vertex in latitude and longitude may be."""
_SMALLEST_M2 = 0.01
_MOST_VERTICES = 800
_COARSEST_M = 0.64


def _polygon(name: str, numbers: tuple[float, ...], settings: Settings, latlon: bool) -> Any:
    """A checked polygon in local metres, from a box's four bounds or from vertices."""
    if len(numbers) == 4:
        a, b, c, d = numbers
        if a >= b or c >= d:
            raise InputError(f"{name} is an empty box; give min < max of one axis, then the other")
        numbers = (a, c, b, c, b, d, a, d)
    if len(numbers) < 6 or len(numbers) % 2:
        raise InputError(
            f"{name} has {len(numbers)} numbers; give a box's four bounds, or three or more pairs"
        )
    vertices = np.reshape(numbers, (-1, 2))
    polygon = shapely.Polygon(_to_local(name, vertices, settings) if latlon else vertices)
    if polygon.convex_hull.area < _SMALLEST_M2:
        hint = "" if latlon else "; for degrees, set fence_coordinates: latlon"
        raise InputError(f"{name} encloses no area{hint}")
    if not polygon.is_valid:
        raise InputError(f"{name} crosses or touches itself; list its vertices in order round it")
    return polygon


def _to_local(name: str, vertices: Array, settings: Settings) -> Array:
    from gsl_ros.logs.geodesy import LocalFrame

    if settings.origin is None:
        raise InputError(f"{name} is in latitude and longitude, which needs origin or a fix")
    if (np.abs(vertices) <= (90, 180)).all():
        local = np.column_stack(LocalFrame(*settings.origin).to_local(*vertices.T))
        if (np.hypot(*local.T) <= MAX_RANGE_M).all():
            return local
    raise InputError(
        f"{name} is over {MAX_RANGE_M / 1000:.0f} km from the origin {settings.origin}; "
        "give each vertex as latitude, then longitude, in degrees"
    )


def _grown(keep_outs: list[Any], margin_m: float) -> Any:
    """Covers all within the margin of any keep-out, with few enough corners for a quick route."""
    shapes, tolerance_m = keep_outs, 0.0
    while shapely.get_num_coordinates(shapes).sum() > _MOST_VERTICES:
        tolerance_m = 2 * tolerance_m or 0.02
        if tolerance_m > _COARSEST_M:
            raise InputError(
                f"the keep-outs need over {_MOST_VERTICES} vertices in all; draw them more simply"
            )
        shapes = shapely.simplify(keep_outs, tolerance_m)
    # Cut mitres lie outside the round margin, and add only two vertices to a corner.
    reach_m = margin_m + tolerance_m
    return shapely.union_all(shapely.buffer(shapes, reach_m, join_style="mitre", mitre_limit=1.02))


def _pairs(points: Any) -> Array:
    return np.atleast_2d(np.asarray(points, float))[:, :2]


class Fence:
    """The allowed region of `settings`. Points are (x, y); a third column is ignored."""

    def __init__(self, settings: Settings) -> None:
        latlon = settings.fence_coordinates == "latlon"
        if settings.fence is not None:
            outline = _polygon("fence", settings.fence, settings, latlon)
        elif settings.area is not None:
            outline = _polygon("area", settings.area, settings, latlon=False)
        else:
            raise InputError("a search needs an area: x min, x max, y min, y max")
        self.outline = outline
        self.keep_outs = [
            _polygon(f"keep_out {number}", numbers, settings, latlon)
            for number, numbers in enumerate(settings.keep_out, 1)
        ]
        self._margin = max(settings.keep_out_margin_m, 1e-3)
        self.region = (
            outline.difference(_grown(self.keep_outs, self._margin)) if self.keep_outs else outline
        )
        """The allowed region as a shapely geometry, in local metres."""
        if self.region.area < _SMALLEST_M2:
            raise InputError("the keep-outs and their margin leave nowhere to fly")
        x_min, y_min, x_max, y_max = self.region.bounds
        self.bounds = (x_min, x_max, y_min, y_max)
        self._low, self._high = np.array([x_min, y_min]), np.array([x_max, y_max])
        self._is_box = not self.keep_outs and outline.equals(outline.envelope)
        self._padded = self.region.buffer(ROUNDING_M, join_style="mitre")
        self._kept_out = shapely.union_all(self.keep_outs)
        shapely.prepare([self._padded, self._kept_out])

    def contains(self, points: Any) -> Array:
        """Whether the vehicle may be at each point, shape (N,)."""
        xy = _pairs(points)
        if self._is_box:
            return ((xy >= self._low - ROUNDING_M) & (xy <= self._high + ROUNDING_M)).all(axis=1)
        return shapely.intersects_xy(self._padded, xy)

    def nearest(self, points: Any) -> Array:
        """The allowed point nearest each point, shape (N, 2)."""
        xy = _pairs(points)
        if self._is_box:
            return np.clip(xy, self._low, self._high)
        nearest, outside = xy.copy(), ~self.contains(xy)
        nearest[outside] = _nearest(self.region, xy[outside])
        return nearest

    def distance(self, point: Any) -> float:
        """How far one point is outside the allowed region."""
        return float(np.linalg.norm(self.nearest(point) - _pairs(point)))

    def allows(self, starts: Any, ends: Any) -> Array:
        """Whether each straight leg may be flown, shape (N,). One start may serve all ends."""
        starts, ends = _pairs(starts), _pairs(ends)
        finite = np.isfinite(starts).all(axis=1)
        allowed = self.contains(ends) & finite
        if self._is_box or not allowed.any():
            return allowed
        entries = self.nearest(np.where(finite[:, None], starts, self._low))
        starts, entries, ends = (a[allowed] for a in np.broadcast_arrays(starts, entries, ends))
        clear = shapely.covers(self._padded, _legs(entries, ends))
        strayed = clear & (starts != entries).any(axis=1)
        if self.keep_outs and strayed.any():
            room = shapely.length(
                shapely.shortest_line(self._kept_out, shapely.points(starts[strayed]))
            )
            room = np.minimum(room, self._margin) - ROUNDING_M
            legs = _legs(starts[strayed], ends[strayed])
            clear[strayed] = (room <= 0) | ~shapely.dwithin(self._kept_out, legs, room)
        allowed[allowed] = clear
        return allowed

    def route(self, start: Any, goal: Any) -> Array:
        """A shortest allowed path to the reachable point nearest `goal`: (K, 2), `start` first.

        K is 1 only where the vehicle is outside, and a keep-out bars its way straight back in.
        """
        start, entry = _pairs(start)[0], self.nearest(start)[0]
        goal = _pairs(goal)
        if self._is_box:
            path = np.array([entry, self.nearest(goal)[0]])
        else:
            here = shapely.Point(entry)
            part, corners = min(self._parts, key=lambda item: item[0].distance(here))
            path = corners.path(entry, _nearest(part, goal)[0], self._is_clear)
        if np.linalg.norm(entry - start) <= STRAY_M and self.allows(start, path[1])[0]:
            return np.vstack([start, path[1:]])
        return np.vstack([start, path]) if self.allows(start, entry)[0] else start[None]

    def step(self, start: Any, goal: Any, length_m: float) -> Array:
        """The end of the route's first leg, cut to about `length_m` where that is allowed."""
        start, corner = self.route(start, goal)[:2][[0, -1]]
        distance = np.linalg.norm(corner - start)
        if distance > length_m:
            end = self.nearest(start + (corner - start) * length_m / distance)[0]
            if self.allows(start, end)[0]:
                return end
        return corner

    def _is_clear(self, start: Array, ends: Array) -> Array:
        return shapely.covers(self._padded, _legs(*np.broadcast_arrays(start, ends)))

    @cached_property
    def _parts(self) -> list[tuple[Any, Corners]]:
        """The pieces into which the keep-outs cut the region, each with its corners."""
        return [(part, Corners(part)) for part in shapely.get_parts(self.region)]


def _legs(starts: Array, ends: Array) -> Array:
    legs = shapely.linestrings(np.stack([starts, ends], axis=1))
    still = (starts == ends).all(axis=1)  # a line of no length is not a valid geometry
    legs[still] = shapely.points(starts[still])
    return legs


def _nearest(region: Any, points: Array) -> Array:
    return shapely.get_coordinates(shapely.shortest_line(region, shapely.points(points)))[::2]
