"""Every sample of the current search, once and in order, however late a node started."""

import time
from collections.abc import Callable

from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Int64MultiArray

from gsl_ros.nodes import qos
from gsl_ros.nodes.base import GslNode, Report
from gsl_ros.nodes.clouds import samples_from_cloud, search_of
from gsl_ros.sensing.samples import Samples

ASK_AGAIN_S = 0.5


class SampleFeed:
    """Follows sensor_ingest's report for which search is on, and asks it for what is missing."""

    def __init__(
        self, node: GslNode, on_search: Callable[[], None], on_samples: Callable[[Samples], None]
    ) -> None:
        self.search: int | None = None
        self.count = 0
        """How many samples have been handed on."""
        self.ingest: Report = {}
        """Its latest report."""
        self._node, self._on_search, self._on_samples = node, on_search, on_samples
        self._known, self._asked = 0, (0, 0.0)
        self._requests = node.create_publisher(Int64MultiArray, "gsl/backfill_request", qos.STREAM)
        node.follow("sensor_ingest", self._on_report)
        node.create_subscription(PointCloud2, "gsl/samples", self._on_cloud, qos.SAMPLES)
        node.create_subscription(PointCloud2, "gsl/backfill", self._on_cloud, qos.STREAM)

    @property
    def complete(self) -> bool:
        """Whether no sample is known to be missing."""
        return self.search is not None and self.count >= self._known

    def _on_report(self, report: Report) -> None:
        before, self.ingest = self.ingest, report
        if report["search"] != self.search:
            self.search, self.count, self._known = report["search"], 0, report["sample_count"]
            self._asked = (0, 0.0)
            self._on_search()
        else:  # the samples of this report may still be on their way; not so those of the last
            self._known = max(self._known, before["sample_count"])
        self._ask()

    def _on_cloud(self, cloud: PointCloud2) -> None:
        if self.search is None or search_of(cloud, self._node.run.name) != self.search:
            return
        samples = samples_from_cloud(cloud)
        first, end = int(samples["number"][0]), int(samples["number"][-1]) + 1
        self._known = max(self._known, end)
        if first <= self.count < end:
            new, self.count = samples[self.count - first :], end
            self._node.time_s = max(self._node.time_s, float(new["time_s"][-1]))
            self._on_samples(new)
        self._ask()

    def _ask(self) -> None:
        first, when = self._asked
        if not self.complete and (first != self.count or time.monotonic() - when > ASK_AGAIN_S):
            self._asked = self.count, time.monotonic()
            self._requests.publish(Int64MultiArray(data=[self.search, self.count]))
