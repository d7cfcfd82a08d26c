from datetime import datetime, timedelta

import numpy as np
import pytest
from bag_making import as_rows

from gsl_ros.errors import InputError
from gsl_ros.logs import table
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.logs.trial import read_trial

HEADER = "time_s,x_m,y_m,z_m,concentration,wind_u_mps,wind_v_mps"
BODY = (
    "0.0,1.5,-2.5,2.0,1200.5,3.0,0.5\n1.0,2.5,-2.0,2.0,2.25,3.5,0.5\n2.0,3.5,-1.5,2.0,2.5,3.0,0.0\n"
)
CLEAN = f"{HEADER}\n{BODY}"
ROWS = np.loadtxt(BODY.splitlines(), delimiter=",")


@pytest.fixture
def read(tmp_path):
    def read(*texts, **values):
        paths = [tmp_path / f"log{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        return read_trial(paths, {"gas": "CH4", "unit": "ppm"} | values)

    return read


SPELLINGS = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "tabs and capitals": CLEAN.replace(",", "\t").upper(),
    "aligned": CLEAN.replace(",", "     "),
    "title": f"Map of x, y, time\nSite,47.1,8.2\n\n{CLEAN}\n,,,,,,\nTotal,7,-6,6,9,9,1\nEnd\n",
    "commented header": f"# {CLEAN}# landed, 3 rows\n",
    "restarted": CLEAN.replace("\n1.0", f"\n{HEADER}\n1.0"),
    "units row": f"Time,X,Y,Z,CH4,U,V\ns,m,m,m,ppm,m/s,m/s\n,,,,Avg,Avg,Avg\n{BODY}",
    "units in brackets": f"t,East (m),North [m],AGL,Methane (ppmv),Wind U (m s-1),Wind V\n{BODY}",
    "minus sign": CLEAN.replace("-", "−"),
    "reversed rows": "\n".join([HEADER, *BODY.splitlines()[::-1]]),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, name):
    np.testing.assert_array_equal(as_rows(read(SPELLINGS[name])), ROWS)


def test_units_in_headers_are_converted(read):
    trial = read(f"time_ms,x (ft),y_cm,z_m,ch4_ppb,u (km/h),v (kt)\n{BODY}", unit="ppb")
    factors = [1e-3, 0.3048, 0.01, 1, 1, 1 / 3.6, 0.514444]
    np.testing.assert_allclose(as_rows(trial), ROWS * factors, rtol=1e-5)


@pytest.mark.parametrize("mark", ["", "NaN", "No Data", "-999.99", "#DIV/0!", "inf", "-1"])
def test_a_missing_reading_is_skipped_and_counted(read, mark):
    trial = read("# Invalid_data = -1\n" + CLEAN.replace("2.25", mark))
    np.testing.assert_array_equal(as_rows(trial), ROWS[::2])
    assert trial.counts == {"row without a reading, skipped": 1}


@pytest.mark.parametrize("time", ["", "60"])
def test_fixed_sensors_borrow_no_position_or_wind(read, time):
    cells = ["1,1,2,,3,0", "2,2,2,20,3,0", ",,,30,3,0", "4,4,2,40,,", "5,5,2,50,5,0"]
    rows = as_rows(read("\n".join([HEADER, *(f"{time},{row}" for row in cells)])))
    expected = [[2, 2, 2, 20, 3, 0], [4, 4, 2, 40, np.nan, np.nan], [5, 5, 2, 50, 5, 0]]
    np.testing.assert_array_equal(rows[:, 1:], expected)
    assert np.isnan(rows[:, 0]).all() == (time == "")


MOMENTS = [datetime(2024, 6, 26, 23, 59, 58) + timedelta(seconds=n) for n in range(4)]
TRACK = "time,x,y,z,u,v\n" + "".join(f"{t},{n},0,2,1,0\n" for n, t in enumerate(MOMENTS))


