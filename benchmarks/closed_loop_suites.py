"""The closed-loop suites: what each side is told, and one run of one searcher on one seed."""

import cmath
import hashlib
import json
import math
import traceback
import warnings
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

import gsl_ros
from benchmarks.closed_loop_flight import Flyable, Searcher, fly
from benchmarks.peers import stone_soup, stone_soup_of_its_example
from benchmarks.plumes import ExampleWorld, PompyPlume
from gsl_ros.inference.estimate import REGION_CHI_SQUARED
from gsl_ros.resources import shipped
from gsl_ros.settings import Settings
from gsl_ros.simulation.settings import SimulationSettings
from gsl_ros.simulation.world import World

PEER = "stone_soup"
PEERS = {PEER: 1e-4, "stone_soup_tuned": 1e-3}
"""Thresholds in g/m³: the library's default, and the best that we found on seeds 0 to 39."""
OURS = "information"
SEARCHERS = (OURS, "hover_and_sample", "sweep", *PEERS)
SITE = {"area": (0, 40, 0, 40), "altitude": 2.0, "unit": "mg/m3"}
NEVER_STOP = {"target_radius_m": 0}

Run = dict[str, Any]


@dataclass(frozen=True)
class Suite:
    title: str
    searchers: tuple[str, ...]
    until_s: int
    settings: dict[str, Any] = field(default_factory=dict)
    simulation: dict[str, Any] = field(default_factory=dict)
    every_s: int = 20

    @property
    def checkpoints(self) -> range:
        return range(self.every_s, self.until_s + 1, self.every_s)


SUITES = {
    "plumes": Suite("40 × 40 m", SEARCHERS, 300, NEVER_STOP),
    "stopping": Suite("Stopping by itself", (OURS,), 1200, every_s=60),
    "no_leak": Suite("No leak", (OURS,), 600, simulation={"sim_rate_g_s": 0}),
    "no_anemometer": Suite(
        "No anemometer, wind 10° wrong", (OURS, PEER), 300, NEVER_STOP, {"sim_anemometer": False}
    ),
    "large": Suite("200 × 200 m", (OURS,), 900, NEVER_STOP | {"area": (0, 200, 0, 200)}, {}, 60),
    "pompy": Suite("pompy's plumes", (OURS, PEER), 300, NEVER_STOP),
    "example": Suite(
        "Stone Soup's example",
        (OURS, PEER),
        ExampleWorld.READINGS,
        NEVER_STOP
        | {"area": ExampleWorld.AREA, "wind": ExampleWorld.PRIOR_WIND}
        | {"altitude": 0.01, "unit": "g/m3", "model": "isotropic"},
        every_s=5,
    ),
}


def stage(suite_name: str, seed: int) -> tuple[Settings, Any]:
    """What the searchers are told, and their world."""
    suite = SUITES[suite_name]
    settings = Settings.parse(SITE | suite.settings | {"seed": seed})
    simulation = SimulationSettings.parse(suite.simulation)
    if suite_name == "example":
        return settings, ExampleWorld(seed)
    if suite_name == "pompy":
        return settings, World(settings, simulation, partial(PompyPlume, settings.area or ()))
    world = World(settings, simulation)
    if not simulation.sim_anemometer:
        rng = np.random.default_rng([10, seed])
        error = math.radians(rng.choice([-1, 1]) * rng.uniform(8, 12))
        told = complex(*world.mean_wind) * cmath.rect(1, error)
        settings = Settings.parse(settings.given() | {"wind": (told.real, told.imag)})
    return settings, world


def make_searcher(name: str, settings: Settings, world: Any) -> Searcher:
    if name not in PEERS:
        return gsl_ros.Search(**settings.given(), planner=name)
    if isinstance(world, ExampleWorld):
        return stone_soup_of_its_example(settings)
    return stone_soup(settings, world, PEERS[name])


def score(estimate: Any, world: Flyable) -> dict[str, Any]:
    """An estimate against the truth. The error is horizontal."""
    low, high = estimate.rate_interval_g_s
    numbers = [*estimate.position, *estimate.covariance.flat, estimate.rate_g_s, low, high]
    if not np.isfinite(numbers).all():
        raise FloatingPointError("the estimate is not finite")
    miss = (estimate.position - world.true_position)[:2]
    covariance = estimate.covariance[:2, :2] + 1e-12 * np.eye(2)
    ratio = max(estimate.rate_g_s, 1e-12) / max(world.true_rate_g_s, 1e-12)
    return {
        "status": estimate.status,
        "error_m": math.hypot(*miss),
        "radius_m": math.sqrt(REGION_CHI_SQUARED * np.trace(covariance) / 2),
        "region_holds": bool(miss @ np.linalg.solve(covariance, miss) <= REGION_CHI_SQUARED),
        "rate_factor": max(ratio, 1 / ratio),
        "interval_holds": bool(low <= world.true_rate_g_s <= high),
    }


def run(suite_name: str, searcher: str, seed: int) -> Run:
    """One flight, scored. A crash or a NaN is a result too."""
    suite = SUITES[suite_name]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="stonesoup|pompy|scipy.special")
        settings, world = stage(suite_name, seed)
        try:
            flier = make_searcher(searcher, settings, world)
            flight = fly(flier, world, suite.until_s, suite.checkpoints)
            return {
                "seed": seed,
                "at": {str(at): score(found, world) for at, found in flight.estimates.items()},
                "final": score(flight.final, world),
                "stopped_s": flight.stopped_s,
                "decision_cpu_s": flight.decision_cpu_s,
            }
        except Exception:
            return {"seed": seed, "crash": traceback.format_exc()}


@cache
def fingerprint(suite_name: str, searcher: str) -> str:
    """Changes when stored runs go stale.

    Ours depend on the package's code and models. The peer's depend on its set-up and on what the
    world does, so they outlive changes to the estimator.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        settings, world = stage(suite_name, 0)
        probe = [world.fly_to(world.true_position + np.array([0, -4, 1]), 20) for _ in range(3)]
    readings = [f"{reading.concentration:.3g}" for leg in probe for reading in leg]
    checkpoints = SUITES[suite_name].checkpoints
    stored = (settings.given(), checkpoints, readings, version("stonesoup"), PEERS.get(searcher))
    digest = hashlib.sha256(repr(stored).encode())
    ours = [*Path(gsl_ros.__file__).parent.rglob("*.py"), *shipped("models").glob("*.*")]
    for path in [Path(__file__).with_name("peers.py")] if searcher in PEERS else sorted(ours):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:10]


def stored_run(path: Path, suite_name: str, searcher: str, seed: int) -> Run:
    """The run stored at `path`, flown first if it is not there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(run(suite_name, searcher, seed)))
        draft.replace(path)
    return json.loads(path.read_text())
