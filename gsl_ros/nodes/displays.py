"""Topics that exist only to be looked at, and so cost nothing while nobody looks."""

from collections.abc import Callable
from typing import Any

from gsl_ros.nodes.base import GslNode

_LOOK_PERIOD_S = 1.0


class Display:
    """A latched topic whose message is drawn when it has changed and has a subscriber."""

    def __init__(self, node: GslNode, kind: type, topic: str, draw: Callable[[], Any]) -> None:
        self._publisher, self._draw = node.latched(kind, topic), draw
        self._changed = False
        node.every(_LOOK_PERIOD_S, self._publish)

    def update(self) -> None:
        self._changed = True
        self._publish()

    def _publish(self) -> None:
        if self._changed and self._publisher.get_subscription_count():
            self._changed = False
            self._publisher.publish(self._draw())
