"""A result as plain values: the JSON file, and what the other formats are made from."""

from collections.abc import Sequence
from typing import Any

from gsl_ros import __version__
from gsl_ros.analysis import Analysis
from gsl_ros.arrays import Array
from gsl_ros.inference.estimate import Estimate
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.report.equipment import Item
from gsl_ros.sensing.units import GASES

FORMAT_VERSION = 1
MOLES_PER_STANDARD_CUBIC_FOOT = 1.19529  # of an ideal gas at 60 °F and 14.696 psia
DISCLAIMER = "This is a screening result. It makes no claim of regulatory compliance."

Summary = dict[str, Any]


def points_to_a_source(estimate: Estimate) -> bool:
    """Whether the position and rate say anything. Without a plume they only echo the prior."""
    likely = estimate.status == "inconclusive" and estimate.source_probability > 0.5
    return estimate.status == "found" or likely


def rate_units(gas: str | None) -> dict[str, float]:
    """What 1 g/s is in each unit. A volume needs the gas."""
    units = {"g_s": 1.0, "kg_h": 3.6}
    if gas is not None:
        units["scfh"] = 3600 / (GASES[gas][1] * MOLES_PER_STANDARD_CUBIC_FOOT)
    return units


def summarise(
    analysis: Analysis,
    title: str,
    true_position: Array | None = None,
    ranked: Sequence[tuple[Item, float]] = (),
    notes: Sequence[str] = (),
) -> Summary:
    """The estimate's fields, and all else that a report states."""
    estimate, settings = analysis.estimate, analysis.settings
    summary: Summary = {"format_version": FORMAT_VERSION, "title": title, **estimate.to_dict()}
    summary["radius_m"] = estimate.radius_m
    if settings.origin is not None:
        latitude, longitude = LocalFrame(*settings.origin).to_geographic(*estimate.position[:2])
        summary |= {"latitude": latitude, "longitude": longitude}
    for unit, factor in rate_units(settings.gas).items():
        summary[f"rate_{unit}"] = factor * estimate.rate_g_s
        summary[f"rate_interval_{unit}"] = [factor * end for end in estimate.rate_interval_g_s]
    if true_position is not None:
        summary["true_position"] = [float(value) for value in true_position]
    if ranked:
        summary["equipment"] = [
            {"name": item.name, "probability": chance, "in_area": item.is_in(estimate.area)}
            for item, chance in ranked
        ]
        summary["probability_of_none"] = max(0.0, 1 - sum(chance for _, chance in ranked))
    return summary | {
        "notes": list(notes),
        "settings": settings.model_dump(mode="json"),
        "version": __version__,
        "model": {"name": analysis.model.name, "sha256": analysis.model.digest},
        "disclaimer": DISCLAIMER,
    }
