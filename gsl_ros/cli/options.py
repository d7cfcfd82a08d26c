"""Command-line options, generated from the settings' declarations."""

import argparse
from collections.abc import Collection
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from gsl_ros.settings_group import SettingsGroup, read_settings_file, refuse_unknown


def _shape(kind: Any) -> dict[str, Any]:
    """How argparse should collect a setting of this type. Values stay text for pydantic."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType, Annotated):
        return _shape(parts[0])
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if origin is Literal:
        return {"metavar": "{" + ",".join(map(str, parts)) + "}"}
    if origin in (tuple, list):
        return {"nargs": "+" if origin is list or ... in parts else len(parts), "metavar": "V"}
    return {"metavar": "TEXT" if kind is str else "V"}


def add_settings(
    parser: argparse.ArgumentParser,
    group: type[SettingsGroup],
    title: str,
    skip: Collection[str] = (),
) -> None:
    """Add one option for each setting of `group`."""
    section = parser.add_argument_group(title)
    for name, field in group.model_fields.items():
        if name in skip:
            continue
        unit = field.json_schema_extra["unit"]  # type: ignore[index]
        default = "" if field.default in (None, (), "") else f"default {field.default}"
        notes = "; ".join(str(note) for note in (unit, default) if note)
        section.add_argument(
            "--" + name.replace("_", "-"),
            default=argparse.SUPPRESS,
            help=f"{field.description}{notes and f' ({notes})'}".replace("%", "%%"),
            **_shape(field.annotation),
        )


def given_settings(options: argparse.Namespace, group: type[SettingsGroup]) -> dict[str, Any]:
    """The settings of `group` that were typed on the command line."""
    return {name: value for name, value in vars(options).items() if name in group.model_fields}


def file_settings(path: Path | None, *groups: type[SettingsGroup]) -> dict[str, Any]:
    """The settings in a file, if one is given; each must belong to one of `groups`."""
    values = read_settings_file(path) if path else {}
    refuse_unknown(values, [name for group in groups for name in group.model_fields])
    return values
