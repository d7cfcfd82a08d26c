import numpy as np
import pytest
from core_scenes import SITE, survey
from scipy import stats

from gsl_ros.dispersion.interface import Parameter
from gsl_ros.dispersion.loading import load_model
from gsl_ros.inference.filter import Inference
from gsl_ros.inference.modes import find_modes
from gsl_ros.inference.optimiser import refine
from gsl_ros.inference.prior import Prior
from gsl_ros.inference.sampler import Sampler
from gsl_ros.sensing.ingest import Ingest
from gsl_ros.settings import Settings


class TwoPeaks:
    """Peaks at x = 10 and x = 30 with masses 3 : 1. The readings fix rate × e^(y/10)."""

    def sharpness(self, best_score):
        return 1.0

    def evaluate(self, values, per_gain=False):
        rate, x, y = values.T
        product = np.log(rate) + (0 if per_gain else y / 10)
        peaks = np.logaddexp(np.log(3) - (x - 10) ** 2 / 2, -((x - 30) ** 2) / 2)
        return peaks - (product - 2) ** 2 / 0.02, y / 10


def test_the_sampler_reaches_a_known_posterior_and_stays_there():
    rate = Parameter("rate", 1e-3, 1e3, 1.0, 0.5, log=True)
    prior = Prior([rate, Parameter("x", 0, 40), Parameter("y", 0, 40)])
    sampler = Sampler(prior, 4000, np.random.default_rng(0))
    sampler.follow(TwoPeaks(), least_moves=60, most_moves=100)
    _, x, y = sampler.points.T
    assert np.mean(x < 20) == pytest.approx(0.75, abs=0.03)
    assert x[x < 20].std() == pytest.approx(1, abs=0.06)
    assert (y.mean(), y.std()) == pytest.approx((20, np.hypot(5, 1)), abs=0.35)
    assert [mode.mean() for mode in find_modes(sampler.points[:, 1:], 0.1)] == pytest.approx(
        [0.75, 0.25], abs=0.05
    )


@pytest.mark.parametrize(
    ("parameter", "law"),
    [
        (Parameter("uniform", 2, 5), stats.uniform(2, 3)),
        (Parameter("normal", -1, 3, 0, 1), stats.truncnorm(-1, 3)),
        (Parameter("lognormal", 1e-6, 1e6, 2, 0.5, log=True), stats.lognorm(0.5, scale=2)),
        (Parameter("exponential", 1e-6, 1e3, 5, log=True), stats.expon(scale=5)),
    ],
)
def test_priors_draw_from_the_law_that_their_density_gives(parameter, law):
    prior = Prior([parameter])
    points = prior.draw(2000, np.random.default_rng(0))
    values = prior.to_values(points)[:, 0]
    assert stats.kstest(values, law.cdf).statistic < 0.01
    jacobian = np.log(values) if parameter.log else 0
    assert np.ptp(prior.log_density(points) - law.logpdf(values) - jacobian) < 1e-4


@pytest.fixture(scope="module", params=["information", "hover_and_sample"])
def solved(request):
    settings, trial = Settings.parse(SITE | {"planner": request.param}), survey()
    ingest = Ingest(settings)
    times = trial["times"] * (1 if request.param == "information" else 30)  # each a hover
    step = 1 if request.param == "information" else 10
    columns = (times, trial["positions"], trial["concentrations"], trial["winds"])
    ingest.extend(*(column[::step] for column in columns))
    inference = Inference(settings, load_model(settings))
    posterior, history = inference.solve(ingest.take()), inference.history
    return history, history.prior.to_points(posterior.values(history.prior.names))


def test_lbfgsb_improves_on_the_posteriors_mode(solved):
    history, points = solved
    assert refine(history.likelihood(500), history.prior, points, 40).improvement > 0


def test_lbfgsb_walks_back_from_a_displaced_start(solved):
    history, points = solved
    displaced = points.copy()
    displaced[:, 2] += 1.5
    best, back = (
        refine(history.likelihood(500), history.prior, p, 60) for p in (points, displaced)
    )
    assert back.improvement > 1
    assert back.point[1:3] == pytest.approx(best.point[1:3], abs=0.1)


def test_the_gradient_of_the_score_matches_finite_differences(solved):
    history, points = solved
    start = history.prior.to_values(points[0])
    function = history.likelihood(500).differentiable(start)
    steps = 1e-4 * np.eye(len(start))[:4]
    differences = [(function(start + s)[0] - function(start - s)[0]) / 2e-4 for s in steps]
    assert function(start)[1][:4] == pytest.approx(differences, rel=1e-2, abs=1e-3)
