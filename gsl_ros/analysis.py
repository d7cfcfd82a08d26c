"""A whole trial at once, through the same stages as a flight."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import ModelInfo
from gsl_ros.dispersion.loading import load_model
from gsl_ros.errors import InputError
from gsl_ros.inference.diagnosis import diagnose
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.filter import Inference
from gsl_ros.inference.history import History
from gsl_ros.inference.localizer import Localizer
from gsl_ros.inference.posterior import Posterior
from gsl_ros.sensing.ingest import Ingest
from gsl_ros.sensing.samples import Samples
from gsl_ros.settings import MAX_AREA_SIDE_M, Settings


@dataclass(frozen=True)
class Analysis:
    """What a report is made from."""

    settings: Settings
    model: ModelInfo
    samples: Samples
    predicted: Array
    """The fitted reading for each sample in g/m³, background included."""
    posterior: Posterior
    estimate: Estimate


def analyse(
    settings: Settings, positions: Any, concentrations: Any, winds: Any = None, times: Any = None
) -> Analysis:
    """Analyse raw readings."""
    ingest = Ingest(settings)
    ingest.extend(times, positions, concentrations, winds)
    return analyse_samples(settings, ingest.take(), ingest.counts)


def analyse_samples(
    settings: Settings, samples: Samples, counts: Mapping[str, int] | None = None
) -> Analysis:
    """Analyse samples. `counts` say what was dropped on the way to them."""
    if not len(samples):
        causes = "; ".join(f"{count} × {cause}" for cause, count in (counts or {}).items())
        raise InputError("there is no usable reading" + (causes and f" ({causes})"))
    if not (settings.idealised or settings.wind or np.isfinite(samples["wind"]).any()):
        raise InputError("the readings bring no wind; give the wind setting (u v, towards, in m/s)")
    if "altitude" not in settings.model_fields_set:
        height = float(np.clip(np.median(samples["position"][:, 2]), 0.5, 120))
        settings = settings.model_copy(update={"altitude": height})
    model = load_model(settings)
    warnings = []
    area = settings.area or model.info.idealised_area
    if area is None:
        area = derive_area(samples, settings)
        warnings.append(
            "No area was given. From the track and the wind: "
            "x {:.0f} to {:.0f} m, y {:.0f} to {:.0f} m.".format(*area)
        )
    settings = settings.model_copy(update={"area": area})

    inference = Inference(settings, model)
    localizer = Localizer(settings, model, inference.history)
    posterior = inference.solve(samples)
    estimate = localizer.locate(posterior, thorough=True).with_counts(counts or {})
    estimate = replace(estimate, warnings=(*warnings, *estimate.warnings))
    if not settings.idealised:
        estimate = diagnose(settings, samples, posterior, estimate, inference.history)
    return _with_fit(settings, samples, posterior, estimate, inference.history)


def of_flight(
    settings: Settings, samples: Samples, posterior: Posterior, estimate: Estimate
) -> Analysis:
    """The result that a flight itself reached, ready for a report."""
    history = History(settings, load_model(settings))
    history.add(samples)
    return _with_fit(settings, samples, posterior, estimate, history)


def _with_fit(
    settings: Settings, samples: Samples, posterior: Posterior, estimate: Estimate, history: History
) -> Analysis:
    fitted = history.observations.background
    if estimate.source_probability > 0.5:
        fitted = fitted + history.expected(estimate)
    order = np.argsort(history.blocks["first_sample"])
    block = np.searchsorted(history.blocks["first_sample"][order], samples["number"], "right") - 1
    return Analysis(
        settings, history.model.info, samples, fitted[order[block]], posterior, estimate
    )


def derive_area(samples: Samples, settings: Settings) -> tuple[float, float, float, float]:
    """A box round the track, stretched upwind by one and a half times the track's size."""
    places = samples["position"][:, :2]
    size = max(float(np.ptp(places, axis=0).max()), 30.0)
    winds = samples["wind"][np.isfinite(samples["wind"][:, 0])]
    if not len(winds):
        winds = np.array([settings.wind])
    upwind = np.quantile(-winds / np.hypot(*winds.T).clip(0.5)[:, None], [0.1, 0.9], axis=0)
    reach = min(1.5 * size, 500.0)
    low = np.floor(places.min(axis=0) + np.minimum(reach * upwind[0], 0) - 0.1 * reach)
    high = np.ceil(places.max(axis=0) + np.maximum(reach * upwind[1], 0) + 0.1 * reach)
    if (high - low).max() > MAX_AREA_SIDE_M:
        raise InputError(f"the track spans {size:.0f} m, too much to derive an area from; give one")
    return float(low[0]), float(high[0]), float(low[1]), float(high[1])
