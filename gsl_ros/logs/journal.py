"""The journal: every sample of a search, in a file that is only ever appended to.

A first line gives the format's version. Each record after it has a marker, a kind, a length and a
checksum, so a reader skips whatever a crash tore and finds the next whole record. docs/flying.md
has the layout.
"""

import fcntl
import json
import os
import re
import struct
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np

from gsl_ros.errors import InputError
from gsl_ros.logs.stored_settings import trusted_settings
from gsl_ros.sensing.samples import MAX_SAMPLES, SAMPLE, Samples
from gsl_ros.settings import Settings

VERSION = 1
SUFFIX = ".journal"
MAX_BYTES = 100 * MAX_SAMPLES
MAX_TEARS = 1000
SYNC_PERIOD_S = 1.0
RESPAWN_S = 60.0

_TITLE = b"gsl_ros journal "
_MARKER = b"\xc7GSL"
_HEAD = struct.Struct("<4scII")  # marker, kind, the payload's length, CRC-32 of kind and payload
_SETTINGS, _FRAME, _SAMPLES, _END = b"H", b"F", b"S", b"E"
_SAMPLES_PER_RECORD = 1024
_MAX_PAYLOAD = 2_000_000


@dataclass
class JournalContents:
    """What a journal holds."""

    samples: Samples = field(default_factory=lambda: np.empty(0, SAMPLE))
    settings: dict[str, Any] = field(default_factory=dict)
    """The settings that the user gave, and the origin if one is known. Never a model's path."""
    frame: dict[str, Any] = field(default_factory=dict)
    """The last `SiteFrame.state()`."""
    ended: bool = False
    """Whether its writer closed it."""
    warnings: tuple[str, ...] = ()

    @property
    def origin(self) -> tuple[float, float] | None:
        origin = self.settings.get("origin")
        return None if origin is None else (origin[0], origin[1])


