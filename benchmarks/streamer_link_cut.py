"""A real-time flight on two hosts, with the link between them cut for a while.

sudo python -m benchmarks.streamer_link_cut [--cut-s 20]

The hosts are two new network namespaces, joined to each other and to nothing else. The vehicle has
the stand-in autopilot, sensor_ingest and the streamer; the ground has the other nodes, and its own
shared memory and machine id, so that DDS has no way round the link. Needs iproute2 and nftables.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Sequence
from pathlib import Path

from benchmarks.streamer import print_table, use_the_tests_stand_in

VEHICLE, GROUND = "10.0.0.1", "10.0.0.2"
DROP = "table ip cut { chain in { type filter hook input priority 0; iifname radio drop; }; }"
MEND = "delete table ip cut"


def on(host: Sequence[str], *commands: str) -> None:
    for command in commands:
        subprocess.run([*host, *command.split()], check=True)


def link_to_ground(pid: int, folder: Path) -> list[str]:
    """Make a host of that process's namespaces; returns the prefix that runs a command there."""
    ground = ["nsenter", "--target", str(pid), "--net", "--mount", f"--wd={Path.cwd()}"]
    on([], f"ip link add radio type veth peer name radio netns {pid}")
    for host, address in (([], VEHICLE), (ground, GROUND)):
        on(
            host,
            f"ip address add {address}/30 dev radio",
            "ip link set radio up",
            "ip link set lo up",
        )
    on(ground, "mount -t tmpfs tmpfs /dev/shm")
    if Path("/etc/machine-id").exists():
        (folder / "machine-id").write_text(uuid.uuid4().hex + "\n")
        on(ground, f"mount --bind {folder / 'machine-id'} /etc/machine-id")
    return ground


def fly(folder: Path, ground: list[str], cut_s: float) -> dict[str, str]:
    use_the_tests_stand_in()
    from airfield import SOURCE, Airfield
    from nodes_harness import PIPELINE, Graph
    from stand_in_autopilot import Autopilot

    from gsl_ros.logs.journal import read_journal
    from gsl_ros.nodes.processes import ros_arguments

    with Graph(folder) as graph:
        graph.environment["ROS_STATIC_PEERS"] = GROUND
        field = Airfield(graph, Autopilot("px4"), real_time=True)
        field.start("sensor_ingest", "setpoint_streamer")
        command = [*ground, sys.executable, "-m", "gsl_ros.nodes", *PIPELINE[1:]]
        command += ros_arguments(field.settings, graph.namespace)
        with (folder / "ground.log").open("w") as log:
            environment = graph.environment | {"ROS_STATIC_PEERS": VEHICLE}
            graph.processes.append(subprocess.Popen(command, env=environment, stderr=log))
        graph.processes[-1].log = folder / "ground.log"
        field.take_off().hand_over().run(10)

        for host in ([], ground):
            subprocess.run([*host, "nft", DROP], check=True)
        cut_at, where = time.monotonic(), field.autopilot.place
        before = field.latest("sensor_ingest")["sample_count"]
        field.until(lambda: field.streamer["state"] == "holding")
        held_s, reason = time.monotonic() - cut_at, field.streamer["reason"]
        field.until(lambda: time.monotonic() > cut_at + cut_s)
        moved = math.dist(where, field.autopilot.place)
        during = field.latest("sensor_ingest")["sample_count"] - before
        for host in ([], ground):
            subprocess.run([*host, "nft", MEND], check=True)
        field.until(lambda: field.streamer["state"] == "flying")
        resumed_s = time.monotonic() - cut_at - cut_s

        inference = graph.reports("surrogate_inference")
        field.until(lambda: field.latest("planner")["phase"] == "finished", timeout_s=1300)
        status, field.cut = field.latest("planner"), {"gas"}
        field.run(5)
        journalled = len(read_journal(Path(field.latest("sensor_ingest")["journal"])).samples)
    error = math.dist(status["position"][:2], SOURCE[:2])
    return {
        "Link cut for": f"{cut_s:.0f} s, in which {during} samples were taken",
        "Holding after": f"{held_s:.1f} s ({reason})",
        "Moved during the cut": f"{moved:.1f} m",
        "Flying again after the link's return": f"{resumed_s:.1f} s",
        "Samples journalled, and on the ground": f"{journalled}, {inference[-1]['received']}",
        "Autopilot failsafes": str(field.autopilot.failsafes),
        "Outcome": f"{status['verdict']} after {status['elapsed_s']:.0f} s, {error:.1f} m off",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cut-s", type=float, default=20, help="How long the link is cut")
    cut_s = parser.parse_args().cut_s
    if os.geteuid():
        parser.error("making network namespaces needs root")
    if os.environ.get("GSL_ROS_LINK_CUT") != str(os.getpid()):
        os.environ["GSL_ROS_LINK_CUT"] = str(os.getpid())  # unshare keeps the process's id
        os.execvp("unshare", ["unshare", "--net", *sys.orig_argv])
    os.environ["ROS_STATIC_PEERS"] = GROUND
    holder = ["unshare", "--net", "--mount", "sh", "-c", "echo; exec cat"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host,
    ):
        assert host.stdout and host.stdout.readline(), "the ground's namespaces were not made"
        print_table(fly(Path(folder), link_to_ground(host.pid, Path(folder)), cut_s))


if __name__ == "__main__":
    main()
