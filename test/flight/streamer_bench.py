"""The streamer's state machines wired straight to the stand-in autopilot, with no ROS."""

import numpy as np
from stand_in_autopilot import STEP_S, Autopilot

from gsl_ros.flight.settings import FlightSettings
from gsl_ros.flight.streamer import Streamer
from gsl_ros.settings import Settings

SITE = {"area": (0, 40, 0, 40), "altitude": 2, "unit": "mg/m3"}


class Bench:
    """Names in `cut` stop reaching the streamer: pose, state, ingest, planner."""

    def __init__(self, kind="px4", settings=None, place=(3, 3)):
        self.settings = settings or Settings.parse(SITE)
        self.autopilot = Autopilot(kind, place)
        self.cut, self.charge = set(), -0.01
        offset = (-self.autopilot.origin).tolist()
        self.ingest = {"epoch": 0, "offset": offset, "origin": None, "silent": [], "faults": []}
        self.planner = {"epoch": 0, "phase": "searching", "waypoint": [30, 3, 2], "elapsed_s": 0}
        self.respawn()

    def respawn(self):
        self.streamer = Streamer("mavros", self.settings, FlightSettings())

    def step(self):
        autopilot, streamer = self.autopilot, self.streamer
        autopilot.step()
        if streamer is None:
            return
        now = autopilot.time_s
        if "pose" not in self.cut:
            streamer.see_pose(now, now, autopilot.pose, autopilot.yaw)
        if "state" not in self.cut and autopilot.heartbeat:
            streamer.handover.see_state(now, autopilot.armed, autopilot.mode)
        if "ingest" not in self.cut:
            streamer.see_ingest(now, dict(self.ingest))
        if "planner" not in self.cut:
            streamer.watch.see_planner(now, dict(self.planner))
        streamer.watch.see_battery(now, "id0", self.charge)
        self.command = streamer.tick(now)
        if self.command.target is not None:
            autopilot.receive(self.command.target, self.command.yaw)

    def run(self, seconds):
        """Returns how far the vehicle moved."""
        before = self.autopilot.place
        for _ in range(round(seconds / STEP_S)):
            self.step()
        return np.linalg.norm(self.autopilot.place - before)

    def take_off(self, height=2.0):
        self.run(2)
        self.autopilot.armed = True
        self.autopilot.steer([*self.autopilot.place[:2], height])
        self.run(6)
        return self

    def hand_over(self):
        assert self.autopilot.switch(self.autopilot.commanded)
        self.run(3)
        return self

    def start(self):
        return self.streamer.start(self.autopilot.time_s)

    def stands_still(self):
        self.run(8)
        return self.run(3) < 0.02
