import numpy as np
import pandas as pd
import pytest
import torch
from core_scenes import SITE, SOURCE, error_m, survey, world

from benchmarks.field import score_trial
from gsl_ros import InputError, locate
from gsl_ros.dispersion.loading import model_path
from gsl_ros.dispersion.torchscript import METADATA_NAME


@pytest.fixture(scope="module")
def trial():
    return survey()


@pytest.fixture(scope="module")
def clean(trial):
    return locate(**trial, **SITE)


def warned(estimate, words):
    return any(words in warning for warning in estimate.warnings)


def test_a_survey_is_located_without_false_suspicions(clean):
    assert clean.status == "found"
    assert error_m(clean) < 1.5
    assert clean.region_holds(SOURCE)
    assert clean.warnings == ()


def test_the_order_of_rows_does_not_matter(trial, clean):
    backwards = {name: column[::-1] for name, column in trial.items()}
    assert locate(**backwards, **SITE).to_dict() == clean.to_dict()


def test_a_site_far_from_the_origin_in_other_units_gives_the_same_source(trial, clean):
    shift = np.array([465_000.0, 5_249_000.0, 0.0])
    moved = trial | {"positions": trial["positions"] + shift, "times": trial["times"] + 1.7e9}
    moved["concentrations"] = trial["concentrations"] / 0.6785  # methane at 15 °C
    area = np.add(SITE["area"], shift[:2].repeat(2))
    estimate = locate(**moved, area=area, unit="ppm", gas="methane")
    assert error_m(estimate, clean.position + shift) < 0.3
    assert estimate.rate_g_s == pytest.approx(clean.rate_g_s, rel=0.15)


@pytest.mark.filterwarnings("ignore:`torch.jit")
def test_another_network_moves_the_estimate(trial, clean, tmp_path):
    extra = {METADATA_NAME: ""}
    network = torch.jit.load(model_path("surface_layer"), _extra_files=extra)
    torch.manual_seed(0)
    for weights in network.parameters():
        weights.data += 1.5 * torch.randn_like(weights)
    network.save(str(tmp_path / "other.pt"), _extra_files=extra)
    other = locate(**trial, **SITE, model=str(tmp_path / "other.pt"))
    reseeded = locate(**trial, **SITE, seed=1)
    moved, wobble = (np.linalg.norm(e.position - clean.position) for e in (other, reseeded))
    assert moved > max(3 * wobble, 0.2)


def test_with_no_area_one_is_derived_and_named(trial):
    estimate = locate(**trial, unit="mg/m3")
    assert warned(estimate, "No area was given")
    assert error_m(estimate) < 1.5


def test_an_area_that_misses_the_source_is_warned_of(trial):
    assert warned(locate(**trial, area=(15, 40, 0, 40), unit="mg/m3"), "west edge")


def test_a_reversed_wind_is_named_and_not_believed(trial):
    estimate = locate(**trial | {"winds": -trial["winds"]}, **SITE)
    assert estimate.status == "inconclusive"
    assert "reversed" in estimate.reason


def test_a_vane_offset_is_named_and_allowed_for(trial):
    turned = (trial["winds"] @ (1, 1j)) * np.exp(1j * np.radians(15))
    estimate = locate(**trial | {"winds": np.column_stack([turned.real, turned.imag])}, **SITE)
    assert warned(estimate, "° clockwise")
    assert error_m(estimate) < 2


def test_a_long_sensor_delay_is_named_and_undone_once_given(trial):
    late = trial | {"concentrations": np.roll(trial["concentrations"], 40)}
    assert warned(locate(**late, **SITE), "sensor_delay_s")
    assert error_m(locate(**late, **SITE, sensor_delay_s=8)) < 1.5


def test_a_second_source_is_named(trial):
    other = survey(world(sim_source=(10.0, 6.0, 1.0), sim_rate_g_s=0.7))["concentrations"]
    both = trial | {"concentrations": trial["concentrations"] + other}
    assert warned(locate(**both, **SITE), "second source")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"winds": None}, "no wind"),
        ({"times": [1.0, 2.0]}, "times must have shape"),
        ({"positions": [[1.0, 2.0]]}, "positions must have shape"),
        ({"concentrations": ["high"]}, "must be numbers"),
    ],
)
def test_bad_arrays_are_refused_by_name(trial, change, words):
    with pytest.raises(InputError, match=words):
        locate(**trial | change, **SITE)


def test_a_trial_with_nothing_usable_says_what_was_dropped():
    with pytest.raises(InputError, match="2 × reading not a number"):
        locate([[0, 0, 2]] * 2, [np.nan] * 2, (1, 0), **SITE)


@pytest.mark.parametrize(("campaign", "most_m"), [("prairie_grass", 8.6), ("metec", 8.6)])
def test_real_releases_beat_the_gaussian_plume_and_blanks_stay_blank(shared, campaign, most_m):
    folder = shared / "field_data" / campaign
    truths = pd.read_csv(folder / "truth.csv").iloc[::2]
    scores = pd.DataFrame(score_trial(folder, truth) for _, truth in truths.iterrows())
    assert scores.error_m.median() < most_m
    assert ((scores.status == "found") == scores.release).all()
