"""When a search is over."""

from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.settings import Settings

LAST_LOOK_S = 120.0
"""`no_source` leaves up to a tenth of the area unseen. This long is spent on that tenth."""


class StoppingRule:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._clear_since_s: float | None = None

    def reason(self, posterior: Posterior, estimate: Estimate) -> str | None:
        """Why the search should end now, or None to go on."""
        settings, elapsed_s = self._settings, posterior.elapsed_s
        if estimate.status == "found" and estimate.radius_m <= settings.target_radius_m:
            return f"the source is located to within {settings.target_radius_m:g} m"
        if estimate.status == "no_source":
            self._clear_since_s = self._clear_since_s or elapsed_s
            no_gaps = estimate.detection_map_g_s.max() <= settings.min_rate_g_s
            if no_gaps or elapsed_s >= self._clear_since_s + LAST_LOOK_S:
                return f"a leak of {settings.min_rate_g_s:g} g/s is ruled out"
        if elapsed_s >= settings.max_time_s - 1e-3:
            return f"the time budget of {settings.max_time_s:g} s is spent"
        return None
