import numpy as np
import pytest

from benchmarks.square_km_exact import exact
from benchmarks.surrogate import closed_form_error, draw_case, mass_error
from gsl_ros.dispersion.similarity import KARMAN, profiles, wind_at
from gsl_ros.training.square_solver import SmoothElements, linear_elements
from gsl_ros.training.surface_solver import DEGREE, SurfacePlume

SOURCE = np.array([0.613, 0.371])


def exact_rows(points):
    value, east, north = (
        exact(1000 * points + step, 1000 * SOURCE) for step in 1e-5 * np.eye(3, 2, -1)
    )
    return np.c_[value, 1e8 * (east - value), 1e8 * (north - value)]


def test_linear_elements_converge_to_the_exact_solution():
    points = np.random.default_rng(0).random((400, 2))
    points = points[np.hypot(*(points - SOURCE).T) > 0.1]
    sources = np.tile(SOURCE, (len(points), 1))
    coarse, fine = (
        abs(linear_elements(sources, points, cells) - exact_rows(points)).mean(axis=0)
        for cells in (20, 80)
    )
    assert fine[0] < min(coarse[0] / 10, 1e-4)
    assert (fine[1:] < coarse[1:] / 3).all()


def test_smooth_elements_hold_up_to_the_source():
    solver = SmoothElements()
    chosen = np.argsort(np.hypot(*(solver.points - SOURCE).T))[::50]
    rows, truth = solver.solve(SOURCE, chosen), exact_rows(solver.points[chosen])
    assert rows[:, 0] == pytest.approx(truth[:, 0], abs=1e-7)
    assert rows[:, 1:] == pytest.approx(truth[:, 1:], rel=1e-3, abs=1e-4)


@pytest.mark.parametrize(("stability", "shear"), [(0, 1), (0.001, 1.5), (-0.001, 2.6**-0.25)])
def test_the_wind_has_the_shear_of_businger_and_dyer(stability, shear):
    wind, phi = profiles(np, np.array([99.99, 100, 100.01]), stability)
    assert 100 * (wind[2] - wind[0]) / 0.02 == pytest.approx(shear)
    assert phi[1] == pytest.approx(shear if stability >= 0 else shear**2)


def test_the_surface_solver_converges_to_a_closed_form():
    errors = [closed_form_error(degree) for degree in (16, 32, 64, DEGREE)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 1e-5


def test_the_surface_solver_conserves_mass():
    random = np.random.default_rng(0)
    assert max(mass_error(draw_case(random, 0.02, 5000)) for _ in range(30)) < 1e-4


@pytest.mark.parametrize("inverse_l", [-0.1, 0, 0.1])
def test_the_surface_solver_satisfies_the_equation_in_metres(inverse_l):
    x, h, z0, step, z = 30.0, 1.5, 0.05, 1e-3, np.linspace(0.3, 4, 9)
    plume = SurfacePlume(x, h, z0, inverse_l)

    def flux(z):
        height = np.hypot(z, 2 * z0)
        diffusivity = KARMAN**2 * height / profiles(np, height / z0, z0 * inverse_l)[1]
        return (
            diffusivity * (plume.solve(x, z + step)[0] - plume.solve(x, z - step)[0]) / (2 * step)
        )

    carried = wind_at(np, z, z0, inverse_l) * plume.solve(x, z)[1]
    assert carried == pytest.approx((flux(z + step) - flux(z - step)) / (2 * step), abs=1e-5)
    raised = SurfacePlume(x, h + 1e-4, z0, inverse_l).solve(x, z)[0]
    value, *_, by_h = plume.solve(x, z)
    assert by_h == pytest.approx((raised - value) / 1e-4, abs=1e-4)
