"""The surface layer's network: log(C·U₂/Q) as a correction to the short-range closed form.

In the *depth* s = ∫√(U/K) dz, with w = √(UK), a young plume is a Gaussian and its image,

    C/Q = (exp(−(s − sₕ)²/4x) + exp(−(s + sₕ)²/4x)) / √(4πx · w(s) · w(sₕ)).

The correction is gated by log(1 + x/(s·sₕ)), so it vanishes at the source, where that form is
exact, and far tails keep falling. It is even in z and in h, so no gas crosses the ground. Lengths
are in units of z₀, which leaves four variables of the five.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from gsl_ros.dispersion.similarity import FLOOR, KARMAN, REFERENCE_HEIGHT_M, profiles
from gsl_ros.training.guided import GuidedNetwork

_NODES = 8
_GROUND_DEPTH = 3.0
"""About the depth of one roughness length. It keeps the gate finite on the ground."""


class SurfaceNetwork(GuidedNetwork):
    """Inputs x, z, h, z₀ in m and 1/L in 1/m, as tensors that broadcast."""

    spread: Tensor
    gather: Tensor

    def __init__(self, width: int, depth: int) -> None:
        super().__init__([7, *[width] * depth, 1], nn.Tanh)
        # One pass over the profiles serves z, h, the reference height and both Gauss rules.
        nodes, weights = np.polynomial.legendre.leggauss(_NODES)
        spread = np.c_[np.eye(3), np.kron(np.eye(3, 2), (nodes + 1) / 2)]
        gather = np.c_[np.zeros((3, 3)), np.kron(np.eye(3, 2), weights / (2 * KARMAN))]
        self.register_buffer("spread", torch.from_numpy(spread), persistent=False)
        self.register_buffer("gather", torch.from_numpy(gather.T.copy()), persistent=False)

    def _column(self, z: Tensor, h: Tensor, z0: Tensor, stability: Tensor) -> list[Tensor]:
        """Floored height, wind, φh and depth. The last axis starts with z, h and the reference."""
        z, h = torch.broadcast_tensors(z, h)
        heights = torch.stack([z, h, torch.full_like(z, REFERENCE_HEIGHT_M)], -1)
        level = torch.asinh(heights / (FLOOR * z0.unsqueeze(-1)))
        height = FLOOR * torch.cosh(level @ self.spread)
        wind, phi = profiles(torch, height, stability.unsqueeze(-1))
        return [height, wind, phi, level * (torch.sqrt(height * wind * phi) @ self.gather)]

    def _terms(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The Gaussian's exponent, then the rest of the base, the gate and the features."""
        x, z, h, z0, inverse_l = inputs
        stability = z0 * inverse_l
        height, wind, phi, depth = self._column(z, h, z0, stability)
        x = x / z0
        s, s_h, _ = depth.unbind(-1)
        # A trace would fix the rank of `[..., i]`; `narrow` and `select` count from the end.
        w, w_h = (height * wind / phi).narrow(-1, 0, 2).unbind(-1)
        scale = wind.select(-1, 2) / (z0 * (KARMAN * math.sqrt(4 * math.pi)))
        image = 1 + torch.exp(-s * s_h / x)
        base = torch.log(scale * image * torch.rsqrt(x * torch.sqrt(w * w_h)))
        floored, floored_h, _ = torch.sqrt(depth * depth + _GROUND_DEPTH**2).unbind(-1)
        age = x / (floored * floored_h)
        lengths = torch.stack(
            torch.broadcast_tensors(height.select(-1, 0), height.select(-1, 1), 0.03 * x, age), -1
        )
        # Unstable air acts 8/5 as fast at first; matching the slopes spares the network a kink.
        bent = 6.5 * stability - 1.5 * stability.abs()
        zetas = torch.asinh(lengths.narrow(-1, 0, 3) * bent.unsqueeze(-1))
        features = torch.cat([torch.log(lengths) - 3, zetas], -1) * 0.3
        return (s - s_h) ** 2 / (4 * x), base, torch.log1p(age).unsqueeze(-1), features

    def parts(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        exponent, base, gate, features = self._terms(*inputs)
        return base - exponent, gate, features

    def forward(self, x: Tensor, z: Tensor, h: Tensor, z0: Tensor, inverse_l: Tensor) -> Tensor:
        return self.combine(*self.parts(x, z, h, z0, inverse_l))

    def amplitude(self, x: Tensor, z: Tensor, h: Tensor, z0: Tensor, inverse_l: Tensor) -> Tensor:
        """`forward` plus (s − sₕ)²/4x: the slowly varying part, fit for a table."""
        return self.combine(*self._terms(x, z, h, z0, inverse_l)[1:])

    def depth(self, z: Tensor, z0: Tensor, inverse_l: Tensor) -> Tensor:
        """s, in √m."""
        return self._column(z, z, z0, z0 * inverse_l)[3].select(-1, 0) * torch.sqrt(z0)
