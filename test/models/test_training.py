import numpy as np
import pytest
import torch

from gsl_ros.cli.main import main
from gsl_ros.dispersion.loading import SHIPPED, load_model, model_path
from gsl_ros.dispersion.torchscript import read_model
from gsl_ros.errors import InputError
from gsl_ros.resources import shipped
from gsl_ros.settings import Settings
from gsl_ros.settings_group import read_settings_file
from gsl_ros.training.guided import Solutions
from gsl_ros.training.problems import PROBLEMS
from gsl_ros.training.recipe import Recipe
from gsl_ros.training.trainer import train

SMALL = {
    "width": 8,
    "depth": 2,
    "train_points": 400,
    "test_points": 100,
    "epochs": 4,
    "batch_size": 50,
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def interrupt(curves):
    raise KeyboardInterrupt


@pytest.mark.parametrize("name", SHIPPED)
def test_each_shipped_model_was_trained_from_its_shipped_recipe(name):
    recipe = Recipe.parse(read_settings_file(shipped("config") / f"train_{name}.yaml"))
    assert Recipe.pick(read_model(model_path(name)).metadata.training) == recipe
    assert (recipe == Recipe()) == (name == "surface_layer")  # as --help says


@pytest.mark.parametrize("name", SHIPPED)
def test_the_loss_is_the_h1_error_of_the_whole_network(name):
    torch.manual_seed(0)
    network, random = PROBLEMS[name].network(5, 2).double(), np.random.default_rng(0)
    size, slopes = (5, 3) if name == "surface_layer" else (4, 2)
    inputs = torch.tensor(random.uniform(0.1, 0.6, (9, size)), requires_grad=True)
    values = network.combine(*network.parts(*inputs.T))
    gradients = torch.autograd.grad(values.sum(), inputs)[0][:, :slopes].numpy()
    solutions = (
        inputs.detach().numpy(),
        values.detach().numpy() + 0.1,
        0 * gradients + 2,
        gradients + 0.3,
    )
    examples = network.examples(Solutions(*solutions))
    before = network.h1_loss(examples, 0.5).item()
    assert before == pytest.approx(0.1**2 + 0.5 * slopes * 0.6**2)

    network.solve_last_layer(examples, 0.5)
    after = network.h1_loss(examples, 0.5)
    assert after < before
    assert torch.autograd.grad(after, network.perceptron[-1].weight)[0].abs().max() < 1e-5


def test_a_resumed_run_ends_on_the_same_file(tmp_path):
    recipe, checkpoint, epochs = Recipe(**SMALL), tmp_path / "checkpoint", []
    metadata = train(recipe, tmp_path / "whole.pt", checkpoint, print)
    assert metadata.training["curves"]["train_h1"][-1] < metadata.training["curves"]["train_h1"][0]
    with pytest.raises(KeyboardInterrupt):
        train(recipe, tmp_path / "resumed.pt", checkpoint, interrupt)
    assert not (tmp_path / "resumed.pt").exists()
    with pytest.raises(InputError, match="seed 0, not 1"):
        train(Recipe(**SMALL, seed=1), tmp_path / "resumed.pt", checkpoint, print)
    train(recipe, tmp_path / "resumed.pt", checkpoint, lambda c: epochs.append(len(c["test_mse"])))
    assert epochs == [2, 3, 4]
    assert not checkpoint.exists()
    whole, resumed = (read_model(tmp_path / name) for name in ("whole.pt", "resumed.pt"))
    assert whole.metadata == resumed.metadata
    assert all(map(torch.equal, whole.module.parameters(), resumed.module.parameters()))


def test_the_command_writes_a_usable_model_and_overwrites_nothing_unasked(tmp_path, capsys):
    lines = [f"{name}: {value}" for name, value in {"problem": "square_km", **SMALL}.items()]
    (tmp_path / "mine.yaml").write_text("\n".join(lines))
    model = tmp_path / "output" / "mine.pt"
    assert main(["train", "mine.yaml"]) == 0
    assert (tmp_path / "output" / "mine_curves.png").stat().st_size > 5000
    assert load_model(Settings(model=str(model))).info.idealised_area == (350, 650, 350, 650)
    first = model.read_bytes()

    assert main(["train", "mine.yaml", "--seed", "1"]) == 2
    assert "--force" in capsys.readouterr().err
    assert model.read_bytes() == first
    assert main(["train", "mine.yaml", "--seed", "1", "--force"]) == 0
    assert read_model(model).metadata.training["seed"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["surface"], "nor one of square_km, square_km_published, surface_layer"),
        (["typo.yaml"], "did you mean 'epochs'"),
        (["nameless.yaml"], "must name its problem"),
        (["--epochs", "0"], "bad epochs"),
        (["--output", "."], "is a folder"),
        (["--output", "cut.pt"], "cut.pt.checkpoint is corrupt"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, capsys, arguments, message):
    (tmp_path / "typo.yaml").write_text("problem: square_km\nepoch: 3")
    (tmp_path / "nameless.yaml").write_text("epochs: 3")
    (tmp_path / "cut.pt.checkpoint").write_bytes(b"PK")
    assert main(["train", *arguments]) == 2
    assert message in capsys.readouterr().err
