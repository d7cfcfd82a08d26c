"""The colours, type and wording that the pictures and the page share."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap

from gsl_ros.analysis import Analysis

INK, MUTED, RULE, GROUND = "#1d2733", "#66727f", "#d5dbe1", "#f7f9fb"
ESTIMATE, PLUME, TRUTH, MEASURED, KEEP_OUT = "#5b2bb5", "#1f8fb8", "#0a8754", "#e0691f", "#c23b3b"
READINGS = ListedColormap(colormaps["YlOrRd"](np.linspace(0.22, 1, 256)))
VERDICTS = {"found": "Source found", "no_source": "No source found", "inconclusive": "Inconclusive"}

PLOT_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 8),
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
}


def figures(value: float, digits: int = 3) -> str:
    """`value` to so many significant figures, without an exponent."""
    rounded = float(f"{value:.{digits}g}")
    return (
        f"{rounded:,.0f}" if abs(rounded) >= 1000 else np.format_float_positional(rounded, trim="-")
    )


def reading_unit(analysis: Analysis) -> tuple[str, float]:
    """The name of the readings' own unit, and what 1 of it is in the samples."""
    if analysis.model.idealised_area:
        return "model units", 1.0
    return str(analysis.settings.unit).replace("m3", "m³"), analysis.settings.unit_in_g_m3()
