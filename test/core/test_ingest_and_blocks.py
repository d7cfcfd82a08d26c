import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsl_ros.inference.observations import observe
from gsl_ros.sensing.blocks import LAGS_S, BlockMaker
from gsl_ros.sensing.ingest import Ingest
from gsl_ros.settings import Settings

GRAMS = Settings(unit="g/m3")


def blocks_of(times, values, positions=None, winds=(3.0, 0.0)):
    if positions is None:
        positions = np.column_stack([2 * times, 0 * times, 2 + 0 * times])
    ingest = Ingest(GRAMS)
    ingest.extend(times, positions, values, winds)
    return BlockMaker(None).make(ingest.take())


def test_a_ppm_of_methane_has_its_handbook_mass():
    ingest = Ingest(Settings(unit="PPM", gas="ch4", temperature_c=25))
    ingest.add(0, (0, 0, 2), 1.0)
    assert ingest.take()["concentration"] == pytest.approx(0.656e-3, rel=1e-3)


@given(st.lists(st.tuples(*[st.floats()] * 4), max_size=30), st.sampled_from([0.0, 1.5]))
def test_any_reading_is_either_numbered_or_counted(readings, delay_s):
    ingest, taken = Ingest(Settings(unit="g/m3", sensor_delay_s=delay_s)), []
    for time_s, x, value, u in readings:
        ingest.add(time_s, (x, 0, 2), value, (u, 0))
        taken += list(ingest.take())
    dropped = sum(count for cause, count in ingest.counts.items() if "dropped" in cause)
    assert [sample["number"] for sample in taken] == list(range(len(readings) - dropped))
    assert all(np.isfinite([s["time_s"], s["concentration"], *s["position"]]).all() for s in taken)


def test_a_known_delay_pairs_each_reading_with_an_earlier_place():
    ingest, samples = Ingest(Settings(unit="g/m3", sensor_delay_s=2.5)), []
    for time_s in range(10):
        ingest.add(time_s, (2 * time_s, 0, 2), 1.0, (time_s, 0))
        samples += list(ingest.take())
    assert [(s["position"][0], s["wind"][0]) for s in samples] == [
        (2 * t - 5, t - 2.5) for t in range(3, 10)
    ]


def test_blocks_remember_the_track_and_the_run_of_the_wind():
    times = np.arange(1001) / 10
    last = blocks_of(times, times, winds=np.column_stack([times / 10, 0 * times]))[-1]
    assert last["track"][:, 0] == pytest.approx(-2 * LAGS_S[: len(last["track"])], abs=1e-3)
    assert last["wind_run"][:, 0] == pytest.approx(10 * LAGS_S - LAGS_S**2 / 20, rel=0.01)
    assert last["slope"] == pytest.approx(1)


@pytest.mark.parametrize("response_s", [0.0, 1.5, 6.0])
def test_a_slow_sensors_response_is_found_and_undone(response_s):
    times, random = np.arange(3000) / 5, np.random.default_rng(0)
    air, keep = 0.05 * (times % 29.37 < 3) * (times > 60), np.exp(-0.2 / max(response_s, 1e-9))
    read = np.convolve(air, (1 - keep) * keep ** np.arange(400))[:3000]
    seen = observe(blocks_of(times, read + 1e-3 + 1e-5 * random.standard_normal(3000)), GRAMS)
    assert seen.response_s == pytest.approx(response_s, abs=0.25, rel=0.15)
    assert seen.excess == pytest.approx(blocks_of(times, air)["value"], abs=0.011)


def test_each_fixed_sensor_has_its_own_drifting_background():
    random, minutes = np.random.default_rng(0), np.repeat(np.arange(400), 5)
    sensor = np.tile(np.arange(5), 400)
    base = 1e-3 * (1.2 + 0.08 * sensor + 0.1 * np.sin(minutes / 70 + sensor))
    plume = 2e-3 * ((sensor == 1) & (minutes % 10 < 6))
    places = np.column_stack([20.0 * sensor, 0 * base, 2 + 0 * base])
    readings = base + plume + 1e-5 * random.standard_normal(2000)
    seen = observe(blocks_of(60.0 * minutes, readings, places), GRAMS)
    assert seen.background == pytest.approx(base, abs=8e-5)
    assert (seen.hits == (plume > 0)).all()


def test_a_subset_stands_for_the_whole():
    times, random = np.arange(20_000) / 5, np.random.default_rng(0)
    readings = 0.01 * (times % 100 < 8) + 1e-4 * random.random(len(times))
    whole = observe(blocks_of(times, readings), GRAMS)
    part = whole.subset(200)
    assert len(part) == pytest.approx(200, rel=0.1)
    assert part.hits.mean() > 3 * whole.hits.mean()
    assert part.weight.sum() == pytest.approx(whole.weight.sum(), rel=0.15)
    assert part.weight @ part.excess == pytest.approx(whole.weight @ whole.excess, rel=0.15)
