"""Second thoughts on a whole trial: signs that it was set up or logged wrongly.

Each suspicion is tested by a quick refit of the altered readings, and judged by how much more of
the signal the best single source then explains.
"""

from dataclasses import replace

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.history import History
from gsl_ros.inference.likelihood import RATE
from gsl_ros.inference.observations import Observations, observe
from gsl_ros.inference.posterior import Posterior
from gsl_ros.inference.sampler import Sampler
from gsl_ros.inference.turbulent_errors import TurbulentErrors
from gsl_ros.inference.verdict import LEAST_HITS
from gsl_ros.sensing.blocks import BlockMaker
from gsl_ros.sensing.ingest import Ingest
from gsl_ros.sensing.samples import Samples
from gsl_ros.settings import Settings

DELAYS_S = (4.0, 8.0, 12.0, 17.0, 24.0)
CLEARLY_BETTER = 1.5  # times the evidence
STRONG_EVIDENCE = 15.0
EDGE_BAND, EDGE_SHARE = 0.02, 0.2
_PARTICLES, _OBSERVATIONS, _MOST_SAMPLES = 192, 160, 20_000


def diagnose(
    settings: Settings, samples: Samples, posterior: Posterior, estimate: Estimate, history: History
) -> Estimate:
    """Add warnings. Where a fault fits clearly better than the log as given, withdraw `found`."""
    observations = history.observations
    if history.errors is not TurbulentErrors or observations.hits.sum() < LEAST_HITS:
        return estimate
    if fault := _logging_fault(settings, samples, history):
        warnings = (*estimate.warnings, fault)
        return replace(estimate, status="inconclusive", reason=fault, warnings=warnings)
    if estimate.source_probability < 0.5:
        return estimate
    notes = [_edge(posterior, estimate), _vane(posterior), _lag(settings, estimate)]
    if (places := _two_sources(history, estimate)) is not None:
        note = "Besides one near ({:.0f}, {:.0f}) m, a second source fits near ({:.0f}, {:.0f}) m."
        notes.append(note := note.format(*places.flat))
        if not any(map(estimate.region_holds, places)):
            estimate = replace(estimate, status="inconclusive", reason=note)
    return replace(estimate, warnings=(*estimate.warnings, *filter(None, notes)))


def _refit(
    history: History, observations: Observations, leniency: float = 1
) -> tuple[float, Array]:
    """The evidence for the best single source, and its hypothesis."""
    likelihood = TurbulentErrors(history.model, observations.subset(_OBSERVATIONS), leniency)
    sampler = Sampler(history.prior, _PARTICLES, np.random.default_rng(0))
    sampler.follow(likelihood, least_moves=6, most_moves=45, per_round=3)
    values = history.prior.to_values(sampler.points)
    return likelihood.evidence(values), values[np.argmax(likelihood.evaluate(values)[0])]


def _logging_fault(settings: Settings, samples: Samples, history: History) -> str | None:
    observations, blocks = history.observations, history.blocks.copy()
    blocks["wind"] *= -1
    blocks["wind_run"] *= -1
    reversal = (
        "The readings fit far better with the wind reversed: is it logged as where it comes from?"
    )
    rivals = {reversal: replace(observations, blocks=blocks)}
    if blocks["on_track"].all():
        samples = samples[:_MOST_SAMPLES]
        for delay_s in DELAYS_S:
            total_s = settings.sensor_delay_s + delay_s
            message = (
                f"The readings fit far better if the sensor lags by about {total_s:.0f} s: "
                "measure its delay, and set sensor_delay_s."
            )
            ingest = Ingest(Settings(unit="g/m3", sensor_delay_s=delay_s))
            ingest.extend(
                *(samples[name] for name in ("time_s", "position", "concentration", "wind"))
            )
            if len(delayed := ingest.take()):
                rivals[message] = observe(BlockMaker(settings.wind).make(delayed), settings)
    evidence = {message: _refit(history, rival)[0] for message, rival in rivals.items()}
    best = max(evidence, key=evidence.__getitem__)
    as_given = _refit(history, observations)[0]
    return (
        best
        if evidence[best] > max(CLEARLY_BETTER * as_given, as_given + STRONG_EVIDENCE)
        else None
    )


def _edge(posterior: Posterior, estimate: Estimate) -> str | None:
    low, high = np.reshape(estimate.area, (2, 2)).T
    across = (posterior.positions[:, :2] - low) / (high - low)
    shares = posterior.weights @ np.hstack([across < EDGE_BAND, across > 1 - EDGE_BAND])
    if shares.max() < EDGE_SHARE:
        return None
    side = ("west", "south", "east", "north")[int(shares.argmax())]
    return f"The posterior presses against the area's {side} edge; the source may lie beyond it."


def _vane(posterior: Posterior) -> str | None:
    offsets = posterior.particles["wind_offset_deg"]
    offset = float(offsets.mean())
    if abs(offset) < max(5.0, 2 * offsets.std()):
        return None
    way = "anticlockwise" if offset > 0 else "clockwise"
    return (
        f"The gas travels about {abs(offset):.0f}° {way} of the given wind, "
        "which was allowed for; check the vane."
    )


def _lag(settings: Settings, estimate: Estimate) -> str | None:
    delay_s = estimate.parameters["extra_delay_s"]
    if delay_s < 1.5:
        return None
    total_s = settings.sensor_delay_s + delay_s
    return f"The sensor seems to be delayed by about {total_s:.1f} s, which was allowed for."


def _two_sources(history: History, estimate: Estimate) -> Array | None:
    """Their places, if two sources well apart fit far better than the estimate's one.

    The first is fitted leniently, so that it settles on one plume instead of spanning both. The
    second is fitted to the readings that the first does not reach.
    """
    observations = history.observations
    likelihood = TurbulentErrors(history.model, observations)
    _, first = _refit(history, observations, leniency=8)
    reached = first[RATE] * likelihood.unit_plumes(first[None])[0]
    rest = observations.take(np.flatnonzero(reached < 0.1 * observations.floor))
    if (rest.excess > 2 * rest.floor).sum() < 2 * LEAST_HITS:
        return None
    _, second = _refit(history, rest)
    both = reached + second[RATE] * likelihood.unit_plumes(second[None])[0]
    one, two = likelihood.score(np.array([history.expected(estimate), both]))
    places = np.array([first[1:3], second[1:3]])
    to_gas = observations.blocks["position"][observations.hits, :2] - places[0]
    apart = np.hypot(*(places[1] - places[0])) > 0.4 * np.median(np.hypot(*to_gas.T))
    return places if apart and likelihood.sharpness(two) * (two - one) > STRONG_EVIDENCE else None
