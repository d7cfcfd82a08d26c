"""Telling a jump of the pose from motion."""

import math

import numpy as np

from gsl_ros.arrays import Array

SIDEWAYS_M, VERTICAL_M = 1.0, 0.5
"""A pose has jumped when it is this much further on than the vehicle can have gone."""
FASTEST_CLIMB_M_S = 6.0


def jump_between(before: Array, after: Array, period_s: float, fastest_m_s: float) -> Array:
    """The horizontal and vertical parts of a move that no flight explains; zero for the others."""
    move = after - before
    sideways = math.hypot(*move[:2]) > SIDEWAYS_M + fastest_m_s * period_s
    vertical = abs(move[2]) > VERTICAL_M + FASTEST_CLIMB_M_S * period_s
    return move * np.array([sideways, sideways, vertical])
