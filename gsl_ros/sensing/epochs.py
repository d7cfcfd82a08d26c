"""Epochs: the runs of samples after which a flight's posterior is renewed."""

import numpy as np

from gsl_ros.sensing.samples import SAMPLE, Samples

EPOCH_S = 2.0
LONE_S, LONE_M = 0.9, 3.0


class Epochs:
    """Cuts a stream of samples by what they hold, never by how or when they arrive.

    An epoch ends with the first sample past each multiple of EPOCH_S. It also ends with a lone
    sample, far from the one before in time and place, as from a robot that reads once a waypoint.
    """

    def __init__(self) -> None:
        self._waiting: Samples = np.empty(0, SAMPLE)
        self._latest: Samples = np.empty(0, SAMPLE)
        self._start_s = 0.0

    def split(self, samples: Samples) -> list[Samples]:
        """Each epoch that these samples complete."""
        if not len(samples):
            return []
        if not len(self._latest):
            self._latest, self._start_s = samples[:1], samples["time_s"][0]
        times = np.append(self._latest["time_s"], samples["time_s"])
        moves = np.diff(samples["position"], axis=0, prepend=self._latest["position"])
        lone = (np.diff(times) > LONE_S) & (np.linalg.norm(moves, axis=1) > LONE_M)
        marked = np.diff(np.floor((times - self._start_s) / EPOCH_S + 1e-4)) > 0
        ends = len(self._waiting) + np.flatnonzero(marked | lone) + 1
        *epochs, self._waiting = np.split(
            np.concatenate([self._waiting, samples], dtype=SAMPLE), ends
        )
        self._latest = samples[-1:]
        return epochs
