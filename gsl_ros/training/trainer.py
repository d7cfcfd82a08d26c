"""One training run: solve, fit, test and export.

Data, first weights and batches all follow from the recipe's seed and the epoch's number. A run that
resumes from its checkpoint therefore ends on the same weights as one that was never stopped.
"""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gsl_ros.dispersion.metadata import Metadata
from gsl_ros.dispersion.torchscript import write_model
from gsl_ros.errors import InputError
from gsl_ros.training.guided import Examples, GuidedNetwork
from gsl_ros.training.problems import POINTS_A_SOLVE, PROBLEMS
from gsl_ros.training.recipe import Recipe

CHECKPOINT_VERSION = 1
CHECKPOINT_PERIOD_S = 10.0
WARM_UP_SHARE = 0.03

Curves = dict[str, list[float]]


def train(
    recipe: Recipe, output: Path, checkpoint: Path, on_epoch: Callable[[Curves], None]
) -> Metadata:
    """Train, resuming from `checkpoint` if it exists, and write the model to `output`."""
    problem = PROBLEMS[recipe.problem]
    saved = _read_checkpoint(checkpoint, recipe) if checkpoint.exists() else None
    torch.set_num_threads(1)  # the layers are too small to share out
    with torch.random.fork_rng([]):
        torch.manual_seed(recipe.seed)
        network = problem.network(recipe.width, recipe.depth)

    solves = [math.ceil(n / POINTS_A_SOLVE) for n in (recipe.train_points, recipe.test_points)]
    examples = network.examples(problem.solve(sum(solves), np.random.default_rng(recipe.seed)))
    training = examples.take(slice(recipe.train_points))
    test = examples.take(slice(-recipe.test_points, None))

    curves = _fit(network, training, test, recipe, saved, checkpoint, on_epoch)
    network.to("cpu", torch.float64)
    if recipe.solve_last_layer:
        network.solve_last_layer(training, recipe.slope_weight)
    network.requires_grad_(False)
    features, gates, target = (tensor[:, 0] for tensor in test)
    errors = network.combine(-target, gates, features).abs().numpy()
    metadata = problem.metadata.model_copy(
        update={
            "training": {**recipe.model_dump(), "curves": curves},
            "test_error": {
                "rms": float(np.sqrt(np.mean(errors**2))),
                "percentile_95": float(np.percentile(errors, 95)),
                "worst": float(errors.max()),
            },
        }
    )
    write_model(output, network, problem.calls(network), metadata)
    checkpoint.unlink(missing_ok=True)
    return metadata


def _fit(
    network: GuidedNetwork,
    training: Examples,
    test: Examples,
    recipe: Recipe,
    saved: dict[str, Any] | None,
    checkpoint: Path,
    on_epoch: Callable[[Curves], None],
) -> Curves:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    training, test = training.to(device, torch.float32), test.to(device, torch.float32)
    optimiser = torch.optim.Adam(network.to(device).parameters(), fused=True)
    curves: Curves = {"train_h1": [], "test_mse": []}
    if saved:
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        curves = saved["curves"]

    due = 0.0
    for epoch in range(len(curves["train_h1"]), recipe.epochs):
        order = np.random.default_rng([recipe.seed, 1, epoch]).permutation(recipe.train_points)
        batches = torch.from_numpy(order).to(device).split(recipe.batch_size)
        total = torch.zeros((), device=device)
        for step, rows in enumerate(batches):
            done = (epoch + (step + 0.5) / len(batches)) / recipe.epochs
            optimiser.param_groups[0]["lr"] = _learning_rate(recipe, done)
            optimiser.zero_grad()
            loss = network.h1_loss(training.take(rows), recipe.slope_weight)
            loss.backward()
            optimiser.step()
            total += loss.detach() * len(rows)
        if not total.isfinite():
            checkpoint.unlink(missing_ok=True)
            raise InputError(f"training diverged in epoch {epoch + 1}; lower learning_rate")
        with torch.no_grad():
            losses = total / recipe.train_points, network.value_loss(test)
        for curve, value in zip(curves.values(), losses, strict=True):
            curve.append(float(f"{value:.4g}"))
        if time.monotonic() >= due:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            _write_checkpoint(checkpoint, recipe, {**state, "curves": curves})
            due = time.monotonic() + CHECKPOINT_PERIOD_S
        on_epoch(curves)
    return curves


def _learning_rate(recipe: Recipe, done: float) -> float:
    if recipe.schedule == "constant":
        return recipe.learning_rate
    return recipe.learning_rate * min(done / WARM_UP_SHARE, math.cos(done * math.pi / 2) ** 2)


def _write_checkpoint(path: Path, recipe: Recipe, state: dict[str, Any]) -> None:
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        torch.save({"version": CHECKPOINT_VERSION, "recipe": recipe.model_dump(), **state}, file)
    partial.replace(path)


def _read_checkpoint(path: Path, recipe: Recipe) -> dict[str, Any]:
    try:
        saved = torch.load(path, "cpu", weights_only=True)
        version, before = saved["version"], saved["recipe"]
    except Exception:  # each layer, from zlib to the unpickler, has errors of its own
        raise InputError(f"checkpoint {path} is corrupt; delete it to start afresh") from None
    if version != CHECKPOINT_VERSION:
        raise InputError(f"checkpoint {path} has format {version}; upgrade gsl_ros")
    for name, value in recipe:
        if before.get(name, value) != value:
            raise InputError(
                f"checkpoint {path} is of a run with {name} {before[name]}, not {value}; "
                "choose another --output, or delete it to start afresh"
            )
    return saved
