"""Candidate paths from the vehicle's position, each starting with one allowed step."""

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.planning.fence import Fence
from gsl_ros.settings import Settings

HEADINGS = 12
POINTS = 12
DETOURS = 2


class Paths:
    """Paths run straight to the fence's bounds and then slide along them, which is how the
    downwind edge gets flown. Where something stands in the way, routes round it are added."""

    def __init__(self, fence: Fence, settings: Settings) -> None:
        self._fence, self._step = fence, settings.step_m
        self._low, self._high = np.reshape(fence.bounds, (2, 2)).T
        sides = self._high - self._low
        self._boxed = fence.region.area > 0.999 * sides.prod() and not settings.keep_out
        order = np.arange(POINTS)
        near = self._step / 2 * (order + 1)
        self.distances = near + max(np.hypot(*sides) - near[-1], 0) * (order / order[-1]) ** 3
        """Along a path, to each of its points."""

    def from_here(self, here: Array, goals: Array, turn: float) -> tuple[Array, Array]:
        """First steps (K, 2) and points (K, POINTS, 2). `turn` in [0, 1) shifts the headings."""
        angles = 2 * np.pi * (np.arange(HEADINGS) + turn) / HEADINGS
        headings = np.column_stack([np.cos(angles), np.sin(angles)])
        paths = self._slide(here, headings)
        steps = self._first_steps(here, headings)
        if not self._boxed:
            paths = self._cut_at_fence(here, paths)
        usable = self._fence.allows(here, steps)
        steps, paths = steps[usable], paths[usable]
        if not (self._boxed and usable.any()):
            for goal in goals[:DETOURS]:
                step = self._fence.step(here, goal, self._step)
                steps = np.vstack([steps, step])
                paths = np.vstack([paths, [self._along(self._fence.route(here, goal))]])
        return steps, paths

    def _slide(self, here: Array, headings: Array) -> Array:
        room = np.where(headings > 0, self._high - here, here - self._low).clip(0)
        free = (room / np.abs(headings).clip(1e-9)).min(axis=1, keepdims=True)
        straight = np.minimum(self.distances, free)[..., None]
        beyond = self.distances[:, None] - straight
        paths = here + straight * headings[:, None] + beyond * np.sign(headings)[:, None]
        return paths.clip(self._low, self._high)

    def _first_steps(self, here: Array, headings: Array) -> Array:
        """A step that would cross a bound lands on it instead, and keeps its whole length."""
        legs = (here + self._step * headings).clip(self._low, self._high) - here
        cut = np.abs(legs - self._step * headings) > 1e-9
        stretched = np.sign(headings) * np.sqrt((self._step**2 - legs[:, ::-1] ** 2).clip(0))
        return here + np.where(cut[:, ::-1], stretched, legs)

    def _cut_at_fence(self, here: Array, paths: Array) -> Array:
        starts = np.concatenate([np.broadcast_to(here, (len(paths), 1, 2)), paths[:, :-1]], axis=1)
        allowed = self._fence.allows(starts.reshape(-1, 2), paths.reshape(-1, 2)).reshape(
            -1, POINTS
        )
        last = np.logical_and.accumulate(allowed, axis=1).sum(axis=1).clip(1) - 1
        return np.take_along_axis(paths, np.minimum(np.arange(POINTS), last[:, None])[..., None], 1)

    def _along(self, route: Array) -> Array:
        travelled = np.append(0, np.cumsum(np.hypot(*np.diff(route, axis=0).T)))
        return np.column_stack([np.interp(self.distances, travelled, axis) for axis in route.T])
