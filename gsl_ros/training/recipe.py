"""The settings of one training run, as config/train_*.yaml holds them."""

from typing import Literal

from gsl_ros.settings_group import SettingsGroup, setting


class Recipe(SettingsGroup):
    """What to train and how."""

    problem: Literal["surface_layer", "square_km", "square_km_published"] = setting(
        "surface_layer", "The equation, its solver and the form of the network"
    )
    seed: int = setting(
        0, "Seed of the data, the first weights and the batches", ge=0, le=2**63 - 1
    )
    width: int = setting(32, "Units in each hidden layer", ge=1, le=256)
    depth: int = setting(3, "Hidden layers", ge=1, le=12)
    train_points: int = setting(400_000, "Points to train on", ge=100, le=2_000_000)
    test_points: int = setting(40_000, "Points held out, from other solves", ge=100, le=500_000)
    epochs: int = setting(120, "Passes over the training points", ge=1, le=100_000)
    batch_size: int = setting(512, "Points in one step of Adam", ge=1, le=100_000)
    learning_rate: float = setting(0.008, "Adam's largest step size", gt=0, le=1)
    schedule: Literal["constant", "cosine"] = setting("cosine", "How the step size falls")
    slope_weight: float = setting(1.0, "Weight of the gradients in the H1 loss", ge=0, le=1e6)
    solve_last_layer: bool = setting(True, "End with exact least squares on the last layer")
