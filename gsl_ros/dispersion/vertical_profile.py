"""The surface layer's network: concentration summed across the wind, Cy(x, z).

Every result is log(Cy·U₂/Q), with Cy·U₂/Q in 1/m. U₂ is the profile's wind speed at 2 m, h the
source's height, z0 the roughness length and `inverse_l` one over the Obukhov length.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from gsl_ros.arrays import Array
from gsl_ros.dispersion.similarity import LIMITS, REFERENCE_HEIGHT_M, wind_at
from gsl_ros.dispersion.torchscript import ModelFile

if TYPE_CHECKING:
    from gsl_ros.dispersion.profile_table import ProfileTable


class VerticalProfile:
    """A model file of the kind `vertical_profile`. Inputs beyond `LIMITS` are clamped."""

    def __init__(self, file: ModelFile) -> None:
        self._file = file
        self.name = file.metadata.name
        self.digest = file.digest
        self.ranges = file.metadata.ranges

    def network(self, x: Tensor, z: Tensor, h: Tensor, z0: Tensor, inverse_l: Tensor) -> Tensor:
        """By the network itself, for float64 tensors that broadcast. Differentiable in all five."""
        inputs = zip((x, z, h, z0, inverse_l), LIMITS.values(), strict=True)
        return self._file.call("forward", *(value.clamp(*limits) for value, limits in inputs))

    def table(self, x: Array, z: Array, h: Array, z0: Array, inverse_l: Array) -> Array:
        """By table, in float32: shape (P, N) for x (P, N), z (N,) and the others (P,)."""
        inputs = zip((x, z, h, z0, inverse_l), LIMITS.values(), strict=True)
        return self._table.look_up(
            *(np.asarray(value, np.float32).clip(*limits) for value, limits in inputs)
        )

    def log_wind_ratio(self, z: float, z0: Any, inverse_l: Any) -> Any:
        """log(U(z)/U₂), for arrays or tensors."""
        if z == REFERENCE_HEIGHT_M:
            return 0 * z0
        xp: Any = torch if isinstance(z0, Tensor) else np
        heights = xp.asarray([z, REFERENCE_HEIGHT_M], dtype=z0.dtype)
        wind = wind_at(xp, heights, z0[..., None], inverse_l[..., None])
        return xp.log(wind[..., 0] / wind[..., 1])

    @cached_property
    def _table(self) -> "ProfileTable":
        from gsl_ros.dispersion.profile_table import ProfileTable  # numba is slow to import

        return ProfileTable(self._file)
