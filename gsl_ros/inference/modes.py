"""Splits a particle cloud into separate heaps on the ground."""

import numpy as np
from scipy import ndimage

from gsl_ros.arrays import Array

_CELLS = 16


def find_modes(places: Array, least_share: float = 0.25) -> list[Array]:
    """Masks of the particles in each heap that holds `least_share` of them, the largest first.

    The largest is returned whatever its share.
    """
    low, high = np.quantile(places, [0.02, 0.98], axis=0)
    side = max(float((high - low).max()), 1e-9) / (_CELLS - 4)
    cells = np.clip((places - (low + high) / 2) / side + _CELLS / 2, 0, _CELLS - 1).astype(int)
    flat = cells[:, 0] * _CELLS + cells[:, 1]
    counts = np.bincount(flat, minlength=_CELLS**2).reshape(_CELLS, _CELLS).astype(float)
    density = ndimage.uniform_filter(counts, 3, mode="constant")
    heaps, _ = ndimage.label(density > 0.1 * density.max(), np.ones((3, 3)))
    labels = heaps.ravel()[flat]
    sizes = np.bincount(labels)[1:]
    order = np.argsort(-sizes, kind="stable")
    count = max(int((sizes >= least_share * len(places)).sum()), 1)
    return [labels == label + 1 for label in order[:count]]
