"""Who has the vehicle: the search, or a person. Only a person ever gives it to the search."""

import math
from typing import Literal

Idle = Literal["silent", "mirror", "hold"]
"""What is sent while the search may not move: nothing, the current pose, or a fixed point."""

COMMAND_MODES = ("OFFBOARD", "GUIDED")
STALE_STATE_S = 3.5  # heartbeats come once a second
ASK = "call gsl/start"


class Handover:
    """For a vehicle without a mode switch: `gsl/start` alone hands it over."""

    def __init__(self) -> None:
        self.granted = False
        """Whether the search may move the vehicle."""
        self.reason = f"not started; {ASK}"
        """Why it may not, and what to do about it."""

    def ask(self) -> None:
        self.granted = True

    def withdraw(self, why: str) -> None:
        """Stop the search from moving the vehicle until a person asks again."""
        self.granted, self.reason = False, f"{why}; {ASK} to go on"

    def update(self, now: float, airborne: bool) -> Idle:
        return "silent"


class AutopilotHandover(Handover):
    """For PX4 and ArduPilot: the mode switch hands over once a flight; after that, with gsl/start.

    Two habits of the autopilots decide when to be silent. PX4 goes back into OFFBOARD by itself
    when lost setpoints return, so a stream that has stopped in flight stays stopped until asked.
    In GUIDED any setpoint displaces a take-off or a ground station's target, so none is sent there
    before the hand-over.
    """

    def __init__(self) -> None:
        super().__init__()
        self._armed, self._mode, self._heard = False, "", -math.inf
        self._asked = False  # a person wants the search to go on
        self._switched = False  # the mode, if it is ours, was chosen since they asked
        self._streaming = False
        self._had_it = False  # granted at some time since the mode last changed
        self._why = "started with the vehicle armed"

    def see_state(self, now: float, armed: bool, mode: str) -> None:
        """Take a heartbeat of a connected autopilot."""
        ours = mode in COMMAND_MODES
        if self._had_it and not (armed and ours):
            self._had_it = False
            self.withdraw(f"the mode changed to {mode}")
        if not armed and (self._armed or not self._mode):
            self._asked = True
        if not ours:
            self._switched = True
            self._streaming |= not armed
        self._armed, self._mode, self._heard = armed, mode, now

    def ask(self) -> None:
        self._asked = self._switched = self._streaming = True

    def withdraw(self, why: str) -> None:
        self.granted = self._asked = False
        self._why = why

    def update(self, now: float, airborne: bool) -> Idle:
        """Decide on `granted`. `airborne` is whether the vehicle is known to be above the floor."""
        if now - self._heard > STALE_STATE_S:
            if self._armed and self._mode:
                self.withdraw("the autopilot fell silent")
                self._streaming = self._had_it = False
            self._mode, self.reason = "", "no state from the autopilot; is MAVROS connected?"
            return "silent"
        ours = self._mode in COMMAND_MODES
        if ours and not self.granted:
            self.granted = self._asked and self._switched and self._armed and airborne
            self._had_it |= self.granted
            self._switched = False
            if self._mode == "OFFBOARD":  # a setpoint on the ground could lift PX4 off it
                self._streaming &= self._had_it or (self._armed and airborne)
        self.reason = self._advice(ours, airborne)
        if self._had_it:
            self._streaming = True
            return "hold"
        if not self._streaming or self._mode == "GUIDED":
            return "silent"
        return "hold" if ours else "mirror"

    def _advice(self, ours: bool, airborne: bool) -> str:
        if not self._asked:
            return f"{self._why}; {ASK} to go on"
        if not (self._armed and airborne):
            return "waiting for the pilot to take off, and to climb above min_height_m"
        if ours or not self._streaming:
            return f"the mode was switched too early; {ASK}"
        return "waiting for the pilot to switch to OFFBOARD or GUIDED"
