"""The published result."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from gsl_ros.arrays import Array

REGION_CHI_SQUARED = 4.605
"""The 90% region is the horizontal ellipse within which χ² is at most this."""

Status = Literal["found", "no_source", "inconclusive"]


@dataclass(frozen=True)
class Estimate:
    """The best current belief about the source; `status` says whether to act on it."""

    status: Status
    position: Array
    """x, y, z in m."""
    covariance: Array
    """3 × 3, in m²: the second moment about `position`, model error included."""
    rate_g_s: float
    rate_interval_g_s: tuple[float, float]
    """Holds the rate with 90% probability."""
    reason: str
    """One sentence on why the status is what it is."""
    source_probability: float
    detection_limit_g_s: float
    """The smallest leak that had a 90% chance of being caught, over 90% of the area."""
    detection_map_g_s: Array
    """That leak for each cell of a grid over `area`, indexed [y, x]. Both are capped at
    `detection.UNSEEN_G_S`, which marks ground that the readings say nothing about."""
    area: tuple[float, float, float, float]
    sample_count: int
    """It includes the samples numbered below this."""
    parameters: dict[str, float] = field(default_factory=dict)
    """The fitted dispersion and error parameters, by name."""
    warnings: tuple[str, ...] = ()
    counts: dict[str, int] = field(default_factory=dict)
    """How many readings were dropped or altered, by cause."""

    @property
    def radius_m(self) -> float:
        """The radius of the 90% region."""
        return float(np.sqrt(REGION_CHI_SQUARED * np.trace(self.covariance[:2, :2]) / 2))

    def region(self, vertices: int = 64) -> Array:
        """The outline of the 90% region, counter-clockwise and closed, shape (vertices + 1, 2)."""
        angles = 2 * np.pi * (np.arange(vertices + 1) % vertices) / vertices
        axes = np.linalg.cholesky(REGION_CHI_SQUARED * self.covariance[:2, :2])
        return self.position[:2] + np.column_stack([np.cos(angles), np.sin(angles)]) @ axes.T

    def region_holds(self, point: Any) -> bool:
        """Whether the 90% region holds the point's x and y."""
        offset = np.asarray(point, float)[:2] - self.position[:2]
        return bool(offset @ np.linalg.solve(self.covariance[:2, :2], offset) <= REGION_CHI_SQUARED)

    def with_counts(self, counts: Mapping[str, int]) -> "Estimate":
        """This estimate, with further counts of dropped or altered readings."""
        return replace(self, counts={**counts, **self.counts})

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON values."""
        return {
            name: value.tolist() if isinstance(value, np.ndarray) else value
            for name, value in asdict(self).items()
        }

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Estimate":
        """The inverse of `to_dict`."""
        arrays = {n: np.array(values[n]) for n in ("position", "covariance", "detection_map_g_s")}
        tuples = {n: tuple(values[n]) for n in ("rate_interval_g_s", "area", "warnings")}
        fields: dict[str, Any] = values | arrays | tuples
        return cls(**fields)
