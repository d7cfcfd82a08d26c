"""Shortest paths inside a polygon with holes.

Such a path is a taut string: it bends only at corners that jut into the polygon, and only along
lines that graze them. A* searches those lines, and tests them for obstacles only as it goes.
"""

import heapq
from collections.abc import Callable
from typing import Any

import numpy as np
from shapely.geometry.polygon import orient

from gsl_ros.arrays import Array


def _cross(a: Array, b: Array) -> Array:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


class Corners:
    """The corners that jut into one polygon, and the two walls that meet at each."""

    def __init__(self, polygon: Any) -> None:
        polygon = orient(polygon.simplify(0))
        rings = [np.array(ring.coords)[:-1] for ring in (polygon.exterior, *polygon.interiors)]
        points = np.vstack(rings)
        back, on = (np.vstack([np.roll(r, shift, axis=0) - r for r in rings]) for shift in (1, -1))
        jutting = _cross(back, on) > 0
        self._points, self._back, self._on = points[jutting], back[jutting], on[jutting]

    def path(self, start: Array, goal: Array, is_clear: Callable[[Array, Array], Array]) -> Array:
        """The vertices from `start` to `goal`; `is_clear(start, ends)` tests straight lines."""
        if is_clear(start, goal[None])[0]:
            return np.array([start, goal])
        points = np.vstack([self._points, start, goal])
        back, on = (np.vstack([walls, np.zeros((2, 2))]) for walls in (self._back, self._on))
        first, last = len(points) - 2, len(points) - 1
        remaining = np.linalg.norm(points - goal, axis=1)
        flown = np.full(len(points), np.inf)
        flown[first] = 0
        came_from, done, queue = {first: first}, set(), [(0.0, first)]
        while queue and (here := heapq.heappop(queue)[1]) != last:
            if here in done:
                continue
            done.add(here)
            lines = points - points[here]
            lengths = flown[here] + np.linalg.norm(lines, axis=1)
            grazing = (_cross(lines, back) * _cross(lines, on) >= -1e-6) & (
                _cross(lines, back[here]) * _cross(lines, on[here]) >= -1e-6
            )
            better = np.flatnonzero(grazing & (lengths < flown - 1e-9))
            for there in better[is_clear(points[here], points[better])].tolist():
                flown[there], came_from[there] = lengths[there], here
                heapq.heappush(queue, (lengths[there] + remaining[there], there))
        if last not in came_from:
            return np.array([start, start])
        order = [last]
        while order[-1] != first:
            order.append(came_from[order[-1]])
        return points[order[::-1]]
