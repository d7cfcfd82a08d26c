from itertools import pairwise

import numpy as np
import pytest
from core_scenes import SITE, SOURCE, error_m, flown, world

from gsl_ros import Estimate, InputError, Search
from gsl_ros.dispersion.interface import Receptors
from gsl_ros.dispersion.loading import load_model
from gsl_ros.inference import history
from gsl_ros.inference.filter import Inference
from gsl_ros.inference.localizer import Localizer
from gsl_ros.sensing.ingest import Ingest


@pytest.fixture(scope="module")
def finished():
    return flown(400)


def test_a_search_stops_itself_at_the_source(finished):
    search, flight = finished
    assert flight.stopped_s < 200
    assert flight.final.status == "found"
    assert flight.final.radius_m <= 2
    assert error_m(flight.final) < 2
    assert 1 < flight.final.rate_g_s < 4
    assert "located" in search.stop_reason
    assert search.next_waypoint() is None


def test_separate_stages_agree_with_search_however_samples_are_chunked(finished):
    search, flight = finished
    model = load_model(search.settings)
    ingest, inference = Ingest(search.settings), Inference(search.settings, model)
    localizer = Localizer(search.settings, model)
    for reading in flight.readings:
        ingest.add(*reading)
    samples = ingest.take()
    localizer.add(samples)
    for chunk in np.array_split(samples, 7):
        posterior = inference.update(chunk)
    assert (
        localizer.locate(posterior).with_counts(ingest.counts).to_dict() == flight.final.to_dict()
    )


def test_an_estimate_survives_its_json_form(finished):
    estimate = finished[1].final
    assert Estimate.from_dict(estimate.to_dict()).to_dict() == estimate.to_dict()


@pytest.mark.parametrize(("planner", "dwell_s"), [("information", 0), ("hover_and_sample", 5)])
def test_steps_are_four_metres_and_inside_the_area(planner, dwell_s):
    search, air = Search(**SITE, planner=planner, target_radius_m=0), world()
    search.add(*air.step())
    places = [air.position.copy()]
    for _ in range(25):
        waypoint = search.next_waypoint()
        assert waypoint.dwell_s >= dwell_s
        places.append(waypoint.position)
        for reading in air.fly_to(waypoint.position, waypoint.dwell_s):
            search.add(*reading)
    assert [np.linalg.norm(b - a) for a, b in pairwise(places)] == pytest.approx([4] * 25)
    assert ((np.array(places)[:, :2] >= 0) & (np.array(places)[:, :2] <= 40)).all()


def test_the_published_method_finds_a_source_of_its_own_kind():
    search, random = Search(**SITE, planner="hover_and_sample"), np.random.default_rng(0)
    plume, position = load_model(search.settings), np.array([1.0, 1.0, 2.0])
    for step in range(80):
        receptor = Receptors(*np.array([*position, 3.0, 0.0])[:, None])
        mean = 2e3 * plume.predict(receptor, np.array([[*SOURCE, 1.0, 50.0]]))[0, 0]
        reading = mean * (1 + 0.4 * random.standard_normal()) + 0.05 * random.standard_normal()
        search.add(7.0 * step, position, reading, (3.0, 0.0))
        if (waypoint := search.next_waypoint()) is None:
            break
        position = waypoint.position
    assert search.settings.model == "isotropic"
    assert error_m(search.estimate()) < 2


def test_clean_air_ends_in_no_source_with_a_limit():
    _, flight = flown(600, world(sim_rate_g_s=0))
    estimate = flight.final
    assert (estimate.status, flight.stopped_s < 600) == ("no_source", True)
    assert np.mean(estimate.detection_map_g_s <= 0.1) >= 0.9
    assert estimate.detection_limit_g_s <= 0.1
    assert estimate.source_probability < 0.1
    assert estimate.detection_map_g_s[:, -1].mean() > estimate.detection_map_g_s[:, -5].mean()


def test_a_drifting_background_is_not_a_leak():
    search, air = Search(**SITE), world(sim_rate_g_s=0)
    while air.time_s < 250 and (waypoint := search.next_waypoint()):
        for time_s, position, value, wind in air.fly_to(waypoint.position, waypoint.dwell_s):
            search.add(time_s, position, value + time_s / 1000 + 0.03 * np.sin(time_s / 20), wind)
        assert search.estimate().status != "found"


