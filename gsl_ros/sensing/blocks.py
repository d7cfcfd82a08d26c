"""Blocks: samples averaged over about a second, each with the recent past of its track and wind.

Inference works on blocks, so its cost does not depend on the sensor's rate. The past is kept
because a reading belongs to where the sensor was a little earlier, and the gas in it was steered by
the wind of its whole journey. How much earlier, and how long a journey, differ by hypothesis.
"""

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.sensing.samples import SAMPLE, Samples

BLOCK_S = 1.0
GAP_S = 30.0
"""A longer silence, such as a battery swap, counts as only this much of the search's time."""
LAG_STEP_S = 0.125
LAGS_S = LAG_STEP_S * np.arange(24) ** 2
TRACK_LAGS = 9
QUICK_S = 3.0  # readings further apart than this say nothing of lag or of the gas's journey
FASTEST_SENSOR_M_S = 40.0
NEAREST_POSTS_M = 1.5  # closer readings with one time are of one sensor with a coarse clock
WIND_HOLD_S = 10.0
HEIGHT_STEP_M = 0.05
SLOPE_SMOOTHING_S = 0.2

BLOCK = np.dtype(
    [
        ("serial", "i8"),
        ("first_sample", "i8"),
        ("time_s", "f8"),  # of its last sample
        ("duration_s", "f8"),  # the time that it stands for; infinite if unknown
        ("position", "f8", 3),
        ("wind", "f8", 2),
        ("value", "f8"),  # mean reading, g/m³
        ("peak", "f8"),
        ("slope", "f8"),  # change of the reading across the block, per second; 0 off a track
        ("jitter", "f8"),  # standard error of `value`, from the scatter within the block
        ("flat_s", "f8"),  # how long the reading had not changed at all
        ("on_track", "?"),  # from one sensor, read quickly; otherwise from fixed posts
        ("track", "f4", (TRACK_LAGS, 2)),  # offsets from `position`, LAGS_S before mid-block
        ("wind_run", "f4", (len(LAGS_S), 2)),  # how far the air moved over each of the last LAGS_S
    ]
)