@pytest.mark.parametrize(
    ("titles", "spell"),
    [
        ("Time Stamp", "{:%m/%d/%Y %H:%M:%S.000}".format),
        ("time", "{:%m/%d/%Y %I:%M:%S %p}".format),
        ("Date;Time", "{:%d.%m.%Y;%H:%M:%S}".format),
        ("Date;Time", "{:%Y%m%d;%H:%M:%S}".format),
        ("datetime", "{:%d %b %Y %H:%M:%S}".format),
        ("timestamp", "{:%a %b %d %H:%M:%S %Y}".format),
        ("time", lambda t: f"{t + timedelta(hours=2):%Y-%m-%dT%H:%M:%S}+02:00"),
        ("time", lambda t: f"{t - timedelta(hours=7):%Y/%m/%d %H:%M:%S} -0700"),
        ("timestamp", lambda t: int((t - datetime(1970, 1, 1)).total_seconds() * 1000)),
        ("time", lambda t: (t - datetime(1899, 12, 30)) / timedelta(days=1)),
    ],
)
def test_any_spelling_of_time_joins_across_midnight(read, titles, spell):
    gas = f"{titles};CH4\n" + "".join(f"{spell(t)};{n}\n" for n, t in enumerate(MOMENTS))
    readings = read(gas, TRACK).readings
    np.testing.assert_allclose(readings.positions[:, 0], [0, 1, 2, 3], atol=1e-6)


def test_times_of_day_packed_into_a_number(read):
    moments = [datetime(2024, 1, 1, 9, 59) + timedelta(seconds=n) for n in range(130)]
    text = "time,x,y,z,CH4,u,v\n" + "".join(f"{t:%H%M%S},0,0,2,2,1,0\n" for t in moments)
    np.testing.assert_array_equal(read(text).readings.times, np.arange(130))


def test_an_ambiguous_date_is_asked_about_only_when_it_matters(read):
    text = TRACK.replace("2024-06-27", "01/02/2024").replace("2024-06-26", "01/01/2024")
    text = text.replace(",u,v", ",CH4,v")
    with pytest.raises(InputError, match=r"'01/01/2024'.*--date-order"):
        read(text, wind=(1, 0))
    assert read(text, wind=(1, 0), date_order="mdy").readings.times.tolist() == [0, 1, 2, 3]
    one_day = "\n".join(line for line in text.splitlines() if "01/01" not in line)
    assert read(one_day, wind=(1, 0)).readings.times.tolist() == [0, 1]


def test_three_files_at_three_rates(read):
    frame = LocalFrame(52, 5)
    gas = "# Unit = ppb\ntime_s,CH4_dry\n" + "".join(f"{t + 3600.5},{t}\n" for t in range(20))
    track = "time_s,lat,lon,altitude (m)\n0,0,0,0\n" + "".join(
        "{},{!r},{!r},105\n".format(t, *frame.to_geographic(2 * t, 0)) for t in range(0, 25, 5)
    )
    wind = "time_s,lat,lon,wind speed (km/h),wind dir (°)\n0,52.1,5,18,270\n60,52.1,5,1,0\n"
    values = {"unit": "ppb", "clock_offsets_s": (-3600, 0, 0), "wind_convention": "from_cw"}
    trial = read(gas, track, wind, ground_level_m=100, **values)
    expected = [[t, 2 * t + 1, 0, 5, t, 5, 0] for t in range(20)]
    np.testing.assert_allclose(as_rows(trial), expected, atol=1e-6)
    assert trial.settings.origin == pytest.approx((52, 5))


def test_a_log_in_two_parts(read):
    first, *rest = BODY.splitlines()
    np.testing.assert_array_equal(
        as_rows(read("\n".join([HEADER, *rest]), f"{HEADER}\n{first}")), ROWS
    )


def test_a_track_that_is_not_east_north_gets_no_latitude(read):
    frame = LocalFrame(52, 5)
    text = "t,x,y,z,CH4,lat,lon\n" + "".join(
        "{0},{0},0,2,2,{1},{2}\n".format(t, *frame.to_geographic(0, t)) for t in range(40)
    )
    trial = read(text, wind=(1, 0))
    assert trial.settings.origin is None
    assert "x points east" in trial.warnings[0]


