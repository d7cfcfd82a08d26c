"""A table of the surface layer's network, for the posterior's many hypotheses.

The network is `amplitude − (s − sₕ)²/4x`, where s is the depth of a height. The second term is
sharp but cheap. The first is smooth, and in units of z₀ it has only four variables: the two
heights, the stability z₀/L, and the plume's *age* log(x / s·sₕ). For one hypothesis and one
height it is a curve over age, so a pair costs one interpolation and one division.
"""

from typing import Any

import numpy as np
import torch
from numba import njit

from gsl_ros.arrays import Array
from gsl_ros.dispersion.similarity import REFERENCE_HEIGHT_M, wind_at
from gsl_ros.dispersion.torchscript import ModelFile

# Each axis is evenly spaced in a logarithm: log(1 + z / (GROUND·z₀)) for heights,
# asinh(z₀/L / NEUTRAL) for stability. The counts of nodes cover similarity.LIMITS.
STEP = 0.4
GROUND, NEUTRAL, YOUNGEST = 0.3, 1e-6, -6.0
SENSORS, SOURCES, STABILITIES, AGES = 35, 29, 65, 49
FINE_HEIGHT, FINE_STABILITY = 4, 10
"""How much finer the table of depths is: its error is multiplied by the exponent."""


def _heights(nodes: Array) -> Array:
    return GROUND * np.expm1(STEP * nodes)


def _stabilities(nodes: Array) -> Array:
    return NEUTRAL * np.sinh(STEP * (nodes - STABILITIES // 2))


def _refinement(known: Array) -> Array:
    """The matrix that takes a smooth function from its `known` nodes to all of them.

    It also takes off a share of the curvature, so that the chords of linear interpolation cross
    the function instead of lying to one side of it. That nearly halves their error.
    """
    count = known[-1] + 1
    matrix = np.zeros((count, len(known)), np.float32)
    for node in range(count):
        nearest = np.argsort(abs(known - node), kind="stable")[:6]
        series = np.linalg.inv(np.vander(known[nearest] - node, increasing=True))
        matrix[node, nearest] = series[0] - series[2] / 7
    return matrix


class ProfileTable:
    """Built from a `vertical_profile` file's `depth` and `amplitude`, with z₀ = 1."""

    def __init__(self, file: ModelFile) -> None:
        file = file.in_float32()

        def call(method: str, *inputs: Array) -> Array:
            *lengths, stability = (torch.from_numpy(array).float() for array in inputs)
            return file.call(method, *lengths, torch.ones(()), stability).numpy()

        heights = _heights(np.arange((SENSORS - 1) * FINE_HEIGHT + 1) / FINE_HEIGHT)
        stabilities = _stabilities(
            np.arange((STABILITIES - 1) * FINE_STABILITY + 1) / FINE_STABILITY
        )
        depths = np.concatenate(
            [call("depth", heights, part[:, None]) for part in np.array_split(stabilities, 32)]
        )
        heights, stabilities = heights[::FINE_HEIGHT], stabilities[::FINE_STABILITY]
        scales = np.log(np.hypot(depths[::FINE_STABILITY, ::FINE_HEIGHT], 3.0))

        # The network is asked at every other node, but at each near the ground or in very unstable
        # air, where it bends most.
        airs, sources, sensors = (np.r_[:6, 6:n:2] for n in (STABILITIES, SOURCES, SENSORS))
        z, h = heights[sensors, None], heights[sources, None, None]
        ages = YOUNGEST + STEP * np.arange(AGES)
        slices = []
        for stability, scale in zip(stabilities[airs, None], scales[airs], strict=True):
            x = np.exp(scale[sources, None, None] + scale[sensors, None] + ages)
            wind = wind_at(np, REFERENCE_HEIGHT_M, 1.0, stability)
            slices.append(call("amplitude", x, z, h, stability) - np.log(wind))
        amplitudes = np.array(slices, np.float32)
        for known in (airs, sources, sensors, np.r_[:AGES]):
            amplitudes = np.tensordot(amplitudes, _refinement(known), (0, 1))
        # Refined alike, the scales cancel exactly where the amplitude is linear in age.
        scales = _refinement(airs) @ scales[np.ix_(airs, sensors)] @ _refinement(sensors).T
        self._tables = amplitudes, depths, scales / _f(STEP)

    def look_up(self, x: Array, z: Array, h: Array, z0: Array, inverse_l: Array) -> Array:
        """As `VerticalProfile.table`, for float32 inputs within the limits."""
        order = np.argsort(z)
        z = z[order]
        starts = np.flatnonzero(z != np.concatenate([[-1], z[:-1]]))
        per_ground = 1 / (GROUND * z0)
        result = np.log(x, order="C")
        _interpolate(
            result,
            np.ascontiguousarray(x),
            order,
            np.append(starts, len(z)),
            np.log(1 + per_ground[:, None] * z[starts]),
            np.log(1 + per_ground * h),
            np.arcsinh(z0 * inverse_l / NEUTRAL),
            z0,
            np.log(z0),
            np.log(wind_at(np, REFERENCE_HEIGHT_M, z0, inverse_l)),
            *self._tables,
        )
        return result


_f: Any = np.float32  # a bare constant would widen the kernels' arithmetic to float64
_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})


