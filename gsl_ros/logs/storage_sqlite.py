"""rosbag2 files in SQLite, whole or cut short."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from gsl_ros.errors import InputError
from gsl_ros.logs.storage import Message, Storage, Topic, written_length

MAGIC = b"SQLite format 3\0"


class SqliteStorage(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        definitions: dict[str, str] = {}
        try:
            with closing(self._connect()) as database:
                rows = database.execute(
                    "SELECT id, name, type, serialization_format FROM topics"
                ).fetchall()
                with suppress(sqlite3.OperationalError):  # before Iron there is no such table
                    query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
                    definitions.update(database.execute(query))
        except sqlite3.Error as error:
            raise InputError(f"{path} is not a readable rosbag2 database: {error}") from None
        self._names = {number: str(name) for number, name, _, _ in rows if isinstance(number, int)}
        for name, kind, encoding in (map(str, row[1:]) for row in rows):
            self.topics[name] = Topic(name, kind, encoding, str(definitions.get(kind, "")))

    def _connect(self) -> sqlite3.Connection:
        # After a crash the newest messages are in the write-ahead log, which `immutable` ignores.
        crashed = Path(f"{self.path}-wal").exists()
        mode = "mode=ro" if crashed else "mode=ro&immutable=1"
        database = sqlite3.connect(f"{self.path.resolve().as_uri()}?{mode}", uri=True)
        database.execute("PRAGMA writable_schema = ON")  # opens a file shorter than its header says
        return database

    def _torn_end(self) -> bytes:
        """The last bytes of a file that ends within a page, which SQLite fills up with zeros."""
        with self.path.open("rb") as file:
            page_bytes = max(int.from_bytes(file.read(18)[16:], "big"), 512)
            end, size = written_length(file), self.path.stat().st_size
            if size % page_bytes == 0 and size - end < 512:
                return b""
            if size % page_bytes or size - end >= page_bytes:
                self._note_damage()
            start = file.seek(max(end - page_bytes, 0))
            return file.read(end - start).rstrip(b"\0")

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        numbers = ",".join(str(number) for number, name in self._names.items() if name in topics)
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({numbers})"
        torn = self._torn_end()
        with closing(self._connect()) as database:
            try:
                for number, time_ns, data in database.execute(query):
                    whole = isinstance(data, bytes) and isinstance(time_ns, int)
                    if whole and not (torn and torn.endswith(data.rstrip(b"\0"))):
                        yield self._names[number], time_ns, data
                    else:
                        yield self._names[number], 0, b""
            except sqlite3.DatabaseError:
                self._note_damage()

    def _note_damage(self) -> None:
        self.losses["cut"] = (
            f"{self.path.name} is damaged or was cut short: the messages before the damage were "
            "recovered, and the rest are lost"
        )
