"""The map: the track, readings and wind, and what was made of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import PowerNorm, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke

from gsl_ros.analysis import Analysis
from gsl_ros.arrays import Array
from gsl_ros.dispersion.loading import load_model
from gsl_ros.inference.plume_map import plume_map
from gsl_ros.planning.fence import Fence
from gsl_ros.report import style, thinning
from gsl_ros.report.equipment import Item
from gsl_ros.report.summary import points_to_a_source

NUMBERED_ITEMS = 5
_DOTS = 1200
_HALO = [withStroke(linewidth=2.5, foreground="white")]
_PLUME_CELLS = 160


class SiteMap:
    """Draws one analysis at any scale, and collects the legend as it goes."""

    def __init__(
        self, analysis: Analysis, true_position: Any = None, equipment: Sequence[Item] = ()
    ) -> None:
        """`equipment` is in order of probability."""
        self._analysis, self._truth, self._equipment = analysis, true_position, equipment
        self._track = thinning.track(analysis.samples)
        self._unit_name, self._unit = style.reading_unit(analysis)
        readings = analysis.samples["concentration"] / self._unit
        low, clear = np.quantile(readings, 0.3), analysis.posterior.threshold_g_m3 / self._unit
        # Keep noise pale: the scale reaches well above it even where the readings do not.
        reach = 1e-12 if analysis.model.idealised_area else max(20 * clear, 1e-12)
        self._norm = PowerNorm(0.5, low, max(readings.max(), low + reach))
        self.has_source = points_to_a_source(analysis.estimate)
        self.legend: dict[str, Any] = {}

    def draw_overview(self, axes: Axes, colour_bar: Axes) -> None:
        """The whole area and every reading."""
        analysis = self._analysis
        corners = np.reshape(analysis.estimate.area, (2, 2)).T
        places = analysis.samples["position"][:, :2]
        view = _view(axes, np.vstack([corners, places.min(axis=0), places.max(axis=0)]), 1.08)
        outline = Rectangle(tuple(corners[0]), *np.ptp(corners, axis=0), fill=False, zorder=1.5)
        outline.set(edgecolor=style.MUTED, linewidth=0.7, linestyle=(0, (5, 4)))
        axes.add_patch(outline)
        if self.has_source and not analysis.model.idealised_area:
            self._draw_plume(axes, view)
        dots = self._draw_layers(axes, view, size=1.0)
        self._draw_wind(axes, view)
        axes.set(xlabel="East (m)", ylabel="North (m)")
        ticks = self._norm.inverse(np.linspace(0.12, 0.95, 6))
        digits = 1 - int(np.floor(np.log10(np.diff(ticks)[0] * 3)))
        bar = axes.figure.colorbar(dots, colour_bar, ticks=ticks.round(digits), format="{x:g}")
        bar.set_label(f"Highest reading at each place ({self._unit_name})")
        bar.outline.set_visible(False)

    def draw_close_up(self, axes: Axes) -> None:
        """The 90% region and what is near it."""
        region = self._analysis.estimate.region()
        if self._truth is not None:
            region = np.vstack([region, self._truth[:2]])
        self._draw_layers(axes, _view(axes, region, 1.7), size=1.7)
        axes.locator_params(nbins=5)

    def _draw_layers(self, axes: Axes, view: Array, size: float) -> Any:
        self._draw_site(axes)
        if len(self._track):
            (self.legend["Track"],) = axes.plot(*self._track.T, color=style.MUTED, lw=0.6, zorder=2)
            (self.legend["Start"],) = axes.plot(
                *self._track[0], "s", ms=6, mfc="white", mec=style.INK, zorder=5
            )
        sensors = thinning.fixed_sensors(self._analysis.samples)
        for number, rows in enumerate(sensors, 1):
            _label(axes, f"S{number}", self._analysis.samples["position"][rows[0], :2], style.MUTED)
        shown = thinning.peaks(self._analysis.samples, view)
        readings = shown["concentration"] / self._unit
        least = 40 if sensors else 0 if len(self._track) > 300 else 7
        dots = axes.scatter(
            shown["position"][:, 0],
            shown["position"][:, 1],
            s=size * (least + 1.5 + 46 * np.clip(self._norm(readings), 0, 1)),
            c=readings,
            norm=self._norm,
            cmap=style.READINGS,
            linewidths=0,
            zorder=3,
        )
        if self.has_source:
            self._draw_estimate(axes, size)
        if self._truth is not None:
            (self.legend["True source"],) = axes.plot(
                *self._truth[:2],
                "*",
                ms=9 + 4 * size,
                mfc=style.TRUTH,
                mec="white",
                mew=0.6,
                zorder=7,
            )
        return dots

    def _draw_estimate(self, axes: Axes, size: float) -> None:
        posterior, estimate = self._analysis.posterior, self._analysis.estimate
        rows = np.searchsorted(np.cumsum(posterior.weights), (np.arange(_DOTS) + 0.5) / _DOTS)
        x, y = posterior.positions[rows, :2].T
        axes.scatter(x, y, s=3 * size, color=style.ESTIMATE, alpha=0.22, linewidths=0, zorder=4)
        self.legend["Posterior"] = Line2D([], [], ls="", marker=".", c=style.ESTIMATE, alpha=0.5)
        (self.legend["90% region"],) = axes.plot(
            *estimate.region().T, color=style.ESTIMATE, lw=1.4, zorder=6
        )
        (self.legend["Estimate"],) = axes.plot(
            *estimate.position[:2], "P", ms=5 + 3 * size, mfc=style.ESTIMATE, mec="white", zorder=8
        )

    def _draw_plume(self, axes: Axes, view: Array) -> None:
        """Two decades of the plume at the search height, in the prevailing wind."""
        analysis, extent = self._analysis, tuple(view.T.flat)
        settings = analysis.settings.model_copy(update={"area": extent})
        plume = plume_map(settings, load_model(analysis.settings), analysis.posterior, _PLUME_CELLS)
        top = np.quantile(plume, 0.998)
        if top > 0:
            shades = np.linspace(to_rgb(style.GROUND), to_rgb(style.PLUME), 15)[1:9]
            levels = [*np.linspace(-2, 0, 8), 99]
            strength = np.log10(np.maximum(plume / top, 1e-9))
            axes.contourf(strength, levels, colors=shades, extent=extent, origin="lower", zorder=1)
            self.legend["Fitted plume"] = Patch(color=shades[4], linewidth=0)

    def _draw_site(self, axes: Axes) -> None:
        settings = self._analysis.settings
        if settings.keep_out and (settings.origin or settings.fence_coordinates == "local"):
            self._draw_shapes(axes, "Keep-out", Fence(settings).keep_outs, style.KEEP_OUT)
        if self._equipment:
            footprints = [item.footprint for item in self._equipment]
            self._draw_shapes(axes, "Equipment", footprints, style.INK)
        for number, item in enumerate(self._equipment[:NUMBERED_ITEMS], 1):
            _label(axes, str(number), item.footprint.point_on_surface().coords[0], style.INK)

    def _draw_shapes(self, axes: Axes, name: str, shapes: list[Any], colour: str) -> None:
        look: dict[str, Any] = {"facecolor": (colour, 0.12), "edgecolor": colour, "linewidth": 0.6}
        outlines = [shapely.get_coordinates(part.exterior) for part in shapely.get_parts(shapes)]
        axes.add_collection(PolyCollection(outlines, zorder=3.5, **look), autolim=False)
        self.legend[name] = Patch(**look)

    def _draw_wind(self, axes: Axes, view: Array) -> None:
        """An arrow in the emptiest corner."""
        posterior, estimate = self._analysis.posterior, self._analysis.estimate
        wind = np.array([posterior.wind_u, posterior.wind_v])
        speed = float(np.hypot(*wind))
        if self._analysis.model.idealised_area or not speed > 0:
            return
        places = self._analysis.samples["position"][:, :2]
        busy = np.vstack([places[:: 1 + len(places) // 1000], estimate.region()])
        busy = (busy - view[0]) / (view[1] - view[0])
        corners = np.array([[0.14, 0.88], [0.86, 0.88], [0.14, 0.16], [0.86, 0.16]])
        centre = corners[np.linalg.norm(corners[:, None] - busy, axis=2).min(axis=1).argmax()]
        inches = np.array(axes.bbox.size) / axes.figure.dpi
        half = 0.26 * wind / speed / inches
        arrow = {"arrowstyle": "-|>,head_width=0.3,head_length=0.6", "color": style.INK, "lw": 1.8}
        ends = tuple(centre + half), tuple(centre - half)
        axes.annotate("", *ends, xycoords="axes fraction", arrowprops=arrow, zorder=9)
        x, y = centre - [0, abs(half[1]) + 0.04 / inches[1]]
        text = f"Wind {speed:.1f} m/s"
        label = axes.text(x, y - 0.01, text, ha="center", va="top", transform=axes.transAxes)
        label.set(zorder=9, path_effects=_HALO)


def _view(axes: Axes, points: Array, margin: float) -> Array:
    """Frame `points` at one scale along both axes, and return the view's two corners."""
    shape = np.array(axes.bbox.size)
    half = margin * shape * (np.ptp(points, axis=0) / shape).max() / 2
    view = (points.min(axis=0) + points.max(axis=0)) / 2 + np.array([-half, half])
    axes.set(xlim=view[:, 0], ylim=view[:, 1], facecolor=style.GROUND)
    return view


def _label(axes: Axes, text: str, place: Any, colour: str) -> None:
    label = axes.annotate(text, tuple(place), (5, 5), textcoords="offset points", zorder=9)
    label.set(color=colour, path_effects=_HALO)
