import numpy as np
import pytest
from scipy.integrate import simpson

from gsl_ros.dispersion.interface import Receptors
from gsl_ros.dispersion.loading import load_model
from gsl_ros.dispersion.similarity import wind_at
from gsl_ros.settings import Settings


def receptors(x, y, z=2.0, u=3.0, v=0.0):
    return Receptors(*(np.ravel(a).astype(float) for a in np.broadcast_arrays(x, y, z, u, v)))


def typical(model, **values):
    usual = {
        p.name: (p.low + p.high) / 2 if p.centre is None else p.centre
        for p in model.info.parameters
    }
    return np.array([0.0, 0.0, *(usual | values).values()])


@pytest.fixture(params=["surface_layer", "isotropic"])
def model(request):
    return load_model(Settings(model=request.param, wind_height_m=3))


@pytest.fixture
def around():
    """Downwind, beside, upwind, and right above the source."""
    return receptors([15, 4, 60, 0, -0.5, 0], [1, -1, 5, 1, 0, 0], [2, 1, 4, 1.5, 1.2, 1.8], 3, 0.2)


def test_gradients_match_finite_differences(model, around):
    hypothesis = typical(model) + 0.01
    plume, pullback = model.linearise(around, hypothesis)
    steps = np.diag(1e-6 * np.maximum(abs(hypothesis), 0.1))
    for step, slopes in zip(
        steps, np.array([pullback(row) for row in np.diag(1 / plume)]).T, strict=True
    ):
        up, down = (model.linearise(around, hypothesis + sign * step)[0] for sign in (1, -1))
        assert slopes == pytest.approx(np.log(up / down) / (2 * step.sum()), rel=1e-4, abs=1e-6)


def test_batches_are_within_one_percent_of_the_model(model, around):
    hypotheses = typical(model) * np.random.default_rng(0).uniform(
        0.6, 1.5, (10, len(typical(model)))
    )
    for row, hypothesis in zip(model.predict(around, hypotheses), hypotheses, strict=True):
        plume = model.linearise(around, hypothesis)[0]
        assert row == pytest.approx(plume, rel=0.01, abs=1e-4 * plume.max())


@pytest.mark.parametrize("speed", [0.0, 3.0, 30.0])
def test_finite_at_the_source_and_in_calm(model, speed):
    hypothesis = typical(model)
    points = receptors([0, 1e-9, -3000, 3000], 0, hypothesis[2], speed)
    plume, pullback = model.linearise(points, hypothesis)
    assert (plume >= 0).all()
    assert np.isfinite(
        [*plume, *pullback(np.ones(4)), *model.predict(points, hypothesis[None])[0]]
    ).all()


def test_smooth_through_the_source_and_gone_upwind(model):
    hypothesis = typical(model)

    def curvature(count):
        line = receptors(np.linspace(-4, 4, count), 0, hypothesis[2] + 0.2)
        return abs(np.diff(model.linearise(line, hypothesis)[0], 2)).max()

    assert curvature(3201) < curvature(801) / 10  # 16 where smooth, 4 at a kink, 1 at a jump
    upwind, downwind = model.linearise(receptors([-10, 10], 0), hypothesis)[0]
    assert upwind < 1e-6 * downwind


def test_the_plume_turns_with_the_wind(model):
    place, wind = np.outer([12 + 2j, 3], np.exp(1j * np.arange(6)))
    plume = model.linearise(
        receptors(place.real, place.imag, 2, wind.real, wind.imag), typical(model)
    )[0]
    assert plume == pytest.approx(plume[0])


def test_the_isotropic_plume_solves_its_equation():
    model, step, wind = load_model(Settings(model="isotropic")), 1e-2, np.array([2.0, -1.0, 0.0])
    points = np.array([6, -2, 3]) + step * np.r_[np.eye(3), -np.eye(3), np.zeros((1, 3))]
    plume = model.linearise(receptors(*points.T, *wind[:2]), np.array([0, 0, 1, 1.5, 8]))[0]
    ahead, behind, centre = plume[:3], plume[3:6], plume[6]
    diffused = 1.5 * (ahead + behind - 2 * centre).sum() / step**2
    assert wind @ (ahead - behind) / (2 * step) == pytest.approx(diffused - centre / 8, rel=1e-3)


@pytest.mark.parametrize("distance", [10.0, 100.0])
@pytest.mark.parametrize("inverse_l", [-0.05, 0.0, 0.1])
def test_the_surface_layer_carries_the_whole_release_downwind(distance, inverse_l):
    model = load_model(Settings(wind_height_m=5))
    hypothesis = typical(model, roughness_m=0.03, inverse_obukhov_per_m=inverse_l)
    y, z = distance * np.linspace(-0.8, 0.8, 81), np.geomspace(1e-3, 150, 201)
    plume = model.predict(receptors(distance, y[:, None], z), hypothesis[None]).reshape(81, 201)
    wind = 3 * wind_at(np, z, 0.03, inverse_l) / wind_at(np, 5.0, 0.03, inverse_l)
    assert simpson(wind * simpson(plume, x=y, axis=0), x=z) == pytest.approx(1, abs=0.04)


def test_the_surface_layer_names_readings_beyond_its_ranges():
    model = load_model(Settings())
    assert model.out_of_range(receptors(1400, 0, 49), typical(model)) == []
    assert len(model.out_of_range(receptors(1600, 0, 80), typical(model))) == 2
