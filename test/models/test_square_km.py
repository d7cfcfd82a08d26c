import numpy as np
import pytest

from benchmarks import square_km as bench
from benchmarks.square_km_exact import exact, exact_fit
from gsl_ros import locate
from gsl_ros.dispersion.loading import load_model
from gsl_ros.settings import Settings

SOURCES = np.array([[350.0, 650], [433.3, 391.7], [641, 577]])


@pytest.mark.parametrize(("name", "limit"), [("square_km", 1e-4), ("square_km_published", 0.1)])
def test_field_error_over_the_peak(name, limit):
    points = np.random.default_rng(0).uniform(0, 1000, (300, 2))
    for source in SOURCES:
        assert np.nanmax(abs(bench.field_error(name, source, points))) < limit


@pytest.mark.parametrize("name", ["square_km", "square_km_published"])
def test_zero_on_the_edge_and_differentiable(name):
    model, hypothesis = load_model(Settings(model=name)), np.array([420.0, 610, 0])
    edge = bench.receptors(np.array([[0.0, 0], [0, 300], [1000, 700], [500, 1000], [1200, 500]]))
    assert model.linearise(edge, hypothesis)[0] == pytest.approx(0, abs=1e-12)
    circle, weights = bench.receptors(bench.CIRCLE), np.sin(np.arange(100))
    plume, pullback = model.linearise(circle, hypothesis)
    stepped = model.predict(circle, hypothesis + 1e-5 * np.eye(3))
    assert pullback(weights) == pytest.approx(
        (stepped - plume) @ weights / 1e-5, rel=1e-4, abs=1e-9
    )


def test_ours_holds_close_to_the_source():
    model, source = load_model(Settings(model="square_km")), SOURCES[1]
    points = source + np.geomspace(0.1, 20, 9)[:, None] * [0.6, -0.8]
    plume = model.predict(bench.receptors(np.r_[points, [source]]), np.r_[source, 0][None])[0]
    assert plume[:-1] == pytest.approx(exact(points, source), rel=1e-4)
    assert np.isfinite(plume[-1])


@pytest.mark.parametrize("points", [bench.CIRCLE, *bench.PATHS.values()])
def test_locate_finds_a_source_from_any_path(points):
    errors, _ = bench.trials(points, SOURCES[1:2], exact(points, SOURCES[1])[None])
    assert errors.max() < 0.1


def test_with_noise_locate_agrees_with_exact_least_squares():
    readings = exact(bench.CIRCLE, SOURCES[1]) + np.random.default_rng(0).normal(0, 0.025, 100)
    best = exact_fit(bench.CIRCLE, readings, SOURCES[1])
    assert bench.trials(bench.CIRCLE, best[None], readings[None])[0] < 0.2


def test_readings_outside_the_square_bring_a_warning():
    readings = np.r_[exact(bench.CIRCLE, SOURCES[1]), 0]
    points = np.c_[np.r_[bench.CIRCLE, [[1100, 500]]], np.zeros(101)]
    assert any("1100 m" in text for text in locate(points, readings, model="square_km").warnings)


def test_the_published_method_is_within_the_papers_worst_error():
    cost = bench.plain_autograd()
    assert max(bench.solve(cost, s, exact(bench.CIRCLE, s))[0] for s in SOURCES) < 6
