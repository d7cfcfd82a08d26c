"""The default model: a plume in the atmospheric surface layer.

With Ky = U σy dσy/dx the 3-D equation separates into a Gaussian across the wind and the
crosswind-integrated concentration Cy(x, z), which has no closed form. The network gives Cy. This
module adds, in closed form, what eddy diffusion gets wrong or leaves out:

- Distances are measured along arcs about the source. Near the axis that is the usual plume. Beside
  the source and upwind it falls smoothly to zero, so there are gradients everywhere.
- σy² has two parts. Small eddies give (i r)² / (1 + r/ℓ), which soon grows like diffusion. Swings
  of the wind within a reading give (σθ r / (1 + √(r/X)))², nearly linear up to the eddy scale X. σθ
  widens in light wind, because gusts of a fixed size then turn the wind further.
- Vertical spread starts ballistic (Taylor 1921): the network sees r² / (r + 2 U T_L), not r.
- The source has a size, which also stands for the stirring by equipment or rotors.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import ModelInfo, Parameter, Receptors
from gsl_ros.dispersion.vertical_profile import VerticalProfile
from gsl_ros.settings import Settings

PARAMETERS = (
    Parameter("z", 0.05, 10.0, 1.1, 0.7, log=True),
    Parameter("roughness_m", 0.001, 0.5, 0.012, 0.8, log=True),
    Parameter("inverse_obukhov_per_m", -0.2, 0.2, 0.0, 0.03),
    Parameter("turbulence", 0.02, 0.6, 0.13, 0.4, log=True),
    Parameter("lateral_spread_deg", 0.3, 60.0, 6.0, 0.9, log=True, unseen_meander=(16.0, 0.3)),
    Parameter("gust_m_s", 0.01, 2.0, 0.12, 0.9, log=True),
    Parameter("eddy_scale_m", 1.0, 1e6, 3500.0, 1.0, log=True),
    Parameter("vertical_mixing", 0.1, 10.0, 0.85, 0.35, log=True),
    Parameter("source_size_m", 0.05, 5.0, 0.4, 0.6, log=True),
)
SMALL_EDDY_M = 25.0
EDDY_POWER = 1.5  # wide swings come from large eddies: X is `eddy_scale_m` × (σθ / 8°) to this
BALLISTIC = 1.6  # 2 U T_L over height × ln(height / roughness); 1.3 where σw = 1.25 u*
FARTHEST_M = 1500.0
_STEP = 1e-30
_SMALLEST_LOG = -60.0  # keeps float32 clear of slow subnormal numbers


class SurfaceLayer:
    """A `DispersionModel` for open, level ground in any wind."""

    def __init__(self, settings: Settings, profile: VerticalProfile) -> None:
        self._profile = profile
        self._wind_height_m = settings.wind_height_m or settings.altitude
        given = {
            "roughness_m": settings.roughness_m,
            "inverse_obukhov_per_m": settings.obukhov_length_m and 1 / settings.obukhov_length_m,
            "lateral_spread_deg": settings.lateral_spread_deg,
        }
        parameters = tuple(
            p if (value := given.get(p.name)) is None else Parameter(p.name, value, value)
            for p in PARAMETERS
        )
        self.info = ModelInfo(profile.name, profile.digest, parameters)

    def predict(self, receptors: Receptors, hypotheses: Array) -> Array:
        def vertical(fetch: Array, z: Array, *air: Array) -> Array:
            return self._profile.table(fetch, z, *(column[:, 0] for column in air))

        x, y, *others = receptors
        offsets = x - hypotheses[:, :1], y - hypotheses[:, 1:2]  # before precision is dropped
        singles = [np.asarray(array, np.float32) for array in (*offsets, *others)]
        columns = np.ascontiguousarray(hypotheses[:, 2:].T, np.float32)[:, :, None]
        return self._plume(vertical, singles, columns)

    def linearise(
        self, receptors: Receptors, hypothesis: Array
    ) -> tuple[Array, Callable[[Array], Array]]:
        """Autograd differentiates the network, and an imaginary step the closed form round it."""

        def vertical(fetch: Array, z: Array, *air: Array) -> Array:
            inputs = np.array(np.broadcast_arrays(fetch, *air))
            centre = torch.from_numpy(inputs[:, 0].real.copy()).requires_grad_()
            x, *others = centre.unbind()
            value = self._profile.network(x, torch.from_numpy(np.array(z, float)), *others)
            (slopes,) = torch.autograd.grad(value.sum(), centre)
            return value.detach().numpy() + 1j * np.einsum(
                "in,ikn->kn", slopes.numpy(), inputs.imag
            )

        x, y, *others = receptors
        east, north, *air = (hypothesis[:, None] + 1j * _STEP * np.eye(len(hypothesis)))[..., None]
        plume = self._plume(
            vertical, [x - east, y - north, *(np.asarray(a, float) for a in others)], air
        )
        return plume[0].real, lambda slope: plume.imag @ slope / _STEP

    def out_of_range(self, receptors: Receptors, hypothesis: Array) -> list[str]:
        farthest = np.hypot(receptors.x - hypothesis[0], receptors.y - hypothesis[1]).max()
        limits = {
            "from the source": (farthest, FARTHEST_M),
            "above ground": (receptors.z.max(), self._profile.ranges["z"][1]),
        }
        return [
            f"Readings lie up to {value:.0f} m {where}; the model is valid to {limit:.0f} m."
            for where, (value, limit) in limits.items()
            if value > limit
        ]

    def _plume(self, vertical: Callable[..., Any], receptors: Any, unknowns: Any) -> Any:
        """The plume about its source, with `vertical` from the table or from the network."""
        dx, dy, z, u, v = receptors
        height, roughness, stability, turbulence, spread_deg, gust, eddy, mixing, size = unknowns
        speed2 = u * u + v * v + 1e-4
        speed = np.sqrt(speed2)
        radius = np.sqrt(dx * dx + dy * dy + 1e-4)
        chord2 = 2 * radius * (radius - (dx * u + dy * v) / speed)

        gust2 = gust * gust
        reach = radius / (1 + np.sqrt(radius / (eddy * (spread_deg / 8) ** EDDY_POWER)))
        turning2 = (spread_deg * (np.pi / 180)) ** 2 + gust2 / (speed2 + gust2)
        stirred2 = (turbulence * radius) ** 2 / (1 + radius * (1 / SMALL_EDDY_M))
        width2 = size * size + stirred2 + turning2 * reach * reach

        # The damped fetch, plus the fetch that would spread a point to `size`.
        level = height + 0.2
        shear = np.log(1 + level / roughness)
        fetch = mixing * radius * radius / (radius + BALLISTIC * level * shear)
        fetch = fetch + size * size * shear / (0.32 * (level + size))

        log_plume = (
            vertical(fetch, z, height, roughness, stability)
            + self._profile.log_wind_ratio(self._wind_height_m, roughness, stability)
            - 0.5 * chord2 / width2
        )
        spreading = np.sqrt((2 * np.pi) * width2 * (speed2 + gust2))
        return np.exp(np.maximum(log_plume, _SMALLEST_LOG)) / spreading
