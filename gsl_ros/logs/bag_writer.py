"""A rosbag2 in MCAP that carries its settings, and keeps every message through a crash."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import CompressionType, Writer

from gsl_ros import __version__
from gsl_ros.errors import InputError
from gsl_ros.logs.storage_mcap import SETTINGS_RECORD, McapStorage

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


class _Mcap:
    """An MCAP file with the ros2 profile. Chunks give it an index, but wait in memory."""

    def __init__(self, path: Path, settings: str, chunked: bool) -> None:
        self.file = path.open("xb")
        self._writer = Writer(self.file, 2**18, CompressionType.NONE, use_chunking=chunked)
        self._writer.start(profile="ros2", library=f"gsl_ros {__version__}")
        stored = {"format_version": str(FORMAT_VERSION), "settings": settings}
        self._writer.add_metadata(SETTINGS_RECORD, stored)
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}

    def add_topic(self, topic: str, type_name: str, definition: str, qos: str) -> None:
        if type_name not in self._schemas:
            schema = self._writer.register_schema(type_name, "ros2msg", definition.encode())
            self._schemas[type_name] = schema
        self._channels[topic] = self._writer.register_channel(
            topic, "cdr", self._schemas[type_name], {"offered_qos_profiles": qos}
        )

    def write(self, topic: str, time_ns: int, data: bytes) -> None:
        self._writer.add_message(self._channels[topic], time_ns, data, time_ns)

    def finish(self) -> None:
        with self.file:
            self._writer.finish()
            self.file.flush()
            os.fsync(self.file.fileno())


class BagWriter:
    """Writes to `directory`, which must be new or empty.

    Each message reaches the operating system at once: a killed process loses none, and a power
    cut only those since the last `sync`.
    """

    def __init__(self, directory: Path, settings: Mapping[str, Any]) -> None:
        self._settings = json.dumps(dict(settings))
        directory.mkdir(parents=True, exist_ok=True)
        if any(directory.iterdir()):
            raise InputError(f"{directory} is not empty; record to a new folder")
        self.path = directory / f"{directory.resolve().name}_0.mcap"
        self._mcap = _Mcap(self.path, self._settings, chunked=False)
        self._mcap.file.flush()
        self._topics: list[tuple[str, str, str, str]] = []
        self._counts: Counter[str] = Counter()
        self._span: tuple[int, int] | None = None

    def add_topic(self, topic: str, type_name: str, definition: str, latched: bool = False) -> None:
        """Declare a topic by its full name, with a type such as `std_msgs/msg/Float32`."""
        qos = yaml.safe_dump([_LATCHED]) if latched else ""
        self._topics.append((topic, type_name, definition, qos))
        self._mcap.add_topic(*self._topics[-1])

    def write(self, topic: str, time_ns: int, data: bytes) -> None:
        """Add a CDR-serialised message with its time of arrival."""
        self._mcap.write(topic, time_ns, data)
        self._mcap.file.flush()
        self._counts[topic] += 1
        first, last = self._span or (time_ns, time_ns)
        self._span = min(first, time_ns), max(last, time_ns)

    def sync(self) -> None:
        """Put all that was written on the disk."""
        os.fsync(self._mcap.file.fileno())

    def close(self) -> None:
        """Complete the bag, then index it. It is whole even if indexing is cut short."""
        if not self._mcap.file.closed:
            self._mcap.finish()
            self._write_metadata()
            self._index()

    def _index(self) -> None:
        """Replace the file by a chunked copy, which other tools can read in order of time."""
        copy = self.path.with_suffix(".indexing")
        try:
            with suppress(OSError):
                indexed = _Mcap(copy, self._settings, chunked=True)
                with indexed.file:
                    for topic in self._topics:
                        indexed.add_topic(*topic)
                    for message in McapStorage(self.path).messages(self._counts):
                        indexed.write(*message)
                    indexed.finish()
                copy.replace(self.path)
        finally:
            copy.unlink(missing_ok=True)

    def _write_metadata(self) -> None:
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
                {
                    "topic_metadata": {
                        "name": topic,
                        "type": type_name,
                        "serialization_format": "cdr",
                        "offered_qos_profiles": qos,
                    },
                    "message_count": self._counts[topic],
                }
                for topic, type_name, _, qos in self._topics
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