@pytest.mark.parametrize(
    ("old", "new", "values", "cause"),
    [
        ("concentration", "signal", {}, "no gas reading.*time_s, x_m, y_m, z_m, signal"),
        ("concentration", "CH4 (ohm)", {}, "ohms"),
        ("concentration", "gas_mV", {}, "volts"),
        ("concentration", "ch4_ppm_m", {}, "ppm·m"),
        ("concentration", "CH4 [ppm·m]", {}, "ppm·m"),
        ("concentration", "CH4 (ppb)", {}, "as ppb, but unit is set to ppm"),
        ("concentration", "CO2", {"gas_column": "co2"}, "as CO2, but gas is set to CH4"),
        ("x_m", "a", {}, "no position"),
        ("x_m", "x (furlong)", {}, "'furlong', which is not understood"),
        ("z_m", "x_m", {}, "could each be the x"),
        ("z_m", "a", {}, "no height.*--altitude"),
        ("wind_v_mps", "a", {}, "no wind"),
        ("wind_u_mps,wind_v_mps", "ws,wd", {}, "wind_convention"),
        ("wind_u_mps,wind_v_mps", "ws,wd", {"wind_convention": "from_cw"}, "wind_angle_unit"),
        ("", "", {"wind_frame": "flu"}, "no heading"),
        ("", "", {"gas_column": "ch4"}, "no column 'ch4'.*time_s, x_m"),
        (",2.0,", ",402.0,", {"ground_level_m": 500}, "ground-level-m"),
        ("2.25", "ca. 2.25", {}, "line 3 has 'ca. 2.25' in column 'concentration'"),
        ("2.25", "2,25", {}, "line 3 has more values"),
        ("\n1.0,", "\n25:61,", {}, "line 2 has '0.0'.*not a time"),
        (BODY, "", {}, "no row of column names with data"),
    ],
)
def test_refusals_name_their_cause(read, old, new, values, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN.replace(old, new), **values)


def test_too_many_rows_are_refused_before_parsing(read, monkeypatch):
    monkeypatch.setattr(table, "MAX_SAMPLES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 rows"):
        read(CLEAN + BODY * 600)


def test_the_field_trials_pass_through_unchanged(shared):
    for folder in (shared / "field_data").iterdir():
        for path in set(folder.glob("*.csv")) - {folder / "truth.csv"}:
            rows = np.genfromtxt(path, delimiter=",", skip_header=1, usecols=range(7))
            rows[:, 0] -= rows[0, 0]
            np.testing.assert_allclose(as_rows(read_trial([path], {"unit": "mg/m3"})), rows, 1e-15)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["aeris_mira_pico.txt"], r"no position \(there are no values in 'Latitude'.*no wind"),
        (["picarro_g2301.dat"], "is no position.*no wind.*CH4_dry"),
        (["phone_gpslogger.txt"], "is no gas reading"),
        (["empa_flight.csv"], "is no wind"),
        (["aeris_mira_pico.txt", "phone_gpslogger.txt", "empa_wind.csv"], "2024-06-26.*no overlap"),
        (["picarro_g2301.dat", "phone_gpslogger.txt", "empa_wind.csv"], "2015-08-31.*no overlap"),
    ],
)
def test_real_logs_are_refused_for_what_they_lack(shared, names, cause):
    with pytest.raises(InputError, match=cause):
        read_trial(
            [shared / "raw_logs" / name for name in names],
            {"gas": "CH4", "unit": "ppb" if names[0].startswith("empa") else "ppm"},
        )


def test_the_m600_wind_is_steadier_once_heading_and_motion_are_removed(shared):
    path = shared / "raw_logs" / "m600_flight.csv"
    values = {"gas": "CH4", "unit": "ppm", "ground_level_m": 1153.5, "heading_convention": "cw_deg"}
    values |= {"wind_u_column": "Um", "wind_v_column": "Vm"}
    raw, winds = (
        read_trial([path], values | {"wind_frame": f}).readings.winds for f in ("enu", "rfu")
    )
    assert np.nanmean(winds, axis=0) == pytest.approx((0.5, 5.4), abs=0.2)
    assert np.nanvar(winds, axis=0).sum() < 0.3 * raw.var(axis=0).sum()
