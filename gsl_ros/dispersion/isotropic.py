"""The isotropic plume that Hutchinson, Liu, Thomas and Chen (2020) search with.

With r the range, Δ sensor minus source and v the wind,

    c/q = exp(−r/λ + v·Δ / 2ζ₁) / (4π ζ₁ r),     1/λ² = 1/(ζ₁ζ₂) + |v|² / 4ζ₁².

It solves v·∇c = ζ₁∇²c − c/ζ₂ in free space: ζ₁ is a diffusivity and ζ₂ the gas's lifetime.
"""

from collections.abc import Callable

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import ModelInfo, Parameter, Receptors

PARAMETERS = (
    Parameter("z", 0.0, 3.0),
    Parameter("diffusivity_m2_s", 0.1, 3.0),
    Parameter("lifetime_s", 1.0, 200.0),
)
CORE_M = 0.01
"""Added to the range in quadrature, so that the plume is finite at the source."""
_SMALLEST_LOG = -60.0  # keeps float32 clear of slow subnormal numbers


def _plume(receptors: Receptors, unknowns: Array) -> Array:
    x, y, z, u, v = receptors
    east, north, height, diffusivity, lifetime = unknowns
    dx, dy = x - east, y - north
    r = np.sqrt(dx * dx + dy * dy + ((z - height) ** 2 + CORE_M**2))
    decay = np.sqrt(u * u + v * v + 4 * diffusivity / lifetime)
    exponent = (u * dx + v * dy - r * decay) / (2 * diffusivity)
    np.copyto(exponent, _SMALLEST_LOG, where=exponent.real < _SMALLEST_LOG)
    return np.exp(exponent) / (4 * np.pi * diffusivity * r)


class Isotropic:
    """A `DispersionModel` in closed form, with no ground and no shear."""

    info = ModelInfo("isotropic", "", PARAMETERS)

    def predict(self, receptors: Receptors, hypotheses: Array) -> Array:
        single = Receptors(*(np.asarray(array, np.float32) for array in receptors))
        return _plume(single, np.ascontiguousarray(hypotheses.T, np.float32)[:, :, None])

    def linearise(
        self, receptors: Receptors, hypothesis: Array
    ) -> tuple[Array, Callable[[Array], Array]]:
        # An imaginary step gives derivatives to rounding error, with no second formula to keep.
        step = 1e-30
        stepped = hypothesis[:, None] + 1j * step * np.eye(len(hypothesis))
        plume = _plume(receptors, stepped[:, :, None])
        return plume[0].real, lambda slope: plume.imag @ slope / step

    def out_of_range(self, receptors: Receptors, hypothesis: Array) -> list[str]:
        return []