@pytest.mark.parametrize(("fault", "at_s"), [("dead", 0), ("stuck", 0), ("stuck", 6), ("dead", 6)])
def test_a_failed_sensor_is_never_a_clean_site(fault, at_s):
    _, flight = flown(100, world(sim_fault=fault, sim_fault_time_s=at_s))
    assert flight.stopped_s is None
    assert flight.final.status == "inconclusive"
    assert "stuck" in flight.final.reason


def test_a_saturating_sensor_still_finds_the_source():
    _, flight = flown(300, world(sim_saturation_mg_m3=12))
    assert error_m(flight.final) < 2.5
    assert any("saturated" in cause for cause in flight.final.counts)


def test_without_an_anemometer_the_error_in_the_told_wind_is_inferred():
    told = 3 * np.cos(np.radians(15)), 3 * np.sin(np.radians(15))
    _, flight = flown(300, world(sim_anemometer=False), wind=told, target_radius_m=0)
    assert error_m(flight.final) < 3
    assert -25 < flight.final.parameters["wind_offset_deg"] < -5


def test_absurd_readings_and_calms_are_counted_and_spoil_nothing(finished):
    search = Search(**SITE)
    for number, (time_s, position, value, wind) in enumerate(finished[1].readings):
        absurd = {0: np.nan, 10: -999.0, 20: 1e12}.get(number % 50)
        search.add(time_s, position, absurd or value, (0, 0) if number % 50 == 30 else wind)
    estimate = search.estimate()
    assert estimate.region_holds(SOURCE)
    assert error_m(estimate) < 2.5
    for cause in ("not a number", "far below zero", "impossibly high", "calm"):
        assert any(cause in name for name in estimate.counts)


@pytest.mark.parametrize("wind", [(0, 0), None])
def test_dead_calm_or_no_wind_at_all_stays_finite_and_inconclusive(wind):
    search, random = Search(**SITE), np.random.default_rng(0)
    position = np.array([1.0, 1.0, 2.0])
    for step in range(100):
        search.add(step / 5, position, random.exponential(), wind)
        if step % 10 == 0:
            position = search.next_waypoint().position
    estimate = search.estimate()
    assert estimate.status == "inconclusive"
    assert np.isfinite([*estimate.position, *estimate.covariance.flat, estimate.rate_g_s]).all()
    assert wind is not None or "wind" in estimate.reason


def test_a_long_flight_keeps_a_bounded_history_and_its_answer(monkeypatch):
    for name, value in (("MOST_BLOCKS", 150), ("KEPT_BLOCKS", 120), ("ALWAYS_KEPT", 20)):
        monkeypatch.setattr(history, name, value)
    search, flight = flown(300, target_radius_m=0)
    assert len(search._inference.history.blocks) < 160
    assert error_m(flight.final) < 1.5


def test_the_time_budget_ends_a_search():
    search, flight = flown(100, max_time_s=10)
    assert 10 <= flight.stopped_s <= 14
    assert "time budget" in search.stop_reason


def test_the_time_budget_also_ends_a_search_that_gets_no_usable_reading():
    search, air = Search(**SITE, max_time_s=10), world()
    search.add(0.0, air.position, np.nan)
    while air.time_s < 60 and (waypoint := search.next_waypoint()):
        for time_s, position, _, wind in air.fly_to(waypoint.position, waypoint.dwell_s):
            search.add(time_s, position, np.nan, wind)
    assert air.time_s < 15
    assert search.estimate().status == "inconclusive"


@pytest.mark.parametrize("fault", ["whole seconds", "one spike"])
def test_a_coarse_clock_or_one_spike_changes_little(finished, fault):
    search = Search(**SITE)
    for number, (time_s, position, value, wind) in enumerate(finished[1].readings):
        if fault == "whole seconds":
            search.add(int(time_s), position, value, wind)
        else:
            search.add(time_s, position, 1e6 if number == 30 else value, wind)
    assert search.estimate().status == "found"
    assert error_m(search.estimate()) < 2.5


def test_a_search_needs_an_area_and_a_unit():
    with pytest.raises(InputError, match="area"):
        Search(unit="mg/m3")
    with pytest.raises(InputError, match="unit"):
        Search(area=(0, 40, 0, 40))
    with pytest.raises(InputError, match="cannot use the model square_km"):
        Search(model="square_km", planner="hover_and_sample")
