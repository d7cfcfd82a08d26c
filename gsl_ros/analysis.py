"""A whole trial, analysed: what a report is made from."""

from dataclasses import dataclass

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import ModelInfo
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.sensing.samples import Samples
from gsl_ros.settings import Settings


@dataclass(frozen=True)
class Analysis:
    settings: Settings
    model: ModelInfo
    samples: Samples
    predicted: Array
    """The fitted reading for each sample in g/m³, background included; NaN where there is none."""
    posterior: Posterior
    estimate: Estimate
