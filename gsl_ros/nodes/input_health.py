"""Which of the live inputs are silent or unusable, in words that say what to do."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from gsl_ros.errors import InputError
from gsl_ros.flight.settings import FlightSettings
from gsl_ros.nodes.base import ERROR, OK, GslNode
from gsl_ros.nodes.inputs import Inbox, Input
from gsl_ros.sensing.messages import MessageReader, Row

MAX_RATE_HZ = 2000


class WatchedInput:
    """Passes an input's messages on as rows, and remembers when the last usable one came."""

    def __init__(
        self, node: GslNode, name: str, callback: Callable[[Row], None], inbox: Inbox | None = None
    ) -> None:
        self._name, self._callback = name, callback
        self._read = getattr(MessageReader(node.inputs, node.settings.unit), name)
        self._input = Input(node, name, self._receive, inbox=inbox)
        self._timeout_s = node.group(FlightSettings).stale_sensor_s
        self._started = time.monotonic()
        self._heard = self._usable = -math.inf
        self._refusal = ""
        self._stamps: deque[float] = deque(maxlen=MAX_RATE_HZ)
        self.stamp_s = math.nan

    @property
    def age_s(self) -> float | None:
        return None if self._usable == -math.inf else time.monotonic() - self._usable

    @property
    def silent(self) -> bool:
        return time.monotonic() - max(self._usable, self._started) > self._timeout_s

    @property
    def fault(self) -> str:
        return self._input.fault or self._refusal

    def finding(self) -> tuple[bytes, str]:
        topic = self._input.topic
        if self.fault:
            return ERROR, self.fault
        if not self.silent:
            return OK, f"listening on {topic}"
        if self._input.kind is None:
            return ERROR, f"silent: nothing publishes {topic}; start it, or set {self._name}_topic"
        if time.monotonic() - self._heard < self._timeout_s:
            return ERROR, f"silent: {topic} brings only NaN or invalid values"
        return ERROR, f"silent: no message on {topic} for over {self._timeout_s:g} s"

    def _receive(self, message: Any, arrival_s: float) -> None:
        self._heard = time.monotonic()
        try:
            row = self._read(message, arrival_s)
        except InputError as error:
            self._refusal = f"refused {self._input.topic}: {error}"
            return
        self._stamps.append(row[0])
        if len(self._stamps) == MAX_RATE_HZ and 0 <= row[0] - self._stamps[0] < 0.99:
            self._refusal = (
                f"refused {self._input.topic}: its stamps come at over the limit of "
                f"{MAX_RATE_HZ:,} a second; throttle it, or mend its clock"
            )
            return
        self._refusal = ""
        if math.isfinite(sum(row[:3])):
            self._usable, self.stamp_s = self._heard, row[0]
        self._callback(row)
