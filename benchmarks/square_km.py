"""Reproduce "Gas Source Localization Using Physics-Guided Neural Networks", beside our network.

Truth is the exact solution. The published network is solved as published, and ours by the public
`locate`. Draws the paper's three result figures: training curves, field error and position error.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize

from benchmarks.square_km_exact import exact, exact_fit
from benchmarks.square_km_figures import draw_field_errors, draw_position_errors
from gsl_ros import locate
from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import Receptors
from gsl_ros.dispersion.loading import load_model, model_path
from gsl_ros.dispersion.torchscript import read_model
from gsl_ros.settings import Settings
from gsl_ros.training.curves import draw_curves

OURS, PUBLISHED = "square_km", "square_km_published"
Cost = Callable[[Array, Array], tuple[float, Array]]
NOISES = (0.00625, 0.0125, 0.025)
ALONG = np.arange(100) / 100
CIRCLE = 500 + 250 * np.c_[np.cos(2 * np.pi * ALONG), np.sin(2 * np.pi * ALONG)]
PATHS = {
    "Quarter circle, downwind": 500 + 300 * np.c_[np.cos(1.57 * ALONG), np.sin(1.57 * ALONG)],
    "Straight line, upwind": np.c_[100 + 800 * ALONG, np.full(100, 200.0)],
    "Square, 30 m from the edge": 500 + 470 * (CIRCLE - 500) / abs(CIRCLE - 500).max(1)[:, None],
    "Weave through the sources": np.c_[500 + 200 * np.sin(30 * ALONG), 300 + 400 * ALONG],
    "Ten random points": np.random.default_rng(0).uniform(50, 950, (10, 2)),
}


def receptors(points: Array) -> Receptors:
    return Receptors(*points.T, *np.zeros((3, len(points))))


def trials(points: Array, sources: Array, readings: Array) -> tuple[Array, float]:
    """The error for each source, and the share that the 90% region holds."""
    estimates = [locate(np.c_[points, 0 * points[:, 0]], row, model=OURS) for row in readings]
    errors = np.linalg.norm([e.position[:2] for e in estimates] - sources, axis=1)
    held = [e.region_holds(source) for e, source in zip(estimates, sources, strict=True)]
    return errors, float(np.mean(held))


def field_error(model: str, source: Array, points: Array) -> Array:
    """Over the peak outside 20 m; NaN within 20 m."""
    loaded = load_model(Settings(model=model))
    error = loaded.predict(receptors(points), np.r_[source, 0][None])[0] - exact(points, source)
    peak = exact(source[None] + 20 / np.sqrt(2), source)
    return np.where(np.hypot(*(points - source).T) < 20, np.nan, error / peak)


def plain_autograd() -> Cost:
    """The paper's objective: squared error, differentiated through the published network."""
    network = read_model(model_path(PUBLISHED)).module
    circle = [torch.tensor(array)[None] for array in receptors(CIRCLE)]

    def cost(km: Array, measured: Array) -> tuple[float, Array]:
        source = torch.from_numpy(np.array([[1000 * km[0], 1000 * km[1], 0.0]])).requires_grad_()
        total = (network(*circle, source) - torch.from_numpy(measured)).square().sum()
        (gradient,) = torch.autograd.grad(total, source)
        return total.item(), 1000 * gradient.numpy()[0, :2]

    return cost


def linearised() -> Cost:
    """The same objective through our network, by the call that the localizer makes."""
    model, circle = load_model(Settings(model=OURS)), receptors(CIRCLE)

    def cost(km: Array, measured: Array) -> tuple[float, Array]:
        plume, pullback = model.linearise(circle, np.array([1000 * km[0], 1000 * km[1], 0.0]))
        error = plume - measured
        return error @ error, 2000 * pullback(error)[:2]

    return cost


def solve(cost: Cost, source: Array, measured: Array) -> tuple[float, float]:
    """The error and CPU seconds of one L-BFGS-B solve from the centre, with SciPy's defaults."""
    start = time.process_time()
    fit = minimize(cost, [0.5, 0.5], measured, "L-BFGS-B", True, bounds=[(0.35, 0.65)] * 2)
    return float(np.hypot(*(1000 * fit.x - source))), time.process_time() - start


def _spread(errors: Array) -> str:
    return f"mean {errors.mean():.2g} m, worst {errors.max():.2g} m"


