"""Samples: numbered readings in SI units, each with the place and wind at which it was drawn."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

SAMPLE = np.dtype(
    [
        ("number", "<i8"),  # counts from 0 without gaps
        ("time_s", "<f8"),  # never decreases; NaN throughout for a trial without times
        ("position", "<f8", 3),  # east, north and height above ground, m
        ("concentration", "<f8"),  # g/m³, background included
        ("wind", "<f8", 2),  # m/s that the air moves towards; NaN where it was not measured
    ]
)
MAX_SAMPLES = 5_000_000

Samples: TypeAlias = NDArray[np.void]
"""A one-dimensional array of `SAMPLE` records."""
