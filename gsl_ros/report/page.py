"""The HTML page: one file with no script and no link, laid out for the screen and for paper."""

import math
from base64 import b64encode
from datetime import datetime, timezone
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from gsl_ros.analysis import Analysis
from gsl_ros.inference.detection import UNSEEN_G_S
from gsl_ros.inference.estimate import REGION_CHI_SQUARED
from gsl_ros.report import style
from gsl_ros.report.equipment import LISTED_SHARE
from gsl_ros.report.site_map import NUMBERED_ITEMS
from gsl_ros.report.summary import Summary, points_to_a_source, rate_units

_UNIT_NAMES = {"g_s": "g/s", "kg_h": "kg/h", "scfh": "SCFH"}
_CALENDAR_S = (9e8, 5e9)  # times within these are taken as seconds since 1970


def render_page(analysis: Analysis, summary: Summary, figures: dict[str, bytes]) -> str:
    """Every value is escaped, so users' text stays text."""
    environment = Environment(
        loader=PackageLoader("gsl_ros.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figures": style.figures, "percent": _percent}
    estimate, settings = analysis.estimate, analysis.settings
    variances, axes = np.linalg.eigh(estimate.covariance[:2, :2])
    truth = summary.get("true_position")
    return environment.get_template("page.html").render(
        summary,
        verdict=style.VERDICTS[estimate.status],
        has_source=points_to_a_source(estimate),
        idealised=analysis.model.idealised_area is not None,
        figures={name: b64encode(png).decode() for name, png in figures.items()},
        units=[(_UNIT_NAMES[name], size) for name, size in rate_units(settings.gas).items()],
        region_size_m=2 * np.sqrt(REGION_CHI_SQUARED * variances[::-1]),
        region_bearing=round(math.degrees(math.atan2(*axes[:, 1]))) % 180,
        error_m=truth and math.dist(truth[:2], estimate.position[:2]),
        limit_known=estimate.detection_limit_g_s < 0.999 * UNSEEN_G_S,
        covered=np.mean(estimate.detection_map_g_s <= settings.min_rate_g_s),
        listed_share=LISTED_SHARE,
        numbered=NUMBERED_ITEMS,
        period=_period(analysis),
        setting_rows=_setting_rows(analysis, summary),
    )


def _percent(share: float) -> str:
    return "< 1%" if share < 0.01 else "> 99%" if share > 0.99 else f"{share:.0%}"


def _period(analysis: Analysis) -> str:
    first, last = analysis.samples["time_s"][[0, -1]]
    count = f"{len(analysis.samples):,} readings"
    if math.isnan(first):
        return f"{count} without times"
    if not _CALENDAR_S[0] < first <= last < _CALENDAR_S[1]:
        if last - first < 120:
            return f"{count} over {last - first:.0f} s"
        return f"{count} over {style.figures((last - first) / 60)} min"
    start, end = (datetime.fromtimestamp(time_s, timezone.utc) for time_s in (first, last))
    return f"{count}, {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC"


def _setting_rows(analysis: Analysis, summary: Summary) -> list[tuple[str, str]]:
    def spell(value: Any) -> str:
        if isinstance(value, list):
            return ("; " if isinstance(value[0], list) else ", ").join(map(spell, value))
        return f"{value:.10g}" if isinstance(value, float) else str(value)

    fields: dict[str, Any] = type(analysis.settings).model_fields
    return [
        (name, f"{spell(value)} {fields[name].json_schema_extra['unit']}".strip())
        for name, value in summary["settings"].items()
        if value not in (None, [])
    ]
