"""Records the inputs and the results in a bag that carries the settings."""

import math
import pathlib
from collections import deque
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Float32
from visualization_msgs.msg import MarkerArray

from gsl_ros.errors import InputError
from gsl_ros.logs.bag_writer import BagWriter, message_definition
from gsl_ros.logs.stored_settings import trusted_settings
from gsl_ros.nodes import qos
from gsl_ros.nodes.base import ERROR, OK, GslNode
from gsl_ros.nodes.clouds import samples_to_cloud
from gsl_ros.nodes.conversions import to_nanoseconds
from gsl_ros.nodes.inputs import Input, message_class, type_name_of
from gsl_ros.nodes.lockstep import Arrivals
from gsl_ros.nodes.sample_feed import SampleFeed
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.messages import stamp_of
from gsl_ros.sensing.samples import Samples

INPUTS = ("gas", "pose", "wind", "fix")
RESULTS = {
    "gsl/posterior": PointCloud2,
    "gsl/path": Path,
    "gsl/status": DiagnosticArray,
    "gsl/state/sensor_ingest": DiagnosticArray,
    "gsl/source_estimate": PoseWithCovarianceStamped,
    "gsl/waypoint": PoseStamped,
    "gsl/posterior_map": OccupancyGrid,
    "gsl/plume_map": OccupancyGrid,
    "gsl/markers": MarkerArray,
}


class Recorder(GslNode):
    """Topics are stored without the namespace, so that any run's bag reads alike."""

    def __init__(self) -> None:
        super().__init__("recorder")
        if self.run.record is None:
            raise InputError("give the folder to record in: record:=DIR")
        playback = self.run.playback
        self._stored = (
            InputSettings.parse({"frame_id": self.inputs.frame_id}) if playback else self.inputs
        )
        settings = trusted_settings(self.settings.given() | self._stored.given())
        self._folder = pathlib.Path(self.run.record).expanduser()
        self._open = partial(BagWriter, self._folder, settings)
        # A playback that never starts leaves no bag to stand in the way of the next.
        self._bag = None if playback else self._open()
        self._early: deque[tuple[str, bytes]] = deque(maxlen=100)
        self._topics: set[str] = set()
        self._fault = ""
        self._arrivals = Arrivals(self, self._report) if self.run.playback else None
        take = self._on_played if self.run.playback else self._on_live
        self._inputs = {name: Input(self, name, partial(take, name), raw=True) for name in INPUTS}
        for topic, kind in RESULTS.items():
            write = partial(self._on_result, topic)
            self.create_subscription(kind, topic, write, qos.PLAYBACK, raw=True)
        self._feed = SampleFeed(self, lambda: None, self._on_samples)
        self.every(1.0, self._sync)
        self._report()

    def close(self) -> None:
        try:
            if self._bag:
                self._bag.close()
        except OSError as error:
            self.get_logger().error(f"{self._folder} is left without its index: {error.strerror}")

    def _on_live(self, name: str, data: bytes, arrival_s: float) -> None:
        self._write(
            getattr(self._stored, f"{name}_topic"), self._inputs[name].kind, arrival_s, data
        )

    def _on_samples(self, samples: Samples) -> None:
        cloud = samples_to_cloud(samples, self.header(), self.run.name, self._feed.search or 0)
        self._write("gsl/samples", PointCloud2, stamp_of(cloud), serialize_message(cloud))
        self._report()

    def _on_played(self, name: str, data: bytes, _: float) -> None:
        """Store a playback's inputs as a vehicle with the default messages would send them."""
        message = deserialize_message(data, self._inputs[name].kind)
        stamp_s = stamp_of(message)
        self.time_s = max(self.time_s, stamp_s)
        if name == "gas":
            self._write(name, Float32, stamp_s, serialize_message(Float32(data=message.point.x)))
        elif name == "pose" or not math.isnan(message.vector.x):
            self._write(name, type(message), stamp_s, data)
        assert self._arrivals
        self._arrivals.note(name, stamp_s)

    def _on_result(self, topic: str, data: bytes) -> None:
        """Results have no time of their own until a simulated clock has begun."""
        self._early.append((topic, data))
        now_s = stamp_of(self.header())
        while now_s and self._early:
            topic, data = self._early.popleft()
            self._write(topic, RESULTS[topic], now_s, data)

    def _write(self, topic: str, kind: Any, time_s: float, data: bytes) -> None:
        if self._fault:
            return
        topic, self._bag = topic.lstrip("/"), self._bag or self._open()
        try:
            if topic not in self._topics:
                self._topics.add(topic)
                name = type_name_of(kind)
                definition = message_definition(name, message_class)
                self._bag.add_topic(f"/{topic}", name, definition, latched=topic in RESULTS)
            self._bag.write(f"/{topic}", to_nanoseconds(time_s), data)
        except OSError as error:
            self._stop(error)

    def _sync(self) -> None:
        try:
            if self._bag:
                self._bag.sync()
        except OSError as error:
            self._stop(error)
        self.diagnose({"bag": (ERROR, self._fault) if self._fault else (OK, str(self._folder))})

    def _stop(self, error: OSError) -> None:
        self._fault = f"recording has stopped, and {self._folder} ends here: {error.strerror}"

    def _report(self) -> None:
        self.report({"mark": self._arrivals and self._arrivals.mark, "received": self._feed.count})
