"""Subscriptions to inputs of any message type, which is learnt from the topic's publisher."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped, Vector3Stamped
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup

from gsl_ros.errors import InputError
from gsl_ros.nodes import qos
from gsl_ros.nodes.base import GslNode
from gsl_ros.sensing.messages import seconds

PLAYBACK_TYPES = {"gas": PointStamped, "pose": PoseStamped, "wind": Vector3Stamped}
_DISCOVERY_PERIOD_S = 0.2


def message_class(type_name: str) -> Any:
    """The class for a name such as `std_msgs/msg/Float32`."""
    package, _, name = type_name.rpartition("/")
    try:
        return getattr(import_module(package.replace("/", ".")), name)
    except (ImportError, AttributeError):
        raise InputError(
            f"the message type {type_name} is not installed; source the workspace that has it"
        ) from None


def type_name_of(kind: Any) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


class Inbox(MutuallyExclusiveCallbackGroup):
    """Subscriptions whose messages wait for `deliver`, and do not wake the executor.

    Waking costs several times what reading a small message does.
    """

    def __init__(self) -> None:
        super().__init__()
        self.subscriptions: list[Any] = []

    def can_execute(self, entity: Any) -> bool:
        return False

    def deliver(self) -> None:
        """Call back with every waiting message, in the order in which they came."""
        waiting = []
        for subscription in self.subscriptions:
            with subscription.handle:
                take = partial(
                    subscription.handle.take_message, subscription.msg_type, subscription.raw
                )
                taken = islice(iter(take, None), qos.SENSOR.depth)
                waiting += [(subscription.callback, *pair) for pair in taken]
        waiting.sort(key=lambda entry: entry[2]["received_timestamp"])
        for callback, message, info in waiting:
            callback(message, info)


class Input:
    """Calls back with each message of the input `name`, and its time of arrival in seconds."""

    def __init__(
        self,
        node: GslNode,
        name: str,
        callback: Callable[[Any, float], None],
        raw: bool = False,
        inbox: Inbox | None = None,
    ) -> None:
        self._node, self._callback, self._raw = node, callback, raw
        self._inbox = None if node.run.use_sim_time else inbox  # /clock must be read on arrival
        self._given = getattr(node.inputs, f"{name}_topic")
        self.topic = node.resolve_topic_name(self._given)
        self.kind: Any = None
        self.fault = ""
        """Why the topic's messages cannot be read, if that is so."""
        self._clock = node.get_clock()
        self._simulated = node.run.use_sim_time
        if not node.run.playback:
            self._timer = node.every(_DISCOVERY_PERIOD_S, self._discover)
        elif name in PLAYBACK_TYPES:
            self.kind = PLAYBACK_TYPES[name]
            node.create_subscription(self.kind, self._given, self._receive, qos.PLAYBACK, raw=raw)

    def _discover(self) -> None:
        for publisher in self._node.get_publishers_info_by_topic(self._given)[:1]:
            try:
                self.kind, self.fault = message_class(publisher.topic_type), ""
            except InputError as error:
                self.fault = f"{self.topic}: {error}"
                return
            self._timer.cancel()
            subscription = self._node.create_subscription(
                self.kind,
                self._given,
                self._receive,
                qos.SENSOR,
                raw=self._raw,
                callback_group=self._inbox,
            )
            if self._inbox:
                self._inbox.subscriptions.append(subscription)

    def _receive(self, message: Any, info: Any) -> None:
        # The middleware's time of receipt holds even when this process was busy.
        arrival = 0 if self._simulated else info["received_timestamp"]
        self._callback(message, seconds(arrival or self._clock.now().nanoseconds))
