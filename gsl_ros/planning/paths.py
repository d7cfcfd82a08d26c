"""Candidate paths from the vehicle's position, each starting with one allowed step."""

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.planning.fence import Fence
from gsl_ros.settings import Settings

HEADINGS = 12
POINTS = 14
DETOURS = 3


def candidate_paths(
    fence: Fence, here: Array, goals: Array, settings: Settings, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """First steps (K, 2), points along each path (K, POINTS, 2), and the seconds to reach them.

    Paths are straight until they meet the fence's bounds, and then slide along them, which is how
    the downwind edge gets flown. Where something stands in the way, routes to some `goals` are added.
    """
    low, high = np.reshape(fence.bounds, (2, 2)).T
    step = settings.step_m
    reach = max(float(np.hypot(*(high - low))), 2 * step)
    order = np.arange(1, POINTS + 1)
    distances = (
        step / 2 * order + max(reach - step / 2 * POINTS, 0) * ((order - 1) / (POINTS - 1)) ** 3
    )

    angles = 2 * np.pi * (np.arange(HEADINGS) + random.random()) / HEADINGS
    ends = here + 4 * reach * np.column_stack([np.cos(angles), np.sin(angles)])
    fine = np.linspace(0, 1, 33)[:, None] ** 2
    lines = [np.clip(here + fine * (end - here), low, high) for end in ends]
    if (
        not fence.contains(np.array([low, high, (low[0], high[1]), (high[0], low[1])])).all()
        or settings.keep_out
    ):
        lines += [fence.route(here, goal) for goal in goals[:DETOURS]]
    steps = np.array([_first_step(line, step) for line in lines])
    paths = np.array([_along(line, distances) for line in lines])

    # A path ends where it first breaks the fence.
    starts = np.concatenate([np.broadcast_to(here, (len(paths), 1, 2)), paths[:, :-1]], axis=1)
    open_ = fence.allows(starts.reshape(-1, 2), paths.reshape(-1, 2)).reshape(paths.shape[:2])
    open_[HEADINGS:] = True
    last = np.logical_and.accumulate(open_, axis=1).sum(axis=1).clip(1) - 1
    paths = np.take_along_axis(paths, np.minimum(np.arange(POINTS), last[:, None])[..., None], 1)

    lengths = np.linalg.norm(steps - here, axis=1)
    usable = fence.allows(here, steps) & (lengths > step * (1 - 1e-6))
    if not usable.any():  # outside the fence, or in a place too tight for a whole step
        only = fence.step(here, goals[0], step)
        return only[None], np.tile(only, (1, POINTS, 1)), distances / settings.speed_m_s
    return steps[usable], paths[usable], distances / settings.speed_m_s


def _along(line: Array, distances: Array) -> Array:
    travelled = np.append(0, np.cumsum(np.hypot(*np.diff(line, axis=0).T)))
    return np.column_stack([np.interp(distances, travelled, line[:, axis]) for axis in (0, 1)])


def _first_step(line: Array, step: float) -> Array:
    """Where the line first comes to be `step` from its start, or its end if it never does."""
    offsets = line - line[0]
    beyond = np.flatnonzero(np.hypot(*offsets.T) >= step)
    if not len(beyond):
        return line[-1]
    inside, leg = offsets[beyond[0] - 1], line[beyond[0]] - line[beyond[0] - 1]
    a, b, c = leg @ leg, inside @ leg, inside @ inside - step * step
    return line[beyond[0] - 1] + leg * (np.sqrt(b * b - a * c) - b) / a
