"""The simulator: a vehicle with its instruments in a turbulent plume, flying the waypoints.

Its clock stands still while the planner decides, so a seed gives the same search on any machine.
"""

import math

import numpy as np
from visualization_msgs.msg import MarkerArray

from gsl_ros.nodes import markers
from gsl_ros.nodes.leg import Leg
from gsl_ros.nodes.playback import MOST_UNCONFIRMED, Playback, Script
from gsl_ros.nodes.settings import area_of
from gsl_ros.planning.waypoint import Waypoint
from gsl_ros.settings import Settings
from gsl_ros.simulation.settings import SimulationSettings
from gsl_ros.simulation.world import World


class Simulator(Playback):
    def __init__(self) -> None:
        super().__init__("simulator", "simulator", Settings, SimulationSettings)
        self._world = World(self.settings, self.group(SimulationSettings))
        self._truth = self.latched(MarkerArray, "gsl/markers")

    def script(self) -> Script:
        world, leg = self._world, None
        yield from self.confirm()
        if world.true_rate_g_s:
            area = area_of(self.settings)
            self._truth.publish(markers.truth(self.header(), area, world.true_position))
        while True:
            time_s, position, concentration, wind = world.step(
                leg.waypoint.position if leg else None
            )
            yield from self.pace(time_s)
            # The planner judges a leg by the same rule. It must see the pose that ends one only
            # after it has taken in every earlier reading, and before any later one.
            deciding = leg is None or leg.over(time_s, position)
            if deciding or self.unconfirmed >= MOST_UNCONFIRMED:
                yield from self.confirm()
            self.send_pose(time_s, position)
            if deciding:
                yield self._decided
                if (status := self.heard["planner"])["phase"] == "finished":
                    break
                waypoint = Waypoint(np.array(status["waypoint"]), status["dwell_s"])
                speed, radius = self.settings.speed_m_s, self.run.arrival_radius_m
                leg = Leg(waypoint, time_s, position, speed, radius)
            self.send_air(np.float32(concentration).item(), wind)  # as a Float32 would carry it
        self.finish({"true_position": world.true_position, "true_rate_g_s": world.true_rate_g_s})
        x, y, z = world.true_position
        error = math.dist((x, y), status["position"][:2])
        self.get_logger().info(
            f"true source: x {x:.2f}, y {y:.2f}, z {z:.2f} m, {world.true_rate_g_s:.3g} g/s; "
            f"the estimate is {error:.2f} m from it"
        )

    def _decided(self) -> bool:
        status = self.heard["planner"]
        return status["pose_time_s"] >= self.time_s and status["phase"] != "waiting"
