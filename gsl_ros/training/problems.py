"""Each model that can be trained: its network, its solver's data, and what its file says of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import Parameter
from gsl_ros.dispersion.metadata import Metadata
from gsl_ros.dispersion.similarity import FLOOR, LIMITS, RANGES
from gsl_ros.training.guided import GuidedNetwork, Solutions
from gsl_ros.training.square_networks import KM, PublishedNetwork, SquareNetwork
from gsl_ros.training.square_solver import SOURCES, SmoothElements, linear_elements
from gsl_ros.training.surface_network import SurfaceNetwork
from gsl_ros.training.surface_solver import SurfacePlume

POINTS_A_SOLVE = 20
"""Neighbouring points share a solve. The held-out points start on a solve of their own."""
EXCLUDED_KM = 0.02


@dataclass(frozen=True)
class Problem:
    """All that the trainer needs to know."""

    network: Callable[[int, int], GuidedNetwork]
    solve: Callable[[int, np.random.Generator], Solutions]
    """Draws that many solves' worth of points."""
    metadata: Metadata
    calls: Callable[[Any], dict[str, tuple[torch.Tensor, ...]]]
    """Gives an example call of each method of a network that its file keeps."""


def _surface_solve(random: np.random.Generator) -> tuple[Array, ...]:
    def levels(low: float, high: float, count: int) -> Array:
        """Half evenly in height, and half evenly in its logarithm."""
        bottom, top = np.arcsinh(np.array([low, high]) / (FLOOR * z0))
        near_ground = FLOOR * z0 * np.sinh(random.uniform(bottom, top, count))
        return np.where(random.random(count) < 0.5, near_ground, random.uniform(low, high, count))

    z0 = np.exp(random.uniform(*np.log(LIMITS["z0"])))
    inverse_l = 0.002 * np.sinh(random.uniform(*np.arcsinh(np.divide(LIMITS["inverse_l"], 0.002))))
    if random.random() < 0.3:
        inverse_l = random.uniform(*LIMITS["inverse_l"])
    farthest = np.exp(random.uniform(*np.log([0.02, LIMITS["x"][1]])))
    (h,) = levels(*LIMITS["h"], 1)
    plume = SurfacePlume(farthest, h, z0, inverse_l)
    low, high = plume.heights(np.array([-5.0, 5.0])).clip(*LIMITS["z"])
    x = farthest * random.uniform(0.5, 1, POINTS_A_SOLVE)
    z = levels(low, high, POINTS_A_SOLVE)
    value, *slopes = plume.solve(x, z)
    inputs = np.column_stack(np.broadcast_arrays(x, z, h, z0, inverse_l))
    steps = np.c_[x, np.minimum(np.hypot(inputs[:, 1:3], FLOOR * z0), (high - low) / 10)]
    return inputs, np.log(value), steps, (slopes / value).T


def _surface_data(solves: int, random: np.random.Generator) -> Solutions:
    parts = zip(*(_surface_solve(random) for _ in range(solves)), strict=True)
    return Solutions(*map(np.concatenate, parts))


def _surface_calls(network: SurfaceNetwork) -> dict[str, tuple[torch.Tensor, ...]]:
    x, z, h, z0, inverse_l = torch.full((5, 3), 0.1, dtype=torch.float64)
    inputs = x, z, h, z0, inverse_l
    return {"forward": inputs, "amplitude": inputs, "depth": (z, z0, inverse_l)}


def _square_solutions(points: Array, sources: Array, rows: Array) -> Solutions:
    return Solutions(np.c_[points, sources], rows[:, 0], np.ones_like(points), rows[:, 1:])


def _published_data(solves: int, random: np.random.Generator) -> Solutions:
    count = solves * POINTS_A_SOLVE
    sources, points = random.uniform(*SOURCES, (count, 2)), random.random((count, 2))
    while (near := np.hypot(*(points - sources).T) < EXCLUDED_KM).any():
        points[near] = random.random((near.sum(), 2))
    return _square_solutions(points, sources, linear_elements(sources, points))


def _square_data(solves: int, random: np.random.Generator) -> Solutions:
    solver = SmoothElements()
    # Polynomials fit best on sources that crowd towards the ends of their range.
    sources = np.interp(np.cos(random.uniform(0, np.pi, (solves, 2))), [-1, 1], SOURCES)
    chosen = random.integers(len(solver.points), size=(solves, POINTS_A_SOLVE))
    rows = np.concatenate(list(map(solver.solve, sources, chosen)))
    return _square_solutions(solver.points[chosen.ravel()], sources.repeat(POINTS_A_SOLVE, 0), rows)


def _square_calls(network: GuidedNetwork) -> dict[str, tuple[torch.Tensor, ...]]:
    receptors = tuple(torch.full((5, 1, 4), 100.0, dtype=torch.float64))
    hypotheses = torch.full((2, 3), 500.0, dtype=torch.float64)
    calls = {"forward": (*receptors, hypotheses)}
    if isinstance(network, SquareNetwork):
        calls |= {"prepare": receptors, "linearise": (hypotheses[:1], *network.prepare(*receptors))}
    return calls


def _square_metadata(name: str, nearest_m: float) -> Metadata:
    low, high = (KM * end for end in SOURCES)
    return Metadata(
        kind="field",
        name=name,
        inputs={"x": "m", "y": "m", "z": "m", "u": "m/s", "v": "m/s"},
        output="h/km2",
        ranges={
            "x": (0, KM),
            "y": (0, KM),
            "source_x": (low, high),
            "source_y": (low, high),
            "distance": (nearest_m, KM),
        },
        parameters=(Parameter("z", 0.0, 0.0),),
        idealised_area=(low, high, low, high),
    )


PROBLEMS = {
    "surface_layer": Problem(
        SurfaceNetwork,
        _surface_data,
        Metadata(
            kind="vertical_profile",
            name="surface_layer",
            inputs={"x": "m", "z": "m", "h": "m", "z0": "m", "inverse_l": "1/m"},
            output="log(1/m)",
            ranges=RANGES,
        ),
        _surface_calls,
    ),
    "square_km": Problem(
        SquareNetwork, _square_data, _square_metadata("square_km", 0.1), _square_calls
    ),
    "square_km_published": Problem(
        PublishedNetwork,
        _published_data,
        _square_metadata("square_km_published", KM * EXCLUDED_KM),
        _square_calls,
    ),
}
