"""The whole search, without ROS."""

import math
from copy import deepcopy
from dataclasses import replace
from typing import Any

from gsl_ros.analysis import analyse
from gsl_ros.dispersion.loading import load_model
from gsl_ros.errors import InputError
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.filter import Inference
from gsl_ros.inference.localizer import Localizer
from gsl_ros.planning.planner import Planner
from gsl_ros.planning.waypoint import Waypoint
from gsl_ros.sensing.ingest import Ingest
from gsl_ros.settings import Settings


class Search:
    """Readings in; waypoints and an estimate out. Keywords are the fields of `Settings`."""

    def __init__(self, **settings: Any) -> None:
        given = Settings.parse(settings)
        model = load_model(given)
        area = given.area or model.info.idealised_area
        if area is None:
            raise InputError("a search needs an area: x min, x max, y min, y max in metres")
        self.settings = given.model_copy(update={"area": area})
        self._ingest = Ingest(self.settings)
        self._inference = Inference(self.settings, model)
        self._localizer = Localizer(self.settings, model, self._inference.history)
        self._planner = Planner(self.settings)
        self._position: Any = (area[0], area[2], given.altitude)
        self._planned_count = -1
        self._blind_s = 0.0  # flown since the last usable reading; it spends the time budget too
        self._estimate = self._localizer.locate(self._inference.posterior)

    def add(self, time_s: float, position: Any, concentration: float, wind: Any = None) -> None:
        """Take one raw reading, with the position (x, y, z) and wind (u, v) at that time."""
        self._ingest.add(time_s, position, concentration, wind)

    def estimate(self) -> Estimate:
        """The best current belief about the source."""
        posterior = self._inference.update(self._ingest.take())
        if posterior.sample_count != self._estimate.sample_count:
            self._estimate = self._localizer.locate(posterior)
        return deepcopy(self._estimate).with_counts(self._ingest.counts)

    def next_waypoint(self) -> Waypoint | None:
        """Where to fly from the latest position; None once the search is over."""
        estimate = self.estimate()
        position = self._position if self._ingest.position is None else self._ingest.position
        self._blind_s += math.dist(position, self._position) / self.settings.speed_m_s
        if estimate.sample_count != self._planned_count:
            self._blind_s = 0.0
        self._position, self._planned_count = position, estimate.sample_count
        posterior = self._inference.posterior
        posterior = replace(posterior, elapsed_s=posterior.elapsed_s + self._blind_s)
        return self._planner.next_waypoint(posterior, estimate, position)

    @property
    def stop_reason(self) -> str | None:
        """Why the search is over, once it is."""
        return self._planner.stop_reason


def locate(
    positions: Any, concentrations: Any, winds: Any = None, times: Any = None, **settings: Any
) -> Estimate:
    """Locate a source from a whole trial: positions (N, 3), readings, winds (N, 2) and times."""
    return analyse(Settings.parse(settings), positions, concentrations, winds, times).estimate
