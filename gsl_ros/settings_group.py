"""How settings are declared, checked and read from a file.

A declaration gives the keyword, the ROS parameter, the YAML key and the command-line option.
"""

import difflib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gsl_ros.errors import InputError

Group = TypeVar("Group", bound="SettingsGroup")
MAX_FILE_BYTES = 1_000_000


def setting(default: Any, meaning: str, unit: str = "", **limits: Any) -> Any:
    """Declare a setting. `limits` are pydantic's `ge`, `gt`, `le`, `max_length` and so on."""
    return Field(default, description=meaning, json_schema_extra={"unit": unit}, **limits)


def refuse_unknown(names: Iterable[str], known: Collection[str]) -> None:
    """Raise for the first name that is not a setting, and suggest the nearest."""
    for name in names:
        if name not in known:
            nearest = difflib.get_close_matches(str(name).lower(), known, n=1, cutoff=0)[0]
            raise InputError(f"unknown setting '{name}'; did you mean '{nearest}'?")


class SettingsGroup(BaseModel):
    """An immutable, checked group of settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls: type[Group], values: Mapping[str, Any]) -> Group:
        """Check `values`; the first fault raises an InputError that names its setting."""
        refuse_unknown(values, cls.model_fields)
        values = {name: str(v) if isinstance(v, Path) else v for name, v in values.items()}
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            reason = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "missing" and len(fault["loc"]) > 1:
                reason = "it has too few numbers"
            if fault["loc"]:
                name = str(fault["loc"][0])
                reason = f"bad {name} {values.get(name)!r:.80}: {reason[0].lower()}{reason[1:]}"
            raise InputError(reason) from None

    @classmethod
    def pick(cls: type[Group], values: Mapping[str, Any]) -> Group:
        """Like `parse`, for values that also hold other groups' settings."""
        return cls.parse({name: values[name] for name in values if name in cls.model_fields})

    def given(self) -> dict[str, Any]:
        """The settings that the user set, as plain JSON values."""
        return self.model_dump(mode="json", exclude_unset=True)


class _Loader(yaml.BaseLoader):
    """Leaves scalars as text for pydantic to type, so that `NO` stays a gas and `1e-3` a number."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        if len(set(keys)) < len(keys):
            twice = next(key for key in keys if keys.count(key) > 1)
            raise yaml.YAMLError(f"'{twice}' is set twice")
        return super().construct_mapping(node, deep)


def read_settings_file(path: Path) -> dict[str, Any]:
    """Read plain `name: value` YAML, or a ROS parameter file with `/**: ros__parameters:`."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the {MAX_FILE_BYTES:,}-byte limit for settings")
        values = yaml.load(path.read_bytes(), _Loader) or {}
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {' '.join(str(error).split())}") from None
    if isinstance(values, dict) and set(values) == {"/**"} and isinstance(values["/**"], dict):
        values = values["/**"].get("ros__parameters", values["/**"])
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold 'name: value' lines")
    return {name: value for name, value in values.items() if value not in ("", "null", "~")}
