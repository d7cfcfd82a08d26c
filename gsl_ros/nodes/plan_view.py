"""What the planner shows: the path flown, the fence, the vehicle and its next waypoint."""

import math
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from visualization_msgs.msg import MarkerArray

from gsl_ros.nodes import markers
from gsl_ros.nodes.base import GslNode
from gsl_ros.nodes.conversions import to_pose_stamped
from gsl_ros.nodes.displays import Display
from gsl_ros.planning.fence import Fence

MOST_POSES = 1000


class PlanView:
    def __init__(self, node: GslNode) -> None:
        self._node = node
        self._fence: Fence | None = None
        self._poses: list[PoseStamped] = []
        self._position: Any = None
        self._waypoint: Any = None
        self._path = Display(node, Path, "gsl/path", self._draw_path)
        self._markers = Display(node, MarkerArray, "gsl/markers", self._draw_markers)

    def begin(self, fence: Fence) -> None:
        self._fence, self._waypoint, self._poses = fence, None, []

    def move(self, position: Any) -> None:
        """Extend the path every quarter of a step; a long one is thinned."""
        if self._poses and math.dist(position, self._position) < self._node.settings.step_m / 4:
            return
        self._position = position
        if len(self._poses) == MOST_POSES:
            self._poses = self._poses[::2]
        self._poses.append(to_pose_stamped(self._node.header(), position))
        if self._fence is not None:
            self._markers.update()

    def aim(self, waypoint: Any) -> None:
        self._waypoint = waypoint
        self._markers.update()
        self._path.update()

    def _draw_path(self) -> Path:
        return Path(header=self._node.header(), poses=self._poses)

    def _draw_markers(self) -> MarkerArray:
        return markers.plan(self._node.header(), self._fence, self._position, self._waypoint)
