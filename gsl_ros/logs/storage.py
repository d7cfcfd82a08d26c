"""What the three kinds of bag file have in common."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

MAX_RECORD_BYTES = 512 * 2**20
"""The largest chunk that is unpacked in memory."""

BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".active", ".zstd")

Message = tuple[str, int, bytes]
"""Topic, time of arrival in ns, and the serialised message."""


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    encoding: str
    """`cdr` or `ros1`."""
    definition: str
    """The embedded `.msg` or IDL text; empty if the bag has none."""


class Storage:
    """One file of a bag; as it stands, an empty one. Opening it fills `topics`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}
        self.stored: dict[str, str] = {}
        """The record in which gsl_ros keeps its settings, if it wrote this file."""
        self.losses: dict[str, str] = {}
        """A sentence for each kind of damage met so far."""

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """The whole messages of these topics, in the order of the file."""
        return iter(())

    def _cut_short(self, whole_bytes: int) -> None:
        lost = self.path.stat().st_size - whole_bytes
        self.losses["cut"] = (
            f"{self.path.name} was cut short: every whole message was recovered, but its last "
            f"{lost:,} bytes, and all that was recorded after them, are lost"
            if lost > 0
            else f"{self.path.name} was cut short: every message in it was recovered, but all "
            "that was recorded after them is lost"
        )

    def _damaged(self, offset: int) -> None:
        self.losses.setdefault(
            "chunk",
            f"{self.path.name} has damaged chunks, the first at byte {offset:,}; "
            "their messages are lost",
        )


def is_bag(path: Path) -> bool:
    """Whether `path` is a bag's folder, or one of its files."""
    return path.is_dir() or path.name == "metadata.yaml" or path.suffix.lower() in BAG_SUFFIXES


def written_length(file: BinaryIO) -> int:
    """The file's length without the blocks of zeros that a power cut leaves at its end."""
    size = end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(end - 2**16, 0))
        end = start + len(file.read(end - start).rstrip(b"\0"))
        if end > start:
            break
    # A message may end in zeros of its own; unwritten space starts at a sector's boundary.
    return size if end + -end % 512 >= size and size - end < 64 else end
