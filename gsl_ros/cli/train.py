"""`gsl-ros train`: train a surrogate from a shipped recipe or a file."""

import argparse
from pathlib import Path

from gsl_ros.cli.options import add_settings, file_settings, given_settings
from gsl_ros.errors import InputError
from gsl_ros.resources import shipped
from gsl_ros.training.recipe import Recipe


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "After an interruption, the same command resumes. It uses a GPU if there is one."
    )
    parser.add_argument(
        "recipe",
        nargs="?",
        default="surface_layer",
        help="surface_layer (default), square_km, square_km_published, or a YAML file",
    )
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="The model to write (default output/NAME.pt)"
    )
    parser.add_argument("--force", action="store_true", help="Replace the model and its plot")
    title = "changes to the recipe (the defaults shown are surface_layer's)"
    add_settings(parser, Recipe, title, skip=["problem"])


def _recipe_file(name: str) -> Path:
    known = {p.stem.removeprefix("train_"): p for p in shipped("config").glob("train_*.yaml")}
    path = known.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"recipe '{name}' is not a file, nor one of {', '.join(sorted(known))}")
    return path


def run(options: argparse.Namespace) -> int:
    path = _recipe_file(options.recipe)
    values = file_settings(path, Recipe)
    if "problem" not in values:
        raise InputError(f"{path} must name its problem, as in 'problem: surface_layer'")
    base = file_settings(_recipe_file(Recipe.parse(values).problem), Recipe)
    recipe = Recipe.parse(base | values | given_settings(options, Recipe))

    output = options.output or Path("output", path.stem.removeprefix("train_") + ".pt")
    if output.is_dir():
        raise InputError(f"{output} is a folder; --output names the model's file")
    plot = output.with_name(output.stem + "_curves.png")
    for file in (output, plot):
        if file.exists() and not options.force:
            raise InputError(f"{file} exists; choose another --output, or replace it with --force")
    output.parent.mkdir(parents=True, exist_ok=True)
    _train(recipe, output, plot)
    return 0


def _train(recipe: Recipe, output: Path, plot: Path) -> None:
    from rich.console import Console
    from rich.progress import Progress

    from gsl_ros.training.curves import draw_curves
    from gsl_ros.training.trainer import Curves, train

    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    checkpoint = output.with_name(output.name + ".checkpoint")
    if checkpoint.exists():
        console.print(f"Resuming from {checkpoint}")
    with Progress(console=console, refresh_per_second=2) as progress:
        task = progress.add_task("Solving the reference", total=None)

        def show(curves: Curves) -> None:
            epoch = len(curves["train_h1"])
            text = f"Epoch {epoch}/{recipe.epochs}, H1 loss {curves['train_h1'][-1]:.2e}"
            progress.update(task, total=recipe.epochs, completed=epoch, description=text)
            if not console.is_terminal and epoch % max(1, recipe.epochs // 20) == 0:
                console.print(text)

        metadata = train(recipe, output, checkpoint, show)
    draw_curves(plot, metadata)
    errors = ", ".join(f"{name} {value:.2g}" for name, value in metadata.test_error.items())
    print(f"Model: {output}\nCurves: {plot}\nTest error, in {metadata.output}: {errors}")
