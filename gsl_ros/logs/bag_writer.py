"""A rosbag2 in MCAP that carries its settings, and keeps every message through a crash."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import Writer

from gsl_ros import __version__
from gsl_ros.errors import InputError

SETTINGS_RECORD = "gsl_ros"
FORMAT_VERSION = 1

_PRIMITIVES = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}
_FOREVER = {"sec": 9223372036, "nsec": 854775807}
_LATCHED = {  # keep last, reliable, transient local, in rmw's numbers
    "history": 1,
    "depth": 1,
    "reliability": 1,
    "durability": 1,
    "deadline": dict(_FOREVER),
    "lifespan": dict(_FOREVER),
    "liveliness": 1,
    "liveliness_lease_duration": dict(_FOREVER),
    "avoid_ros_namespace_conventions": False,
}


def message_definition(type_name: str, message_class: Callable[[str], Any]) -> str:
    """The `.msg` text of a type and of all that it nests.

    `message_class` gives the generated class for a name such as `std_msgs/msg/Header`.
    """
    names = [type_name.replace("/msg/", "/")]
    texts: list[str] = []
    for name in names:
        lines = [f"{'=' * 80}\nMSG: {name}\n"] if texts else []
        fields = message_class(name.replace("/", "/msg/")).get_fields_and_field_types()
        for field, kind in fields.items():
            if sequence := re.fullmatch(r"sequence<(.+?)(?:, (\d+))?>", kind):
                kind = f"{sequence[1]}[{'<=' + sequence[2] if sequence[2] else ''}]"
            base, bracket, size = re.sub(r"string<(\d+)>", r"string<=\1", kind).partition("[")
            lines.append(f"{_PRIMITIVES.get(base, base)}{bracket}{size} {field}\n")
            if "/" in base and base not in names:
                names.append(base)
        texts.append("".join(lines))
    return "".join(texts)


class BagWriter:
    """Writes to `directory`, which must be new or empty.

    Messages are not chunked, and each reaches the operating system at once: a killed process
    loses none, and a power cut only those since the last `sync`.
    """

    def __init__(self, directory: Path, settings: Mapping[str, Any]) -> None:
        stored = {"format_version": str(FORMAT_VERSION), "settings": json.dumps(dict(settings))}
        directory.mkdir(parents=True, exist_ok=True)
        if any(directory.iterdir()):
            raise InputError(f"{directory} is not empty; record to a new folder")
        self.path = directory / f"{directory.resolve().name}_0.mcap"
        self._file = self.path.open("xb")
        self._writer = Writer(self._file, use_chunking=False)
        self._writer.start(profile="ros2", library=f"gsl_ros {__version__}")
        self._writer.add_metadata(SETTINGS_RECORD, stored)
        self._file.flush()
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}
        self._topics: list[dict[str, str]] = []
        self._counts: Counter[str] = Counter()
        self._span: tuple[int, int] | None = None

    def add_topic(self, topic: str, type_name: str, definition: str, latched: bool = False) -> None:
        """Declare a topic by its full name, with a type such as `std_msgs/msg/Float32`."""
        if type_name not in self._schemas:
            schema = self._writer.register_schema(type_name, "ros2msg", definition.encode())
            self._schemas[type_name] = schema
        qos = {"offered_qos_profiles": yaml.safe_dump([_LATCHED]) if latched else ""}
        channel = self._writer.register_channel(topic, "cdr", self._schemas[type_name], qos)
        self._channels[topic] = channel
        self._topics.append({"name": topic, "type": type_name, "serialization_format": "cdr"} | qos)

    def write(self, topic: str, time_ns: int, data: bytes) -> None:
        """Add a CDR-serialised message with its time of arrival."""
        self._writer.add_message(self._channels[topic], time_ns, data, time_ns)
        self._file.flush()
        self._counts[topic] += 1
        first, last = self._span or (time_ns, time_ns)
        self._span = min(first, time_ns), max(last, time_ns)

    def sync(self) -> None:
        """Put all that was written on the disk."""
        os.fsync(self._file.fileno())

    def close(self) -> None:
        """Write the summary and metadata.yaml."""
        if self._file.closed:
            return
        with self._file:
            self._writer.finish()
            self._file.flush()
            self.sync()
        first, last = self._span or (0, 0)

        def extent() -> dict[str, Any]:
            return {
                "starting_time": {"nanoseconds_since_epoch": first},
                "duration": {"nanoseconds": last - first},
                "message_count": self._counts.total(),
            }

        metadata = {
            "version": 5,  # the newest that every ROS 2 since Humble reads
            "storage_identifier": "mcap",
            **extent(),
            "topics_with_message_count": [
                {"topic_metadata": topic, "message_count": self._counts[topic["name"]]}
                for topic in self._topics
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self.path.name],
            "files": [{"path": self.path.name, **extent()}],
        }
        text = yaml.safe_dump({"rosbag2_bagfile_information": metadata}, sort_keys=False)
        self.path.with_name("metadata.yaml").write_text(text)

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