@_compiled
def _cell(position: float, last: int) -> tuple[Any, float]:
    """The cell that holds `position`, or the nearest, and how far along it that lies."""
    inside = position if position > _f(0) else _f(0)  # also for NaN, which must not index
    cell = np.uint32(inside if inside < _f(last) else _f(last))
    return cell, position - _f(cell)


@_compiled
def _depth(depths: Array, row: int, across: float, height: float) -> float:
    """Linear in stability, and cubic in height because differences of nearby depths matter."""
    i, t = _cell(height * _f(FINE_HEIGHT / STEP) - _f(1), depths.shape[1] - 4)
    a = depths[row, i] + across * (depths[row + 1, i] - depths[row, i])
    b = depths[row, i + 1] + across * (depths[row + 1, i + 1] - depths[row, i + 1])
    c = depths[row, i + 2] + across * (depths[row + 1, i + 2] - depths[row, i + 2])
    d = depths[row, i + 3] + across * (depths[row + 1, i + 3] - depths[row, i + 3])
    second, third = (c - b) - (b - a), (d - a) - _f(3) * (c - b)
    return b + t * (c - b + (t - _f(1)) * (second * _f(1 / 2) + (t + _f(1)) * third * _f(1 / 6)))


@_compiled
def _scale(scales: Array, row: int, across: float, i: int, up: float) -> float:
    low = scales[row, i] + up * (scales[row, i + 1] - scales[row, i])
    high = scales[row + 1, i] + up * (scales[row + 1, i + 1] - scales[row + 1, i])
    return low + across * (high - low)


@_compiled
def _interpolate(
    logs: Array,
    x: Array,
    order: Array,
    starts: Array,
    sensors: Array,
    sources: Array,
    stabilities: Array,
    z0: Array,
    log_z0: Array,
    log_wind: Array,
    amplitudes: Array,
    depths: Array,
    scales: Array,
) -> None:
    """Turn `logs` from log x into the result. `order[starts[n]:starts[n + 1]]` share a height."""
    per_step, one = _f(1 / STEP), _f(1)
    curves = np.empty((SENSORS, AGES), np.float32)
    for p in range(len(x)):
        stability = stabilities[p] * per_step + _f(STABILITIES // 2)
        s, across = _cell(stability, STABILITIES - 2)
        fine, fine_across = _cell(stability * _f(FINE_STABILITY), len(depths) - 2)
        j, up = _cell(sources[p] * per_step, SOURCES - 2)
        source_depth = _depth(depths, fine, fine_across, sources[p])
        source_age = (log_z0[p] + _f(YOUNGEST)) * per_step + _scale(scales, s, across, j, up)
        offset = log_wind[p] - log_z0[p]
        ready = 0  # heights ascend, so the curves below this one are made or not needed
        for level in range(len(starts) - 1):
            i, rise = _cell(sensors[p, level] * per_step, SENSORS - 2)
            for row in range(max(ready, i), i + 2):
                for k in range(AGES):
                    curves[row, k] = (
                        (one - across) * (one - up) * amplitudes[s, j, row, k]
                        + (one - across) * up * amplitudes[s, j + 1, row, k]
                        + across * (one - up) * amplitudes[s + 1, j, row, k]
                        + across * up * amplitudes[s + 1, j + 1, row, k]
                    )
            ready = i + 2
            gap = _depth(depths, fine, fine_across, sensors[p, level]) - source_depth
            exponent = gap * gap * z0[p] * _f(1 / 4)
            first_age = source_age + _scale(scales, s, across, i, rise)
            for place in range(starts[level], starts[level + 1]):
                n = np.uint32(order[np.uint32(place)])
                k, t = _cell(logs[p, n] * per_step - first_age, AGES - 2)
                low = curves[i, k] + t * (curves[i, k + 1] - curves[i, k])
                high = curves[i + 1, k] + t * (curves[i + 1, k + 1] - curves[i + 1, k])
                logs[p, n] = low + rise * (high - low) + offset - exponent / x[p, n]
