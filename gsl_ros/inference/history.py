"""The bounded record of a search that the posterior and the estimate both rest on."""

from collections.abc import Callable

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import DispersionModel
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.gaussian_errors import GaussianErrors
from gsl_ros.inference.likelihood import PLACE, Likelihood
from gsl_ros.inference.observations import Observations, observe, observe_plainly
from gsl_ros.inference.prior import Prior
from gsl_ros.inference.published_errors import PublishedErrors
from gsl_ros.inference.turbulent_errors import TurbulentErrors
from gsl_ros.sensing.blocks import BLOCK, BlockMaker
from gsl_ros.sensing.samples import Samples
from gsl_ros.settings import Settings

MOST_BLOCKS = 1500
KEPT_BLOCKS = 1200
ALWAYS_KEPT = 120
WIND_BLOCKS = 120


class History:
    """Blocks so far. Past MOST_BLOCKS, the older ones that add least are let go."""

    def __init__(self, settings: Settings, model: DispersionModel) -> None:
        self._settings, self.model = settings, model
        self._idealised = model.info.idealised_area is not None
        self.errors: type[Likelihood] = TurbulentErrors
        if self._idealised:
            self.errors = GaussianErrors
        elif settings.planner == "hover_and_sample":
            self.errors = PublishedErrors
        self._priors = [self.errors.prior(settings, model, unseen) for unseen in (False, True)]
        self.maker = BlockMaker((1.0, 0.0), False) if self._idealised else BlockMaker(settings.wind)
        self.blocks: Array = np.empty(0, BLOCK)
        self.listeners: list[Callable[[Observations], None]] = []
        """Each is called whenever there are new observations."""
        self._observations: Observations | None = None
        self._likelihoods: dict[int, Likelihood] = {}

    def add(self, samples: Samples) -> Array:
        """Take one epoch, or a whole trial. Returns the new blocks."""
        if len(self.blocks) > MOST_BLOCKS:
            lots = np.random.default_rng(self.maker.sample_count).random(len(self.blocks))
            kept = lots < self.observations.inclusion(KEPT_BLOCKS - ALWAYS_KEPT)
            kept[-ALWAYS_KEPT:] = True
            self.blocks = self.blocks[kept]
        new = self.maker.make(samples)
        self.blocks, self._observations = np.concatenate([self.blocks, new], dtype=BLOCK), None
        self._likelihoods.clear()
        for listener in self.listeners if len(new) else ():
            listener(self.observations)
        return new

    @property
    def observations(self) -> Observations:
        """There must be at least one block."""
        if self._observations is None:
            plain = self._idealised
            self._observations = (
                observe_plainly(self.blocks) if plain else observe(self.blocks, self._settings)
            )
        return self._observations

    @property
    def prior(self) -> Prior:
        """It changes only if an anemometer comes or goes."""
        return self._priors[len(self.blocks) > 0 and self.observations.meander_unseen]

    def likelihood(self, budget: int) -> Likelihood:
        """The error model on about `budget` observations."""
        if budget not in self._likelihoods:
            chosen = self.errors.select(self.observations, budget)
            self._likelihoods[budget] = self.errors(self.model, chosen)
        return self._likelihoods[budget]

    def expected(self, estimate: Estimate) -> Array:
        """The excess that the estimated source gives in each block."""
        others = [estimate.parameters[name] for name in self.prior.names[PLACE.stop :]]
        value = np.array([[estimate.rate_g_s, *estimate.position, *others]])
        return estimate.rate_g_s * self.errors(self.model, self.observations).unit_plumes(value)[0]

    def wind(self) -> tuple[float, float, float]:
        """The prevailing wind (u, v), and the spread of its direction in radians."""
        recent = self.blocks["wind"][-WIND_BLOCKS:] @ (1, 1j)
        if not len(recent):
            return *(self._settings.wind or (0.0, 0.0)), 0.0
        direction = recent.mean() + 1e-9
        prevailing = np.abs(recent).mean() * direction / abs(direction)
        return prevailing.real, prevailing.imag, float(np.std(np.angle(recent / direction)))
