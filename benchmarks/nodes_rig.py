"""A simulated vehicle on the nodes' live topics, which follows the waypoints and times them."""

import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from geometry_msgs.msg import PointStamped, PoseStamped, Vector3Stamped
from sensor_msgs.msg import PointCloud2

from gsl_ros.nodes import qos
from gsl_ros.nodes.conversions import to_header, to_point, to_pose_stamped, to_vector
from gsl_ros.nodes.leg import Leg
from gsl_ros.nodes.lineup import line_up
from gsl_ros.nodes.recorder import RESULTS
from gsl_ros.nodes.settings import RunSettings
from gsl_ros.planning.waypoint import Waypoint
from gsl_ros.settings import Settings
from gsl_ros.simulation.settings import SimulationSettings
from gsl_ros.simulation.world import World

sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))
from nodes_harness import Graph

SEARCH = {"area": (0, 40, 0, 40), "altitude": 2, "unit": "mg/m3", "seed": 10_000}
ENDLESS = {"target_radius_m": 0, "max_time_s": 86_400}
MOST_IN_FLIGHT = 800
"""Readings sent and not yet in the planner's estimate, when going faster than real time."""


class Rig(ExitStack):
    def __init__(self, rates_hz: tuple[int, int, int], one_process: bool) -> None:
        super().__init__()
        self.latencies_s: list[float] = []
        self._settings = Settings.parse(SEARCH)
        self._world = World(self._settings, SimulationSettings(sim_reading_hz=rates_hz[0]))
        self._every = [rates_hz[0] // rate for rate in rates_hz]
        self._ticks, self._sent, self._arrived, self._number = 0, 0, None, None
        self._leg: Leg | None = None
        self._served = False
        folder = Path(self.enter_context(TemporaryDirectory()))
        self._graph = graph = self.enter_context(Graph(folder))
        kinds = {"gas": PointStamped, "pose": PoseStamped, "wind": Vector3Stamped}
        self._topics = {n: graph.node.create_publisher(k, n, qos.SENSOR) for n, k in kinds.items()}
        self._statuses, self._ingest = graph.reports("planner"), graph.reports("sensor_ingest")
        graph.node.create_subscription(PoseStamped, "gsl/waypoint", self._on_waypoint, qos.LATCHED)
        self._began = time.monotonic()
        run = {"vehicle": "advisory", "gas_field": "point.x", "one_process": one_process}
        for nodes, file in line_up(SEARCH | ENDLESS | run, folder).processes.items():
            graph.start(*nodes, params_file=str(file))

    def first_waypoint(self) -> float:
        """Hover until there is a waypoint, and return the seconds since the nodes were started."""
        while self._leg is None:
            self.fly(self._world.period_s, real_time=True)
        return time.monotonic() - self._began

    def fly(self, duration_s: float, real_time: bool) -> None:
        world, due = self._world, time.monotonic()
        for _ in range(round(duration_s / world.period_s)):
            self._follow()
            self._send(*world.step(self._leg.waypoint.position if self._leg else None))
            due += world.period_s
            while real_time and (left := due - time.monotonic()) > 0:
                self._graph.executor.spin_once(timeout_sec=left)
            if not real_time and self._ticks % 20 == 0:
                self._graph.executor.spin_once(timeout_sec=0)
                self._graph.wait(
                    lambda: self._sent - self._statuses[-1]["sample_count"] < MOST_IN_FLIGHT
                )

    def finish(self) -> tuple[int, int]:
        """How many readings were sent, and how many of them were lost."""
        for _ in range(50):
            time_s, position, *_ = self._world.step()
            self._topics["pose"].publish(to_pose_stamped(to_header(time_s, "map"), position))
        self._graph.spin(3)
        return self._sent, self._sent - self._ingest[-1]["sample_count"]

    def watch_message_sizes(self) -> dict[str, int]:
        """Fills with the largest serialised message on each output topic."""
        kinds = RESULTS | {"gsl/samples": PointCloud2}
        sizes = dict.fromkeys(kinds, 0)

        def note(topic: str, data: bytes) -> None:
            sizes[topic] = max(sizes[topic], len(data))

        for topic, kind in kinds.items():
            self._graph.node.create_subscription(
                kind, topic, partial(note, topic), qos.STREAM, raw=True
            )
        return sizes

    def cpu_s(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes())

    def memory_mb(self, measure: str) -> float:
        """`pss` shares libraries out, also with other programs; `rss` depends on ours alone."""
        return sum(getattr(p.memory_full_info(), measure) for p in self._processes()) / 1e6

    def _processes(self) -> list[psutil.Process]:
        return [psutil.Process(process.pid) for process in self._graph.processes]

    def _follow(self) -> None:
        status = self._statuses[-1] if self._statuses else {}
        if status.get("waypoint") and status["waypoint_number"] != self._number:
            self._number, self._served = status["waypoint_number"], False
            waypoint = Waypoint(np.array(status["waypoint"]), status["dwell_s"])
            speed, radius = self._settings.speed_m_s, RunSettings.parse({}).arrival_radius_m
            self._leg = Leg(waypoint, self._world.time_s, self._world.position, speed, radius)

    def _send(self, time_s: float, position: Any, concentration: float, wind: Any) -> None:
        self._ticks += 1
        header = to_header(time_s, "map")
        _, pose_due, wind_due = (self._ticks % every == 0 for every in self._every)
        if wind_due:
            self._topics["wind"].publish(Vector3Stamped(header=header, vector=to_vector(*wind, 0)))
        if self._leg:  # none before, so that every reading has subscribers to reach
            gas = PointStamped(header=header, point=to_point((concentration, 0, 0)))
            self._topics["gas"].publish(gas)
            self._sent += 1
        if pose_due:
            if self._leg and not self._served and self._leg.over(time_s, position):
                self._served, self._arrived = True, time.monotonic()
            self._topics["pose"].publish(to_pose_stamped(header, position))

    def _on_waypoint(self, _: PoseStamped) -> None:
        if self._arrived is not None:
            self.latencies_s.append(time.monotonic() - self._arrived)
        self._arrived = None
