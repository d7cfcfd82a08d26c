"""The second node: samples in; the posterior over the source and its predicted plume out."""

import numpy as np
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import PointCloud2

from gsl_ros.dispersion.loading import load_model
from gsl_ros.inference.filter import Inference
from gsl_ros.inference.plume_map import plume_map
from gsl_ros.nodes import maps
from gsl_ros.nodes.base import HEARTBEAT_S, GslNode
from gsl_ros.nodes.clouds import posterior_to_cloud
from gsl_ros.nodes.displays import Display
from gsl_ros.nodes.sample_feed import SampleFeed
from gsl_ros.nodes.settings import area_of
from gsl_ros.sensing.samples import Samples
from gsl_ros.settings import Settings


class SurrogateInference(GslNode):
    def __init__(self) -> None:
        super().__init__("surrogate_inference", Settings)
        self._area = area_of(self.settings)
        self._model = load_model(self.settings)
        self._inference = Inference(self.settings, self._model)
        self._published: int | None = None
        self._posteriors = self.latched(PointCloud2, "gsl/posterior")
        self._maps = [
            Display(self, OccupancyGrid, "gsl/posterior_map", self._draw_posterior),
            Display(self, OccupancyGrid, "gsl/plume_map", self._draw_plume),
        ]
        self._feed = SampleFeed(self, self._on_search, self._on_samples)
        self.every(HEARTBEAT_S, self._report)

    def _on_search(self) -> None:
        self._inference, self._published = Inference(self.settings, self._model), None
        self._publish()

    def _on_samples(self, samples: Samples) -> None:
        self._inference.update(samples)
        self._publish()

    def _publish(self) -> None:
        """Send a new posterior, unless it lacks samples that are still being fetched."""
        posterior, search = self._inference.posterior, self._feed.search
        fresh = self._feed.complete and posterior.sample_count != self._published
        if fresh and search is not None:
            self._published = posterior.sample_count
            cloud = posterior_to_cloud(posterior, self.header(), self.run.name, search)
            self._posteriors.publish(cloud)
        if self.run.playback:
            self._report()
        for display in self._maps if fresh else ():
            display.update()

    def _report(self) -> None:
        feed = self._feed
        self.report(
            {"search": feed.search, "received": feed.count, "sample_count": self._published}
        )

    def _draw_plume(self) -> OccupancyGrid:
        posterior = self._inference.posterior
        plume = plume_map(self.settings, self._model, posterior, maps.CELLS)
        detectable = plume > (posterior.threshold_g_m3 or np.inf)
        return maps.plume_grid(plume * detectable, self._area, self.header())

    def _draw_posterior(self) -> OccupancyGrid:
        probabilities = self._inference.posterior.probability_map(self._area, maps.CELLS)
        return maps.posterior_grid(probabilities, self._area, self.header())
