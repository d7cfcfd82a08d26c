"""The numerical reference for the surface layer: U(z) ∂C/∂x = ∂/∂z (Kz ∂C/∂z).

C is the concentration summed across the wind. With Ky = U σy dσy/dx, the 3-D solution is exactly C
times a Gaussian of width σy. In any vertical coordinate t the equation reads

    capacity(t) ∂C/∂x = ∂/∂t (conductance(t) ∂C/∂t),

which one spectral element (Gauss–Lobatto nodes, no flux at either end) turns into a symmetric
eigenproblem. Its modes decay exponentially, so the solution is exact in x.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import legendre

from gsl_ros.arrays import Array
from gsl_ros.dispersion.similarity import FLOOR, KARMAN, REFERENCE_HEIGHT_M, profiles, wind_at

DEGREE = 112
REACH = 11.0
"""Half-height of the column in diffusion lengths √x: the plume is e⁻³⁰ of its peak there."""
_LEVELS = np.linspace(0, 24, 1201)


@cache
def _element(degree: int) -> tuple[Array, Array, Array, Array]:
    """Nodes on [−1, 1], weights, and matrices from nodal values to Legendre series and slopes."""
    last = legendre.Legendre.basis(degree)
    nodes = np.r_[-1, last.deriv().roots().real, 1]
    to_series = np.linalg.inv(legendre.legvander(nodes, degree))
    slopes = legendre.legvander(nodes, degree - 1) @ legendre.legder(to_series)
    return nodes, 2 / (degree * (degree + 1) * last(nodes) ** 2), to_series, slopes


class Column:
    """Solutions for unit sources between `bottom` and `top`. `coefficients` is as above."""

    def __init__(
        self,
        coefficients: Callable[[Array], tuple[Array, Array]],
        bottom: float,
        top: float,
        degree: int = DEGREE,
    ) -> None:
        nodes, weights, to_series, slopes = _element(degree)
        self._middle, self._half, self._degree = (top + bottom) / 2, (top - bottom) / 2, degree
        capacity, conductance = coefficients(self._middle + self._half * nodes)
        slopes, weights = slopes / self._half, weights * self._half
        scale = 1 / np.sqrt(weights * capacity)
        flux = np.sqrt(weights * conductance)[:, None] * slopes * scale
        self._decay, modes = np.linalg.eigh(flux.T @ flux)
        modes = modes * scale[:, None]
        self._series = to_series @ np.stack([modes, slopes @ modes])

    def solve(self, x: Array | float, t: Array, source: float) -> Array:
        """Rows C, ∂C/∂x, ∂C/∂t and ∂C/∂source, at the points (x, t)."""
        where = (np.r_[t, source] - self._middle) / self._half
        basis = legendre.legvander(where, self._degree)
        modes, slopes = basis @ self._series
        decayed = np.exp(-np.multiply.outer(x, self._decay))
        here = modes[:-1] * decayed
        by_t = slopes[:-1] * decayed @ modes[-1]
        return np.stack(
            [here @ modes[-1], -here @ (self._decay * modes[-1]), by_t, here @ slopes[-1]]
        )


class SurfacePlume:
    """The plume of a source at height `h`, resolved from `x`/3 to `x` metres downwind."""

    def __init__(
        self, x: float, h: float, z0: float, inverse_l: float, degree: int = DEGREE
    ) -> None:
        self._z0, self._stability, self._x = z0, z0 * inverse_l, x / z0
        self._source = float(np.arcsinh(h / (FLOOR * z0)))
        self._wind = wind_at(np, REFERENCE_HEIGHT_M, z0, inverse_l)
        slowness = np.sqrt(np.divide(*self._coefficients(_LEVELS)))
        self._depths = np.r_[0, np.cumsum((slowness[1:] + slowness[:-1]) / 2 * np.diff(_LEVELS))]
        bottom, top = self._levels(np.array([-REACH, REACH]))
        self._column = Column(self._coefficients, bottom, top, degree)

    def _coefficients(self, level: Array) -> tuple[Array, Array]:
        height = FLOOR * np.cosh(level)
        wind, phi = profiles(np, height, self._stability)
        return wind * height, KARMAN**2 / phi

    def _levels(self, offsets: Array) -> Array:
        depths = np.interp(self._source, _LEVELS, self._depths) + offsets * np.sqrt(self._x)
        return np.interp(depths, self._depths, _LEVELS)

    def heights(self, offsets: Array) -> Array:
        """The heights, in m, that lie `offsets` diffusion lengths above the source."""
        return FLOOR * self._z0 * np.sinh(self._levels(offsets))

    def solve(self, x: Array | float, z: Array) -> Array:
        """Rows C·U₂/Q in 1/m, and its derivatives by x, z and h. Keep `z` within REACH."""
        z0 = self._z0
        level = np.arcsinh(z / (FLOOR * z0))
        rows = self._column.solve(x / z0, level, self._source) * (self._wind / z0)
        rows[1] /= z0
        rows[2] /= FLOOR * z0 * np.cosh(level)
        rows[3] /= FLOOR * z0 * np.cosh(self._source)
        return rows
