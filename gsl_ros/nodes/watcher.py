"""Runs a simulation or a replay as child processes, and watches it to its end."""

import os
import secrets
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import PointCloud2

from gsl_ros.errors import InputError
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.nodes import processes, qos
from gsl_ros.nodes.base import GslNode, Report
from gsl_ros.nodes.clouds import posterior_from_cloud
from gsl_ros.nodes.lineup import line_up
from gsl_ros.nodes.main import REFUSED_AT_START, REFUSED_LATER
from gsl_ros.nodes.sample_feed import SampleFeed
from gsl_ros.sensing.samples import SAMPLE, Samples
from gsl_ros.settings import Settings

SPARE_DOMAINS = range(215, 233)
"""Safe from Linux's ephemeral ports, like 0 to 101, but seldom chosen."""


@dataclass(frozen=True)
class Outcome:
    settings: Settings
    samples: Samples
    posterior: Posterior
    estimate: Estimate
    ending: Report
    """The playback's last report: the planner's `status`, and the simulator's truth."""


class Watcher(GslNode):
    def __init__(self, progress: Callable[[Report], None]) -> None:
        super().__init__("watcher")
        self._samples: list[Samples] = [np.empty(0, SAMPLE)]
        self._source: Report = {}
        self._estimate: Report = {}
        self._cloud: PointCloud2 | None = None
        self._feed = SampleFeed(self, lambda: None, self._samples.append)
        self.follow("planner", progress)
        self.follow("estimate", self._estimate.update)
        self.follow(
            "simulator" if self.run.vehicle == "simulator" else "bag_player", self._source.update
        )
        self.create_subscription(
            PointCloud2, "gsl/posterior", lambda cloud: setattr(self, "_cloud", cloud), qos.LATCHED
        )

    def outcome(self) -> Outcome | None:
        """The result, once the playback has ended and the last of every message is here."""
        if not (self._source and self._estimate and self._cloud):
            return None
        posterior, last = posterior_from_cloud(self._cloud), self._source["status"]
        counted = posterior.sample_count == self._estimate["sample_count"] == last["sample_count"]
        if not counted or self._feed.count < self._source["samples"]:
            return None
        estimate = Estimate.from_dict({k: v for k, v in self._estimate.items() if k != "search"})
        estimate = replace(estimate, counts=estimate.counts | self._source["counts"])
        samples = np.concatenate(self._samples)
        return Outcome(self.settings, samples, posterior, estimate, self._source)


def watch(
    arguments: Mapping[str, Any], progress: Callable[[Report], None], domain: int | None = None
) -> Outcome:
    """The run has its own namespace, on loopback, so it meets no other run even on its domain."""
    domain = secrets.choice(SPARE_DOMAINS) if domain is None else domain
    namespace = f"gsl_demo_{secrets.token_hex(4)}"
    with TemporaryDirectory(prefix="gsl_ros_") as scratch, ExitStack() as stack:
        lineup = line_up({**arguments, "journal": False}, Path(scratch))
        os.environ.update(lineup.environment, ROS_DOMAIN_ID=str(domain), ROS_LOG_DIR=scratch)
        children: dict[Path, Popen[bytes]] = {}
        stack.callback(processes.stop, children.values())
        for nodes, file in lineup.processes.items():
            given = processes.ros_arguments({"params_file": str(file)}, namespace)
            with file.with_suffix(".log").open("w") as log:
                children[Path(log.name)] = processes.start(
                    nodes, given, os.environ, stdout=log, stderr=log
                )
        given = processes.ros_arguments(
            {"params_file": str(next(iter(lineup.processes.values())))}, namespace
        )
        rclpy.init(args=given, signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        executor = SingleThreadedExecutor()
        stack.callback(executor.shutdown)
        executor.add_node(watcher := Watcher(progress))
        while (outcome := watcher.outcome()) is None:
            executor.spin_once(timeout_sec=0.2)
            for path, child in children.items():
                if child.poll() is not None:
                    _explain(path, child.returncode)
        return outcome


def _explain(log: Path, status: int) -> None:
    lines = log.read_text(errors="replace").splitlines()
    if status in (REFUSED_AT_START, REFUSED_LATER) and lines:
        raise InputError(lines[-1].partition(": ")[2])
    print(*lines, sep="\n", file=sys.stderr)
    raise ChildProcessError(f"{log.stem} ended early, with status {status}")
