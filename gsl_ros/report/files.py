"""A report as a folder of files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from gsl_ros.analysis import Analysis
from gsl_ros.errors import InputError
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.report.equipment import Item, rank_equipment
from gsl_ros.report.equipment_list import read_equipment
from gsl_ros.report.map_files import feature_collection, to_kml
from gsl_ros.report.page import render_page
from gsl_ros.report.picture import page_figures
from gsl_ros.report.summary import summarise

NAMES = ("report.html", "report.json", "report.geojson", "report.kml")
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")  # XML cannot hold these


def check_destination(directory: str | Path) -> None:
    """Refuse a folder that holds a report. Call it early, to fail before the work is done."""
    directory = Path(directory)
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file; a report needs a folder")
    for name in NAMES:
        if (directory / name).exists():
            raise InputError(
                f"{directory / name} exists already; move it, or choose another folder"
            )


def write_report(
    analysis: Analysis,
    directory: str | Path,
    *,
    title: str,
    true_position: Any = None,
    equipment: str | Path | Sequence[Item] | None = None,
    notes: Sequence[str] = (),
) -> list[Path]:
    """Write the page and the JSON, with GeoJSON and KML if there is an origin; return their paths.

    `equipment` is a CSV or GeoJSON file, or what `read_equipment` made of one. `notes` are
    sentences on how the input was read. Nothing is overwritten.
    """
    check_destination(directory)
    origin = analysis.settings.origin
    if isinstance(equipment, str | Path):
        equipment = read_equipment(equipment, origin)
    items = [replace(item, name=_text(item.name)) for item in equipment or ()]
    ranked = rank_equipment(items, analysis.estimate) if items else []
    items = [item for item, _ in ranked]
    summary = summarise(analysis, _text(title), true_position, ranked, [*map(_text, notes)])

    page = render_page(analysis, summary, page_figures(analysis, true_position, items))
    contents = [page.encode(), to_json(summary, indent=1, inf_nan_mode="null")]
    if origin is not None:
        features = feature_collection(analysis, summary, LocalFrame(*origin), items)
        contents += [to_json(features, inf_nan_mode="null"), to_kml(features)]

    Path(directory).mkdir(parents=True, exist_ok=True)
    paths = [Path(directory, name) for name in NAMES[: len(contents)]]
    for path, content in zip(paths, contents, strict=True):
        with path.open("xb") as file:
            file.write(content)
    return paths


def _text(text: str) -> str:
    return _NOT_TEXT.sub("\ufffd", text)
