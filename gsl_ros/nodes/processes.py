"""Nodes as child processes, for a machine without `ros2 launch`. Needs no ROS itself."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gsl_ros.nodes.main import PARENT_VARIABLE
from gsl_ros.nodes.settings import parameter_value

LOOPBACK_ONLY = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}


def ros_arguments(values: Mapping[str, Any], namespace: str = "") -> list[str]:
    """The command-line arguments that give a node these settings. Text stays text."""
    arguments = ["--ros-args"]
    if namespace.strip("/"):
        arguments += ["-r", f"__ns:=/{namespace.strip('/')}"]
    for name, value in values.items():
        if (value := parameter_value(value)) is not None:
            arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False, default=str)}"]
    return arguments


def start(
    nodes: Sequence[str], arguments: Sequence[str], env: Mapping[str, str], **options: Any
) -> subprocess.Popen[Any]:
    """Start one process that holds these nodes, and ends with this one. `options` go to Popen."""
    env = {**env, PARENT_VARIABLE: str(os.getpid())}
    command = [sys.executable, "-m", "gsl_ros.nodes", *nodes, *arguments]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, env=env, **options)


def stop(processes: Iterable[subprocess.Popen[Any]], patience_s: float = 20.0) -> None:
    """Ask the processes to end, and kill those that will not."""
    processes = list(processes)
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(patience_s)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
