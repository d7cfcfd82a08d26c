"""Whether to act on the estimate."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from gsl_ros.inference.estimate import REGION_CHI_SQUARED, Status
from gsl_ros.inference.observations import Observations
from gsl_ros.settings import Settings

LEAST_HITS = 5
EVIDENCE_FOR_EVEN_ODDS = 4.0
WANDER = 0.3  # a long record's drifting background can mimic a plume, so it must show more
SURE = 0.99
NARROW = 0.6
"""`found` needs a region at most this fraction of the radius that it has before any reading."""


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str
    source_probability: float


def judge(
    settings: Settings,
    observations: Observations,
    evidence: float,
    radius_m: float,
    limit_g_s: float,
    missed_share: float,
    alarm: bool,
) -> Verdict:
    """Weigh the readings.

    `evidence` is the log-likelihood of the best source less that of none; a fit to noise gains a
    few units. `missed_share` is the chance that a leak of the least rate would have gone unnoticed.
    `alarm` says that the readings follow some trial leak's plume, however faintly.
    """
    assert settings.area is not None
    hits = int(observations.hits.sum())
    even_odds = EVIDENCE_FOR_EVEN_ODDS + WANDER * np.sqrt(observations.weight.sum())
    log_odds = evidence - even_odds if hits else -np.inf
    seen = float(expit(log_odds)) * min(hits / LEAST_HITS, 1)
    probability = seen + (1 - seen) * missed_share / (1 + missed_share)

    def verdict(status: Status, reason: str) -> Verdict:
        return Verdict(status, reason, probability)

    if observations.stuck[-1]:
        return verdict(
            "inconclusive", "The gas reading has stopped changing: the sensor may be dead or stuck."
        )
    if seen >= SURE:
        sides = np.diff(settings.area)[::2]
        if radius_m <= NARROW * np.sqrt(REGION_CHI_SQUARED * (sides @ sides) / 24):
            return verdict("found", f"{hits} raised readings fit one source.")
        return verdict(
            "inconclusive", "There is a source, but the readings do not yet narrow its place."
        )
    if seen >= 0.1 or hits >= LEAST_HITS or alarm:
        return verdict(
            "inconclusive", "Some readings are raised, but too few fit one source to be sure."
        )
    least = f"a leak of {settings.min_rate_g_s:g} g/s"
    if limit_g_s <= settings.min_rate_g_s and np.ptp(observations.blocks["value"]) > 0:
        return verdict("no_source", f"No plume was seen, and {least} would have been caught.")
    return verdict("inconclusive", f"No plume was seen, but {least} could have been missed.")
