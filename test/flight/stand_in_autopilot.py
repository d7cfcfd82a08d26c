"""A multirotor that keeps the rules of PX4 or of ArduPilot, as their manuals and sources give them.

PX4        enters OFFBOARD only after a second of setpoints above 2 Hz. After a second without one
           it falls back to Position, and goes back by itself if they return before the pilot picks
           a mode. Armed on the ground in OFFBOARD, it takes off for any setpoint above it.
ArduPilot  enters GUIDED at any time, and keeps the last target for ever. A setpoint displaces a
           guided take-off, and cannot lift it off the ground.
Both       ignore setpoints in other modes, always obey their yaw, and trail them by about a second.
           Their state is heard once a second, so news of a mode can be that late.
"""

from typing import NamedTuple

import numpy as np

STEP_S = 0.05
MODES = {"px4": ("POSCTL", "OFFBOARD"), "ardupilot": ("LOITER", "GUIDED")}


class Setpoint(NamedTuple):
    time_s: float
    place: np.ndarray
    yaw: float
    obeyed: bool


class Autopilot:
    """`place` is on the site, with z above the ground. The pose is `place - origin`."""

    def __init__(self, kind, place=(3.0, 3.0), origin=(0.0, 0.0, 3.0)):
        self.kind, (self.manual, self.commanded) = kind, MODES[kind]
        self.steps, self.armed, self.mode, self.yaw = 0, False, self.manual, 2.0
        self.place, self.origin = np.array([*place, 0.0]), np.array(origin)
        self.target = self.place.copy()
        self.setpoints, self.track, self.failsafes = [], [], 0
        self._velocity, self._chosen = np.zeros(3), self.manual
        self._last_s = self._unbroken_since_s = -np.inf

    @property
    def time_s(self):
        return 1000 + self.steps * STEP_S

    @property
    def pose(self):
        return self.place - self.origin

    @property
    def heartbeat(self):
        return self.steps % round(1 / STEP_S) == 0

    @property
    def arrived(self):
        return np.linalg.norm(self.place - self.target) < 0.05

    def switch(self, mode):
        """The pilot's mode switch. False if the autopilot refuses."""
        if mode == "OFFBOARD" and not self._signal():
            return False
        self.mode = self._chosen = mode
        self.target = self.place.copy()
        return True

    def steer(self, place):
        """The pilot's sticks or, in GUIDED, a ground station's command."""
        if self.mode != "OFFBOARD":
            self.target = np.array(place, float)

    def receive(self, position, yaw):
        place = np.add(position, self.origin)
        assert np.isfinite([*place, yaw]).all()
        if self.time_s - self._last_s > 0.5:
            self._unbroken_since_s = self.time_s
        self._last_s = self.time_s
        obeyed = self.armed and self.mode == self.commanded
        self.setpoints.append(Setpoint(self.time_s, place, yaw, obeyed))
        if obeyed and self.kind == "ardupilot" and self.place[2] < 0.05:
            self.target = self.place.copy()
        elif obeyed:
            self.target, self.yaw = place, yaw

    def step(self):
        self.steps += 1
        if self.mode == "OFFBOARD" and self.time_s - self._last_s > 1:
            self.mode, self.target = self.manual, self.place.copy()
            self.failsafes += 1
        elif self._chosen == "OFFBOARD" and self._signal():
            self.mode = "OFFBOARD"
        wanted = 0.95 * (self.target - self.place) * self.armed
        wanted *= min(1, 8 / max(np.linalg.norm(wanted), 1e-9))
        self._velocity += (wanted - self._velocity) * STEP_S / 0.2
        self.place = self.place + self._velocity * STEP_S
        self.place[2] = max(self.place[2], 0)
        self.track.append(self.place)

    def _signal(self):
        return self.time_s - self._last_s <= 0.5 and self.time_s - self._unbroken_since_s > 1
