import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gsl_ros.sensing import pairing
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.join import NO_POSE, STALE_WIND, join
from gsl_ros.sensing.pairing import Pairing


def events(seconds=10.0, start=100.0):
    """Eastwards at 2 m/s. A reading's value is its time."""
    return sorted(
        [("gas", (t, t)) for t in np.arange(start + 0.013, start + seconds, 0.1)]
        + [
            ("pose", (t, 2 * t, 1.0, 3.0, 0.0))
            for t in np.arange(start, start + seconds + 0.3, 0.2)
        ]
        + [("wind", (t, 1.0, t)) for t in np.arange(start, start + seconds, 0.5)],
        key=lambda event: event[1][0],
    )


def stream(arrivals, **inputs):
    pairs, parts = Pairing(InputSettings(**inputs)), []
    for kind, row in arrivals:
        getattr(pairs, f"add_{kind}")(row)
        parts.append(np.column_stack(pairs.take()))
    return np.concatenate([*parts, np.column_stack(pairs.flush())]), pairs


def test_a_reading_gets_the_interpolated_pose_and_the_latest_wind():
    rows, pairs = stream(events(), ground_level_m=1.0)
    assert (len(rows), pairs.counts) == (100, {})
    np.testing.assert_allclose(rows[:, 1], 2 * rows[:, 0])
    np.testing.assert_allclose(rows[:, 3], 2.0)
    np.testing.assert_allclose(rows[:, 6], np.floor(2 * rows[:, 0]) / 2)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from(["enu", "flu"]), st.floats(0, 0.6))
def test_any_order_within_the_window_gives_what_the_whole_recording_gives(seed, frame, loss):
    random = np.random.default_rng(seed)
    sent = [event for event in events() if random.random() >= loss]
    arrivals = sorted(sent, key=lambda event: event[1][0] + random.uniform(0, pairing.WINDOW_S))
    inputs = {"wind_frame": frame, "max_pose_gap_s": 0.7, "max_wind_age_s": 1.0}
    rows, pairs = stream(arrivals, **inputs)
    whole = [np.array([row for k, row in sent if k == kind]) for kind in ("gas", "pose", "wind")]
    counts = Counter()
    np.testing.assert_array_equal(
        rows, np.column_stack(join(*whole, InputSettings(**inputs), counts))
    )
    assert pairs.counts == counts


def test_readings_do_not_wait_for_an_absent_anemometer():
    pairs = Pairing(InputSettings())
    for kind, row in events():
        if kind != "wind":
            getattr(pairs, f"add_{kind}")(row)
    paired = pairs.take()
    assert paired.times[-1] > 109.3
    assert np.isnan(paired.winds).all()
    assert not pairs.counts


def test_stale_inputs_are_counted():
    silent = {"pose": (102.1, 105.9), "wind": (106.1, 200), "gas": (0, 0)}
    heard = [(k, row) for k, row in events() if not silent[k][0] < row[0] < silent[k][1]]
    rows, pairs = stream(heard, max_wind_age_s=2)
    assert pairs.counts == {NO_POSE: 39, STALE_WIND: 20}
    assert (len(rows), np.isnan(rows[:, 5]).sum()) == (61, 20)


def test_the_inlet_turns_with_the_vehicle_through_due_west():
    poses = [("pose", (1.0, 0, 0, 2, math.pi - 0.1)), ("pose", (2.0, 0, 0, 2, 0.1 - math.pi))]
    rows, _ = stream([*poses, ("gas", (1.5, 7.0))], inlet_offset_m=(1.0, 0.5, -0.3))
    np.testing.assert_allclose(rows[0, 1:4], [-1.0, -0.5, 1.7])


@pytest.mark.parametrize("jump", [-50.0, 1e6])
@pytest.mark.parametrize("kind", ["gas", "pose", "wind"])
def test_one_wild_stamp_changes_nothing(kind, jump):
    arrivals = events()
    row = next(row for k, row in arrivals[80:] if k == kind)
    rows, pairs = stream([*arrivals[:80], (kind, (row[0] + jump, *row[1:])), *arrivals[80:]])
    np.testing.assert_array_equal(rows, stream(arrivals)[0])
    assert (pairs.rewinds, pairs.counts.total()) == (0, kind == "gas")


def test_a_rewind_is_reported_once_and_every_reading_is_accounted_for():
    rows, pairs = stream(events() + events())
    assert pairs.rewinds == 1
    assert np.sum(np.diff(rows[:, 0]) <= 0) == 1
    assert 185 < len(rows) == 200 - pairs.counts.total()


def test_memory_is_bounded_when_nothing_is_taken(monkeypatch):
    monkeypatch.setattr(pairing, "MAX_ROWS", 60)
    pairs = Pairing(InputSettings())
    for kind, row in events():
        getattr(pairs, f"add_{kind}")(row)
    assert (len(pairs.flush().times), pairs.counts.total()) == (60, 40)
