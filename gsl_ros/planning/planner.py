"""The fourth stage: posterior, estimate and pose in, the next waypoint out."""

from typing import Any, Protocol

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.loading import load_model
from gsl_ros.errors import InputError
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.planning.fence import Fence
from gsl_ros.planning.hover_and_sample import HoverAndSample
from gsl_ros.planning.information import InformationPlanner
from gsl_ros.planning.stopping import StoppingRule
from gsl_ros.planning.sweep import Sweep
from gsl_ros.planning.waypoint import Waypoint
from gsl_ros.settings import Settings


class Strategy(Protocol):
    def next_waypoint(self, posterior: Posterior, estimate: Estimate, position: Array) -> Waypoint:
        """The next waypoint, by a leg that the fence allows."""


class Planner:
    """Asks the chosen strategy for waypoints until the search is over."""

    def __init__(self, settings: Settings) -> None:
        self.stop_reason: str | None = None
        self._stopping = StoppingRule(settings)
        if settings.planner == "hover_and_sample" and settings.idealised:
            raise InputError(f"the planner hover_and_sample cannot use the model {settings.model}")
        fence = Fence(settings)
        self._strategy: Strategy
        if settings.planner == "sweep":
            self._strategy = Sweep(settings, fence)
        elif settings.planner == "hover_and_sample":
            self._strategy = HoverAndSample(settings, fence, load_model(settings))
        else:
            self._strategy = InformationPlanner(settings, fence, load_model(settings))

    def next_waypoint(
        self, posterior: Posterior, estimate: Estimate, position: Any
    ) -> Waypoint | None:
        """Where to fly from `position`; None once the search is over; see `stop_reason`."""
        self.stop_reason = self.stop_reason or self._stopping.reason(posterior, estimate)
        if self.stop_reason:
            return None
        return self._strategy.next_waypoint(posterior, estimate, np.asarray(position, float))
