"""Stored runs as Markdown tables and a plot.

The peer's crashed runs are left out of its figures. Ours count as the worst possible result.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.closed_loop_suites import OURS, PEER, PEERS, SEARCHERS, SUITES, Run

Results = dict[tuple[str, str], list[Run]]
"""By suite and searcher."""


class Row(NamedTuple):
    what: str
    value: float
    unit: str
    low: float = -math.inf
    high: float = math.inf
    peer: float = math.nan


class Scores:
    """One searcher's runs in one suite. `when` is a checkpoint in seconds, or "final"."""

    def __init__(self, results: Results, suite: str, searcher: str = OURS) -> None:
        runs = results.get((suite, searcher), [])
        self.runs = [run for run in runs if searcher not in PEERS or "crash" not in run]

    def values(self, name: str, when: int | str, crashed: object) -> list:
        return [
            crashed if "crash" in run else (run["at"] | {"final": run["final"]})[str(when)][name]
            for run in self.runs
        ]

    def quantile(self, name: str, when: int | str, share: float = 0.5) -> float:
        return _quantile(self.values(name, when, math.inf), share)

    def percent(self, name: str, when: int | str, wanted: object = True) -> float:
        return _percent([value == wanted for value in self.values(name, when, None)])


def _quantile(values: list[float], share: float) -> float:
    return float(np.quantile(np.minimum(values, 1e9), share)) if values else math.nan


def _percent(flags: list[bool]) -> float:
    return 100 * sum(flags) / len(flags) if flags else math.nan


def _against_peer(results: Results, suite: str, when: int, ratio: float) -> Row:
    ours, peer = (Scores(results, suite, who).quantile("error_m", when) for who in (OURS, PEER))
    what = f"{SUITES[suite].title}: median error at {when} s, 1/{1 / ratio:.0f} of the peer's"
    return Row(what, ours, " m", high=ratio * peer, peer=peer)


def _targets(results: Results) -> Iterator[Row]:
    fixed, peer = Scores(results, "plumes"), Scores(results, "plumes", PEER)
    stopping, blank, large = (Scores(results, name) for name in ("stopping", "no_leak", "large"))
    for when in (60, 120, 300):
        yield _against_peer(results, "plumes", when, 1 / 4)
    for what, name, share, unit, limit in [
        ("90th percentile of error", "error_m", 0.9, " m", 1.5),
        ("Median rate factor", "rate_factor", 0.5, "×", 1.3),
    ]:
        ours, theirs = (side.quantile(name, 300, share) for side in (fixed, peer))
        yield Row(f"{what} at 300 s", ours, unit, high=limit, peer=theirs)
    for what, name in [("region", "region_holds"), ("rate interval", "interval_holds")]:
        for when in (60, 300):
            ours, theirs = fixed.percent(name, when), peer.percent(name, when)
            yield Row(f"90% {what} holds the truth at {when} s", ours, "%", 82, 97, theirs)
        ours = stopping.percent(name, "final")
        yield Row(f"90% {what} holds the truth at the stop", ours, "%", 82, 97)
    stops = [run.get("stopped_s") or math.inf for run in stopping.runs]
    yield Row("Median time to stop", _quantile(stops, 0.5), " s", high=180)
    yield Row("A leak: `found` at the stop", stopping.percent("status", "final", "found"), "%", 95)
    alarms = [
        "crash" in run or any(score["status"] == "found" for score in run["at"].values())
        for run in blank.runs
    ]
    yield Row("No leak: `found` at any checkpoint", _percent(alarms), "%", high=1)
    yield Row("No leak: `no_source` by 600 s", blank.percent("status", 600, "no_source"), "%", 90)
    yield _against_peer(results, "no_anemometer", 300, 1 / 2)
    near = [error <= 3 for error in large.values("error_m", 900, math.inf)]
    yield Row("200 × 200 m: within 3 m at 900 s", _percent(near), "%", 80)
    yield _against_peer(results, "example", SUITES["example"].until_s, 1 / 2)
    crashes = [("crash" in run, who) for (_, who), runs in results.items() for run in runs]
    ours = _percent([crashed for crashed, who in crashes if who not in PEERS])
    theirs = _percent([crashed for crashed, who in crashes if who == PEER])
    yield Row("Crashes or NaN", ours, "%", high=0, peer=theirs)


