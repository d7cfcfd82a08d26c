"""What our networks share: the form `base + gates · perceptron(features)`, and the H¹ loss.

Physics supplies the base, the gates and the features in closed form, so boundary conditions and
singularities hold whatever the weights are. Those parts never change in training. They and their
slopes are worked out once, and a training step touches the perceptron alone.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.functional import jvp

from gsl_ros.arrays import Array

_CHUNK = 10_000


class Solutions(NamedTuple):
    """A solver's answers at N points."""

    inputs: Array
    """(N, I)"""
    values: Array
    """(N,)"""
    steps: Array
    """(N, D): the lengths that make slopes along the first D inputs comparable with values."""
    slopes: Array
    """(N, D): derivatives of the values by the first D inputs."""


class Examples(NamedTuple):
    """Solutions as the perceptron meets them. Axis 1 holds the value, then D scaled slopes."""

    features: Tensor
    gates: Tensor
    target: Tensor
    """The solver's answer less the base."""

    def take(self, rows: Tensor | slice) -> "Examples":
        return Examples(*(tensor[rows] for tensor in self))

    def to(self, device: str, dtype: torch.dtype) -> "Examples":
        return Examples(*(tensor.to(device, dtype) for tensor in self))


class GuidedNetwork(nn.Module):
    """A perceptron inside a closed form. `sizes` counts features, hidden units and gates."""

    def __init__(self, sizes: list[int], activation: type[nn.Module]) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for fan_in, fan_out in pairwise(sizes):
            layers += [nn.Linear(fan_in, fan_out), activation()]
        self.perceptron = nn.Sequential(*layers[:-1])

    def parts(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The base, then the gates and the features, each along a last axis."""
        raise NotImplementedError

    def combine(self, base: Tensor, gates: Tensor, features: Tensor) -> Tensor:
        return base + (gates * self.perceptron(features)).sum(-1)

    def examples(self, solutions: Solutions) -> Examples:
        chunks = []
        for inputs, values, steps, slopes in zip(
            *(torch.from_numpy(array).split(_CHUNK) for array in solutions), strict=True
        ):
            directions = torch.eye(steps.shape[1], inputs.shape[1])[:, :, None] * steps.T[:, None]
            base, gates, features = _with_slopes(lambda at: self.parts(*at), inputs.T, directions)
            target = torch.column_stack([values, slopes * steps]) - base
            chunks.append((features, gates, target))
        return Examples(*map(torch.cat, zip(*chunks, strict=True)))

    def value_loss(self, examples: Examples) -> Tensor:
        """Mean squared error of the values."""
        features, gates, target = (tensor[:, 0] for tensor in examples)
        return self.combine(-target, gates, features).square().mean()

    def h1_loss(self, examples: Examples, slope_weight: float) -> Tensor:
        """Mean squared error of the values, plus `slope_weight` times that of the gradients."""
        features, gates, target = examples
        point = features[:, 0].detach().requires_grad_()
        output = self.perceptron(point)
        (gradient,) = torch.autograd.grad(output, point, gates[:, 0], create_graph=True)
        error = (gates * output[:, None]).sum(-1) - target
        slope_error = error[:, 1:] + (features[:, 1:] * gradient[:, None]).sum(-1)
        return error[:, 0].square().mean() + slope_weight * slope_error.square().sum(1).mean()

    def solve_last_layer(self, examples: Examples, slope_weight: float) -> None:
        """Minimise the H¹ loss over the last layer exactly: it is linear least squares."""
        body, last = self.perceptron[:-1], self.perceptron[-1]

        def hidden(features: Tensor) -> tuple[Tensor]:
            return (nn.functional.pad(body(features), (0, 1), value=1.0),)

        weights = torch.full_like(examples.target[0], slope_weight**0.5)
        weights[0] = 1
        normal = torch.zeros(())
        for features, gates, target in zip(*(t.split(1000) for t in examples), strict=True):
            (units,) = _with_slopes(hidden, features[:, 0], features[:, 1:].transpose(0, 1))
            rows = gates[..., None] * units[:, :1, None]
            rows[:, 1:] += gates[:, :1, :, None] * units[:, 1:, None]
            rows = (torch.cat([rows.flatten(2), target[..., None]], 2) * weights[:, None]).flatten(
                0, 1
            )
            normal = normal + rows.T @ rows
        normal.diagonal().mul_(1 + 1e-14)  # hidden units are all but linearly dependent
        solved = torch.linalg.solve(normal[:-1, :-1], normal[:-1, -1]).view(
            examples.gates.shape[-1], -1
        )
        last.load_state_dict({"weight": solved[:, :-1], "bias": solved[:, -1]})


def _with_slopes(
    function: Callable[[Tensor], tuple[Tensor, ...]], point: Tensor, directions: Tensor
) -> list[Tensor]:
    """Each output of `function`, stacked on axis 1 with its slopes along `directions`."""
    values, slopes = zip(
        *(jvp(function, point, direction) for direction in directions), strict=True
    )
    return [torch.stack(part, 1) for part in zip(values[0], *slopes, strict=True)]
