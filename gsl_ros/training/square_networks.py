"""Two networks for the square kilometre. `parts` works in km; the exported methods take metres."""

import math

import torch
from torch import Tensor, nn

from gsl_ros.training.guided import GuidedNetwork
from gsl_ros.training.square_solver import DECAY, DIFFUSIVITY, SOURCES, WIND

KM = 1000.0
_STEP = 1e-30


class PublishedNetwork(GuidedNetwork):
    """The paper's: a softplus perceptron of the point and the source, times a cut-off."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__([4, *[width] * depth, 1], nn.Softplus)

    def parts(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, y = inputs[:2]
        # The R-m approximate distance function, with m = 1. Each side has a distance to its line,
        # trimmed by the circle on which it is a diameter.
        line = torch.stack([x, 1 - x, y, 1 - y], -1)
        trim = 0.25 - line**2 - (torch.stack([y, y, x, x], -1) - 0.5) ** 2
        side = torch.sqrt(line**2 + (torch.sqrt(trim**2 + line**4) - trim) ** 2 / 4 + 1e-30)
        cutoff = 1 / (1 / side).sum(-1, keepdim=True)
        return 0 * x, cutoff, torch.stack(torch.broadcast_tensors(*inputs), -1)

    def forward(
        self, x: Tensor, y: Tensor, z: Tensor, u: Tensor, v: Tensor, hypotheses: Tensor
    ) -> Tensor:
        source = hypotheses / KM
        point = (x / KM).clamp(0, 1), (y / KM).clamp(0, 1)
        return self.combine(*self.parts(*point, source[:, :1], source[:, 1:2]))


class SquareNetwork(GuidedNetwork):
    """Ours. With r the range, k = |v|/2κ, and ψ a bubble that is zero on the edge,

        u = exp(v·(x − p)/2κ) · (I₀(kr) log(1 + ψ/r²) / 4πκ + ψ Σ Nⱼ(x) mⱼ(p)).

    The first term has the source's singularity, so the rest is smooth right through the source. The
    perceptron N sees the point alone, and gives the coefficients of monomials m in the source. It
    thus runs once for a set of readings, however many hypotheses are tried on them.
    """

    DEGREE = 7
    CORE_KM = 1e-6
    """Keeps the value finite at the source itself."""

    def __init__(self, width: int, depth: int) -> None:
        # Each monomial is a product of DEGREE factors out of (p₁, p₂, 1).
        factors = [
            [0] * i + [1] * j + [2] * (self.DEGREE - i - j)
            for i in range(self.DEGREE + 1)
            for j in range(self.DEGREE + 1 - i)
        ]
        super().__init__([2, *[width] * depth, len(factors)], nn.Tanh)
        self.factors = torch.tensor(factors)
        self.steps = torch.eye(3, 2, dtype=torch.float64) * (1j * _STEP / KM)

    def _point(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """The bubble and the features."""
        return 4 * x * (1 - x) * y * (1 - y), 4 * torch.stack([x, y], -1) - 2

    def _monomials(self, source: Tensor) -> Tensor:
        centred = (source - sum(SOURCES) / 2) * 2  # under 1, as the higher terms are small
        return nn.functional.pad(centred, (0, 1), value=1.0)[:, self.factors].prod(-1)

    def _closed_form(self, dx: Tensor, dy: Tensor, bubble: Tensor) -> tuple[Tensor, Tensor]:
        """The drift factor, and the singular term that it multiplies."""
        r2 = dx * dx + dy * dy + self.CORE_KM**2
        bessel = (1 + r2 * (DECAY**2 / 8)) ** 2  # I₀, to the order that is not smooth enough
        drift = torch.exp(dx * (WIND[0] / (2 * DIFFUSIVITY)) + dy * (WIND[1] / (2 * DIFFUSIVITY)))
        return drift, bessel * torch.log(1 + bubble / r2) / (4 * math.pi * DIFFUSIVITY)

    def parts(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, y, east, north = inputs
        bubble, features = self._point(x, y)
        drift, singular = self._closed_form(x - east, y - north, bubble)
        gates = (drift * bubble)[:, None] * self._monomials(torch.stack([east, north], -1))
        return drift * singular, gates, features

    def _of_readings(self, x: Tensor, y: Tensor) -> list[Tensor]:
        x, y = (x / KM).clamp(0, 1), (y / KM).clamp(0, 1)
        bubble, features = self._point(x, y)
        return [x, y, bubble, bubble.unsqueeze(-1) * self.perceptron(features)]

    def forward(
        self, x: Tensor, y: Tensor, z: Tensor, u: Tensor, v: Tensor, hypotheses: Tensor
    ) -> Tensor:
        x, y, bubble, coefficients = self._of_readings(*torch.broadcast_tensors(x, y))
        source = hypotheses[:, :2] / KM
        drift, singular = self._closed_form(x - source[:, :1], y - source[:, 1:], bubble)
        return drift * (
            singular + torch.einsum("pnj,pj->pn", coefficients, self._monomials(source))
        )

    def prepare(self, x: Tensor, y: Tensor, z: Tensor, u: Tensor, v: Tensor) -> tuple[Tensor, ...]:
        """All that `linearise` needs and that depends on the readings alone."""
        *places, coefficients = self._of_readings(x, y)
        return tuple(part.to(torch.complex128) for part in (*places, coefficients[0].T))

    def linearise(self, hypothesis: Tensor, *prepared: Tensor) -> tuple[Tensor, Tensor]:
        """The values, and their derivatives by each entry of one hypothesis.

        An imaginary step carries derivatives forward to rounding error, at a fraction of the cost
        of recording a graph and going back through it.
        """
        x, y, bubble, coefficients = prepared
        source = torch.add(self.steps, hypothesis[:, :2], alpha=1 / KM)
        east, north = source.split(1, 1)
        drift, singular = self._closed_form(x - east, y - north, bubble)
        plume = drift * torch.addmm(singular, self._monomials(source), coefficients)
        return torch.real(plume)[0], torch.imag(plume) / _STEP
