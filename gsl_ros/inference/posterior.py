"""The posterior as the later stages see it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gsl_ros.arrays import Array


@dataclass(frozen=True)
class Posterior:
    """Weighted hypotheses of the source, given that there is one.

    Every field but `particles` is one int or float, so the whole travels as one point cloud.
    """

    particles: Array
    """Records of float64 with at least `x`, `y`, `z`, `rate_g_s` and `weight` (summing to 1). The
    other fields are the model's and the error model's unknowns, by name."""
    sample_count: int
    """It includes the samples numbered below this."""
    elapsed_s: float
    """Sample time since the search began, without long gaps such as a battery swap."""
    threshold_g_m3: float
    """An excess above this is clearly not noise."""
    floor_g_m3: float
    """Errors count as relative above this excess, and as absolute below it."""
    wind_u: float
    wind_v: float
    """The prevailing wind, in m/s."""
    wind_spread_rad: float

    @property
    def weights(self) -> Array:
        return self.particles["weight"]

    @property
    def positions(self) -> Array:
        """Shape (P, 3)."""
        return self.values("xyz")

    def values(self, names: Sequence[str]) -> Array:
        """The named fields as columns."""
        return np.column_stack([self.particles[name] for name in names])

    def probability_map(self, area: tuple[float, ...], cells: int = 64) -> Array:
        """The source's probability in each cell over `area`, indexed [y, x]."""
        x, y = self.particles["x"], self.particles["y"]
        return np.histogram2d(y, x, cells, [area[2:], area[:2]], weights=self.weights)[0]