def is_journal(path: Path) -> bool:
    """Whether `path` is a file that begins as a journal does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_TITLE)) == _TITLE


def read_journal(path: Path) -> JournalContents:
    """Every whole record of a journal, even of one that is being written or was cut short."""
    if not is_journal(path):
        raise InputError(f"{path} {'is not a gsl_ros journal' if path.exists() else 'is missing'}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the {MAX_BYTES:,}-byte limit for a journal")
    data = path.read_bytes()
    version = re.match(rb"(\d{1,9})\n", data[len(_TITLE) : len(_TITLE) + 10])
    if version is None or int(version[1]) > VERSION:
        raise InputError(f"{path} is damaged, or was written by a newer release of gsl_ros")
    contents, samples = JournalContents(), bytearray()
    at, whole, tears = len(_TITLE) + version.end(), len(_TITLE) + version.end(), 0
    while 0 <= (at := data.find(_MARKER, at)) <= len(data) - _HEAD.size:
        _, kind, length, checksum = _HEAD.unpack_from(data, at)
        payload = data[at + _HEAD.size : at + _HEAD.size + min(length, _MAX_PAYLOAD)]
        if len(payload) != length or zlib.crc32(kind + payload) != checksum:
            at, tears = at + 1, tears + 1
            if tears > MAX_TEARS:
                raise InputError(f"{path} is damaged in over {MAX_TEARS} places")
            continue
        at, whole = at + _HEAD.size + length, whole + _HEAD.size + length
        try:
            if kind == _SAMPLES:
                samples += np.frombuffer(payload, SAMPLE).tobytes()
            elif kind == _SETTINGS:
                contents.settings = trusted_settings(dict(json.loads(payload)))
            elif kind == _FRAME:
                contents.frame = dict(json.loads(payload))
            contents.ended = kind == _END
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"{path} holds a record that gsl_ros did not write") from None
    contents.samples = np.frombuffer(samples, SAMPLE)
    contents.samples["number"] = np.arange(len(contents.samples))
    if contents.frame.get("origin") is not None:
        contents.settings["origin"] = contents.frame["origin"]
    if whole < len(data):
        contents.warnings = (f"{len(data) - whole:,} torn bytes of {path.name} were skipped",)
    return contents


class Journal:
    """The journal of one search. A failing disk sets `fault`, and never raises."""

    def __init__(self, path: Path, settings: Settings, past: JournalContents) -> None:
        self.path = path
        self.epoch = int(path.stem.split("_")[-2])
        """How many times its run had started afresh before it."""
        self.previous, self.frame = past.samples, past.frame
        """The samples that it held on opening, and the frame that it holds."""
        self._settings = settings
        self._file: int | None = None
        self._unwritten = bytearray()
        self._write_error = self._sync_error = ""
        self._closing = threading.Event()
        self._syncer = threading.Thread(target=self._sync_until_closed, daemon=True)

    @classmethod
    def open(
        cls, folder: str | Path, run: str, settings: Settings, resume: str | Path | None = None
    ) -> "Journal":
        """Begin a journal: empty, or as a copy of `resume`, which is a path or "latest".

        Only a respawned writer goes on with an existing file: one with the same `run`, settings
        and parent process, within `RESPAWN_S` of the death of the last.
        """
        folder = Path(folder).expanduser()
        writer = f"{zlib.crc32(json.dumps([run, os.getppid(), settings.given()]).encode()):08x}"
        for path in _newest_first(folder, f"*Z_[0-9]*_{writer}")[:1]:
            if _was_abandoned(path) and not (past := read_journal(path)).ended:
                journal = cls(path, settings, past)
                journal._flush()
                return journal
        past = JournalContents() if resume is None else _to_resume(folder, resume, settings)
        return cls._begin(folder, 0, writer, settings, past)

    @property
    def fault(self) -> str:
        """Why samples are not reaching the disk; empty when they are."""
        error = self._write_error or self._sync_error
        return error and f"cannot write the journal {self.path}: {error}; samples wait in memory"

    def append(self, samples: Samples) -> None:
        """Write `samples`, and whatever an earlier call could not."""
        self._queue_samples(samples)
        self._flush()

    def note_frame(self, frame: dict[str, Any]) -> None:
        """Record how poses map to the search's frame, if that has changed."""
        if frame != self.frame:
            self.frame = frame
            self._queue(_FRAME, json.dumps(frame).encode())
            self._flush()

    def next(self) -> "Journal":
        """End this journal, and begin an empty one for a fresh search in the same frame."""
        self.close()
        writer, past = self.path.stem.rpartition("_")[2], JournalContents(frame=self.frame)
        return self._begin(self.path.parent, self.epoch + 1, writer, self._settings, past)

    def close(self, ended: bool = True) -> None:
        """Write and sync what is left. Unless the search has `ended`, a respawn may go on."""
        if self._closing.is_set():
            return
        if ended:
            self._queue(_END, b"")
        self._flush()
        self._closing.set()
        if self._file is not None:
            self._syncer.join()
            os.close(self._file)

    @classmethod
    def _begin(
        cls, folder: Path, epoch: int, writer: str, settings: Settings, past: JournalContents
    ) -> "Journal":
        now = datetime.now(timezone.utc)
        journal = cls(folder / f"{now:%Y%m%dT%H%M%S.%f}Z_{epoch}_{writer}{SUFFIX}", settings, past)
        journal._unwritten += b"%s%d\n" % (_TITLE, VERSION)
        journal._queue(_SETTINGS, json.dumps(settings.given()).encode())
        journal._queue(_FRAME, json.dumps(past.frame).encode())
        journal.append(past.samples)
        return journal

    def _queue_samples(self, samples: Samples) -> None:
        for first in range(0, len(samples), _SAMPLES_PER_RECORD):
            self._queue(_SAMPLES, samples[first : first + _SAMPLES_PER_RECORD].tobytes())

    def _queue(self, kind: bytes, payload: bytes) -> None:
        self._unwritten += _HEAD.pack(_MARKER, kind, len(payload), zlib.crc32(kind + payload))
        self._unwritten += payload

    def _flush(self) -> None:
        assert not self._closing.is_set(), "the journal is closed"
        try:
            if self._file is None:
                self._file = _open_alone(self.path)
                self._syncer.start()
            while self._unwritten:
                del self._unwritten[: os.write(self._file, self._unwritten)]
            self._write_error = ""
        except OSError as error:
            self._write_error = error.strerror or str(error)

    def _sync_until_closed(self) -> None:
        """Against power loss. It has a thread to itself, since a memory card can stall."""
        assert self._file is not None
        closing = False
        while not closing:
            closing = self._closing.wait(SYNC_PERIOD_S)
            try:
                os.utime(self._file)  # shows a respawned writer that this one lived until now
                os.fsync(self._file)
                self._sync_error = ""
            except OSError as error:
                self._sync_error = error.strerror or str(error)


def _newest_first(folder: Path, pattern: str) -> list[Path]:
    with suppress(OSError):
        paths = folder.glob(pattern + SUFFIX)
        return sorted(paths, key=lambda path: (path.stat().st_mtime_ns, path.name), reverse=True)
    return []


def _open_alone(path: Path) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(file)
        raise
    return file


def _has_title(path: Path) -> bool:
    """A disk that was full from the start leaves a file with less."""
    return path.stat().st_size >= len(_TITLE) + 2 and is_journal(path)


def _was_abandoned(path: Path) -> bool:
    """Whether its writer stopped moments ago."""
    with suppress(OSError):
        os.close(_open_alone(path))
        return abs(time.time() - path.stat().st_mtime) < RESPAWN_S and _has_title(path)
    return False


def _to_resume(folder: Path, resume: str | Path, settings: Settings) -> JournalContents:
    """Read a journal, and refuse it if its samples would mean something else under `settings`."""
    if resume == "latest":
        journals = ((p, read_journal(p)) for p in _newest_first(folder, "*") if _has_title(p))
        if (latest := next((pair for pair in journals if len(pair[1].samples)), None)) is None:
            raise InputError(f"cannot resume: no journal in {folder} holds a sample")
        path, past = latest
    else:
        past = read_journal(path := Path(resume).expanduser())
    for name in ("gas", "origin"):
        then, now = past.settings.get(name), settings.given().get(name)
        if None not in (then, now) and then != now:
            raise InputError(f"cannot resume {path}: its {name} is {then}, not {now}")
    past.frame = past.frame | {"offset": None}  # the autopilot may have restarted since
    return past