def _show(value: float, unit: str = "") -> str:
    if math.isnan(value):
        return ""
    if unit == "%" and 0 < value < 1:
        return f"{value:.1f}%"
    return "∞" if value > 1e7 else f"{value:.{0 if unit in ('%', ' s') else 2}f}{unit}"


def _markdown(rows: list[list[str]]) -> str:
    rule = ["---"] * len(rows[0])
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], rule, *rows[1:]])


def targets_table(results: Results) -> str:
    """The default planner against its targets, for the suites that were run."""
    rows = [["", "gsl_ros", "Stone Soup", "Target", "Met"]]
    for what, value, unit, low, high, peer in _targets(results):
        if not math.isnan(value):
            bounds = [("≥", low), ("≤", high)]
            target = ", ".join(f"{sign} {_show(n, unit)}" for sign, n in bounds if math.isfinite(n))
            met = "" if not target else "yes" if low <= value <= high else "**no**"
            rows.append([what, _show(value, unit), _show(peer, unit), target, met])
    return _markdown(rows)


def searchers_table(results: Results) -> str:
    """Every searcher in every suite with a leak. Figures without a time are at the end."""
    heads = "Suite|Searcher|Runs|Crashes|Median error at 60 s|120 s|End|90th percentile|Rate factor"
    rows = [f"{heads}|Region holds|Interval holds|`found`|CPU per decision".split("|")]
    for (suite, searcher), runs in results.items():
        if suite == "no_leak":
            continue
        scores = Scores(results, suite, searcher)
        cpu = [seconds for run in runs for seconds in run.get("decision_cpu_s", [])]
        early = [
            scores.quantile("error_m", when) if when in SUITES[suite].checkpoints else math.nan
            for when in (60, 120)
        ]
        late = [scores.quantile("error_m", "final", share) for share in (0.5, 0.9)]
        rows.append(
            [
                SUITES[suite].title,
                f"`{searcher}`",
                str(len(runs)),
                str(sum("crash" in run for run in runs)),
                *(_show(error, " m") for error in early + late),
                _show(scores.quantile("rate_factor", "final"), "×"),
                _show(scores.percent("region_holds", "final"), "%"),
                _show(scores.percent("interval_holds", "final"), "%"),
                "" if searcher in PEERS else _show(scores.percent("status", "final", "found"), "%"),
                f"{1e3 * np.mean(cpu):.1f} ms" if cpu else "",
            ]
        )
    return _markdown(rows)


def plot_errors(results: Results, path: Path) -> bool:
    """Median error against time with its quartiles, if any suite of fixed length was run."""
    from matplotlib.figure import Figure

    suites = [name for name, _ in results if "target_radius_m" in SUITES[name].settings]
    suites = list(dict.fromkeys(suites))
    if not suites:
        return False
    palette = ["#0072b2", "#009e73", "#cc79a7", "#d55e00", "#e69f00"]
    colours = dict(zip(SEARCHERS, palette, strict=True))
    figure = Figure(figsize=(0.6 + 3.2 * len(suites), 3.6), layout="constrained")
    panels = figure.subplots(1, len(suites), sharey=True, squeeze=False)[0]
    lines = {}
    for name, searcher in results:
        if name in suites:
            scores, times = Scores(results, name, searcher), SUITES[name].checkpoints
            low, median, high = (
                [min(scores.quantile("error_m", when, share), 1e3) for when in times]
                for share in (0.25, 0.5, 0.75)
            )
            axes = panels[suites.index(name)]
            (lines[searcher],) = axes.plot(times, median, color=colours[searcher])
            axes.fill_between(times, low, high, color=colours[searcher], alpha=0.13, linewidth=0)
            axes.set(title=SUITES[name].title, xlabel="Time (s)", yscale="log")
            axes.grid(True, alpha=0.3)
    panels[0].set_ylabel("Error (m): median and quartiles")
    panels[0].yaxis.set_major_formatter("{x:g}")
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
    return True
