"""Readings in the forms that people hold them, and with the glitches that loggers make."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from gsl_ros.cli.main import main
from gsl_ros.sensing.ingest import Ingest
from gsl_ros.settings import Settings

SECONDS = np.arange(40) / 4
PLACES = np.column_stack([2 * SECONDS, 0 * SECONDS, 2 + 0 * SECONDS])
DATES = pd.Series(pd.Timestamp("2024-05-01 10:00") + pd.to_timedelta(SECONDS, unit="s"))
UNIX = 1714557600 + SECONDS


@pytest.fixture(params=["add", "extend"])
def taken(request):
    def take(times=SECONDS, positions=PLACES, values=SECONDS, winds=((3, 0),) * 40):
        ingest = Ingest(Settings(unit="g/m3", area=(0, 40, 0, 40)))
        if request.param == "extend":
            ingest.extend(times, positions, values, winds)
        else:
            for reading in zip(times, positions, values, winds, strict=True):
                ingest.add(*reading)
        return ingest.take(), ingest.counts

    return take


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        (DATES, UNIX),
        (DATES.to_numpy().astype("datetime64[ms]"), UNIX),
        (DATES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), UNIX),
        ([datetime(2024, 5, 1, 10) + timedelta(seconds=s) for s in SECONDS], UNIX),
        (DATES - DATES[0], SECONDS),
    ],
)
def test_dates_and_durations_become_seconds(taken, times, seconds):
    assert taken(times)[0]["time_s"] == pytest.approx(seconds, rel=0, abs=1e-5)


def test_unix_milliseconds_are_not_taken_for_seconds(taken):
    assert taken(1000 * UNIX)[1] == {"time not in seconds, dropped": 40}


@pytest.mark.parametrize(
    "values",
    [
        np.ma.masked_equal(SECONDS, 0),
        pd.Series([pd.NA, *SECONDS[1:]]),
        [None, *SECONDS[1:]],
        [10**400, *SECONDS[1:]],
    ],
)
def test_a_missing_reading_costs_only_itself(taken, values):
    samples, counts = taken(values=values)
    assert list(samples["concentration"]) == list(SECONDS[1:])
    assert counts == {"reading not a number, dropped": 1}


def test_some_readings_may_bring_no_wind(taken):
    samples, _ = taken(winds=[None, (3, 0)] * 20)
    assert list(np.isnan(samples["wind"][:, 0])) == [True, False] * 20


def test_one_time_far_ahead_costs_only_its_own_reading(taken):
    samples, counts = taken(np.where(SECONDS == 5, 1e9, SECONDS))
    assert list(samples["time_s"]) == list(SECONDS[SECONDS != 5])
    assert counts == {"time far from its neighbours, dropped": 1}


@pytest.mark.parametrize("times", [SECONDS + 1e6 * (SECONDS > 8), 1200 * SECONDS])
def test_a_real_pause_or_a_slow_sensor_loses_nothing(taken, times):
    assert list(taken(times)[0]["time_s"]) == list(times)


def test_a_position_far_from_the_area_is_dropped(taken):
    samples, counts = taken(positions=PLACES + np.outer(SECONDS == 5, (1e6, 0, 0)))
    assert len(samples) == 39
    assert counts == {"over 10 km from the area, dropped": 1}


def test_the_textbook_problem_ignores_height():
    ingest = Ingest(Settings(model="square_km"))
    ingest.add(0, (600, 600), 0.1)
    ingest.add(1, (600, 610, np.nan), 0.1)
    assert len(ingest.take()) == 2


def test_a_path_serves_as_a_setting(tmp_path):
    assert Settings.parse({"model": tmp_path / "site.pt"}).model == str(tmp_path / "site.pt")


def test_a_mistyped_option_gives_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["locate", "trial.csv", "--area", "0", "40"])
    [line] = capsys.readouterr().err.splitlines()
    assert "--area" in line
