import json
import re
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch

from gsl_ros import locate
from gsl_ros.dispersion.interface import Receptors
from gsl_ros.dispersion.loading import SHIPPED, load_model, model_path
from gsl_ros.dispersion.torchscript import METADATA_NAME, read_model
from gsl_ros.errors import InputError
from gsl_ros.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")
RECEPTORS = Receptors(*np.array([[10.0, 20], [0, 1], [2, 2], [3, 3], [0, 0]]))
HYPOTHESIS = np.array([0.0, 0, 1, 0.5])


@pytest.fixture(scope="module")
def own_model(tmp_path_factory):
    """The file that the manual's example writes."""
    manual = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(import json.*?)```", manual, re.S)[1]
    folder = tmp_path_factory.mktemp("own")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        exec(example, {"__name__": "example"})
    return folder / "my_site.pt"


def load(path):
    return load_model(Settings(model=str(path)))


def rewrite(source, target, change=dict, module=None):
    extra = {METADATA_NAME: ""}
    loaded = torch.jit.load(source, _extra_files=extra)
    text = json.dumps(change(json.loads(extra[METADATA_NAME])))
    (module or loaded).save(str(target), _extra_files={METADATA_NAME: text})
    return target


def scripted(forward):
    module = torch.jit.script(type("Scripted", (torch.nn.Module,), {})())
    module.define(forward + "\n")
    return module


def test_a_users_model_locates_a_source(own_model):
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(0.0, 40, 3), np.arange(0.0, 40, 2)))
    receptors = Receptors(x, y, 2 + 0 * x, 3 + 0 * x, 0 * x)
    plume = 2 * load(own_model).predict(receptors, np.array([[11, 23, 1, 0.5]]))[0]
    readings = plume * np.random.default_rng(0).lognormal(0, 0.1, len(x))
    estimate = locate(
        np.c_[receptors[:3]],
        readings,
        wind=(3, 0),
        area=(0, 40, 0, 40),
        unit="g/m3",
        model=str(own_model),
    )
    assert np.hypot(*(estimate.position[:2] - [11, 23])) < 2
    assert "diffusivity_m2_s" in estimate.parameters


def test_a_users_model_is_differentiated(own_model):
    model, weights = load(own_model), np.array([1.0, -2.0])
    plume, pullback = model.linearise(RECEPTORS, HYPOTHESIS)
    stepped = model.predict(RECEPTORS, HYPOTHESIS + 1e-7 * np.eye(4))
    assert pullback(weights) == pytest.approx((stepped - plume) @ weights / 1e-7, rel=1e-4)


def test_large_batches_keep_each_hypothesis_with_its_own_receptors(own_model):
    model, random = load(own_model), np.random.default_rng(0)
    hypotheses, x = HYPOTHESIS + random.random((40_000, 4)), random.uniform(5, 9, (40_000, 2))
    batch = model.predict(RECEPTORS._replace(x=x), hypotheses)
    for row in (0, 20_000, 39_999):
        alone = model.linearise(RECEPTORS._replace(x=x[row]), hypotheses[row])[0]
        assert batch[row] == pytest.approx(alone)


def test_a_query_outside_the_valid_ranges_is_named(own_model):
    model = load(own_model)
    assert model.out_of_range(RECEPTORS, HYPOTHESIS) == []
    far, windy = model.out_of_range(RECEPTORS._replace(u=np.array([3, 25])), HYPOTHESIS - 900)
    assert "distance" in far
    assert "wind speed reaches 25 m/s" in windy


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2, "kind": "new"}, "format 2, newer"),
        ({"format_version": "one"}, "format_version"),
        ({"kind": "cloud"}, "bad kind"),
        ({"range": {}}, "bad range"),
        ({"inputs": {"x": "m"}}, "inputs of a field are x, y, z, u, v"),
        ({"inputs": dict.fromkeys("xyzuv", "km")}, "must be in m"),
        ({"output": "ppm"}, "s/m3"),
        ({"ranges": {"height": [0, 1]}}, "'height'"),
        ({"ranges": {"z": [1, 0]}}, "empty"),
        ({"parameters": []}, "first parameter must be z"),
        ({"parameters": [{"name": "z", "low": 0, "high": 1, "log": True}]}, "low > 0"),
        ({"parameters": [{"name": "z", "low": 0, "high": 1, "spread": 1}]}, "centre"),
        ({"parameters": [{"name": "z", "low": 0, "high": 1}] * 2}, "distinct"),
    ],
)
def test_bad_metadata_is_refused_by_name(own_model, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        load(rewrite(own_model, tmp_path / "bad.pt", lambda metadata: metadata | change))


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        ("def forward(self, x):\n return x", "fails as a field"),
        ("def forward(self, x, y, z, u, v, h):\n return h[:, 9]", "fails as a field"),
        ("def forward(self, x, y, z, u, v, h):\n return x[0]", "shape"),
        ("def forward(self, x, y, z, u, v, h):\n return torch.log(-x)", "NaN"),
        ("def forward(self, x, y, z, u, v, h):\n return x", "no gradient"),
    ],
)
def test_a_model_that_breaks_the_contract_is_named(own_model, tmp_path, forward, message):
    model = load(rewrite(own_model, tmp_path / "bad.pt", module=scripted(forward)))
    with pytest.raises(InputError, match=f"bad.pt.*{message}"):
        model.linearise(RECEPTORS, HYPOTHESIS)


def test_negative_concentrations_become_zero(own_model, tmp_path):
    module = scripted("def forward(self, x, y, z, u, v, h):\n return x - 15")
    model = load(rewrite(own_model, tmp_path / "dips.pt", module=module))
    assert model.predict(RECEPTORS, HYPOTHESIS[None]).tolist() == [[0, 5]]


def test_a_profile_must_cover_what_the_priors_ask_of_it(tmp_path):
    def narrow(metadata):
        return metadata | {"ranges": metadata["ranges"] | {"h": [0, 3]}}

    with pytest.raises(InputError, match="'h' must cover 0 to 10"):
        load(rewrite(model_path("surface_layer"), tmp_path / "low.pt", narrow))


def test_missing_and_damaged_files_are_refused(tmp_path):
    path, whole = tmp_path / "model.pt", model_path("square_km").read_bytes()
    with pytest.raises(InputError, match="not a file that exists, nor one of surface_layer"):
        load(path)
    with pytest.raises(InputError, match="not a file"):
        load(tmp_path)
    flipped = bytearray(whole)
    flipped[len(whole) // 3] ^= 1
    for content in (b"", b"not a model", whole[: len(whole) // 2], flipped):
        path.write_bytes(content)
        with pytest.raises(InputError, match="corrupt"):
            load(path)
    torch.save({"weights": torch.ones(2)}, path)
    with pytest.raises(InputError, match="not a TorchScript file"):
        load(path)
    torch.jit.trace(torch.nn.Linear(1, 1), torch.ones(1)).save(str(path))
    with pytest.raises(InputError, match=f"has no {METADATA_NAME}"):
        load(path)


def test_a_file_is_read_once_until_it_changes(own_model, tmp_path):
    path = rewrite(own_model, tmp_path / "model.pt")
    first = load(path)
    assert load(path) is first
    rewrite(own_model, path, lambda metadata: metadata | {"name": "retrained"})
    assert load(path).info.name == "retrained"
    assert load(path).info.digest != first.info.digest


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_files_describe_themselves_and_load_quietly(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        metadata = read_model(model_path(name)).metadata
    assert metadata.name == metadata.training["problem"] == name
    assert len(metadata.training["curves"]["test_mse"]) == metadata.training["epochs"]
    assert 0 < metadata.test_error["rms"] < 0.01
    assert not [entry for entry in zipfile.ZipFile(model_path(name)).namelist() if "debug" in entry]


def test_the_isotropic_model_needs_no_torch():
    script = (
        "import sys; from gsl_ros.dispersion.loading import Settings, load_model;"
        "load_model(Settings(model='isotropic')); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
