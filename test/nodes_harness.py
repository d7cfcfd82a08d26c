"""Runs nodes as subprocesses, and talks to them over DDS on loopback."""

import os
import signal
import time
import uuid

import pytest

rclpy = pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.signals import SignalHandlerOptions  # noqa: E402
from std_srvs.srv import Trigger  # noqa: E402

from gsl_ros.nodes import processes, qos  # noqa: E402
from gsl_ros.nodes.base import report_topic  # noqa: E402
from gsl_ros.nodes.conversions import from_key_values  # noqa: E402

PIPELINE = ("sensor_ingest", "surrogate_inference", "localizer", "planner")


class Graph:
    """A namespace of its own, with the test's node in it. Use it in a `with` statement."""

    def __init__(self, folder, domain=None, namespace=None):
        self.folder = folder
        self.domain = 60 + os.getpid() % 40 if domain is None else domain
        self.namespace = f"test_{uuid.uuid4().hex[:8]}" if namespace is None else namespace
        self.environment = os.environ | processes.LOOPBACK_ONLY
        self.environment |= {"ROS_DOMAIN_ID": str(self.domain), "HOME": str(folder)}
        self.environment.pop("ROS_HOME", None)
        self.context = rclpy.Context()
        rclpy.init(
            args=[],
            context=self.context,
            domain_id=self.domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node("test", namespace=self.namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        processes.stop(self.processes)
        self.executor.shutdown()
        self.context.shutdown()
        if error:
            print(self.output())
        else:
            assert "Traceback" not in self.output(), self.output()

    def start(self, *nodes, remap=None, **settings):
        """Start the named nodes in one process, with these settings as parameters."""
        arguments = processes.ros_arguments(settings, self.namespace)
        for old, new in (remap or {}).items():
            arguments += ["-r", f"{old}:={new}"]
        log = self.folder / f"{self.namespace}_{len(self.processes)}_{nodes[0]}.log"
        with log.open("w") as file:
            process = processes.start(
                nodes, arguments, env=self.environment, stdout=file, stderr=file
            )
        process.log, process.again = log, lambda: self.start(*nodes, remap=remap, **settings)
        self.processes.append(process)
        return process

    def kill(self, process):
        """kill -9. `process.again()` respawns it."""
        process.send_signal(signal.SIGKILL)
        process.wait()

    def output(self):
        return "".join(process.log.read_text() for process in self.processes)

    def listen(self, kind, topic, profile=qos.STREAM):
        """A list that fills with the topic's messages while the test waits."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, profile)
        return messages

    def reports(self, node_name):
        """A list that fills with a node's reports, as dicts with `run`, `level` and `message`."""
        reports = []

        def receive(message):
            status = message.status[0]
            marks = {"run": status.hardware_id, "level": status.level, "message": status.message}
            reports.append(marks | from_key_values(status))

        self.node.create_subscription(
            DiagnosticArray, report_topic(node_name), receive, qos.LATCHED_QUEUE
        )
        return reports

    def diagnostics(self):
        """A dict that holds the latest status from this namespace, by 'node: subject'."""
        latest = {}
        prefix = f"{self.namespace}/".lstrip("/")

        def receive(message):
            ours = (status for status in message.status if status.name.startswith(prefix))
            latest.update((status.name.removeprefix(prefix), status) for status in ours)

        self.node.create_subscription(DiagnosticArray, "/diagnostics", receive, qos.STREAM)
        return latest

    def wait(self, condition, timeout_s=120):
        """Spin until the condition holds, and return its value. A node's crash fails at once."""
        deadline = time.monotonic() + timeout_s
        while not (value := condition()):
            assert time.monotonic() < deadline, "timed out"
            assert not any(process.poll() == 1 for process in self.processes), "a node crashed"
            self.executor.spin_once(timeout_sec=0.05)
        return value

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() >= end, seconds + 60)

    def call(self, service):
        """Call a Trigger service, and return its response."""
        client = self.node.create_client(Trigger, service)
        self.wait(client.service_is_ready)
        future = client.call_async(Trigger.Request())
        self.wait(future.done)
        self.node.destroy_client(client)
        return future.result()
