"""MCAP files (mcap.dev/spec), whole or cut short.

The libraries' readers load every chunk that holds a wanted message, camera images and all, and
give up on a damaged one. This walks the records and seeks past what is not wanted.
"""

import struct
import zlib
from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, ChunkIndex, Metadata, Schema

from gsl_ros.errors import InputError
from gsl_ros.logs.storage import MAX_RECORD_BYTES, Message, Storage, Topic, written_length

MAGIC = b"\x89MCAP0\r\n"
SETTINGS_RECORD = "gsl_ros"
_RECORD = struct.Struct("<BQH4xQ8x")  # opcode, length and, if a message, channel and log time
_CHUNK = struct.Struct("<16xQII")  # unpacked size, CRC, length of the compression's name
_FOOTER = struct.Struct("<9xQ12x8s")  # start of the summary, magic
_DESCRIPTIONS = (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.METADATA, Opcode.CHUNK_INDEX)
_MESSAGE = int(Opcode.MESSAGE)


class McapStorage(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._schemas: dict[int, Schema] = {}
        self._channels: dict[int, str] = {}
        self._chunk_channels: dict[int, set[int]] = {}
        with path.open("rb") as file:
            self._end = written_length(file)
            file.seek(max(self._end - _FOOTER.size, 0))
            summary, magic = _FOOTER.unpack(file.read(_FOOTER.size).rjust(_FOOTER.size))
            self._closed = magic == MAGIC
            if self._closed and 0 < summary < self._end:
                list(self._walk(file, summary, self._end, {}))
            # Our settings come straight after the header; without a summary, topics are anywhere.
            list(self._walk(file, len(MAGIC), self._end, {}, head_only=bool(self.topics)))

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        wanted = {number: topic for number, topic in self._channels.items() if topic in topics}
        with self.path.open("rb") as file:
            yield from self._walk(file, len(MAGIC), self._end, wanted)

    def _walk(
        self, file: BinaryIO, at: int, end: int, wanted: dict[int, str], head_only: bool = False
    ) -> Iterator[Message]:
        """Yield the wanted messages from `at` to `end`, and learn of topics on the way."""
        while at + 9 <= end:
            file.seek(at)
            opcode, length, channel, time_ns = _RECORD.unpack(file.read(31).ljust(31))
            after = at + 9 + length
            if opcode == _MESSAGE and after <= end and length >= 22 and not head_only:
                if channel in wanted:
                    yield wanted[channel], time_ns, file.read(length - 22)
            elif opcode == Opcode.FOOTER or (head_only and opcode in (_MESSAGE, Opcode.CHUNK)):
                return
            elif opcode == Opcode.CHUNK and not isinstance(file, BytesIO):
                held = self._chunk_channels.get(at)
                if not held or not held.isdisjoint(wanted):
                    yield from self._chunk(file, at, min(after, end), after <= end, wanted)
                if after > end:
                    return
            elif opcode in (0, _MESSAGE) or after > end:
                break
            elif opcode in _DESCRIPTIONS and length <= MAX_RECORD_BYTES:
                file.seek(at + 9)
                self._describe(opcode, file.read(length), at)
            at = after
        if isinstance(file, BytesIO):
            return
        if end == self._end and not self._closed:
            self._cut_short(at)
        elif at < end:
            self._damaged(at)

    def _chunk(
        self, file: BinaryIO, at: int, end: int, whole: bool, wanted: dict[int, str]
    ) -> Iterator[Message]:
        if not whole:
            self._cut_short(at)
        file.seek(at + 9)
        size, crc, name_length = _CHUNK.unpack(file.read(_CHUNK.size).ljust(_CHUNK.size))
        start = at + 9 + _CHUNK.size + name_length + 8
        if start > end:
            return
        if not name_length:
            yield from self._walk(file, start, end, wanted)
            return
        if max(size, end - start) > MAX_RECORD_BYTES:
            raise InputError(
                f"{self.path} has a chunk over the limit of {MAX_RECORD_BYTES:,} bytes"
            )
        compression = file.read(name_length)
        if compression not in (b"zstd", b"lz4"):
            raise InputError(f"{self.path} is compressed with {compression!r:.20}, not zstd or lz4")
        file.seek(start)
        packed = file.read(end - start)
        try:
            if compression == b"zstd":
                records = zstandard.ZstdDecompressor().stream_reader(packed).read(size)
            else:
                records = lz4.frame.LZ4FrameDecompressor().decompress(packed, size)
        except (zstandard.ZstdError, RuntimeError):
            records = b""
        if whole and (len(records) != size or (crc and zlib.crc32(records) != crc)):
            self._damaged(at)
        else:
            yield from self._walk(BytesIO(records), 0, len(records), wanted)

    def _describe(self, opcode: int, body: bytes, at: int) -> None:
        stream = ReadDataStream(BytesIO(body))
        try:
            if opcode == Opcode.SCHEMA:
                schema = Schema.read(stream)
                self._schemas[schema.id] = schema
            elif opcode == Opcode.CHANNEL:
                channel = Channel.read(stream)
                if described := self._schemas.get(channel.schema_id):
                    self._channels[channel.id] = channel.topic
                    self.topics[channel.topic] = Topic(
                        channel.topic,
                        described.name,
                        channel.message_encoding,
                        described.data.decode(errors="replace"),
                    )
            elif opcode == Opcode.CHUNK_INDEX:
                index = ChunkIndex.read(stream)
                self._chunk_channels[index.chunk_start_offset] = set(index.message_index_offsets)
            elif (metadata := Metadata.read(stream)).name == SETTINGS_RECORD:
                self.stored = metadata.metadata
        except (McapError, struct.error, ValueError):
            self._damaged(at)
