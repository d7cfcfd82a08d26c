"""`gsl-ros locate`: from logs to an estimate and a report."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gsl_ros.cli.options import add_settings, file_settings, given_settings
from gsl_ros.logs.options import LogOptions
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.settings import Settings

if TYPE_CHECKING:
    from gsl_ros.analysis import Analysis
    from gsl_ros.inference.estimate import Estimate
    from gsl_ros.logs.trial import Trial

_FLIGHT_ONLY = (
    *("fence", "keep_out", "keep_out_margin_m", "fence_coordinates"),
    *("planner", "step_m", "speed_m_s", "target_radius_m", "max_time_s"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logs",
        nargs="+",
        type=Path,
        metavar="LOG",
        help="A bag, a journal, or tables of gas, position and wind to join by time",
    )
    parser.add_argument("--json", action="store_true", help="Print the estimate as a JSON object")
    parser.add_argument("--output", type=Path, metavar="DIR", help="Write a report in this folder")
    parser.add_argument(
        "--equipment", type=Path, metavar="FILE", help="Rank the items of a CSV or GeoJSON list"
    )
    parser.add_argument(
        "--params-file", type=Path, metavar="FILE", help="YAML settings; options override them"
    )
    add_settings(parser, Settings, "site, sensor and model", skip=_FLIGHT_ONLY)
    add_settings(parser, InputSettings, "topics and conventions")
    add_settings(parser, LogOptions, "tables")


def run(options: argparse.Namespace) -> int:
    from gsl_ros.logs.trial import read_trial

    if options.output:
        from gsl_ros.report.files import check_destination

        check_destination(options.output)
    trial = read_trial(options.logs, _user_settings(options))
    equipment = []
    if options.equipment:
        from gsl_ros.report.equipment_list import read_equipment

        equipment = read_equipment(options.equipment, trial.settings.origin)
    analysis = _analyse(trial)

    from gsl_ros.report.equipment import rank_equipment
    from gsl_ros.report.summary import summarise

    estimate = analysis.estimate
    title = " + ".join(path.resolve().name for path in options.logs)
    remarks = [*trial.notes, *(f"{n:,} × {cause}" for cause, n in estimate.counts.items())]
    remarks += [f"warning: {warning}" for warning in estimate.warnings]
    if options.output:
        from gsl_ros.report.files import write_report

        paths = write_report(
            analysis, options.output, title=title, equipment=equipment, notes=trial.notes
        )
        remarks.append(f"report: {paths[0]}")
    ranked = rank_equipment(equipment, estimate) if equipment else []
    summary = summarise(analysis, title, None, ranked, trial.notes)
    for remark in remarks:
        print(_printable(remark), file=sys.stderr)
    if options.json:
        print(json.dumps(summary))
    else:
        print(*map(_printable, _describe(estimate, summary)), sep="\n")
    return 0


def _user_settings(options: argparse.Namespace) -> dict[str, Any]:
    """The options typed, over the settings file, which may be that of the flight."""
    values = {}
    if options.params_file:
        from gsl_ros.nodes.settings import GROUPS

        values = file_settings(options.params_file, *GROUPS, LogOptions)
    for group in (Settings, InputSettings, LogOptions):
        values |= given_settings(options, group)
    return values


def _analyse(trial: "Trial") -> "Analysis":
    from gsl_ros.analysis import analyse_samples
    from gsl_ros.sensing.ingest import Ingest

    ingest = Ingest(trial.settings)
    ingest.extend(*trial.readings)
    analysis = analyse_samples(trial.settings, ingest.take(), trial.counts + ingest.counts)
    warnings = (*trial.warnings, *analysis.estimate.warnings)
    return replace(analysis, estimate=replace(analysis.estimate, warnings=warnings))


def _describe(estimate: "Estimate", summary: dict[str, Any]) -> Iterator[str]:
    from gsl_ros.report.summary import points_to_a_source

    yield f"Verdict          {estimate.status}: {estimate.reason}"
    if points_to_a_source(estimate):
        yield "Position         x {:.1f} m, y {:.1f} m, height {:.1f} m".format(*estimate.position)
        if "latitude" in summary:
            yield f"                 {summary['latitude']:.7f}, {summary['longitude']:.7f}"
        yield f"90% region       radius {estimate.radius_m:.1f} m"
        low, high = estimate.rate_interval_g_s
        yield (
            f"Rate             {estimate.rate_g_s:.3g} g/s ({summary['rate_kg_h']:.3g} kg/h), "
            f"90% interval {low:.3g} to {high:.3g} g/s"
        )
    elif estimate.status == "no_source":
        yield f"Detection limit  {estimate.detection_limit_g_s:.3g} g/s"
    if "equipment" in summary:
        for item in summary["equipment"][:5]:
            yield f"Equipment        {item['probability']:4.0%}  {item['name']}"
        yield f"                 {summary['probability_of_none']:4.0%}  none of the list"


def _printable(text: str) -> str:
    """Names come from users' files, and must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
