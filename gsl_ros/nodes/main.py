"""Starts nodes, spins them, and stops them cleanly. Bad input gives one line and exit status 2."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import takewhile
from pathlib import Path

from gsl_ros.errors import InputError

PARENT_VARIABLE = "GSL_ROS_PARENT"
"""Set to a process id, it makes the nodes end once that process is no longer their parent."""
NODES = (
    "sensor_ingest",
    "surrogate_inference",
    "localizer",
    "planner",
    "setpoint_streamer",
    "simulator",
    "bag_player",
    "recorder",
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the node that the executable is named after, or those named before `--ros-args`."""
    arguments = list(sys.argv if arguments is None else arguments)
    program = Path(arguments[0]).name
    names = [program] if program in NODES else list(takewhile(NODES.__contains__, arguments[1:]))
    if not names or {"-h", "--help"} & set(arguments):
        print(f"usage: {program} {'' if program in NODES else 'NODE... '}--ros-args -p NAME:=VALUE")
        print(f"nodes: {', '.join(NODES)}")
        return 0 if len(arguments) > 1 and arguments[-1] in ("-h", "--help") else 2
    for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(pool, "1")  # our matrices are too small to share out
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    try:
        _spin(names, arguments, signals)
    except (InputError, OSError) as error:
        if not signals:  # else another node has said it, and so stopped the run
            print(f"{names[0] if len(names) == 1 else 'gsl_ros'}: {error}", file=sys.stderr)
        return 2
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):  # Ctrl-C comes twice: shell, then launch
            signal.signal(number, signal.SIG_IGN)
    return 0


def _spin(names: list[str], arguments: list[str], signals: list[int]) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"cannot start ROS: {' '.join(str(error).split())}") from None
    executor = SingleThreadedExecutor()
    nodes = []
    try:
        for name in names:
            module = import_module(f"gsl_ros.nodes.{name}")
            nodes.append(getattr(module, name.title().replace("_", ""))())
            executor.add_node(nodes[-1])
        parent = os.environ.get(PARENT_VARIABLE)
        while not signals and parent in (None, str(os.getppid())):
            executor.spin_once(timeout_sec=0.25)
    finally:
        for node in nodes:
            node.close()
        executor.shutdown()
        rclpy.shutdown()
