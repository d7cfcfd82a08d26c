"""The streamer over DDS with a stand-in for Nav2's navigate_to_pose server."""

import uuid

import numpy as np
import pytest
from airfield import Airfield

# isort: split
from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from geometry_msgs.msg import PoseStamped
from stand_in_autopilot import Autopilot

from gsl_ros.nodes import qos


class Navigator:
    """Each goal pre-empts the last, which is aborted. Every change of status is published."""

    def __init__(self, node, robot):
        self.robot, self.goals, self._statuses = robot, [], []
        action = "navigate_to_pose/_action"
        self._publisher = node.create_publisher(GoalStatusArray, f"{action}/status", qos.LATCHED)
        node.create_service(CancelGoal, f"{action}/cancel_goal", self.cancel)
        node.create_subscription(PoseStamped, "goal_pose", self._receive, qos.STREAM)

    def drive_to(self, x, y):
        self._end(GoalStatus.STATUS_ABORTED)
        self._statuses.append(goal := GoalStatus(status=GoalStatus.STATUS_EXECUTING))
        goal.goal_info.goal_id.uuid = np.frombuffer(uuid.uuid4().bytes, np.uint8)
        self._publisher.publish(GoalStatusArray(status_list=self._statuses))
        self.robot.steer((x, y, 0))

    def cancel(self, _=None, response=None):
        self._end(GoalStatus.STATUS_CANCELED)
        self._publisher.publish(GoalStatusArray(status_list=self._statuses))
        self.robot.steer(self.robot.place)
        return response

    def _end(self, how):
        if self._statuses and self._statuses[-1].status == GoalStatus.STATUS_EXECUTING:
            self._statuses[-1].status = how

    def _receive(self, message):
        assert message.header.frame_id == "map"
        self.goals.append(goal := (message.pose.position.x, message.pose.position.y))
        self.drive_to(*goal)


def test_a_robot_is_led_round_a_keep_out_stopped_to_hold_and_yielded(graph):
    robot = Autopilot("ardupilot", origin=(0, 0, 0))
    robot.armed = True
    navigator = Navigator(graph.node, robot)
    site = {"area": [0, 2000, 0, 40], "keep_out": ["10 -5, 14 -5, 14 10, 10 10"]}
    field = Airfield(graph, robot, "nav2", altitude=0.5, speed_m_s=5, **site)
    field.script = [20, 3, 0.5]
    field.start("sensor_ingest", "setpoint_streamer").ready()
    assert not navigator.goals
    assert graph.call("gsl/start").success
    field.until(lambda: robot.place[0] > 19 and robot.arrived)
    assert navigator.goals[-1] == (20, 3)
    assert 3 <= len(set(navigator.goals)) <= 5
    assert np.max(robot.track, axis=0)[1] > 11

    def driving():
        field.until(lambda: robot.target[0] == 1990)
        field.run(1)

    field.script = [1990, 20, 0.5]
    driving()
    field.cut = {"planner"}
    field.until(lambda: robot.target[0] < 1990)
    field.until(lambda: list(field.streamer["faults"]) == ["planner"])  # may follow the cancel
    field.cut = set()

    for interfere, words in (
        (lambda: navigator.drive_to(30, 30), "someone else"),
        (navigator.cancel, "cancelled"),
    ):
        driving()
        interfere()
        wanted, sent = robot.target.copy(), len(navigator.goals)
        field.until(lambda words=words: words in field.streamer["reason"])
        field.run(4)
        assert robot.target == pytest.approx(wanted)
        assert len(navigator.goals) == sent
        assert graph.call("gsl/start").success
