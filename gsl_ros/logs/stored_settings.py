"""Which of the settings stored in a bag or a journal may be used."""

from collections.abc import Mapping
from typing import Any

from gsl_ros.dispersion.loading import SHIPPED
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.settings import Settings


def trusted_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Those that describe the search and its inputs: never a model file, an output or a vehicle."""
    return {
        name: value
        for name, value in stored.items()
        if (name in Settings.model_fields or name in InputSettings.model_fields)
        and (name != "model" or value in (*SHIPPED, "isotropic"))
    }
