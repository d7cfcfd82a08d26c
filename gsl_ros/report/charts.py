"""The readings against the fit, and the map of detection limits."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap

from gsl_ros.analysis import Analysis
from gsl_ros.arrays import Array
from gsl_ros.inference.detection import UNSEEN_G_S
from gsl_ros.report import style, thinning
from gsl_ros.report.summary import points_to_a_source

_BINS = 800


def draw_fit(axes: Axes, analysis: Analysis) -> None:
    """Over time; for fixed sensors, one after another; without times, in the order given."""
    samples = analysis.samples
    unit_name, unit = style.reading_unit(analysis)
    measured, predicted = samples["concentration"] / unit, analysis.predicted / unit
    elapsed = samples["time_s"] - samples["time_s"][0]
    sensors = thinning.fixed_sensors(samples)
    series: list[tuple[Array, Array | slice]]
    if len(sensors) > 1:
        span, name = _in_handy_unit(elapsed[-1])
        series = [
            (number + 0.03 + 0.94 * elapsed[rows] / (elapsed[-1] or 1), rows)
            for number, rows in enumerate(sensors)
        ]
        edges = np.arange(len(sensors) + 1)
        axes.set_xticks(edges[1:] - 0.5, [f"S{number}" for number in edges[1:]])
        axes.vlines(edges, 0, 1, style.RULE, lw=0.8, transform=axes.get_xaxis_transform())
        axes.tick_params(axis="x", length=0)
        axes.set_xlabel(f"Each sensor over the same {style.figures(span)} {name}")
    elif elapsed[-1] > 0:
        span, name = _in_handy_unit(elapsed[-1])
        series = [(elapsed * span / elapsed[-1], slice(None))]
        axes.set_xlabel(f"Time ({name})")
    else:
        series = [(np.arange(1, len(samples) + 1), slice(None))]
        axes.set_xlabel("Reading, in the order given")
        if measured.max() > 100 * np.median(np.abs(measured)) and measured.max() > 0:
            axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(measured.max()) - 3))
            axes.yaxis.set_major_formatter("{x:g}")
    curves = {"Measured": (measured, style.MEASURED)}
    if points_to_a_source(analysis.estimate):
        curves["Predicted"] = (predicted, style.PLUME)
    for x, rows in series:
        for values, colour in curves.values():
            line = thinning.envelope(x, values[rows], _BINS // len(series))
            axes.plot(*line, color=colour, lw=0.9, alpha=0.9, marker="." if len(x) < 3 else "")
    axes.margins(x=0)
    axes.set_ylabel(f"Reading ({unit_name})")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(
        axes.lines[: len(curves)],
        curves,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=2,
        borderaxespad=0,
    )


def _in_handy_unit(seconds: float) -> tuple[float, str]:
    for name, size, most in (("s", 1, 900), ("min", 60, 300), ("h", 3600, 96)):
        if seconds <= size * most:
            return seconds / size, name
    return seconds / 86400, "days"


def draw_detection(axes: Axes, colour_bar: Axes, analysis: Analysis) -> None:
    """Blue where a leak of the least rate would have been caught, red where not, grey if unseen."""
    estimate, least = analysis.estimate, analysis.settings.min_rate_g_s
    limits = np.ma.masked_greater_equal(estimate.detection_map_g_s, 0.999 * UNSEEN_G_S)
    shades = ["#2b6fb0", "#7fb0d8", "#c9dff0", "#fbd3c0", "#ec9273", "#c2372f"]
    colours = ListedColormap(shades).with_extremes(bad="#b9c0c7")
    norm = BoundaryNorm(least * np.array([0.1, 0.3, 1, 3, 10]), len(shades), extend="both")
    image = axes.imshow(limits, colours, norm, origin="lower", extent=estimate.area)
    axes.set(xlabel="East (m)", ylabel="North (m)", autoscale_on=False, anchor="E")
    axes.plot(*thinning.track(analysis.samples).T, color=style.INK, lw=0.4, alpha=0.6)
    for rows in thinning.fixed_sensors(analysis.samples):
        axes.plot(*analysis.samples["position"][rows[0], :2], "o", ms=4, mfc="white", mec=style.INK)
    bar = axes.figure.colorbar(image, colour_bar, format="{x:g}")
    bar.set_label("Smallest leak caught (g/s)")
    bar.minorticks_off()
