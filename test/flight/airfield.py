"""A stand-in vehicle and its instruments on real DDS, under the names that MAVROS uses.

The airfield owns the clock. The streamer runs on it (`use_sim_time`), and no step is taken until
the streamer has answered the last, so its timeouts do not depend on how busy the machine is.
"""

import math
import time

from message_packages import provide
from nodes_harness import PIPELINE

# isort: split
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseStamped, Vector3Stamped
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, NavSatFix
from stand_in_autopilot import STEP_S

from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.nodes import conversions, qos
from gsl_ros.nodes.base import report_topic
from gsl_ros.sensing.messages import stamp_of
from gsl_ros.settings import Settings
from gsl_ros.simulation.settings import SimulationSettings
from gsl_ros.simulation.world import World

provide("mavros_msgs")
from mavros_msgs.msg import State  # noqa: E402

SITE = {"area": [0, 40, 0, 40], "altitude": 2, "unit": "mg/m3"}
MAP = LocalFrame(47.0, 8.0)
SOURCE = (27.0, 22.0, 1.0)
LEAK = {"sim_source": SOURCE, "sim_rate_g_s": 2, "sim_wind": (-3, -1), "sim_meander_deg": 12}
FASTEST = 20
"""The clock runs at most this many times faster than the nodes' own."""


