"""The fourth node: posterior, estimate and pose in; the next waypoint and the status out."""

import math
import secrets
import time
from collections import deque
from functools import partial

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import PointCloud2

from gsl_ros.errors import InputError
from gsl_ros.flight.settings import FlightSettings
from gsl_ros.inference.estimate import Estimate
from gsl_ros.inference.posterior import Posterior
from gsl_ros.nodes import qos
from gsl_ros.nodes.base import ERROR, HEARTBEAT_S, OK, WARN, GslNode, Report
from gsl_ros.nodes.clouds import posterior_from_cloud, search_of
from gsl_ros.nodes.conversions import to_pose_stamped
from gsl_ros.nodes.input_health import WatchedInput
from gsl_ros.nodes.leg import Leg
from gsl_ros.nodes.plan_view import PlanView
from gsl_ros.nodes.settings import area_of
from gsl_ros.planning import planner
from gsl_ros.planning.fence import Fence
from gsl_ros.sensing.messages import Row
from gsl_ros.settings import Settings

UPSTREAM = ("sensor_ingest", "surrogate_inference", "localizer")


class Planner(GslNode):
    def __init__(self) -> None:
        super().__init__("planner", Settings)
        area_of(self.settings)
        self._patience_s = self.group(FlightSettings).stale_planner_s
        self._heard = dict.fromkeys(UPSTREAM, -math.inf)
        self._ingest: Report = {"search": None, "origin": self.settings.origin, "offset": None}
        self._posteriors: deque[tuple[int, Posterior]] = deque(maxlen=8)
        self._estimate: tuple[int, Estimate] | None = None
        self._position: tuple[float, float, float] | None = None
        self._number = secrets.randbits(20) * 10**6  # so that a respawn repeats no number
        self._waypoints = self.latched(PoseStamped, "gsl/waypoint")
        self._view = PlanView(self)
        self._begin()
        if self._fence_fault and self.settings.fence_coordinates == "local":
            raise InputError(self._fence_fault)
        for name in UPSTREAM:
            self.follow(name, partial(self._on_report, name))
        self._paused = False
        self.follow("setpoint_streamer", self._on_streamer)
        self.follow("estimate", self._on_estimate)
        self.create_subscription(
            PointCloud2, "gsl/posterior", self._on_posterior, qos.LATCHED_QUEUE
        )
        self._pose = WatchedInput(self, "pose", self._on_pose)
        self.every(HEARTBEAT_S, self._heartbeat)

    def _begin(self) -> None:
        """Start on a new search, or on a fence that the origin has only now placed."""
        self._planner: planner.Planner | None = None
        self._belief: tuple[Posterior, Estimate] | None = None
        self._leg: Leg | None = None
        origin = self._ingest["origin"]
        settings = self.settings.model_copy(update={"origin": origin and tuple(origin)})
        try:
            self._view.begin(Fence(settings))
        except InputError as error:
            self._fence_fault = str(error)
        else:
            self._planner, self._fence_fault = planner.Planner(settings), ""

    def _on_report(self, name: str, report: Report) -> None:
        self._heard[name] = time.monotonic()
        if name == "sensor_ingest":
            before, self._ingest = self._ingest, report
            placed = self._planner is None and report["origin"] != before["origin"]
            if report["search"] != before["search"] or placed:
                self._begin()
                self._match()

    def _on_streamer(self, report: Report) -> None:
        if report["paused"] != self._paused:
            self._paused = report["paused"]
            self._heartbeat()

    def _on_posterior(self, cloud: PointCloud2) -> None:
        if (search := search_of(cloud, self.run.name)) is not None:
            self._posteriors.append((search, posterior_from_cloud(cloud)))
            self._match()

    def _on_estimate(self, report: Report) -> None:
        self._estimate = report.pop("search"), Estimate.from_dict(report)
        self._match()

    def _match(self) -> None:
        """Adopt the latest estimate, together with the posterior that it was made from."""
        if self._estimate is None or self._estimate[0] != self._ingest["search"]:
            return
        search, estimate = self._estimate
        for other, posterior in self._posteriors:
            if (other, posterior.sample_count) == (search, estimate.sample_count):
                before, self._belief = self._belief, (posterior, estimate)
                if before is None or before[1].status != estimate.status:
                    self.get_logger().info(f"at {posterior.elapsed_s:.0f} s, {self._summary()}")
                self._decide()
                self._report()

    def _on_pose(self, row: Row) -> None:
        offset = self._ingest["offset"] or ((0, 0) if self.run.playback else None)
        if offset is None or not math.isfinite(sum(row[:3])):
            self._position = None
            return
        self.time_s = row[0]
        self._position = row[1] - offset[0], row[2] - offset[1], self.settings.altitude
        self._view.move(self._position)
        served = self._leg is not None and self._leg.over(self.time_s, self._position)
        if self._decide(served):
            self._report()

    def _decide(self, served: bool = False) -> bool:
        """Choose a waypoint if one is due and can be trusted. True if anything has changed."""
        if (self._leg and not served) or self._finished or self._obstacle():
            return False
        assert self._planner and self._belief and self._position
        start = self._leg.waypoint.position if self._leg and self._leg.reached else self._position
        waypoint = self._planner.next_waypoint(*self._belief, start)
        self._leg = None
        if waypoint is None:
            self.get_logger().info(f"finished: {self._planner.stop_reason}; {self._summary()}")
        else:
            self._number += 1
            speed, radius = self.settings.speed_m_s, self.run.arrival_radius_m
            self._leg = Leg(waypoint, self.time_s, self._position, speed, radius)
            self._waypoints.publish(to_pose_stamped(self.header(), waypoint.position))
        self._view.aim(waypoint and waypoint.position)
        return True

    @property
    def _finished(self) -> bool:
        return self._planner is not None and self._planner.stop_reason is not None

    def _obstacle(self) -> str:
        """Why no waypoint can be given now."""
        if not self.run.playback:  # a playback waits for every node itself
            now = time.monotonic()
            if silent := [n for n, then in self._heard.items() if now - then > self._patience_s]:
                return f"waiting for {' and '.join(silent)}"
            if self._pose.silent:
                return "waiting for the pose"
            if self._paused:
                return "paused"
        if self._position is None:
            return "waiting for the pose"
        return self._fence_fault or ("" if self._belief else "waiting for the first estimate")

    def _summary(self) -> str:
        if self._belief is None:
            return ""
        estimate = self._belief[1]
        x, y, z = estimate.position
        return (
            f"{estimate.status}: x {x:.2f}, y {y:.2f}, z {z:.2f} m, within "
            f"{estimate.radius_m:.1f} m, {estimate.rate_g_s:.3g} g/s"
        )

    def _heartbeat(self) -> None:
        obstacle = "" if self._finished else self._obstacle()
        if obstacle and self._leg:
            self._leg = None
            self._view.aim(None)
        self._decide()
        self._report()
        if not self.run.playback:
            broken = obstacle == self._fence_fault != "" and self._ingest["origin"] is not None
            level = ERROR if broken else OK if obstacle in ("", "paused") else WARN
            self.diagnose({"search": (level, obstacle or self._summary())})

    def _report(self) -> None:
        leg, obstacle = self._leg, "" if self._leg or self._finished else self._obstacle()
        idle = "paused" if obstacle == "paused" else "waiting"
        values = {
            "phase": "finished" if self._finished else "searching" if leg else idle,
            "waypoint": leg and leg.waypoint.position,
            "waypoint_number": self._number,
            "dwell_s": leg.waypoint.dwell_s if leg else 0.0,
            "stop_reason": self._planner and self._planner.stop_reason,
            "search": self._ingest["search"],
            "epoch": self._ingest.get("epoch"),
            "pose_time_s": self.time_s,
        }
        posterior, estimate = self._belief or (None, None)
        values |= {
            "verdict": estimate.status if estimate else "inconclusive",
            "elapsed_s": posterior.elapsed_s if posterior else 0.0,
        }
        for name in ("position", "radius_m", "rate_g_s", "rate_interval_g_s", "sample_count"):
            values[name] = estimate and getattr(estimate, name)
        self.report(values, WARN if obstacle else OK, obstacle or self._summary())
