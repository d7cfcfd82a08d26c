import itertools

import numpy as np
import pytest
import torch

from benchmarks.surrogate import draw_case, relative_errors
from gsl_ros.dispersion.loading import model_path
from gsl_ros.dispersion.torchscript import read_model
from gsl_ros.dispersion.vertical_profile import VerticalProfile


@pytest.fixture(scope="module")
def profile():
    return VerticalProfile(read_model(model_path("surface_layer")))


def network(profile, *inputs):
    return profile.network(*(torch.tensor(value, dtype=torch.float64) for value in inputs)).numpy()


def test_network_and_table_match_the_solver_on_unseen_inputs(profile):
    random = np.random.default_rng(7)
    cases = np.array([draw_case(random) for _ in range(150)])
    network_errors, table_errors, _ = relative_errors(profile, cases, random)
    assert np.percentile(network_errors, 95) < 0.02
    assert table_errors.max() < 0.01


def test_gradients_match_finite_differences(profile):
    rows = [[0.5, 12, 900], [1.9, 0.3, 30], [2, 1, 8], [0.3, 0.01, 0.1], [-0.1, 0.003, 0.1]]
    inputs = [torch.tensor(row, dtype=torch.float64, requires_grad=True) for row in rows]
    assert torch.autograd.gradcheck(profile.network, inputs, eps=1e-7, rtol=1e-4)


def test_no_gas_crosses_the_ground(profile):
    ground, above = network(profile, 5.0, [0, 1e-6], 1.0, 0.05, 0.02)
    assert abs(above - ground) < 1e-9


def test_both_are_finite_at_and_beyond_the_limits(profile):
    air = np.array(
        list(itertools.product([-1, 0, 10, 99], [0, 0.001, 0.5, 9], [-9, -0.2, 0, 0.2, 9]))
    )
    x, z = np.array(list(itertools.product([-1, 0, 0.02, 5000, 1e30], [-1, 0, 50, 1e4]))).T
    by_network = network(profile, x, z, *air.T[:, :, None])
    by_table = profile.table(np.tile(x, (len(air), 1)), z, *air.T)
    assert np.isfinite([by_network, by_table]).all()
    assert by_table[:, x > 0] == pytest.approx(by_network[:, x > 0], rel=0.01, abs=0.1)


@pytest.mark.parametrize("inverse_l", [-0.2, 0, 0.2])
def test_tails_keep_falling(profile, inverse_l):
    x = np.geomspace(0.02, 5000, 12)[:, None]
    assert (np.diff(network(profile, x, np.linspace(3, 120, 40), 1.0, 0.03, inverse_l)) < 0).all()


def test_the_table_does_not_depend_on_the_rest_of_the_batch(profile):
    x, z = np.random.default_rng(0).uniform(1, 50, (3, 7)), np.array([2, 30, 2, 0.1, 2.1, 30, 2])
    air = np.array([[1, 5, 0.2], [0.01, 0.3, 0.002], [0, 0.1, -0.1]])
    alone = [
        [profile.table(x[[p]][:, [n]], z[[n]], *air[:, [p]]).item() for n in range(7)]
        for p in range(3)
    ]
    assert profile.table(np.asfortranarray(x), z, *air) == pytest.approx(np.array(alone), rel=1e-5)
    assert profile.table(x[:0], z, *air[:, :0]).shape == (0, 7)
    assert profile.table(x[:, :0], z[:0], *air).shape == (3, 0)


def test_nan_gives_nan_in_the_table(profile):
    for spoiled in np.where(np.eye(5), np.nan, [10, 2, 1, 0.1, 0]):
        assert np.isnan(profile.table(spoiled[None, :1], *spoiled[1:, None])).all()


def test_the_wind_ratio_is_logarithmic_in_neutral_air(profile):
    z0, neutral = np.array([[0.001], [0.03]]), np.zeros((2, 1))
    ratio = profile.log_wind_ratio(10.0, z0, neutral)
    assert np.exp(ratio) == pytest.approx(np.log(10 / z0) / np.log(2 / z0), rel=1e-3)
    tensors = torch.tensor(z0), torch.tensor(neutral)
    assert profile.log_wind_ratio(10.0, *tensors).numpy() == pytest.approx(ratio)
    assert not profile.log_wind_ratio(2.0, z0, neutral).any()
