"""When a search is over."""

from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.settings import Settings


def stop_reason(settings: Settings, posterior: Posterior, estimate: Estimate) -> str | None:
    """Why the search should end now, or None to go on."""
    if estimate.status == "found" and estimate.radius_m <= settings.target_radius_m:
        return f"the source is located to within {settings.target_radius_m:g} m"
    if estimate.status == "no_source":
        return f"a leak of {settings.min_rate_g_s:g} g/s is ruled out"
    if posterior.elapsed_s >= settings.max_time_s - 1e-3:
        return f"the time budget of {settings.max_time_s:g} s is spent"
    return None
