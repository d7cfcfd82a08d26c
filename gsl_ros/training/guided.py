"""What all our networks share: the form `base + gate · perceptron(features)`, and the H¹ loss.

Physics supplies the base, the gate and the features in closed form, so boundary conditions and
singularities hold whatever the weights are. Those parts never change in training. They and their
slopes are worked out once, and a training step touches the perceptron alone.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gsl_ros.arrays import Array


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
    gate: Tensor
    target: Tensor
    """The solver's answer less the base."""


class GuidedNetwork(nn.Module):
    """A perceptron inside a closed form. Subclasses give `parts`."""

    def __init__(self, features: int, width: int, depth: int, activation: type[nn.Module]) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for fan_in, fan_out in pairwise([features] + [width] * depth):
            layers += [nn.Linear(fan_in, fan_out), activation()]
        self.perceptron = nn.Sequential(*layers, nn.Linear(width, 1))

    def parts(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The base, the gate, and the features along a last axis."""
        raise NotImplementedError

    def combine(self, base: Tensor, gate: Tensor, features: Tensor) -> Tensor:
        return base + gate * self.perceptron(features).squeeze(-1)

    def examples(self, solutions: Solutions) -> Examples:
        inputs, values, steps, slopes = (torch.from_numpy(array) for array in solutions)
        chunks = []
        for rows, step in zip(inputs.split(20_000), steps.split(20_000), strict=True):
            base, gate, features = self.parts(*rows.requires_grad_().unbind(1))
            columns = []
            for part in (base, gate, *features.unbind(1)):
                (slope,) = torch.autograd.grad(part.sum(), rows, retain_graph=True)
                columns.append(torch.column_stack([part.detach(), slope[:, : len(step.T)] * step]))
            chunks.append(torch.stack(columns, -1))
        parts = torch.cat(chunks)
        target = torch.column_stack([values, slopes * steps]) - parts[..., 0]
        return Examples(parts[..., 2:].float(), parts[..., 1].float(), target.float())

    def h1_loss(self, examples: Examples, slope_weight: float) -> Tensor:
        """Mean squared error of the values, plus `slope_weight` times that of the gradients."""
        features, gate, target = examples
        point = features[:, 0].detach().requires_grad_()
        output = self.perceptron(point)
        (gradient,) = torch.autograd.grad(output.sum(), point, create_graph=True)
        error = gate * output - target
        slope_error = error[:, 1:] + gate[:, :1] * (features[:, 1:] * gradient[:, None]).sum(-1)
        return error[:, 0].square().mean() + slope_weight * slope_error.square().sum(1).mean()
