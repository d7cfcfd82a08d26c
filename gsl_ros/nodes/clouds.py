"""Samples and posteriors as point clouds, without loss.

A cloud starts with x, y and z in float32, which is all that RViz reads. Every other field is
float64: the records' own (their x, y and z as `exact_x` and so on), then values that are the same
for every point, such as the `run` and the `search` that the cloud belongs to.
"""

import array
import dataclasses
import zlib
from collections.abc import Mapping

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from gsl_ros.arrays import Array
from gsl_ros.inference.posterior import Posterior
from gsl_ros.sensing.samples import SAMPLE, Samples

_EXACT = {axis: f"exact_{axis}" for axis in "xyz"}
_SCALARS = {f.name: f.type for f in dataclasses.fields(Posterior) if f.name != "particles"}


def samples_to_cloud(samples: Samples, header: Header, run: str, search: int) -> PointCloud2:
    return _to_cloud(samples["position"], samples, _marks(run, search), header)


def samples_from_cloud(cloud: PointCloud2) -> Samples:
    return _records(cloud)[list(SAMPLE.names or ())].astype(SAMPLE)


def posterior_to_cloud(posterior: Posterior, header: Header, run: str, search: int) -> PointCloud2:
    shared = {name: getattr(posterior, name) for name in _SCALARS} | _marks(run, search)
    return _to_cloud(posterior.positions, posterior.particles, shared, header)


def posterior_from_cloud(cloud: PointCloud2) -> Posterior:
    records = _records(cloud)
    own = [f.name for f in cloud.fields if f.name not in (*_EXACT, *_SCALARS, "run", "search")]
    layout = [(name.removeprefix("exact_"), records.dtype[name]) for name in own]
    scalars = {
        name: (int if kind is int else float)(records[name][0]) for name, kind in _SCALARS.items()
    }
    return Posterior(particles=records[own].astype(layout), **scalars)  # type: ignore[arg-type]


def search_of(cloud: PointCloud2, run: str) -> int | None:
    """The search that a cloud belongs to, or None if the cloud is not this run's."""
    if not cloud.width or not {"run", "search"} <= {field.name for field in cloud.fields}:
        return None
    first = _records(cloud)[0]
    return int(first["search"]) if first["run"] == _marks(run, 0)["run"] else None


def _marks(run: str, search: int) -> dict[str, float]:
    return {"run": zlib.crc32(run.encode()), "search": search}


def _to_cloud(
    positions: Array, records: Array, shared: Mapping[str, float], header: Header
) -> PointCloud2:
    own = {_EXACT.get(name, name): records[name] for name in records.dtype.names or ()}
    layout = np.dtype(
        [(axis, "<f4") for axis in "xyz"]
        + [(name, "<f8", column.shape[1:]) for name, column in own.items()]
        + [(name, "<f8") for name in shared]
    )
    points = np.empty(len(records), layout)
    for name, column in (dict(zip("xyz", positions.T, strict=True)) | own | dict(shared)).items():
        points[name] = column
    fields = [
        PointField(
            name=name,
            offset=offset,
            datatype=PointField.FLOAT32 if name in _EXACT else PointField.FLOAT64,
            count=kind.itemsize // kind.base.itemsize,
        )
        for name, (kind, offset, *_) in (layout.fields or {}).items()
    ]
    cloud = PointCloud2(header=header, height=1, width=len(points), fields=fields, is_dense=True)
    cloud.point_step, cloud.row_step = layout.itemsize, points.nbytes
    cloud.data = array.array("B", points.tobytes())
    return cloud


def _records(cloud: PointCloud2) -> Array:
    layout = [
        (f.name, "<f4" if f.datatype == f.FLOAT32 else "<f8", (f.count,) if f.count > 1 else ())
        for f in cloud.fields
    ]
    return np.frombuffer(cloud.data, layout)
