"""Replays a bag's readings, as `gsl-ros locate` reads them. No other topic of it is published."""

from pathlib import Path

import numpy as np

from gsl_ros.errors import InputError
from gsl_ros.logs.trial import read_trial
from gsl_ros.nodes.playback import MOST_UNCONFIRMED, Playback, Script
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.settings import Settings

CONFIRM_EVERY_S = 2.0


class BagPlayer(Playback):
    def __init__(self) -> None:
        super().__init__("bag_player", "replay", Settings, InputSettings)
        if self.run.bag is None:
            raise InputError("give the bag to replay: bag:=PATH")
        given = self.settings.given() | self.group(InputSettings).given()
        trial = read_trial([Path(self.run.bag).expanduser()], given)
        for note in trial.notes:
            self.get_logger().info(note)
        for warning in trial.warnings:
            self.get_logger().warning(warning)
        if not np.isfinite(trial.readings.times).all() or not len(trial.readings.times):
            raise InputError(f"{self.run.bag} has no timed readings to replay; use gsl-ros locate")
        self._readings = trial.readings

    def script(self) -> Script:
        times, *columns = self._readings
        if times[0] <= 0:  # a stamp of zero means none
            times = times - times[0] + 1
        confirmed_s = last_s = times[0]
        yield from self.confirm()
        for time_s, position, concentration, wind in zip(times, *columns, strict=True):
            due = self.unconfirmed >= MOST_UNCONFIRMED or time_s > confirmed_s + CONFIRM_EVERY_S
            if due and time_s > last_s:  # readings of one moment are paired together
                confirmed_s = time_s
                yield from self.confirm()
            yield from self.pace(last_s := time_s)
            self.send_pose(time_s, position)
            self.send_air(concentration, wind)
        yield from self.confirm()
        self.finish({})
        status = self.heard["planner"]
        x, y, z = status["position"]
        self.get_logger().info(
            f"end of the bag: {status['verdict']}: x {x:.2f}, y {y:.2f}, z {z:.2f} m"
        )
