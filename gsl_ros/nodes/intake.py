"""All that sensor_ingest does but talk: from rows of gas, pose and wind to journalled samples."""

import math
import secrets
from collections import Counter

import numpy as np

from gsl_ros.flight.site_frame import SiteFrame
from gsl_ros.logs.journal import Journal
from gsl_ros.nodes.settings import RunSettings
from gsl_ros.sensing.ingest import Ingest
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.pairing import Pairing, Row
from gsl_ros.sensing.samples import SAMPLE, Samples
from gsl_ros.settings import Settings

RESUME_GAP_S = 300.0
"""The time put between a resumed search and new readings whose clock has started again."""


class Intake:
    """Holds the samples of the current search, in the search's frame."""

    _batches: list[Samples]
    _rewinds: int
    _continues_s: float
    _shift_s: float | None

    def __init__(
        self, settings: Settings, inputs: InputSettings, run: RunSettings, journal: Journal | None
    ) -> None:
        self._settings, self._playback = settings, run.playback
        self.journal = journal
        self.epoch = journal.epoch if journal else 0
        """How many times the run has started afresh."""
        stored = journal.frame if journal else {}
        self.frame = SiteFrame(run.vehicle, settings, inputs.ground_level_m, stored)
        self._pairing = Pairing(inputs.model_copy(update={"ground_level_m": None}))
        self._begin(journal.previous if journal else np.empty(0, SAMPLE))

    @property
    def counts(self) -> Counter[str]:
        """Readings dropped or altered, by cause."""
        return self._ingest.counts + self._pairing.counts

    def add_gas(self, row: Row) -> None:
        if self.frame.sampling:
            self._pairing.add_gas(row)

    def add_pose(self, row: Row) -> None:
        self.frame.see_pose(row[0], row[1:4])
        if (offset := self.frame.offset) is not None:
            self._pairing.add_pose((row[0], *(row[1:4] - offset).tolist(), row[4]))

    def add_wind(self, row: Row) -> None:
        if not (self._playback and math.isnan(row[1])):  # a playback sends NaN for no wind
            self._pairing.add_wind(row)

    def add_fix(self, row: Row) -> None:
        self.frame.see_fix(*row[:3])

    def take(self, complete: bool = False) -> Samples:
        """Journal and return the new samples. With `complete`, no reading waits for more poses."""
        if self._pairing.rewinds != self._rewinds:
            self._start_afresh()
        times, *readings = self._pairing.flush() if complete else self._pairing.take()
        if len(times) and self._playback:  # after a respawn, the last messages come once more
            new = times > self._continues_s
            times, readings = times[new], [column[new] for column in readings]
        if len(times):
            if self._shift_s is None:
                behind = self._continues_s - times[0]
                self._shift_s = behind + RESUME_GAP_S if behind >= 0 else 0.0
            self._ingest.extend(times + self._shift_s, *readings)
        samples = self._ingest.take()
        if len(samples):
            self._batches.append(samples)
            self.count += len(samples)
        if self.journal:
            self.journal.note_frame(self.frame.state())
            self.journal.append(samples)
        return samples

    def samples(self, first: int, most: int) -> Samples:
        if len(self._batches) > 1:
            self._batches = [np.concatenate(self._batches)]
        return self._batches[0][first : first + most]

    def reset(self) -> None:
        """Begin a new search and a new journal."""
        self.take(complete=True)
        self._pairing = Pairing(self._pairing.inputs)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.journal = self.journal and self.journal.next()
        self.epoch += 1
        self._begin(np.empty(0, SAMPLE))

    def _begin(self, previous: Samples) -> None:
        self.search = secrets.randbits(48)
        """Names these samples. A respawn draws anew, since a full disk may have lost some."""
        self.count = len(previous)
        self._ingest, self._batches = Ingest(self._settings, previous), [previous]
        self._rewinds = self._pairing.rewinds
        self._continues_s = previous["time_s"][-1] if len(previous) else -math.inf
        self._shift_s = None
