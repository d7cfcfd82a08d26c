"""Reads and writes model files. Nothing else knows that they are TorchScript.

TorchScript is code: load only files that you trust.
"""

import copy
import hashlib
import io
import json
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from gsl_ros.dispersion.metadata import FORMAT_VERSION, Metadata
from gsl_ros.errors import InputError

METADATA_NAME = "gsl_ros.json"
MAX_FILE_BYTES = 500_000_000


@contextmanager
def _undeprecated() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"`torch\.jit\.\w+` is (deprecated|not supported)")
        yield


@dataclass(frozen=True)
class ModelFile:
    """A loaded model file."""

    path: Path
    digest: str
    metadata: Metadata
    module: Any

    def in_float32(self) -> "ModelFile":
        return replace(self, module=copy.deepcopy(self.module).float())

    def offers(self, method: str) -> bool:
        return hasattr(self.module, method)

    def call(self, method: str, *inputs: Any) -> Any:
        """Run one of the file's methods."""
        try:
            # The optimiser stalls on each new shape of input, and gains nothing on small graphs.
            with torch.jit.optimized_execution(False):
                return getattr(self.module, method)(*inputs)
        except (AttributeError, RuntimeError, torch.jit.Error) as error:
            cause = next((s for s in str(error).splitlines()[::-1] if "Error: " in s), str(error))
            raise InputError(
                f"model {self.path} fails as a {self.metadata.kind}: {' '.join(cause.split())}"
            ) from None


def _metadata(path: Path, text: bytes) -> Metadata:
    if not text:
        raise InputError(f"model {path} has no {METADATA_NAME}; see docs/models.md")
    try:
        version = json.loads(text)["format_version"]
        newer = version > FORMAT_VERSION
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(
            f"model {path}: {METADATA_NAME} is not JSON with a format_version"
        ) from None
    if newer:
        raise InputError(
            f"model {path} has format {version}, newer than this release's {FORMAT_VERSION}; "
            "upgrade gsl_ros"
        )
    try:
        return Metadata.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "metadata"
        reason = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"model {path} has bad {where}: {reason}") from None


def read_model(path: Path) -> ModelFile:
    """Load a model for inference: in float64, on one thread of the CPU."""
    if not path.is_file():
        raise InputError(f"model file {path} does not exist")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"model {path} is over the limit of {MAX_FILE_BYTES:,} bytes")
    content = path.read_bytes()
    extra = {METADATA_NAME: b""}
    try:
        # torch does not check the archive's checksums, and would load damaged weights.
        if damaged := zipfile.ZipFile(io.BytesIO(content)).testzip():
            raise zipfile.BadZipFile(damaged)
        with _undeprecated():
            module = torch.jit.load(io.BytesIO(content), "cpu", extra)
    except Exception:  # each layer, from zlib to the unpickler, has errors of its own
        raise InputError(f"model {path} is corrupt, or is not a TorchScript file") from None
    metadata = _metadata(path, extra[METADATA_NAME])
    torch.set_num_threads(1)
    for weights in module.double().eval().parameters():
        weights.requires_grad_(False)
    return ModelFile(path, hashlib.sha256(content).hexdigest(), metadata, module)


def write_model(
    path: Path, network: torch.nn.Module, calls: Mapping[str, tuple[Any, ...]], metadata: Metadata
) -> None:
    """Trace `network` on one example call of each method, and replace `path` in one step."""
    with _undeprecated():
        module = torch.jit.trace_module(network, dict(calls), check_trace=False)
        content = module.save_to_buffer(_extra_files={METADATA_NAME: metadata.model_dump_json()})
    partial = path.with_name(path.name + ".partial")
    # Debug records hold the paths of the machine that traced the network.
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(partial, "w") as archive:
        for name in source.namelist():
            if not name.endswith(".debug_pkl"):
                archive.writestr(zipfile.ZipInfo(name), source.read(name))
    partial.replace(path)
