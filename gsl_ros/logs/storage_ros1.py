"""ROS 1 bags of format 2.0 (wiki.ros.org/Bags/Format/2.0), whole or left `.active` by a crash."""

import bz2
import struct
from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import lz4.frame

from gsl_ros.logs.storage import MAX_RECORD_BYTES, Message, Storage, Topic, written_length

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CONNECTION = b"\2", b"\5", b"\7"
_UNPACKERS = {b"bz2": bz2.BZ2Decompressor, b"lz4": lz4.frame.LZ4FrameDecompressor}
_TIME = struct.Struct("<II")


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _fields(header: bytes) -> dict[bytes, bytes]:
    fields, at = {}, 0
    while at < len(header):
        end = at + 4 + int.from_bytes(header[at : at + 4], "little")
        name, _, fields[name] = header[at + 4 : end].partition(b"=")
        at = end
    return fields


class Ros1Storage(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._connections: dict[bytes, str] = {}
        with path.open("rb") as file:
            self._end = written_length(file)
            file.seek(len(MAGIC))
            header = _fields(file.read(min(_number(file.read(4)), 4096)))
            self._index = _number(header.get(b"index_pos", b""))
            self._closed = 0 < self._index < self._end
            if self._closed:
                list(self._walk(file, self._index, self._end, {}))
            if len(self._connections) < max(_number(header.get(b"conn_count", b"")), 1):
                list(self._walk(file, len(MAGIC), self._end, {}))

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        wanted = {key: topic for key, topic in self._connections.items() if topic in topics}
        with self.path.open("rb") as file:
            yield from self._walk(
                file, len(MAGIC), min(self._index or self._end, self._end), wanted
            )

    def _walk(
        self, file: BinaryIO, at: int, end: int, wanted: dict[bytes, str]
    ) -> Iterator[Message]:
        """Yield the wanted messages from `at` to `end`, and learn of topics on the way."""
        outermost = not isinstance(file, BytesIO)
        while at < end:
            file.seek(at)
            header_length = _number(file.read(4))
            start = at + 8 + header_length
            if start > end or not 0 < header_length < 2**16:
                break
            header = file.read(header_length + 4)
            fields, length = _fields(header[:-4]), _number(header[-4:])
            kind = fields.get(b"op")
            if kind == _CHUNK and fields.get(b"compression") == b"none":
                length = 0  # its records simply follow
            elif kind == _CHUNK and outermost:
                packed = file.read(min(length or end - start, end - start, MAX_RECORD_BYTES))
                records = self._unpack(fields, packed, at)
                yield from self._walk(BytesIO(records), 0, len(records), wanted)
                length = length or end  # a chunk that was never closed runs to the end
            if start + length > end:
                break
            if kind == _MESSAGE and (topic := wanted.get(fields.get(b"conn", b""))):
                seconds, nanoseconds = _TIME.unpack_from(fields.get(b"time", b"").ljust(8, b"\0"))
                yield topic, seconds * 1_000_000_000 + nanoseconds, file.read(length)
            elif kind == _CONNECTION:
                self._describe(fields.get(b"conn", b""), _fields(file.read(length)) | fields)
            at = start + length
        if outermost and not self._closed:
            self._cut_short(at)
        elif outermost and at < end <= self._index:
            self._damaged(at)

    def _unpack(self, fields: dict[bytes, bytes], packed: bytes, at: int) -> bytes:
        compression = fields.get(b"compression", b"")
        size = _number(fields.get(b"size", b"")) or 2**24  # 0 in a chunk that was never closed
        try:
            return _UNPACKERS[compression]().decompress(packed, min(size, MAX_RECORD_BYTES))
        except (KeyError, OSError, RuntimeError):
            self._damaged(at)
            return b""

    def _describe(self, connection: bytes, fields: dict[bytes, bytes]) -> None:
        name, kind, definition = (
            fields.get(key, b"").decode(errors="replace")
            for key in (b"topic", b"type", b"message_definition")
        )
        self._connections[connection] = name
        self.topics[name] = Topic(name, kind, "ros1", definition)
