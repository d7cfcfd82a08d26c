"""The whole search: in simulation (the default), on a bag, or on a real vehicle."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from gsl_ros.errors import InputError
from gsl_ros.nodes.lineup import RESPAWNED, line_up
from gsl_ros.nodes.main import REFUSED_AT_START
from gsl_ros.nodes.settings import GROUPS
from gsl_ros.resources import shipped
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.settings_group import refuse_unknown
from launch import LaunchDescription

# Settings that are also launch arguments. All others come from params_file.
SETTINGS = (
    "vehicle",
    "params_file",
    "bag",
    "record",
    "resume",
    "seed",
    "real_time_factor",
    "one_process",
    "host",
    "run_id",
    "use_sim_time",
)


def generate_launch_description() -> LaunchDescription:
    fields = {name: field for group in GROUPS for name, field in group.model_fields.items()}
    meanings = {name: fields[name].description for name in SETTINGS}
    meanings["vehicle"] = "advisory, mavros or nav2. Default: the simulator, or the bag"
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(n, default_value="", description=m)
                for n, m in meanings.items()
            ),
            DeclareLaunchArgument("namespace", default_value="", description="Of every node"),
            DeclareLaunchArgument(
                "rviz",
                default_value="true",
                choices=["true", "false", "True", "False"],
                description="Show the search in RViz",
            ),
            OpaqueFunction(function=start),
        ]
    )


def start(context):
    chosen = context.launch_configurations
    refuse_misspelt(context.argv)
    scratch = TemporaryDirectory(prefix="gsl_ros_")
    context.extend_globals({scratch.name: scratch})  # removed when the launch is gone
    lineup = line_up({name: chosen[name] for name in SETTINGS if chosen[name]}, Path(scratch.name))
    common = {"namespace": chosen["namespace"] or None, "additional_env": lineup.environment}
    actions = [
        Node(
            package="gsl_ros",
            executable=nodes[0] if len(nodes) == 1 else "gsl_nodes",
            arguments=list(nodes) if len(nodes) > 1 else None,
            parameters=[{"params_file": str(file)}],
            output="screen",
            respawn=nodes[0] in RESPAWNED,
            respawn_delay=1.0,
            sigterm_timeout="60" if "recorder" in nodes else "10",  # it indexes the bag
            on_exit=stop_if_hopeless(nodes[0]),
            **common,
        )
        for nodes, file in lineup.processes.items()
    ]
    if chosen["rviz"].lower() == "true":
        frame = InputSettings.pick(lineup.values).frame_id
        view = framed_view(lineup.values["area"], Path(scratch.name))
        actions += [
            Node(
                package="rviz2", executable="rviz2", arguments=["-d", view, "-f", frame], **common
            ),
            Node(  # RViz reports a fixed frame as missing until some transform names it
                package="tf2_ros",
                executable="static_transform_publisher",
                arguments=["--frame-id", frame, "--child-frame-id", "gsl_origin"],
                **common,
            ),
        ]
    return actions


def refuse_misspelt(typed):
    """`ros2 launch` lets any argument pass. A file that includes this one may have its own."""
    if not any(Path(word).name == Path(__file__).name for word in sys.argv):
        return
    names = [argument.partition(":=")[0] for argument in typed if ":=" in argument]
    for name in set(names) - set(SETTINGS):
        if any(name in group.model_fields for group in GROUPS):
            raise InputError(f"{name} is not a launch argument; set it in params_file")
    refuse_unknown(names, [*SETTINGS, "namespace", "rviz"])


def stop_if_hopeless(name):
    """End the launch if the readings' source fails, or if a node refuses its very first start.

    Nothing later ends a flight's launch, since that would stop the setpoints.
    """
    exits = []

    def on_exit(event, context):
        exits.append(event.returncode)
        source_failed = name in ("simulator", "bag_player") and event.returncode
        if (source_failed or exits == [REFUSED_AT_START]) and not context.is_shutdown:
            raise InputError(f"{event.process_name} cannot run; its message is above")

    return on_exit


def framed_view(area, folder):
    """A copy of the RViz configuration that looks at the whole area."""
    west, east, south, north = area
    config = yaml.safe_load((shipped("config") / "uav_search.rviz").read_text())
    view = config["Visualization Manager"]["Views"]["Current"]
    view["Focal Point"] |= {"X": (west + east) / 2, "Y": (south + north) / 2}
    view["Distance"] *= max(east - west, north - south) / 40
    (path := folder / "uav_search.rviz").write_text(yaml.safe_dump(config))
    return str(path)