class Airfield:
    """Names in `cut` are not published. While `script` is a waypoint, this plays the planner."""

    def __init__(self, graph, autopilot, vehicle="mavros", real_time=False, **settings):
        self.graph, self.autopilot, self.real_time = graph, autopilot, real_time
        self.settings = SITE | {"vehicle": vehicle, "run_id": 7, "mavros_ns": "mavros"}
        self.settings |= {"gas_field": "point.x", "journal_dir": str(graph.folder / "journals")}
        self.settings |= settings
        self.world = World(Settings.parse(SITE | {"speed_m_s": 10}), SimulationSettings.parse(LEAK))
        self.cut, self.script, self.charge, self.processes = set(), None, 0.9, {}
        self.skew_s, self.gas_scale, self.fastest = 0, 1, FASTEST
        self.reports = {n: graph.reports(n) for n in ("sensor_ingest", "planner")}
        self.streamer, self.diagnostics = {}, graph.diagnostics()
        self._answered_s = self._reported_s = -math.inf
        self._due = 0.0
        self.arrivals_s = []
        """When the middleware received each setpoint."""
        node, sensor = graph.node, qos_profile_sensor_data
        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        through_mavros = vehicle == "mavros"
        topics = {
            "clock": (Clock, "field_clock", qos.STREAM),
            "state": (State, "mavros/state", latched),
            "pose": (
                PoseStamped,
                "mavros/local_position/pose" if through_mavros else "pose",
                sensor,
            ),
            "fix": (
                NavSatFix,
                "mavros/global_position/global" if through_mavros else "fix",
                sensor,
            ),
            "battery": (BatteryState, "mavros/battery" if through_mavros else "battery", sensor),
            "gas": (PointStamped, "gas", sensor),
            "wind": (Vector3Stamped, "wind", sensor),
            "planner": (DiagnosticArray, report_topic("planner"), qos.LATCHED),
        }
        self.publishers = {name: node.create_publisher(*topic) for name, topic in topics.items()}
        node.create_subscription(
            PoseStamped, "mavros/setpoint_position/local", self._obey, qos.SENSOR
        )
        report = report_topic("setpoint_streamer")
        node.create_subscription(DiagnosticArray, report, self._hear, qos.LATCHED_QUEUE)

    def start(self, *nodes, **settings):
        """Start a process for each node or tuple of nodes. All but the streamer keep real time."""
        for name in nodes or (*PIPELINE, "setpoint_streamer"):
            own = {}
            if name == "setpoint_streamer" and not self.real_time:
                own = {"use_sim_time": True, "stale_sensor_s": 60}
                own |= {} if self.script else {"stale_planner_s": 60}
            values = self.settings | own | settings
            names = [name] if isinstance(name, str) else name
            self.processes[name] = self.graph.start(
                *names, remap={"/clock": "field_clock"}, **values
            )
        return self

    def kill(self, name):
        self.graph.kill(self.processes[name])
        self.graph.spin(0.1)
        if name == "setpoint_streamer":
            self.streamer = {}

    def respawn(self, name):
        self.processes[name] = self.processes[name].again()

    def latest(self, name):
        return self.reports[name][-1] if self.reports[name] else {}

    def until(self, condition, timeout_s=240):
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline, (self.streamer, *map(self.latest, self.reports))
            self.step()

    def run(self, seconds):
        """Returns how far the vehicle moved."""
        before = self.autopilot.place
        for _ in range(round(seconds / STEP_S)):
            self.step()
        return math.dist(before, self.autopilot.place)

    def stands_still(self):
        self.run(6)
        return self.run(2) < 0.02

    def ready(self):
        """Wait on the ground until the streamer has nothing to complain of."""
        self.until(lambda: self.streamer.get("faults") == {})
        self.run(2)
        return self

    def take_off(self):
        self.ready().autopilot.armed = True
        self.run(1.5)
        self.autopilot.steer([*self.autopilot.place[:2], 2])
        self.until(lambda: self.autopilot.arrived)
        return self

    def hand_over(self):
        self.until(lambda: self.autopilot.switch(self.autopilot.commanded))
        self.until(lambda: self.streamer["state"] == "flying")
        return self

    def step(self):
        self.autopilot.step()
        self._publish()
        flowing = self.streamer and not {"ingest", "planner"} & set(self.streamer["faults"])
        lag_s = self.autopilot.time_s - self.latest("planner").get("pose_time_s", 0)
        flowing = flowing and (self.script or (self.streamer["state"] != "holding" and lag_s < 9))
        speed = self.fastest if flowing and not self.real_time else 1
        self._due = max(self._due + STEP_S / speed, time.monotonic() - STEP_S / speed)
        while (left := self._due - time.monotonic()) > 0:
            self.graph.executor.spin_once(timeout_sec=left)
        lost = time.monotonic() + 5  # as a best-effort message can be, until discovery is complete
        self.graph.wait(lambda: self._answered() or time.monotonic() > lost)

    def _answered(self):
        now = self.autopilot.time_s
        if self.real_time or not self.streamer or now - self._answered_s < 1.5 * STEP_S:
            return True
        streaming = self.streamer["commanding"] and self.settings["vehicle"] == "mavros"
        return not streaming and now - self._reported_s < 0.7

    def _publish(self):
        autopilot = self.autopilot
        stamp = time.time() if self.real_time else autopilot.time_s
        header = conversions.to_header(stamp, "map")
        messages = {"pose": conversions.to_pose_stamped(header, autopilot.pose, autopilot.yaw)}
        if autopilot.steps % 4 == 0:
            _, _, gas, wind = self.world.step(autopilot.place)
            latitude, longitude = MAP.to_geographic(*autopilot.place[:2].tolist())
            messages["fix"] = NavSatFix(header=header, latitude=latitude, longitude=longitude)
            messages["wind"] = Vector3Stamped(header=header, vector=conversions.to_vector(*wind, 0))
            reading = conversions.to_point((gas * self.gas_scale, 0, 0))
            skewed = conversions.to_header(stamp + self.skew_s, "inlet")
            messages["gas"] = PointStamped(header=skewed, point=reading)
        if autopilot.heartbeat:
            messages["state"] = State(connected=True, armed=autopilot.armed, mode=autopilot.mode)
            messages["battery"] = BatteryState(present=True, percentage=self.charge)
        if self.script and autopilot.steps % 10 == 0:
            epoch = self.latest("sensor_ingest").get("epoch")
            values = {"epoch": epoch, "phase": "searching", "waypoint": self.script}
            status = DiagnosticStatus(
                hardware_id="live-7", values=conversions.to_key_values(values)
            )
            messages["planner"] = DiagnosticArray(status=[status])
        if not self.real_time:
            messages["clock"] = Clock(clock=header.stamp)
        for name in messages:
            if name not in self.cut:
                self.publishers[name].publish(messages[name])

    def _obey(self, message, info):
        self.arrivals_s.append(info["received_timestamp"] / 1e9)
        position, turn = message.pose.position, message.pose.orientation
        self.autopilot.receive((position.x, position.y, position.z), 2 * math.atan2(turn.z, turn.w))
        self._answered_s = stamp_of(message)

    def _hear(self, message):
        self.streamer = conversions.from_key_values(message.status[0])
        self._reported_s = stamp_of(message)
