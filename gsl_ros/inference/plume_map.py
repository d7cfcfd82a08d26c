"""The plume that the posterior predicts."""

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import DispersionModel, Receptors
from gsl_ros.inference.posterior import Posterior
from gsl_ros.settings import Settings

_HYPOTHESES = 24


def plume_map(
    settings: Settings, model: DispersionModel, posterior: Posterior, cells: int
) -> Array:
    """The median excess over the area, in g/m³ as [y, x], at the search height in the mean wind."""
    area = settings.area
    assert area is not None
    centres = (np.arange(cells) + 0.5) / cells
    x, y = np.meshgrid(*(np.interp(centres, (0, 1), area[k : k + 2]) for k in (0, 2)))
    chosen = slice(None, None, max(len(posterior.particles) // _HYPOTHESES, 1))
    particles = posterior.particles[chosen]
    wind = np.full((len(particles), x.size), complex(posterior.wind_u, posterior.wind_v))
    if "wind_offset_deg" in (particles.dtype.names or ()):
        wind *= np.exp(1j * np.radians(particles["wind_offset_deg"]))[:, None]
    heights = np.full(x.size, settings.altitude)
    receptors = Receptors(x.ravel(), y.ravel(), heights, wind.real, wind.imag)
    unit = model.predict(receptors, posterior.values(model.info.names)[chosen])
    return np.median(unit * particles["rate_g_s"][:, None], axis=0).reshape(cells, cells)
