"""What the rest of the package may ask of a dispersion model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gsl_ros.arrays import Array


@dataclass(frozen=True)
class Parameter:
    """An unknown and its prior: uniform between its bounds, or normal and cut off at them.

    With `log`, that holds for the logarithm: `centre` is then the median and `spread` the standard
    deviation of the natural logarithm. With `log` and a centre but no spread, the value is
    exponential with that mean. Equal bounds fix the value.
    """

    name: str
    low: float
    high: float
    centre: float | None = None
    spread: float | None = None
    log: bool = False
    unseen_meander: tuple[float, float] | None = None
    """The centre and spread to use instead when quick readings come with only a mean wind."""


class Receptors(NamedTuple):
    """Where N readings were drawn and in what wind, east-north-up.

    `z` has shape (N,). The others have shape (N,), or (P, N) where they differ by hypothesis.
    """

    x: Array
    y: Array
    z: Array
    u: Array
    v: Array


@dataclass(frozen=True)
class ModelInfo:
    """What a model says of itself."""

    name: str
    digest: str
    """SHA-256 of the model's file; empty for a closed form."""
    parameters: tuple[Parameter, ...]
    """A hypothesis's entries after x and y. The first is always the source height, `z`."""
    idealised_area: tuple[float, float, float, float] | None = None
    """Set for a textbook problem: its source area. The rate is then 1, the wind is built in, and
    readings are in the model's own unit, with Gaussian noise and no background."""

    @property
    def names(self) -> tuple[str, ...]:
        """Of a hypothesis's entries."""
        return "x", "y", *(parameter.name for parameter in self.parameters)


class DispersionModel(Protocol):
    """Concentration per unit rate, in s/m³. A hypothesis is (x, y, *info.parameters)."""

    info: ModelInfo

    def predict(self, receptors: Receptors, hypotheses: Array) -> Array:
        """Shape (P, N) for P hypotheses, by the quickest means that is within 1% of the model."""

    def linearise(
        self, receptors: Receptors, hypothesis: Array
    ) -> tuple[Array, Callable[[Array], Array]]:
        """Shape (N,) for one hypothesis, by the model itself in float64, and its pullback.

        The pullback takes d(loss)/d(concentration) and returns d(loss)/d(hypothesis).
        """

    def out_of_range(self, receptors: Receptors, hypothesis: Array) -> list[str]:
        """One sentence for each input that lies outside the model's valid ranges."""