def _noisy(points: Array, sources: Array, readings: Array, errors: Array, held: float) -> str:
    fits = [exact_fit(points, *pair) for pair in zip(readings, sources, strict=True)]
    rms, best = np.sqrt(np.mean(errors**2)), np.sqrt(np.sum((fits - sources) ** 2) / len(sources))
    return (
        f"RMS {rms:.2f} m, {rms / best:.3f} × exact least squares; worst {errors.max():.0f} m; "
        f"region holds {held:.0%}"
    )


def paper_table(sources: Array, random: np.random.Generator, output: Path) -> None:
    clean = np.array([exact(CIRCLE, source) for source in sources])
    costs = plain_autograd(), linearised()
    print(
        f"| {len(sources)} sources, 100 readings on the circle | Paper | `{PUBLISHED}` | `{OURS}` |"
    )
    print("|---|---|---|---|")
    errors: dict[str, dict[float, Array]] = {PUBLISHED: {}, OURS: {}}
    for noise in (0.0, *NOISES):
        readings = clean + noise * random.standard_normal(clean.shape)
        pairs = zip(sources, readings, strict=True)
        errors[PUBLISHED][noise] = np.array([solve(costs[0], *pair)[0] for pair in pairs])
        errors[OURS][noise], held = trials(CIRCLE, sources, readings)
        theirs, ours = (_spread(results[noise]) for results in errors.values())
        if noise:
            ours = _noisy(CIRCLE, sources, readings, errors[OURS][noise], held)
        paper = {0.0: "mean 4 m, worst 6 m", 0.025: "worst 28 m"}.get(noise, "")
        print(f"| Position error, σ = {noise:g} | {paper} | {theirs} | {ours} |", flush=True)
    draw_position_errors(output / "square_km_position_error.png", errors)

    cells = []
    for model in errors:
        worst = []
        for source in sources:
            points = np.r_[random.uniform(0, 1000, (300, 2)), source + (CIRCLE - 500) * 0.0801]
            worst.append(100 * np.nanmax(abs(field_error(model, source, points))))
        cells.append(f"{np.median(worst):.2g}% for the median source, {max(worst):.2g}% at worst")
    print(f"| Largest field error outside 20 m, over the peak | 2% | {' | '.join(cells)} |")

    runs = [[solve(cost, *pair) for cost in costs] for pair in zip(sources, clean, strict=True)]
    misses, seconds = np.array(runs).T
    plain, quick = 1000 * seconds.mean(axis=1)
    print(
        f"| One L-BFGS-B solve from the centre | 1 s | {plain:.2f} ms | {quick:.2f} ms, "
        f"{plain / quick:.1f}× faster; error {_spread(misses[1])} |"
    )


def path_table(count: int, random: np.random.Generator) -> None:
    print(f"\n| `{OURS}`, {count} random sources | No noise | σ = {NOISES[0]} |\n|---|---|---|")
    for name, points in PATHS.items():
        sources = random.uniform(350, 650, (count, 2))
        clean = np.array([exact(points, source) for source in sources])
        readings = clean + NOISES[0] * random.standard_normal(clean.shape)
        noisy = _noisy(points, sources, readings, *trials(points, sources, readings))
        quiet = _spread(trials(points, sources, clean)[0])
        print(f"| {name} | {quiet} | {noisy} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("output"), help="Folder for figures")
    parser.add_argument("--side", type=int, default=18, help="Sources along a side of the grid")
    parser.add_argument("--path-sources", type=int, default=100, help="Sources for other paths")
    parser.add_argument("--seed", type=int, default=2024)
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(options.seed)

    models = (PUBLISHED, OURS)
    files = [read_model(model_path(model)).metadata for model in models]
    draw_curves(options.output / "square_km_training.png", *files)
    source, ticks = np.array([420.0, 560.0]), np.arange(2.5, 1000, 5)
    grid = np.stack(np.meshgrid(ticks, ticks), -1).reshape(-1, 2)
    maps = {model: field_error(model, source, grid).reshape(len(ticks), -1) for model in models}
    draw_field_errors(options.output / "square_km_field_error.png", maps, CIRCLE)

    ticks = np.linspace(350, 650, options.side)
    paper_table(np.stack(np.meshgrid(ticks, ticks), -1).reshape(-1, 2), random, options.output)
    if options.path_sources:
        path_table(options.path_sources, random)


if __name__ == "__main__":
    main()
