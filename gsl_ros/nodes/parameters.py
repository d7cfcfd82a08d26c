"""ROS parameters, generated from the settings' declarations."""

import sys
from typing import Any, get_args

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from gsl_ros.nodes.settings import parameter_value
from gsl_ros.settings_group import SettingsGroup

_RCLPY_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def take_overrides(node: Node) -> dict[str, Any]:
    """Undeclare and return the parameters given to a node that declares them automatically."""
    given = {name: p.value for name, p in node.get_parameters_by_prefix("").items()}
    ours = [name for name in given if not name.startswith(_RCLPY_OWN)]
    for name in ours:
        node.undeclare_parameter(name)
    values = {name: given[name] for name in ours if given[name] not in (None, "")}
    return values | ({"use_sim_time": True} if given["use_sim_time"] else {})


def declare(node: Node, group: SettingsGroup) -> None:
    """Declare each setting, read-only, with the checked value that is in force."""
    declarations = [
        (name, parameter_value(getattr(group, name)), _describe(field))
        for name, field in type(group).model_fields.items()
        if name not in _RCLPY_OWN
    ]
    node.declare_parameters("", declarations, ignore_override=True)


def _describe(field: FieldInfo) -> ParameterDescriptor:
    unit = field.json_schema_extra["unit"]  # type: ignore[index]
    descriptor = ParameterDescriptor(
        description=f"{field.description}{unit and f' ({unit})'}",
        read_only=True,
        dynamic_typing=True,  # a setting that is not given has no value, and so no type
    )
    limits = {
        kind: getattr(limit, kind)
        for limit in field.metadata
        for kind in ("ge", "gt", "le", "lt")
        if hasattr(limit, kind)
    }
    if limits:
        low = limits.get("ge", limits.get("gt", -sys.maxsize))
        high = limits.get("le", limits.get("lt", sys.maxsize))
        if int in (field.annotation, *get_args(field.annotation)):
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
        else:
            span = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [span]
    return descriptor
