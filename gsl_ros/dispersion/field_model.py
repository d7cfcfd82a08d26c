"""A model file of the kind `field`: any network from places, winds and sources to concentration."""

from collections.abc import Callable

import numpy as np
import torch

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import ModelInfo, Receptors
from gsl_ros.dispersion.torchscript import ModelFile
from gsl_ros.errors import InputError

PAIRS_A_CALL = 32_768
"""Bounds the memory that the network takes."""


def _tensors(*arrays: Array) -> list[torch.Tensor]:
    return [torch.from_numpy(np.array(array, float, ndmin=2)) for array in arrays]


class FieldModel:
    """A `DispersionModel` that calls `forward(x, y, z, u, v, hypotheses)`."""

    def __init__(self, file: ModelFile) -> None:
        self._file = file
        about = file.metadata
        self.info = ModelInfo(about.name, file.digest, about.parameters, about.idealised_area)
        self._has_own_derivatives = file.offers("prepare") and file.offers("linearise")
        self._prepared: tuple[list[bytes], tuple[torch.Tensor, ...]] = [], ()

    def predict(self, receptors: Receptors, hypotheses: Array) -> Array:
        result = np.empty((len(hypotheses), len(receptors.z)))
        if result.size:
            *columns, sources = _tensors(*receptors, hypotheses)
            count = max(1, PAIRS_A_CALL // result.shape[1])
            for start in range(0, len(result), count):
                rows = slice(start, start + count)
                chunk = [column[rows] if column.shape[0] > 1 else column for column in columns]
                result[rows] = self._forward(chunk, sources[rows]).detach().numpy()
        return result

    def linearise(
        self, receptors: Receptors, hypothesis: Array
    ) -> tuple[Array, Callable[[Array], Array]]:
        if self._has_own_derivatives:
            return self._own_derivatives(receptors, hypothesis)
        *columns, source = _tensors(*receptors, hypothesis)
        plume = self._forward(columns, source.requires_grad_())
        if not plume.requires_grad:
            raise InputError(f"model {self._file.path} has no gradient by its hypotheses")

        def pullback(slope: Array) -> Array:
            (gradient,) = torch.autograd.grad(plume, source, _tensors(slope), retain_graph=True)
            return gradient.numpy()[0]

        return plume.detach().numpy()[0], pullback

    def out_of_range(self, receptors: Receptors, hypothesis: Array) -> list[str]:
        x, y, z, u, v = receptors
        east, north = hypothesis[:2]
        queries = {
            "x": (x, "The readings' x", "m"),
            "y": (y, "The readings' y", "m"),
            "z": (z, "The readings' height", "m"),
            "u": (u, "The eastward wind", "m/s"),
            "v": (v, "The northward wind", "m/s"),
            "source_x": (east, "The source's x", "m"),
            "source_y": (north, "The source's y", "m"),
            "distance": (np.hypot(x - east, y - north), "The distance to the source", "m"),
            "wind_speed": (np.hypot(u, v), "The wind speed", "m/s"),
        }
        sentences = []
        for name, (low, high) in self._file.metadata.ranges.items():
            values, what, unit = queries[name]
            excess = np.ravel(np.maximum(low - values, values - high))
            if (excess > 0).any():
                sentences.append(
                    f"{what} reaches {np.ravel(values)[excess.argmax()]:.4g} {unit}; "
                    f"the model is valid from {low:g} to {high:g} {unit}."
                )
        return sentences

    def _own_derivatives(
        self, receptors: Receptors, hypothesis: Array
    ) -> tuple[Array, Callable[[Array], Array]]:
        """An optimiser asks again and again about the same readings, so their part is kept."""
        key = [array.tobytes() for array in receptors]
        known, prepared = self._prepared
        with torch.inference_mode():
            if key != known:
                prepared = self._file.call("prepare", *_tensors(*receptors))
                self._prepared = key, prepared
            plume, jacobian = self._file.call("linearise", *_tensors(hypothesis), *prepared)
        self._check(plume, len(receptors.z))
        self._check(jacobian, len(hypothesis), len(receptors.z))
        return plume.numpy(), jacobian.numpy().dot

    def _forward(self, columns: list[torch.Tensor], sources: torch.Tensor) -> torch.Tensor:
        plume = self._file.call("forward", *columns, sources)
        self._check(plume, sources.shape[0], columns[0].shape[1])
        # A network may dip below zero, and real readings are compared in logarithms.
        return plume if self.info.idealised_area else plume.clamp(min=0)

    def _check(self, result: torch.Tensor, *shape: int) -> None:
        if getattr(result, "shape", None) != shape:
            raise InputError(
                f"model {self._file.path} must return a tensor of shape {shape}; see docs/models.md"
            )
        if not np.isfinite(result.detach().numpy()).all():
            raise InputError(f"model {self._file.path} returned NaN or infinity")
