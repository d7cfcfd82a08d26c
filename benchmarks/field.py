"""Accuracy on measured releases, told only the box, gas, unit and pressure.

    python -m benchmarks.field FOLDER [--models surface_layer isotropic] [--seed 0] [--trials]

FOLDER holds one folder a campaign, each with a truth.csv and one CSV a trial.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from gsl_ros import locate


def score_trial(folder: Path, truth: pd.Series, **settings: object) -> dict[str, object]:
    readings = pd.read_csv(folder / f"{truth.trial}.csv")
    began = time.process_time()
    estimate = locate(
        readings[["x_m", "y_m", "z_m"]],
        readings.concentration,
        readings[["wind_u_mps", "wind_v_mps"]],
        readings.time_s,
        area=(truth.box_xmin_m, truth.box_xmax_m, truth.box_ymin_m, truth.box_ymax_m),
        gas=truth.gas,
        unit=truth.unit,
        pressure_kpa=truth.pressure_kpa,
        **settings,
    )
    source = np.array([truth.source_x_m, truth.source_y_m])
    low, high = estimate.rate_interval_g_s
    rated = truth.rate_g_s > 0
    return {
        "campaign": folder.name,
        "trial": truth.trial,
        "release": truth.kind == "release",
        "status": estimate.status,
        "error_m": np.linalg.norm(estimate.position[:2] - source),
        "baseline_m": truth.gaussian_fit_error_m,
        "radius_m": estimate.radius_m,
        "in_region": estimate.region_holds(source),
        "rate_ratio": estimate.rate_g_s / truth.rate_g_s if rated else np.nan,
        "in_interval": float(low <= truth.rate_g_s <= high) if rated else np.nan,
        "cpu_s": time.process_time() - began,
        "estimate": estimate,
    }


def summarise(name: str, trials: pd.DataFrame) -> str:
    releases, blanks = trials[trials.release], trials[~trials.release]
    cells = [
        name,
        f"{releases.baseline_m.median():.1f}",
        f"{releases.error_m.median():.1f}",
        f"{releases.radius_m.median():.1f}",
        f"{np.exp(np.abs(np.log(releases.rate_ratio.dropna()))).median():.2f}".replace("nan", "–"),
        f"{releases.in_region.sum()}/{len(releases)}",
        f"{releases.in_interval.sum():.0f}/{releases.in_interval.count()}",
        f"{(releases.status == 'found').sum()}/{len(releases)}",
        f"{(blanks.status == 'found').sum()}/{len(blanks)}",
    ]
    return "| " + " | ".join(cells) + " |"


def table(trials: pd.DataFrame) -> str:
    header = (
        "| Campaign | Gaussian fit, m | Median error, m | Median radius, m | Rate factor "
        "| In region | In interval | Releases found | Blanks found |\n" + "|---" * 9 + "|"
    )
    rows = [summarise(name, group) for name, group in trials.groupby("campaign")]
    return "\n".join([header, *rows, summarise("all", trials)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", default=["surface_layer", "isotropic"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trials", action="store_true", help="also print each trial")
    options = parser.parse_args()
    for model in options.models:
        trials = pd.DataFrame(
            score_trial(path.parent, truth, model=model, seed=options.seed)
            for path in sorted(options.folder.glob("*/truth.csv"))
            for _, truth in pd.read_csv(path).iterrows()
        )
        if options.trials:
            print(trials.drop(columns="estimate").round(2).to_string(index=False))
        print(f"\n{model}\n\n{table(trials)}")


if __name__ == "__main__":
    main()
