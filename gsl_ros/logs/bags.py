"""A bag of any storage, read with no ROS installed and no need of metadata.yaml."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import (
    Stores,
    TypesysError,
    get_types_from_idl,
    get_types_from_msg,
    get_typestore,
)

from gsl_ros.errors import InputError
from gsl_ros.logs import storage_mcap, storage_ros1, storage_sqlite
from gsl_ros.logs.bag_writer import FORMAT_VERSION
from gsl_ros.logs.storage import BAG_SUFFIXES, Message, Storage, Topic
from gsl_ros.logs.stored_settings import trusted_settings

MAX_DEFINITION_CHARACTERS = 200_000
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_STORAGES: dict[bytes, type[Storage]] = {
    storage_mcap.MAGIC: storage_mcap.McapStorage,
    storage_sqlite.MAGIC: storage_sqlite.SqliteStorage,
    storage_ros1.MAGIC: storage_ros1.Ros1Storage,
}


def _files(path: Path) -> list[Path]:
    """The storage files of a bag, in the order in which they were split off."""
    folder = path.parent if path.name == "metadata.yaml" else path
    if not folder.is_dir():
        return [path]
    files = [file for file in folder.iterdir() if file.suffix.lower() in BAG_SUFFIXES]
    files = [file for file in files if file.with_suffix("") not in files]  # packed copies
    if not files:
        raise InputError(f"{folder} holds no .mcap, .db3 or .bag file")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))


def _open(path: Path) -> Storage:
    with path.open("rb") as file:
        start = file.read(16)
    for magic, storage in _STORAGES.items():
        if start.startswith(magic):
            return storage(path)
    if start.startswith(_ZSTD_MAGIC):
        raise InputError(f"{path} is compressed as a whole; unpack it first with: zstd -d")
    if start.strip(b"\0"):
        raise InputError(f"{path} is not an MCAP, SQLite or ROS 1 bag")
    empty = Storage(path)
    empty.losses["cut"] = f"{path.name} is empty: whatever was recorded in it is lost"
    return empty


class Bag:
    """One or more bag folders or files, as one recording."""

    def __init__(self, *paths: Path) -> None:
        self._files = [_open(file) for path in paths for file in _files(path)]
        self.topics: dict[str, Topic] = {
            name: topic for file in self._files for name, topic in file.topics.items()
        }
        self.settings = _settings(self._files[0])
        """The settings of the search, if gsl_ros recorded the bag."""

    @property
    def losses(self) -> list[str]:
        """What was found to be lost. Complete once messages have been read."""
        return [loss for file in self._files for loss in file.losses.values()]

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """Topic, time of arrival in ns and serialised message, in the order of recording."""
        holding = [file for file in self._files if not file.topics.keys().isdisjoint(topics)]
        return chain.from_iterable(file.messages(topics) for file in holding)

    def decoder(self, name: str, definitions: Collection[Path] = ()) -> Callable[[bytes], Any]:
        """A function from a topic's bytes to its message, or to None for damaged bytes.

        `definitions` are `.msg` files, for a custom type that the bag does not define.
        """
        topic = self.topics[name]
        if topic.encoding not in ("cdr", "ros1"):
            raise InputError(f"{name} is encoded as '{topic.encoding}'; only cdr and ros1 are read")
        kind = topic.type if topic.type.count("/") > 1 else topic.type.replace("/", "/msg/")
        try:
            store = get_typestore(Stores.EMPTY if topic.definition else Stores.ROS2_HUMBLE)
            store.register(_types(topic.definition, kind) if topic.definition else {})
            for file in () if topic.definition else definitions:
                named = f"{kind.rpartition('/')[0]}/{file.stem}"
                store.register(get_types_from_msg(file.read_text(errors="replace"), named))
            store.get_msgdef(kind)
        except (KeyError, TypesysError, RecursionError, SyntaxError):
            if topic.definition:
                raise InputError(f"the bag's definition of {kind} on {name} is broken") from None
            raise InputError(
                f"the bag does not define {kind} on {name}; give its .msg file with --msg-files"
            ) from None
        deserialize = store.deserialize_cdr if topic.encoding == "cdr" else store.deserialize_ros1
        packable = topic.encoding == "cdr"

        def decode(data: bytes) -> Any:
            try:
                if packable and data.startswith(_ZSTD_MAGIC):  # --compression-mode message
                    data = zstandard.ZstdDecompressor().stream_reader(data).read(2**20)
                return deserialize(data, kind)
            except (SerdeError, zstandard.ZstdError, AssertionError, IndexError, ValueError):
                return None

        return decode


def _types(definition: str, kind: str) -> Any:
    if len(definition) > MAX_DEFINITION_CHARACTERS:
        raise InputError(f"{kind}'s definition is over {MAX_DEFINITION_CHARACTERS:,} characters")
    _, *modules = re.split(r"={80}\nIDL: .*\n", definition)
    if not modules:
        return get_types_from_msg(definition, kind)
    return {name: fields for idl in modules for name, fields in get_types_from_idl(idl).items()}


def _settings(file: Storage) -> dict[str, Any]:
    if not file.stored:
        return {}
    try:
        version = int(file.stored["format_version"])
        settings = dict(json.loads(file.stored["settings"])) if version <= FORMAT_VERSION else None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"the settings stored in {file.path} are damaged") from None
    if settings is None:
        raise InputError(f"{file.path} has format version {version}; upgrade gsl_ros to read it")
    return trusted_settings(settings)
