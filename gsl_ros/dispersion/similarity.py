"""Monin–Obukhov profiles of wind and eddy diffusivity (Businger–Dyer), for NumPy or torch.

With von Kármán's k and ζ = z/L,

    U = (u*/k) (ln(z/z₀) − ψm(ζ)),    Kz = k u* z / φh(ζ).

The logarithmic law fails among the roughness elements, so both are taken at the floored height
√(z² + 4z₀²). That is 2z₀ cosh t with t = asinh(z / 2z₀), the *level*. In units of z₀, the profiles
depend on the level and on the *stability* z₀/L alone.
"""

import math
from typing import Any

KARMAN = 0.4
FLOOR = 2.0
"""The floored height of the ground, in roughness lengths."""
REFERENCE_HEIGHT_M = 2.0
RANGES = {
    "x": (0.02, 5000.0),
    "z": (0.0, 50.0),
    "h": (0.0, 10.0),
    "z0": (0.001, 0.5),
    "inverse_l": (-0.2, 0.2),
}
"""Where the surface layer's network is tested, and where the priors may take it."""
LIMITS = {
    "x": (1e-4, 1e4),
    "z": (0.0, 150.0),
    "h": (0.0, 12.0),
    "z0": (0.0008, 0.6),
    "inverse_l": (-0.22, 0.22),
}
"""What it is trained on and tabulated for: a little over its ranges."""


def profiles(xp: Any, height: Any, stability: Any) -> tuple[Any, Any]:
    """k·U/u* and φh at a floored `height`, in roughness lengths. `xp` is numpy or torch."""
    zeta = height * stability
    stable = zeta * (zeta > 0)
    square = xp.sqrt(1 - 16 * (zeta - stable))
    root = xp.sqrt(square)
    wind = xp.log(height / ((1 + root) ** 2 * (1 + square))) + 2 * xp.arctan(root)
    stable = 5 * stable
    return wind + stable + (math.log(8) - math.pi / 2), stable + 1 / square


def wind_at(xp: Any, z: Any, z0: Any, inverse_l: Any) -> Any:
    """k·U/u* at `z` metres above the ground."""
    return profiles(xp, xp.sqrt((z / z0) ** 2 + FLOOR**2), z0 * inverse_l)[0]
