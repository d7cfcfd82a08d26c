"""Which piece of equipment is leaking.

The published estimate is a Gaussian that came from a prior that is even over the area, so it is
also the likelihood of each place. Here the prior is instead that a leak is on listed equipment
with probability `LISTED_SHARE`, each item alike and evenly over its footprint, and otherwise
anywhere in the area. Bayes' rule then shares out the probability that there is a source at all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from scipy.special import owens_t

from gsl_ros.arrays import Array
from gsl_ros.inference.estimate import Estimate

LISTED_SHARE = 0.9


@dataclass(frozen=True)
class Item:
    name: str
    footprint: Any
    """A shapely polygon or multipolygon in local metres."""

    def is_in(self, area: tuple[float, ...]) -> bool:
        return bool(self.footprint.intersects(_box(area)))


def rank_equipment(items: Sequence[Item], estimate: Estimate) -> list[tuple[Item, float]]:
    """Each item with the probability that it leaks, likeliest first. The rest is that none does."""
    shapes = np.array([*(item.footprint for item in items), _box(estimate.area)])
    in_area = max(1, np.count_nonzero(shapely.intersects(shapes[:-1], shapes[-1])))
    priors = np.append(np.full(len(items), LISTED_SHARE / in_area), 1 - LISTED_SHARE)
    masses = gaussian_mass(shapes, estimate.position[:2], estimate.covariance[:2, :2])
    weights = priors * masses / shapely.area(shapes)
    chances = estimate.source_probability * weights[:-1] / weights.sum()
    distances = shapely.distance(shapes[:-1], shapely.Point(estimate.position[:2]))
    return [(items[row], float(chances[row])) for row in np.lexsort([distances, -chances])]


def gaussian_mass(shapes: Array, mean: Array, covariance: Array) -> Array:
    """The probability within each polygon, exactly.

    In whitened coordinates each edge spans a signed triangle with the mean, whose mass is its angle
    over 2π less a difference of Owen's T function.
    """
    polygons, shape_of = shapely.get_parts(shapely.normalize(shapes), return_index=True)
    rings, polygon_of = shapely.get_rings(polygons, return_index=True)
    vertices, ring_of = shapely.get_coordinates(rings, return_index=True)
    points = np.linalg.solve(np.linalg.cholesky(covariance), (vertices - mean).T).T @ [1, 1j]
    starts, ends = points[:-1], points[1:]
    edges = (ring_of[:-1] == ring_of[1:]) & (np.abs((starts.conj() * ends).imag) > 1e-14)
    starts, ends = starts[edges], ends[edges]
    turn = np.exp(-1j * np.angle(ends - starts))
    height = (starts * turn).imag
    slopes = np.array([(starts * turn).real, (ends * turn).real]) / height
    first, last = np.arctan(slopes) / (2 * np.pi) - owens_t(height, slopes)
    masses = np.bincount(shape_of[polygon_of[ring_of[:-1][edges]]], last - first, len(shapes))
    return np.abs(masses).round(14)


def _box(area: tuple[float, ...]) -> Any:
    return shapely.box(area[0], area[2], area[1], area[3])
