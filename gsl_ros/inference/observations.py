"""Observations: blocks cleaned of background and sensor response, and weighted by what they add."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.sensing import sensor_state
from gsl_ros.sensing.background import background, smooth_rise
from gsl_ros.sensing.blocks import LAGS_S
from gsl_ros.settings import Settings

# Pairs are for a moving sensor, then for fixed posts.
CLEAR_SIGMAS = 4.0
TRACK_DRIFT, POST_DRIFT = 0.04, 0.08  # of the background: a smaller rise may be only its drift
FLOOR_OF_THRESHOLD = 0.7
TRACK_FLOOR_OF_PEAK, POST_FLOOR_OF_PEAK = 0.01, 0.05  # below this the model's skirts are unsure
TRACK_CORRELATION_S, POST_CORRELATION_S = 1.05, 75.0  # the time that makes one independent reading
UNSEEN_MEANDER_CORRELATION_S = 2.0
STRIDE_M_S = 2.0  # above this speed, readings decorrelate by distance rather than by time
GLITCH = 100.0  # a block this many times higher than nine tenths of the hits is given no weight
LIGHT_WIND_M_S = 0.8  # a reading in this wind counts half
CROWD = 20.0  # the most that readings in one place and wind can be worth together
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Observations:
    """One entry a block, in time order."""

    blocks: Array
    excess: Array
    """Concentration in the air above background, g/m³."""
    background: Array
    weight: Array
    """The share of an independent reading that each is worth."""
    censored: Array
    """The sensor was saturated, so the truth may be higher."""
    threshold: float
    """An excess above this is clearly not noise."""
    floor: float
    """Errors count as relative above this excess, and as absolute below it."""
    response_s: float
    stuck: Array
    dropout_rate: float = 0.0
    meander_unseen: bool = False
    """Quick readings come with a mean wind only, so the plume wanders unobserved."""

    def __len__(self) -> int:
        return len(self.blocks)

    @cached_property
    def activity(self) -> Array:
        """From 0 for a blank reading to 1 for one far above the floor."""
        positive = np.maximum(self.excess, 0)
        return (positive / (positive + self.floor)) ** 2

    @cached_property
    def hits(self) -> Array:
        """Which are clearly above background."""
        return (self.excess > self.threshold) & ~self.stuck

    def inclusion(self, budget: int) -> Array:
        """Each one's chance of a place among about `budget`: highest in and beside the plume."""
        activity = self.activity
        beside = np.convolve(activity, np.ones(5), "full")[2:-2].clip(max=1)
        importance = self.weight * (0.15 + activity + 0.3 * beside) + 1e-12
        scale = budget / importance.sum()
        for _ in range(4):
            scale *= budget / np.minimum(scale * importance, 1).sum()
        return np.minimum(scale * importance, 1)

    def subset(self, budget: int) -> "Observations":
        """About `budget` of them, reweighted to stand for all.

        A block's lot depends on its serial number alone, so the subset changes slowly in flight.
        """
        if len(self) <= budget:
            return self
        chance = self.inclusion(budget)
        kept = np.flatnonzero(self.blocks["serial"] * _GOLDEN % 1 < chance)
        return replace(self, weight=self.weight / chance).take(kept)

    def take(self, indices: Array) -> "Observations":
        """Just these."""
        arrays = ("blocks", "excess", "background", "weight", "censored", "stuck")
        return replace(self, **{name: getattr(self, name)[indices] for name in arrays})


def observe(blocks: Array, settings: Settings) -> Observations:
    """Clean and weigh `blocks`, of which there must be at least one."""
    on_track, stuck = bool(blocks["on_track"].any()), sensor_state.stuck(blocks)
    base, noise = background(blocks, usable=~stuck | stuck.all())
    level = float(np.median(base))
    drift = max((TRACK_DRIFT if on_track else POST_DRIFT) * abs(level), 1e-12)
    threshold = max(CLEAR_SIGMAS * noise, drift)
    if on_track:
        base += smooth_rise(blocks["value"] - base, threshold, level)
    excess, slope = blocks["value"] - base, blocks["slope"]
    clear = (excess > threshold) & ~stuck
    ceiling = settings.saturation and settings.saturation * settings.unit_in_g_m3()

    response_s = settings.sensor_response_s
    if response_s is None:
        response_s = sensor_state.response_time(excess, slope, 3 * threshold)
    excess = excess + response_s * slope
    if not clear.all():  # undoing the response amplifies noise
        added = response_s * 1.48 * np.median(np.abs(slope[~clear]))
        threshold = max(CLEAR_SIGMAS * float(np.hypot(noise, added)), drift)

    strong = np.sort(excess[(excess > threshold) & ~stuck])
    peak = strong[int(0.9 * (len(strong) - 1))] if len(strong) else 0.0
    skirt = peak * (TRACK_FLOOR_OF_PEAK if on_track else POST_FLOOR_OF_PEAK)
    glitch = (excess > GLITCH * peak) & (len(strong) >= 5)
    winds = blocks["wind"][blocks["on_track"]]
    unseen = len(winds) > 1 and bool(np.mean(np.abs(np.diff(winds, axis=0)) < 1e-9) > 0.8)
    return Observations(
        blocks=blocks,
        excess=excess,
        background=base,
        weight=_independence(blocks, unseen) * ~(stuck | glitch),
        censored=sensor_state.saturated(blocks, ceiling, clear),
        threshold=threshold,
        floor=float(np.hypot(FLOOR_OF_THRESHOLD * threshold, skirt)),
        response_s=response_s,
        stuck=stuck,
        dropout_rate=sensor_state.dropout_rate(excess[blocks["on_track"]], threshold),
        meander_unseen=unseen,
    )


def _independence(blocks: Array, meander_unseen: bool) -> Array:
    """Readings count for less when close in time, in light wind, or in the same place and wind."""
    u, v = blocks["wind"].T
    speed2 = u * u + v * v
    strides = np.hypot(*blocks["track"][:, 3].T) / (LAGS_S[3] * STRIDE_M_S)
    correlation_s = UNSEEN_MEANDER_CORRELATION_S if meander_unseen else TRACK_CORRELATION_S
    weight = np.where(
        blocks["on_track"],
        np.minimum(np.maximum(blocks["duration_s"], strides) / correlation_s, 1),
        np.minimum(blocks["duration_s"] / POST_CORRELATION_S, 1),
    ) * (speed2 / (speed2 + LIGHT_WIND_M_S**2))
    x, y, z = np.floor(blocks["position"] / (2.0, 2.0, 1.0)).astype(np.int64).T
    sector = np.floor(np.arctan2(v, u) / np.radians(10)).astype(np.int64)
    _, cell = np.unique(((x * 100_003 + y) * 1009 + z) * 41 + sector, return_inverse=True)
    return weight / (1 + np.bincount(cell, weight)[cell] / CROWD)


def observe_plainly(blocks: Array) -> Observations:
    """Blocks as they are, for a textbook problem: no background, no lag, equal weights."""
    values, never = blocks["value"], np.zeros(len(blocks), bool)
    floor = 0.1 * float(np.abs(values).max()) + 1e-12
    return Observations(blocks, values, 0 * values, 1.0 + never, never, floor, floor, 0.0, never)
