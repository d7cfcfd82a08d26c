"""The square kilometre's error figures, with the published network beside ours."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from gsl_ros.arrays import Array


def draw_field_errors(path: Path, maps: dict[str, Array], track: Array) -> None:
    figure = Figure((10, 4.1), dpi=90, layout="constrained")
    for axes, (model, error) in zip(figure.subplots(1, len(maps)), maps.items(), strict=True):
        limit = 100 * np.nanmax(abs(error))
        image = axes.imshow(
            100 * error, "RdBu_r", vmin=-limit, vmax=limit, origin="lower", extent=(0, 1000) * 2
        )
        axes.plot(*track.T, "k.", markersize=1.5)
        axes.set(title=model, xlabel="x, m", ylabel="y, m", facecolor="0.4")
        figure.colorbar(image, label="Error, % of the peak outside 20 m")
    figure.savefig(path)


def draw_position_errors(path: Path, errors: dict[str, dict[float, Array]]) -> None:
    figure = Figure((10, 3.6), dpi=90, layout="constrained")
    panels = figure.subplots(1, len(errors), sharey=True)
    for axes, (model, by_noise) in zip(panels, errors.items(), strict=True):
        axes.violinplot(list(by_noise.values()), range(len(by_noise)), showmedians=True)
        axes.set_xticks(range(len(by_noise)), [f"{noise:g}" for noise in by_noise])
        axes.set(title=model, xlabel="Noise σ", ylabel="Position error, m")
        axes.grid(axis="y", alpha=0.3)
    figure.savefig(path)
