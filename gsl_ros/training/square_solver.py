"""Finite-element references for the square kilometre: κΔu − v·∇u + δₚ = 0, u = 0 on the edge.

Lengths are in km and times in hours, as in "Gas Source Localization Using Physics-Guided Neural
Networks". Both solvers give rows of u, ∂u/∂x and ∂u/∂y.
"""

from typing import Any

import numpy as np
import skfem
from scipy import sparse, special
from scipy.sparse.linalg import splu

from gsl_ros.arrays import Array

DIFFUSIVITY = 1.0
WIND = (3.0, 3.0)
DECAY = float(np.hypot(*WIND)) / (2 * DIFFUSIVITY)
SOURCES = (0.35, 0.65)
PUBLISHED_CELLS = 241


@skfem.BilinearForm
def _transport(u: Any, test: Any, _: Any) -> Any:
    return sum((DIFFUSIVITY * test.grad[i] + WIND[i] * test) * u.grad[i] for i in range(2))


class _System:
    """The factorised equations on a Friedrichs–Keller mesh: squares cut along one diagonal."""

    def __init__(self, cells: int, element: skfem.Element) -> None:
        ticks = np.linspace(0, 1, cells + 1)
        self.basis = skfem.Basis(skfem.MeshTri.init_tensor(ticks, ticks), element)
        self.edge = self.basis.get_dofs().all()
        matrix = skfem.enforce(_transport.assemble(self.basis), D=self.edge)
        self.solve = splu(matrix.tocsc(), "MMD_AT_PLUS_A").solve


def _hats(points: Array, cells: int) -> tuple[Array, Array]:
    """The three nodes about each point (N, 3), and their hat functions' rows (N, 3, 3)."""
    cell = np.minimum((points * cells).astype(int), cells - 1)
    a, b = (points * cells - cell).T
    below = a >= b
    first = cell[:, 0] * (cells + 1) + cell[:, 1]
    nodes = np.c_[first, first + np.where(below, cells + 1, 1), first + cells + 2]
    values = np.c_[1 - np.maximum(a, b), abs(a - b), np.minimum(a, b)]
    slopes = cells * np.array([[-1, 1, 0], [0, -1, 1]])
    slopes = np.where(below[:, None, None], slopes, slopes[::-1])
    return nodes, np.concatenate([values[:, None], slopes], 1)


def linear_elements(sources: Array, points: Array, cells: int = PUBLISHED_CELLS) -> Array:
    """The published reference, shape (N, 3), for N pairs of a source and a point.

    A point source loads the three nodes about it, so one solve for each loaded node serves any
    number of pairs.
    """
    system = _System(cells, skfem.ElementTriP1())
    loaded, hats = _hats(sources, cells)
    pairs = np.repeat(np.arange(len(sources)), 3)
    loads = sparse.csc_array((hats[:, 0].ravel(), (pairs, loaded.ravel())))
    nodes, hats = _hats(points, cells)
    rows = np.zeros((len(points), 3))
    for node in np.unique(loaded):
        load = np.zeros(system.basis.N)
        load[node] = 1
        span = slice(*loads.indptr[node : node + 2])
        users, share = loads.indices[span], loads.data[span]
        field = system.solve(load)[nodes[users]]
        rows[users] += np.einsum("n,nij,nj->ni", share, hats[users], field)
    return rows


def _unbounded(source: Array, points: Array) -> Array:
    """The plume with no edge to the domain."""
    offset = points - source
    r = np.hypot(*offset.T)
    drift = np.array(WIND) / (2 * DIFFUSIVITY)
    scale = np.exp(offset @ drift) / (2 * np.pi * DIFFUSIVITY)
    value, by_r = scale * special.k0(DECAY * r), -DECAY * scale * special.k1(DECAY * r)
    return np.c_[value, value[:, None] * drift + (by_r / r)[:, None] * offset]


class SmoothElements:
    """A reference that holds right up to the source, where linear elements fail.

    Quartic elements solve for what the edge takes from the unbounded plume, which is smooth.
    """

    def __init__(self, cells: int = 20) -> None:
        self._system = _System(cells, skfem.ElementTriP4())
        basis = self._system.basis
        self.points = np.asarray(basis.global_coordinates()).reshape(2, -1).T
        """Where it gives answers: the quadrature points."""
        shapes = np.array([[shape, *shape.grad] for (shape,) in basis.basis])
        self._shapes = shapes.reshape(len(shapes), 3, -1)
        self._dofs = np.repeat(basis.element_dofs, shapes.shape[-1], axis=1)

    def solve(self, source: Array, chosen: Array) -> Array:
        """Shape (N, 3), at `points[chosen]`."""
        basis, edge = self._system.basis, self._system.edge
        load = np.zeros(basis.N)
        load[edge] = -_unbounded(source, basis.doflocs.T[edge])[:, 0]
        field = self._system.solve(load)[self._dofs[:, chosen]]
        loss = np.einsum("sin,sn->ni", self._shapes[..., chosen], field)
        return _unbounded(source, self.points[chosen]) + loss
