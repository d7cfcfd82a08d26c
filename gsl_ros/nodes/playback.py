"""What the simulator and the bag player share: they feed the nodes, and wait for them.

They publish under gsl/playback/ only, where no live run listens.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, Vector3Stamped
from rosgraph_msgs.msg import Clock

from gsl_ros.errors import InputError
from gsl_ros.nodes import lockstep, qos
from gsl_ros.nodes.base import GslNode, Report, report_topic
from gsl_ros.nodes.conversions import to_header, to_point, to_pose_stamped, to_vector
from gsl_ros.nodes.inputs import PLAYBACK_TYPES
from gsl_ros.sensing.messages import stamp_of
from gsl_ros.settings_group import SettingsGroup

MOST_UNCONFIRMED = 200
"""Readings sent before the nodes must confirm them: well within the queues of qos.PLAYBACK."""
LONGEST_PAUSE_S = 2.0

Script = Iterator[Callable[[], bool]]
"""Sends readings, and yields a condition whenever it must wait for one."""


class Playback(GslNode):
    def __init__(self, name: str, vehicle: str, *groups: type[SettingsGroup]) -> None:
        super().__init__(name, *groups)
        if self.run.vehicle != vehicle:
            raise InputError(f"give this and every other node of the run vehicle:={vehicle}")
        self.heard: dict[str, Report] = {}
        self.unconfirmed = 0
        self._mark = lockstep.START
        self._due = self._sent_s = -math.inf
        self._marks = self.latched(DiagnosticArray, report_topic("playback"))
        self._clock_topic = self.create_publisher(Clock, "clock", qos.STREAM)
        self._topics = {
            name: self.create_publisher(kind, getattr(self.inputs, f"{name}_topic"), qos.PLAYBACK)
            for name, kind in PLAYBACK_TYPES.items()
        }
        for other in ("sensor_ingest", "surrogate_inference", "planner", "recorder"):
            self.follow(other, partial(self._on_report, other))
        self.create_subscription(
            DiagnosticArray, report_topic("sensor_ingest"), self._give_way, qos.LATCHED_QUEUE
        )
        self._script, self._condition = self.script(), lambda: True
        self._timer = self.every(0.02 if self.run.real_time_factor else 0.5, self._go_on)

    def script(self) -> Script:
        raise NotImplementedError

    def pace(self, time_s: float) -> Script:
        """Wait until a reading with this stamp is due."""
        if factor := self.run.real_time_factor:
            pause = min((time_s - self._sent_s) / factor, LONGEST_PAUSE_S)
            self._due = max(self._due + pause, time.monotonic() - 0.1)
            self._sent_s = time_s
            yield lambda: time.monotonic() >= self._due

    def send_pose(self, time_s: float, position: Any) -> None:
        header = to_header(time_s, self.inputs.frame_id)
        if self.count_publishers("clock") <= 1:  # never beside another simulator's clock
            self._clock_topic.publish(Clock(clock=header.stamp))
        self._topics["pose"].publish(pose := to_pose_stamped(header, position))
        self.time_s = stamp_of(pose)

    def send_air(self, concentration: float, wind: Any) -> None:
        """The gas and the wind at the last pose. Gas has a stamp, which a Float32 could not."""
        header = self.header()
        u, v = (math.nan, math.nan) if wind is None else wind
        self._topics["wind"].publish(Vector3Stamped(header=header, vector=to_vector(u, v, 0)))
        gas = PointStamped(header=header, point=to_point((concentration, 0, 0)))
        self._topics["gas"].publish(gas)
        self._mark = lockstep.advanced(self._mark, stamp_of(gas))
        self.unconfirmed += 1

    def confirm(self) -> Script:
        """Wait until the planner holds the estimate from all the readings sent."""
        self._marks.publish(self.to_report({"mark": self._mark}))
        yield self._settled
        self.unconfirmed = 0

    def finish(self, truth: Mapping[str, Any]) -> None:
        """Report that all is sent, with what the last confirmation found."""
        ingest = self.heard["sensor_ingest"]
        values = {"samples": ingest["sample_count"], "counts": ingest["counts"], **truth}
        self.report({"status": self.heard["planner"], **values})

    def _settled(self) -> bool:
        recorder = ["recorder"] * (self.run.record is not None)
        heard = self.heard
        if not heard.keys() >= {"sensor_ingest", "surrogate_inference", "planner", *recorder}:
            return False
        ingest, inference, planner = (
            heard["sensor_ingest"],
            heard["surrogate_inference"],
            heard["planner"],
        )
        return (
            all(heard[name]["mark"] == self._mark for name in ("sensor_ingest", *recorder))
            and all(
                heard[name]["received"] == ingest["sample_count"]
                for name in ("surrogate_inference", *recorder)
            )
            and ingest["search"] == inference["search"] == planner["search"]
            and inference["sample_count"] == planner["sample_count"] is not None
        )

    def _on_report(self, name: str, report: Report) -> None:
        self.heard[name] = report
        self._go_on()

    def _go_on(self) -> None:
        while self._condition():
            self._condition = next(self._script, self._ended)

    def _ended(self) -> bool:
        self._timer.cancel()
        return False

    def _give_way(self, message: DiagnosticArray) -> None:
        """Another run's results on the same topics would mislead whoever watches either."""
        if any(status.hardware_id != self.run.name for status in message.status):
            raise InputError(
                f"another run is alive in namespace {self.get_namespace()}; give this one its own "
                "with namespace:="
            )
