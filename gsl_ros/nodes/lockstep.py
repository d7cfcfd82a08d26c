"""How a simulation or a replay keeps in step with the nodes, so that it loses nothing at any speed.

The playback sends some readings, and then reports a mark: the last stamp, and how many readings
bear it. Each node that takes the readings reports the same mark once it has them all.
"""

from collections.abc import Callable

from gsl_ros.nodes.base import GslNode, Report

Mark = list[float]
START: Mark = [0.0, 0]


def advanced(mark: Mark, stamp_s: float) -> Mark:
    """The mark after one more message with that stamp."""
    return [stamp_s, mark[1] + 1 if stamp_s == mark[0] else 1]


class Arrivals:
    """Calls back whenever gas, pose and wind have all come up to the playback's mark."""

    def __init__(self, node: GslNode, callback: Callable[[], None]) -> None:
        self.mark = self._wanted = START
        self._node, self._callback = node, callback
        self._reached = dict.fromkeys(("gas", "pose", "wind"), START)
        node.follow("playback", self._on_playback)

    def note(self, name: str, stamp_s: float) -> None:
        self._reached[name] = advanced(self._reached[name], stamp_s)
        self._check()

    def _on_playback(self, report: Report) -> None:
        self._wanted = report["mark"]
        self._check()

    def _check(self) -> None:
        if self.mark != self._wanted <= min(self._reached.values()):
            self.mark = self._wanted
            self._node.time_s = self.mark[0]
            self._callback()
