"""Fields over the search area as occupancy grids, scaled for RViz's costmap colours.

In that scheme 0 is transparent, 1 to 98 run from blue to red, and higher values are flags.
"""

import array

import numpy as np
from nav_msgs.msg import OccupancyGrid
from scipy.ndimage import gaussian_filter
from std_msgs.msg import Header

from gsl_ros.arrays import Array
from gsl_ros.nodes.conversions import to_pose

CELLS = 64
HIGHEST = 98
PLUME_DECADES = 1.7


def posterior_grid(probabilities: Array, area: tuple[float, ...], header: Header) -> OccupancyGrid:
    """In proportion to the most probable cell, smoothed over the gaps between particles."""
    smooth = gaussian_filter(probabilities, 0.8)
    return _grid(smooth / (smooth.max() or 1), area, header, height_m=0.05)


def plume_grid(plume: Array, area: tuple[float, ...], header: Header) -> OccupancyGrid:
    """Logarithmic, from the highest concentration down."""
    relative = np.maximum(plume / (plume.max() or 1), 1e-9)
    return _grid(1 + np.log10(relative) / PLUME_DECADES, area, header, height_m=0.0)


def _grid(shades: Array, area: tuple[float, ...], header: Header, height_m: float) -> OccupancyGrid:
    """`shades` run from 0 to 1. A grid's cells are square, so the shorter side is resampled."""
    sides = np.array([area[3] - area[2], area[1] - area[0]])
    resolution = sides.max() / CELLS
    counts = np.maximum(np.round(sides / resolution), 1)
    rows, columns = (((np.arange(n) + 0.5) * CELLS / n).astype(int) for n in counts)
    values = np.round(HIGHEST * shades[np.ix_(rows, columns)].clip(0, 1)).astype(np.int8)
    grid = OccupancyGrid(header=header, data=array.array("b", values.tobytes()))
    grid.info.map_load_time, grid.info.resolution = header.stamp, float(resolution)
    grid.info.height, grid.info.width = values.shape
    grid.info.origin = to_pose((area[0], area[2], height_m))
    return grid
