"""What a model file says of itself. docs/models.md gives the contract."""

import math
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator

from gsl_ros.dispersion.interface import Parameter
from gsl_ros.dispersion.similarity import RANGES

FORMAT_VERSION = 1
INPUTS = {
    "vertical_profile": tuple(RANGES),
    "field": ("x", "y", "z", "u", "v"),
}
"""The inputs of each kind of model, in the order of its arguments."""
FIELD_RANGES = ("source_x", "source_y", "distance", "wind_speed")
"""What else a field may give a valid range for."""


class Metadata(BaseModel):
    """Stored as JSON inside the model file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    kind: Literal["vertical_profile", "field"]
    name: str
    inputs: dict[str, str]
    """The unit of each input."""
    output: str
    """The unit of the output."""
    ranges: dict[str, tuple[float, float]]
    parameters: tuple[Parameter, ...] = ()
    idealised_area: tuple[float, float, float, float] | None = None
    training: dict[str, Any] = {}
    test_error: dict[str, float] = {}

    @model_validator(mode="after")
    def _check(self) -> "Metadata":
        names = INPUTS[self.kind]
        if set(self.inputs) != set(names):
            raise ValueError(f"the inputs of a {self.kind} are {', '.join(names)}")
        allowed = names + (FIELD_RANGES if self.kind == "field" else ())
        for name, (low, high) in self.ranges.items():
            if name not in allowed:
                raise ValueError(f"a range is given for '{name}'; use {', '.join(allowed)}")
            if low > high:
                raise ValueError(f"the range of '{name}' is empty")
        if self.kind == "field":
            self._check_field()
        else:
            self._check_profile()
        return self

    def _check_profile(self) -> None:
        for name, (low, high) in RANGES.items():
            given = self.ranges.get(name)
            if given is None or given[0] > low or given[1] < high:
                raise ValueError(f"the range of '{name}' must cover {low:g} to {high:g}")

    def _check_field(self) -> None:
        if list(map(self.inputs.get, INPUTS["field"])) != ["m", "m", "m", "m/s", "m/s"]:
            raise ValueError("x, y and z must be in m, and u and v in m/s")
        if self.idealised_area is None and self.output != "s/m3":
            raise ValueError("the output must be in s/m3: concentration per unit rate")
        names = [parameter.name for parameter in self.parameters]
        if names[:1] != ["z"]:
            raise ValueError("the first parameter must be z, the source's height")
        if len({"x", "y", *names}) < len(names) + 2:
            raise ValueError("parameters need distinct names, other than x and y")
        for p in self.parameters:
            lowest = 0 if p.log else -math.inf
            if not lowest < p.low <= p.high:
                raise ValueError(f"parameter {p.name} needs low ≤ high, and low > 0 with log")
            if (p.centre, p.spread) != (None, None) and not (
                p.centre is not None and p.centre > lowest and (p.spread or 0) > 0
            ):
                raise ValueError(f"parameter {p.name} needs both a centre and a positive spread")
