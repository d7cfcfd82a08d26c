"""The picture of a search, and the figures of the page."""

import math
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib import style as matplotlib_style
from matplotlib.figure import Figure

from gsl_ros.analysis import Analysis
from gsl_ros.errors import InputError
from gsl_ros.report import charts, style
from gsl_ros.report.equipment import Item
from gsl_ros.report.site_map import SiteMap
from gsl_ros.report.summary import points_to_a_source

FORMATS = ("png", "svg", "pdf", "jpg")
_styled = matplotlib_style.context(["default", style.PLOT_STYLE])


@_styled
def save_picture(analysis: Analysis, path: str | Path, true_position: Any = None) -> None:
    """Write the map, a close-up and the fit as one picture. An existing file is refused."""
    path = Path(path)
    kind = path.suffix[1:].lower()
    if kind not in FORMATS:
        raise InputError(f"{path}: a picture's name must end in .{', .'.join(FORMATS)}")
    if path.exists():
        raise InputError(f"{path} exists already; move it, or choose another name")
    figure = Figure(figsize=(12, 7))
    site = SiteMap(analysis, true_position)
    site.draw_overview(
        figure.add_axes((0.06, 0.125, 0.435, 0.745)), figure.add_axes((0.505, 0.125, 0.01, 0.745))
    )
    if site.has_source:
        site.draw_close_up(figure.add_axes((0.63, 0.5, 0.35, 0.34), title="Close-up (m)"))
    else:
        axes = figure.add_axes((0.63, 0.53, 0.27, 0.31), title="Detection limit")
        charts.draw_detection(axes, figure.add_axes((0.91, 0.53, 0.01, 0.31)), analysis)
    charts.draw_fit(figure.add_axes((0.63, 0.125, 0.35, 0.275), title="Readings"), analysis)
    figure.legend(site.legend.values(), site.legend, loc=(0.055, 0.008), ncols=9)
    figure.text(0.06, 0.945, style.VERDICTS[analysis.estimate.status], size=17, weight="bold")
    figure.text(0.06, 0.905, _caption(analysis, true_position), size=11, color=style.MUTED)
    picture = _render(figure, kind, dpi=130)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(picture)


def _caption(analysis: Analysis, true_position: Any) -> str:
    estimate = analysis.estimate
    if not points_to_a_source(estimate):
        return estimate.reason
    x, y, _ = estimate.position
    parts = [
        f"{x:.1f} m east, {y:.1f} m north",
        f"90% within {style.figures(estimate.radius_m, 2)} m",
    ]
    if not analysis.model.idealised_area:
        low, high = (style.figures(end, 2) for end in estimate.rate_interval_g_s)
        parts.append(f"{style.figures(estimate.rate_g_s, 2)} g/s ({low} to {high})")
    if true_position is not None:
        parts.append(f"{style.figures(math.dist((x, y), true_position[:2]), 2)} m from the truth")
    return "   ·   ".join(parts)


@_styled
def page_figures(
    analysis: Analysis, true_position: Any = None, equipment: Sequence[Item] = ()
) -> dict[str, bytes]:
    """The page's figures as PNG, by name. `equipment` is in order of probability."""
    site = SiteMap(analysis, true_position, equipment)
    figures = {"map": Figure(figsize=(9, 5.4)), "fit": Figure(figsize=(9, 2.6))}
    figure, width = figures["map"], 0.52 if site.has_source else 0.62
    site.draw_overview(
        figure.add_axes((0.08, 0.09, width, 0.9)), figure.add_axes((0.09 + width, 0.09, 0.012, 0.9))
    )
    if site.has_source:
        site.draw_close_up(figure.add_axes((0.75, 0.54, 0.245, 0.405), title="Close-up (m)"))
    figure.legend(site.legend.values(), site.legend, loc="lower left", bbox_to_anchor=(0.8, 0.08))
    charts.draw_fit(figures["fit"].add_axes((0.08, 0.18, 0.9, 0.71)), analysis)
    if not analysis.model.idealised_area:
        figure = figures["detection"] = Figure(figsize=(4.6, 3.3))
        axes = figure.add_axes((0.15, 0.14, 0.62, 0.83))
        charts.draw_detection(axes, figure.add_axes((0.79, 0.14, 0.025, 0.83)), analysis)
    return {name: _render(figure, "png", dpi=170) for name, figure in figures.items()}


def _render(figure: Figure, kind: str, dpi: int) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format=kind, dpi=dpi)
    return buffer.getvalue()
