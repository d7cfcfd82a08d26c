"""What all our nodes share: settings as parameters, reports to each other, and diagnostics.

A report is a node's state as named values in a latched DiagnosticArray, marked with its run.
"""

from collections.abc import Callable, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.timer import Timer
from rclpy.validate_topic_name import validate_topic_name
from std_msgs.msg import Header

from gsl_ros.errors import InputError
from gsl_ros.flight.settings import FlightSettings
from gsl_ros.nodes import parameters, qos
from gsl_ros.nodes.conversions import from_key_values, to_key_values, to_stamp
from gsl_ros.nodes.settings import PLAYBACK_INPUTS, RunSettings, gather
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.settings import Settings
from gsl_ros.settings_group import Group, SettingsGroup

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
HEARTBEAT_S = 0.5

Report = dict[str, Any]


def report_topic(node_name: str) -> str:
    return "gsl/status" if node_name == "planner" else f"gsl/state/{node_name}"


class GslNode(Node):
    """A node whose parameters are the settings of `groups` and of its run."""

    def __init__(self, name: str, *groups: type[SettingsGroup]) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.role = name
        self._values = gather(parameters.take_overrides(self))
        self.settings = self.group(Settings)
        self.run = self.group(RunSettings)
        declared: tuple[type[SettingsGroup], ...] = (*groups, RunSettings)
        for group in declared:
            parameters.declare(self, self.group(group))
        self.set_parameters([Parameter("use_sim_time", value=self.run.use_sim_time)])
        self.inputs = self._input_settings()
        self.time_s = 0.0
        """How far a playback has come. It stamps this node's messages, whatever /clock says."""
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._reports = self.latched(DiagnosticArray, report_topic(name))
        health_topic = "gsl/playback/diagnostics" if self.run.playback else "/diagnostics"
        self._health = self.create_publisher(DiagnosticArray, health_topic, qos.STREAM)
        self._logged: dict[str, tuple[bytes, str]] = {}

    def group(self, kind: type[Group]) -> Group:
        return kind.pick(self._values)

    def header(self) -> Header:
        stamp = to_stamp(self.time_s) if self.run.playback else self.get_clock().now().to_msg()
        return Header(stamp=stamp, frame_id=self.inputs.frame_id)

    def latched(self, kind: type, topic: str) -> Publisher:
        return self.create_publisher(kind, topic, qos.LATCHED)

    def every(self, period_s: float, callback: Callable[[], None]) -> Timer:
        """Call back by the steady clock, which neither jumps nor waits for /clock."""
        return self.create_timer(period_s, callback, clock=self._steady)

    def report(self, values: Mapping[str, Any], level: bytes = OK, message: str = "") -> None:
        self._reports.publish(self.to_report(values, level, message))

    def to_report(
        self, values: Mapping[str, Any], level: bytes = OK, message: str = ""
    ) -> DiagnosticArray:
        status = self._status(self.role, level, message)
        status.values = to_key_values(values)
        return DiagnosticArray(header=self.header(), status=[status])

    def follow(self, node_name: str, callback: Callable[[Report], None]) -> None:
        """Call back with each report of this run's node of that name."""

        def receive(message: DiagnosticArray) -> None:
            for status in message.status:
                if status.hardware_id == self.run.name:
                    callback(from_key_values(status))

        self.create_subscription(
            DiagnosticArray, report_topic(node_name), receive, qos.LATCHED_QUEUE
        )

    def diagnose(self, findings: Mapping[str, tuple[bytes, str]]) -> None:
        """Publish a level and a sentence for each subject, and log each fault once."""
        prefix = f"{self.get_fully_qualified_name().lstrip('/')}: "
        statuses = [self._status(prefix + name, *finding) for name, finding in findings.items()]
        self._health.publish(DiagnosticArray(header=self.header(), status=statuses))
        for name, (level, text) in findings.items():
            before = self._logged.get(name, (OK, ""))
            if level == ERROR and before != (level, text):
                self.get_logger().error(f"{name}: {text}")
            elif level == WARN and before[0] != level:
                self.get_logger().warning(f"{name}: {text}")
            elif level == OK and before[0] != level:
                self.get_logger().info(f"{name}: {text}")
            self._logged[name] = level, text

    def close(self) -> None:
        """Called once, when spinning has stopped and messages can still be sent."""

    def _input_settings(self) -> InputSettings:
        inputs = self.group(InputSettings)
        for name, topic in inputs.given().items():
            try:
                if name.endswith("_topic"):
                    validate_topic_name(topic)
            except InvalidTopicNameException:
                raise InputError(f"bad {name} '{topic}': not a ROS topic name") from None
        if self.run.playback:
            return InputSettings.parse(PLAYBACK_INPUTS | {"frame_id": inputs.frame_id})
        if self.run.vehicle != "mavros":
            return inputs
        mavros = self.group(FlightSettings).mavros_ns
        usual = {"pose": "local_position/pose", "fix": "global_position/global"}
        defaults = {
            f"{name}_topic": f"{mavros}/{topic}"
            for name, topic in usual.items()
            if self.resolve_topic_name(name) == self.resolve_topic_name(name, only_expand=True)
        }
        return InputSettings.parse(defaults | inputs.given())

    def _status(self, name: str, level: bytes, text: str) -> DiagnosticStatus:
        return DiagnosticStatus(level=level, name=name, message=text, hardware_id=self.run.name)
