"""Streaming pairing of gas with pose and wind, in bounded memory.

A reading waits until the poses around it are older than `WINDOW_S`, so the result is the same for
every order of arrival within that window, and the same as `join` gives for the whole recording.
"""

import math
from bisect import bisect_left, bisect_right, insort
from collections import Counter, deque
from operator import itemgetter

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.join import VELOCITY_SPAN_S, Paired, join

WINDOW_S = 0.25
PATIENCE_S = 5.0
"""How much longer than `max_pose_gap_s` a reading waits for poses that have stopped."""
REWIND_S = 5.0
MAX_ROWS = 20_000
"""Rows held for each input: 1 kHz for 20 s."""

Row = tuple[float, ...]
_time = itemgetter(0)


class StampClock:
    """The time that one input has reached. One or two wild stamps do not move it."""

    def __init__(self) -> None:
        self._recent: deque[float] = deque([-math.inf] * 5, maxlen=5)
        self.now = -math.inf

    def rewinds(self, stamp: float) -> bool:
        """Take the next stamp; true if it is the third of five that lie far in the past."""
        self._recent.append(stamp)
        median = sorted(self._recent)[2]
        if median > self.now:
            self.now = median
        return median < self.now - REWIND_S


class _Stream:
    """The recent rows of one input, in time order."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.rows: list[Row] = []
        self.clock = StampClock()

    def around(self, start: float, end: float) -> Array:
        """The rows from `start` to `end`, and one more on each side."""
        first = max(bisect_left(self.rows, start, key=_time) - 1, 0)
        last = bisect_right(self.rows, end, key=_time) + 1
        return np.array(self.rows[first:last], float).reshape(-1, self.width)

    def forget(self, before: float) -> None:
        """Drop older rows but the last, which still tells a stale input from an absent one."""
        del self.rows[: max(bisect_left(self.rows, before, key=_time) - 1, 0)]


class Pairing:
    """Takes the rows that `join` describes as they arrive, and gives paired readings in order."""

    def __init__(self, inputs: InputSettings) -> None:
        self.inputs = inputs
        self.counts: Counter[str] = Counter()
        """What was dropped, or left without wind, by cause."""
        self.rewinds = 0
        """Goes up when a clock rewinds. All that `take` gives afterwards is of the new time."""
        self._start()

    def _start(self) -> None:
        self._gas, self._poses, self._winds = _Stream(2), _Stream(5), _Stream(3)
        self._taken_s = -math.inf

    def add_gas(self, row: Row) -> None:
        """Add (time, reading)."""
        if self._accepts(self._gas, row, 1, "gas stamp"):
            if row[0] <= self._taken_s:
                self.counts["arrived too late, dropped"] += 1
            else:
                self._insert(self._gas, row)

    def add_pose(self, row: Row) -> None:
        """Add (time, x, y, z, yaw)."""
        if self._accepts(self._poses, row, 4, "pose"):
            self._insert(self._poses, row)

    def add_wind(self, row: Row) -> None:
        """Add (time, first, second)."""
        if self._accepts(self._winds, row, 3, "wind"):
            self._insert(self._winds, row)

    def _accepts(self, stream: _Stream, row: Row, needed: int, name: str) -> bool:
        """Whether the row's first `needed` values are finite, and its clock runs on."""
        if not math.isfinite(sum(row[:needed])):
            self.counts[f"{name} not a number, dropped"] += 1
        elif not stream.clock.rewinds(row[0]):
            return True
        elif stream is self._winds:  # an anemometer that restarts must not end the search
            self._winds = _Stream(3)
        else:
            waiting = len(self._gas.rows) + (stream is self._gas)
            self.counts += Counter({"the clock rewound, dropped": waiting})
            self.rewinds += 1
            self._start()
        return False

    def _insert(self, stream: _Stream, row: Row) -> None:
        insort(stream.rows, row, key=_time)
        if len(stream.rows) > MAX_ROWS:
            del stream.rows[0]
            if stream is self._gas:
                self.counts["too many waiting for a pose, dropped"] += 1

    def take(self) -> Paired:
        """The readings that nothing still to come can change. Call it several times a second."""
        poses = self._poses.rows
        settled = bisect_right(poses, self._poses.clock.now - WINDOW_S, key=_time)
        until = poses[settled - 1][0] if settled else -math.inf
        if self.inputs.wind_on_vehicle:
            until -= VELOCITY_SPAN_S
        given_up = self._gas.clock.now - self.inputs.max_pose_gap_s - PATIENCE_S
        return self._release(max(until, given_up))

    def flush(self) -> Paired:
        """All readings that still wait, for when the inputs have ended."""
        return self._release(math.inf)

    def _release(self, until: float) -> Paired:
        ready = bisect_right(self._gas.rows, until, key=_time)
        gas = np.array(self._gas.rows[:ready], float).reshape(-1, 2)
        del self._gas.rows[:ready]
        if not ready:
            return Paired(gas[:, 0], np.empty((0, 3)), gas[:, 1], np.empty((0, 2)))
        start, end = gas[0, 0], gas[-1, 0]
        winds = self._winds.around(start, end)
        if self.inputs.wind_on_vehicle and len(winds):
            start = max(min(start, winds[0, 0]), start - self.inputs.max_wind_age_s)
        poses = self._poses.around(start - VELOCITY_SPAN_S, end + VELOCITY_SPAN_S)
        paired = join(gas, poses, winds, self.inputs, self.counts)
        if len(paired.times):
            self._taken_s = paired.times[-1]
            self._poses.forget(self._taken_s - self.inputs.max_wind_age_s - VELOCITY_SPAN_S)
            self._winds.forget(self._taken_s)
        return paired