class BlockMaker:
    """Turns successive runs of samples into blocks, remembering just enough of the past."""

    def __init__(self, default_wind: tuple[float, float] | None, averaging: bool = True) -> None:
        self._averaging = averaging
        self._default_wind = (np.nan, np.nan) if default_wind is None else default_wind
        self._past: Samples = np.empty(0, SAMPLE)
        self._changed_s = -np.inf
        self._start_s: float | None = None
        self._serial = 0
        self.elapsed_s = 0.0
        self.sample_count = 0

    def make(self, samples: Samples) -> Array:
        """The blocks of `samples`, less any whose wind is unknown."""
        known, new = np.concatenate([self._past, samples]), slice(len(self._past), None)
        times = np.nan_to_num(known["time_s"])
        self._past = known[max(np.searchsorted(times, times[-1] - LAGS_S[-1]) - 1, 0) :]
        steps = np.diff(times, prepend=times[0])
        self.elapsed_s += float(np.minimum(steps[new], GAP_S).sum())
        self.sample_count = int(samples["number"][-1]) + 1
        if self._start_s is None:
            self._start_s = times[0]

        interval = float(np.median(steps[steps > 0])) if steps.any() else np.inf
        moves = np.linalg.norm(np.diff(known["position"], axis=0), axis=1)
        averaging = self._averaging and steps.any()
        reach = np.maximum(FASTEST_SENSOR_M_S * steps[1:], NEAREST_POSTS_M)
        continuous = averaging and np.mean(moves <= reach) > 0.7
        on_track = continuous and interval <= QUICK_S
        wind = self._fill_wind(times, known["wind"])
        slot = np.ceil((times[new] - self._start_s) / BLOCK_S - 1e-4)
        if on_track:
            order, starts = np.arange(len(slot)), np.flatnonzero(np.diff(slot, prepend=-1))
        else:
            keys = np.column_stack([slot, samples["position"]])
            if not averaging:
                keys[:, 0] = np.arange(len(keys))
            order = np.lexsort(keys.T[::-1])
            starts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=np.nan).any(axis=1))
        order += new.start
        sizes = np.diff(starts, append=len(order))
        first, last = order[starts], order[starts + sizes - 1]

        def mean(column: Array) -> Array:
            return (np.add.reduceat(column[order], starts).T / sizes).T

        values = known["concentration"]
        blocks = np.zeros(len(starts), BLOCK)
        blocks["serial"] = self._serial + np.arange(len(blocks))
        self._serial += len(blocks)
        blocks["first_sample"], blocks["time_s"] = known["number"][first], times[last]
        blocks["duration_s"], blocks["on_track"] = max(interval, BLOCK_S), on_track
        blocks["position"], blocks["wind"] = mean(known["position"]), mean(wind)
        if on_track:  # finer than a vehicle knows its height; few distinct heights are quicker
            blocks["position"][:, 2] = (
                np.round(blocks["position"][:, 2] / HEIGHT_STEP_M) * HEIGHT_STEP_M
            )
        blocks["value"], blocks["peak"] = mean(values), np.maximum.reduceat(values[order], starts)
        variance = (mean((values - values[0]) ** 2) - (blocks["value"] - values[0]) ** 2).clip(0)
        blocks["jitter"] = np.sqrt(variance / np.maximum(sizes - 1, 1)) * (sizes > 1)
        blocks["wind_run"] = blocks["wind"][:, None] * LAGS_S[:, None]
        if interval <= QUICK_S and np.isfinite(wind).all():
            blocks["wind_run"] = _wind_run(times, steps, wind, times[last])
        if on_track:
            before = np.maximum(first - 1, 0)
            span = np.maximum(times[last] - times[before], interval)
            width = max(round(SLOPE_SMOOTHING_S / interval), 1)
            smooth = np.convolve(np.pad(values, (width - 1, 0), "edge"), np.ones(width), "valid")
            blocks["slope"] = (smooth[last] - smooth[before]) / (width * span)
            blocks["flat_s"] = self._flat_time(times, values)[last]
            then = mean(times - times[0])[:, None] - LAGS_S[:TRACK_LAGS]
            for axis in (0, 1):
                track = np.interp(then, times - times[0], known["position"][:, axis])
                blocks["track"][..., axis] = track - blocks["position"][:, axis, None]
        return blocks[np.isfinite(blocks["wind"][:, 0])]

    def _fill_wind(self, times: Array, wind: Array) -> Array:
        """Hold a measured wind briefly, then fall back on the setting, or else go on holding."""
        present = np.isfinite(wind[:, 0])
        if present.all():
            return wind
        latest = np.maximum.accumulate(np.where(present, np.arange(len(wind)), present.argmax()))
        fresh = present[latest] & (np.abs(times - times[latest]) <= WIND_HOLD_S)
        stale = wind[latest] if np.isnan(self._default_wind[0]) else self._default_wind
        return np.where(fresh[:, None], wind[latest], stale)

    def _flat_time(self, times: Array, values: Array) -> Array:
        changes = np.where(np.diff(values, prepend=values[0]) != 0, times, -np.inf)
        changes[0] = self._changed_s if np.isfinite(self._changed_s) else times[0]
        changed = np.maximum.accumulate(changes)
        self._changed_s = changed[-1]
        return times - changed


def _wind_run(times: Array, steps: Array, wind: Array, ends: Array) -> Array:
    """The integral of the wind over each of LAGS_S before each end, shape (ends, lags, 2)."""
    lead_s = 2 * LAGS_S[-1]  # before the record began, assume its first seconds' wind
    opening = wind[times <= times[0] + 4.0].mean(axis=0)
    run = np.vstack([-lead_s * opening, np.cumsum(wind * steps[:, None], axis=0)])
    clock = np.append(times[0] - lead_s, times)
    then = ends[:, None] - LAGS_S
    runs = np.stack([np.interp(then, clock, run[:, axis]) for axis in (0, 1)], axis=-1)
    return runs[:, :1] - runs
