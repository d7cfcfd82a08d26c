"""The plot of a model's training curves."""

from pathlib import Path

from matplotlib.figure import Figure

from gsl_ros.dispersion.metadata import Metadata


def draw_curves(path: Path, *models: Metadata) -> None:
    """One panel for each model, from the curves that its file carries."""
    figure = Figure((1 + 4.5 * len(models), 3.6), dpi=110, layout="constrained")
    for axes, model in zip(figure.subplots(1, len(models), squeeze=False)[0], models, strict=True):
        curves = model.training["curves"]
        epochs = range(1, len(curves["train_h1"]) + 1)
        axes.semilogy(epochs, curves["train_h1"], label="H¹ loss, training points")
        axes.semilogy(epochs, curves["test_mse"], label="Mean squared error, test points")
        axes.plot(
            epochs[-1],
            model.test_error["rms"] ** 2,
            "k*",
            label="Test points, the model as written",
        )
        axes.set(title=model.name, xlabel="Epoch", ylabel="Loss")
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path)
