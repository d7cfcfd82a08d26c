"""The third node: samples and the posterior in; the source's pose, rate and verdict out."""

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from gsl_ros.dispersion.loading import load_model
from gsl_ros.inference import localizer
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.nodes import markers, qos
from gsl_ros.nodes.base import HEARTBEAT_S, GslNode, report_topic
from gsl_ros.nodes.clouds import posterior_from_cloud, search_of
from gsl_ros.nodes.conversions import to_pose_with_covariance
from gsl_ros.nodes.displays import Display
from gsl_ros.nodes.sample_feed import SampleFeed
from gsl_ros.nodes.settings import area_of
from gsl_ros.sensing.samples import Samples
from gsl_ros.settings import Settings


class Localizer(GslNode):
    def __init__(self) -> None:
        super().__init__("localizer", Settings)
        area_of(self.settings)
        self._model = load_model(self.settings)
        self._waiting: tuple[int, Posterior] | None = None
        self._result: tuple[Posterior, Estimate]
        self._estimates = self.latched(DiagnosticArray, report_topic("estimate"))
        self._poses = self.latched(PoseWithCovarianceStamped, "gsl/source_estimate")
        self._markers = Display(self, MarkerArray, "gsl/markers", self._draw_markers)
        self._feed = SampleFeed(self, self._on_search, self._on_samples)
        self.create_subscription(PointCloud2, "gsl/posterior", self._on_posterior, qos.LATCHED)
        self.every(HEARTBEAT_S, lambda: self.report({"received": self._feed.count}))

    def _on_search(self) -> None:
        self._localizer = localizer.Localizer(self.settings, self._model)
        self._readings = markers.Readings()
        self._locate()

    def _on_samples(self, samples: Samples) -> None:
        self._localizer.add(samples)
        self._readings.add(samples)
        self._locate()

    def _on_posterior(self, cloud: PointCloud2) -> None:
        if (search := search_of(cloud, self.run.name)) is not None:
            self._waiting = search, posterior_from_cloud(cloud)
            self._locate()

    def _locate(self) -> None:
        """Work on the latest posterior, as soon as all of its samples are here."""
        if self._waiting is None:
            return
        search, posterior = self._waiting
        if search != self._feed.search or self._feed.count < posterior.sample_count:
            return
        estimate = self._localizer.locate(posterior).with_counts(self._feed.ingest["counts"])
        self._waiting, self._result = None, (posterior, estimate)
        values = {"search": search, **estimate.to_dict()}
        self._estimates.publish(self.to_report(values, message=estimate.reason))
        self._poses.publish(
            to_pose_with_covariance(self.header(), estimate.position, estimate.covariance)
        )
        self._markers.update()

    def _draw_markers(self) -> MarkerArray:
        return markers.findings(self.header(), *self._result, self._readings)
