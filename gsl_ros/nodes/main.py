"""Starts nodes, spins them, and stops them cleanly. Bad input gives one line and no traceback."""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Any

from gsl_ros.errors import InputError

REFUSED_AT_START, REFUSED_LATER = 2, 3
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
    status = REFUSED_AT_START
    try:
        with _started(names, arguments) as executor:
            status, parent = REFUSED_LATER, os.environ.get(PARENT_VARIABLE)
            while not signals and parent in (None, str(os.getppid())):
                executor.spin_once(timeout_sec=0.25)
    except (InputError, OSError) as error:
        if not signals:  # else another node has said it, and so stopped the run
            print(f"{names[0] if len(names) == 1 else 'gsl_ros'}: {error}", file=sys.stderr)
        return status
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):  # Ctrl-C comes twice: shell, then launch
            signal.signal(number, signal.SIG_IGN)
    return 0


@contextmanager
def _started(names: list[str], arguments: list[str]) -> Iterator[Any]:
    """An executor that holds the named nodes."""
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
        yield executor
    finally:
        for node in nodes:
            node.close()
        executor.shutdown()
        rclpy.shutdown()
