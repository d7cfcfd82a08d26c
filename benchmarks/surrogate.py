"""Check the surface layer's solver, its network against the solver, and its table against both."""

import argparse
import time
from collections.abc import Callable

import numpy as np
import torch
from scipy.integrate import simpson
from scipy.special import ive

from gsl_ros.arrays import Array
from gsl_ros.dispersion.loading import model_path
from gsl_ros.dispersion.similarity import wind_at
from gsl_ros.dispersion.torchscript import ModelFile, read_model
from gsl_ros.dispersion.vertical_profile import VerticalProfile
from gsl_ros.training.surface_solver import DEGREE, REACH, Column, SurfacePlume

SHARE_OF_PEAK = 0.01


def draw_case(random: np.random.Generator, nearest: float = 1, farthest: float = 1500) -> Array:
    """x, h, z0 and 1/L. Half the sources are low, and half the air is close to neutral."""
    x, z0, low, weak = np.exp(
        random.uniform(np.log([nearest, 0.001, 0.02, 1e-4]), np.log([farthest, 0.5, 10, 0.2]))
    )
    h = random.choice([low, random.uniform(0, 10)])
    return np.array(
        [x, h, z0, random.choice([-1, 1]) * random.choice([weak, random.uniform(0, 0.2)])]
    )


def mass_error(case: Array) -> float:
    """|∫ U C dz / Q − 1|, by a rule and on heights that the solver does not use."""
    x, _, z0, inverse_l = case
    plume = SurfacePlume(*case)
    ends = np.log(z0 + plume.heights(np.array([-REACH, REACH])))
    z = np.exp(np.linspace(*ends, 2001)) - z0
    wind = wind_at(np, z, z0, inverse_l) / wind_at(np, 2.0, z0, inverse_l)
    return float(abs(simpson(wind * plume.solve(x, z)[0], x=z) - 1))


def closed_form_error(degree: int) -> float:
    """The solver's worst error over the peak, for U = z^0.2 and K = z^0.8, which Bessel solves."""
    m, n, x, h = 0.2, 0.8, 3.0, 1.5
    z, power, order = np.linspace(0.05, 30, 200), 2 + m - n, (1 - n) / (2 + m - n)
    s, s_h = (2 * height ** (power / 2) / power for height in (z, h))
    bessel = ive(-order, s * s_h / (2 * x)) * np.exp(-((s - s_h) ** 2) / (4 * x))
    truth = (z * h) ** ((1 - n) / 2) / (power * x) * bessel
    column = Column(lambda t: (np.exp((1 + m) * t), np.exp((n - 1) * t)), -12, np.log(100), degree)
    return float(abs(column.solve(x, np.log(z), np.log(h))[0] - truth).max() / truth.max())


def relative_errors(profile: VerticalProfile, cases: Array, random: np.random.Generator) -> Array:
    """Rows: network against solver, table against network, and table against solver.

    Each case gives ten heights up to 50 m, drawn where the plume is over 1% of its peak.
    """
    errors = []
    for x, h, z0, inverse_l in cases:
        plume = SurfacePlume(x, h, z0, inverse_l)
        low, high = plume.heights(np.array([-6.0, 6.0])).clip(max=50)
        z = np.r_[np.linspace(low, high, 100), np.geomspace(low + 0.01, high, 100)]
        truth = plume.solve(x, z)[0]
        chosen = random.choice(np.flatnonzero(truth > SHARE_OF_PEAK * truth.max()), 10)
        z, truth = z[chosen], np.log(truth[chosen])
        network = profile.network(*map(torch.tensor, (x, z, h, z0, inverse_l))).numpy()
        table = profile.table(np.full((1, 10), x), z, *np.c_[[h, z0, inverse_l]])[0]
        errors.append([network - truth, table - network, table - truth])
    return abs(np.expm1(np.hstack(errors)))


def _seconds(work: Callable[[], object], repeats: int) -> float:
    for _ in range(3):
        work()
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats


def batch_times(file: ModelFile, profile: VerticalProfile, count: int, z: Array) -> Array:
    """Seconds a pair: the TorchScript file called plainly in float32, and the table."""
    random = np.random.default_rng(0)
    _, *air = np.array([draw_case(random) for _ in range(count)], np.float32).T
    x, z = random.uniform(1, 60, (count, len(z))).astype(np.float32), z.astype(np.float32)
    module, tensors = file.in_float32().module, [torch.tensor(a) for a in (x, z, *air)]
    with torch.inference_mode():
        plain = _seconds(lambda: module(*tensors[:2], *(a[:, None] for a in tensors[2:])), 5)
    return np.array([plain, _seconds(lambda: profile.table(x, z, *air), 100)]) / x.size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="surface_layer")
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=2024)
    options = parser.parse_args()
    random, file = np.random.default_rng(options.seed), read_model(model_path(options.model))
    profile = VerticalProfile(file)
    cases = np.array([draw_case(random) for _ in range(options.cases)])

    print("| Solver | Measured |\n|---|---|")
    masses = [mass_error(case) for case in cases[::10]]
    print(f"| Worst error of mass, {len(masses)} cases | {max(masses):.0e} |")
    for degree in (16, 32, 64, DEGREE):
        print(f"| Error against a closed form, degree {degree} | {closed_form_error(degree):.0e} |")

    print("\n| Relative error | Median | 95% | 99.9% | Worst |\n|---|---|---|---|---|")
    near = np.array([draw_case(random, 0.02, 1) for _ in cases[::4]])
    far = np.array([draw_case(random, 1500, 5000) for _ in cases[::4]])
    for span, group in (("1–1,500 m", cases), ("0.02–1 m", near), ("1,500–5,000 m", far)):
        names = ("Network against solver", "Table against network", "Table against solver")
        for name, errors in zip(names, relative_errors(profile, group, random), strict=True):
            cells = (f"{value:.2%}" for value in np.percentile(errors, [50, 95, 99.9, 100]))
            print(f"| {name}, {span} | {' | '.join(cells)} |")

    print("\n| Hypotheses × readings | Plain call | Table | Faster |\n|---|---|---|---|")
    batches = {
        "500 × 200, one height": (500, np.full(200, 2.0)),
        "500 × 200, all heights differ": (500, random.uniform(1, 20, 200)),
        "2,000 × 2": (2000, np.full(2, 2.0)),
    }
    for name, (count, z) in batches.items():
        plain, table = 1e9 * batch_times(file, profile, count, z)
        print(f"| {name} | {plain:.0f} ns a pair | {table:.1f} ns | {plain / table:.0f}× |")


if __name__ == "__main__":
    main()
