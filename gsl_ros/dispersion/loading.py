"""From the `model` setting to a dispersion model."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from gsl_ros.dispersion.interface import DispersionModel
from gsl_ros.dispersion.isotropic import Isotropic
from gsl_ros.errors import InputError
from gsl_ros.resources import shipped
from gsl_ros.settings import Settings

if TYPE_CHECKING:
    from gsl_ros.dispersion.vertical_profile import VerticalProfile

SHIPPED = ("surface_layer", "square_km", "square_km_published")


def model_path(model: str) -> Path:
    """The file that a shipped model's name, or a path, stands for."""
    if model in SHIPPED:
        return shipped("models") / f"{model}.pt"
    path = Path(model).expanduser()
    if not path.is_file():
        names = ", ".join((*SHIPPED, "isotropic"))
        raise InputError(f"model '{model}' is not a file that exists, nor one of {names}")
    return path.resolve()


def load_model(settings: Settings) -> DispersionModel:
    """The model that `settings` names. A process reads each file once, unless it changes."""
    if settings.model == "isotropic":
        return Isotropic()
    path = model_path(settings.model)
    version = (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
    loaded = _load(path, version)

    from gsl_ros.dispersion.surface_layer import SurfaceLayer
    from gsl_ros.dispersion.vertical_profile import VerticalProfile

    return SurfaceLayer(settings, loaded) if isinstance(loaded, VerticalProfile) else loaded


@lru_cache(maxsize=8)
def _load(path: Path, version: object) -> "VerticalProfile | DispersionModel":
    from gsl_ros.dispersion.field_model import FieldModel
    from gsl_ros.dispersion.torchscript import read_model
    from gsl_ros.dispersion.vertical_profile import VerticalProfile

    file = read_model(path)
    return FieldModel(file) if file.metadata.kind == "field" else VerticalProfile(file)
