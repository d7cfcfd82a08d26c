"""Ground robots, through Nav2's `goal_pose` topic and the action server behind it."""

import math
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from geometry_msgs.msg import PoseStamped

from gsl_ros.flight.streamer import Command, Streamer
from gsl_ros.nodes import qos
from gsl_ros.nodes.base import GslNode
from gsl_ros.nodes.conversions import to_pose_stamped

GOALS = "goal_pose"
ACTION = "navigate_to_pose/_action"
ACCEPTANCE_S = 3.0
"""Nav2 lists a goal within this time of its being sent, or has not taken it."""
_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
_CANCELLED = (GoalStatus.STATUS_CANCELING, GoalStatus.STATUS_CANCELED)


class Nav2Link:
    """Sends each goal once, cancels it to hold, and yields to a goal or cancel from anyone else."""

    def __init__(self, node: GslNode, streamer: Streamer, now: Callable[[], float]) -> None:
        self._node, self._streamer, self._now = node, streamer, now
        self._goal: tuple[Any, ...] | None = None
        self._sent: list[float] = []  # when goals were sent that Nav2 has yet to list
        self._listed: set[bytes] = set()
        self._ours: bytes | None = None
        self._goals = node.create_publisher(PoseStamped, GOALS, qos.STREAM)
        self._cancel: Any = node.create_client(CancelGoal, f"{ACTION}/cancel_goal")
        node.create_subscription(GoalStatusArray, f"{ACTION}/status", self._see, qos.LATCHED_QUEUE)

    def send(self, command: Command) -> None:
        goal, here = command.target, self._streamer.watch.position
        number = self._streamer.watch.planner.get("waypoint_number")  # a new one is a new try
        if goal is None or here is None:
            self.close()
        elif self._goal != (*goal, number):
            self._goal, self._ours = (*goal, number), None
            self._sent.append(self._now())
            heading = math.atan2(goal[1] - here[1], goal[0] - here[0])
            place = (goal[0], goal[1], here[2])
            self._goals.publish(to_pose_stamped(self._node.header(), place, heading))

    def close(self) -> None:
        """Stop the robot, if it is following a goal of ours."""
        if self._goal is not None:
            self._goal = self._ours = None
            self._cancel.call_async(CancelGoal.Request())  # an empty request cancels every goal

    def _see(self, message: GoalStatusArray) -> None:
        self._sent = [then for then in self._sent if self._now() - then < ACCEPTANCE_S]
        goals = {bytes(goal.goal_info.goal_id.uuid): goal for goal in message.status_list}
        for name, goal in goals.items():
            if name not in self._listed and self._sent:
                self._sent.pop(0)
                if self._goal is None:  # a hold began before Nav2 had the goal to cancel
                    self._cancel.call_async(CancelGoal.Request(goal_info=goal.goal_info))
                elif not self._sent:
                    self._ours = name
            elif name not in self._listed and goal.status in _ACTIVE:
                self._yield("someone else gave Nav2 a goal")
            elif name == self._ours and goal.status in _CANCELLED:
                self._yield("someone cancelled Nav2's goal")
        self._listed = set(goals)

    def _yield(self, why: str) -> None:
        self._goal = self._ours = None
        self._streamer.handover.withdraw(why)
