import json
import subprocess
import sys

import numpy as np
import pytest
from bag_making import Maker, flight

from gsl_ros.cli.main import main
from gsl_ros.inference.estimate import Estimate
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.logs.journal import Journal
from gsl_ros.sensing.ingest import Ingest
from gsl_ros.settings import Settings

SITE = ["--area", 0, 40, 0, 40, "--gas", "CH4", "--unit", "ppm", "--pressure-kpa", 83]


def locate(*arguments):
    return main(["locate", *map(str, arguments)])


@pytest.fixture
def table(tmp_path):
    header = "time_s,x_m,y_m,z_m,concentration,wind_u_mps,wind_v_mps"
    np.savetxt(tmp_path / "trial.csv", flight(), "%.17g", ",", header=header, comments="")
    return tmp_path / "trial.csv"


def test_every_kind_of_log_gives_the_same_estimate(tmp_path, table, capsys):
    commands = [[table, *SITE]]
    for storage in ("mcap", "sqlite", "ros1"):
        with Maker(tmp_path, storage) as bag:
            bag.rows(flight())
        commands.append([bag.path, *SITE])
    settings = Settings(area=(0, 40, 0, 40), gas="CH4", unit="ppm", pressure_kpa=83)
    ingest, rows = Ingest(settings), flight()
    ingest.extend(rows[:, 0], rows[:, 1:4], rows[:, 4], rows[:, 5:])
    journal = Journal.open(tmp_path / "journals", "run", settings)
    journal.append(ingest.take())
    journal.close()
    commands.append([journal.path])
    results = []
    for command in commands:
        assert locate(*command, "--json") == 0
        results.append(json.loads(capsys.readouterr().out))
    assert results[0].keys() >= Estimate.__dataclass_fields__.keys()
    assert results[0]["position"][1] == pytest.approx(20, abs=2)
    for result in results[1:]:
        assert result["position"] == pytest.approx(results[0]["position"], abs=0.01)
        assert result["rate_g_s"] == pytest.approx(results[0]["rate_g_s"], rel=0.01)


def test_a_settings_file_a_report_and_equipment(tmp_path, table, capsys):
    site, items = tmp_path / "site.yaml", tmp_path / "items.csv"
    site.write_text(
        "area: [0, 40, 0, 40]\ngas: CH4\nunit: ohm\norigin: [47, 8]\nmin_battery: 0.3\n"
    )
    items.write_text("name,x,y,radius\nflare,30,2,1\n007,5,20,4\n")
    command = table, "--params-file", site, "--unit", "ppm", "--equipment", items
    assert locate(*command, "--output", tmp_path / "out") == 0
    printed = capsys.readouterr().out
    assert printed.index("007") < printed.index("flare")
    assert "47.000" in printed
    report = (tmp_path / "out" / "report.html").read_bytes()
    assert locate(*command, "--output", tmp_path / "out") == 2
    assert (tmp_path / "out" / "report.html").read_bytes() == report


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "absent.csv does not exist"),
        (["--gas", "CH4"], "unit of the readings is not set"),
        (["--unit", "ppm"], "need the gas"),
        (["--unit", "furlongs"], "unknown unit"),
        (["--unit", "ohm"], "ohms"),
        ([*SITE, "--area", 5, 5, 0, 1], "area is empty"),
        ([*SITE, "--model", "absent.pt"], "absent.pt"),
    ],
)
def test_bad_input_is_one_line_and_status_2(table, capsys, arguments, cause):
    assert locate(table, *arguments) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_reading_a_bag_imports_no_ros_torch_or_pandas(tmp_path):
    with Maker(tmp_path) as bag:
        bag.rows(flight(10))
    script = (
        "import sys, pathlib; from gsl_ros.logs.trial import read_trial\n"
        "read_trial([pathlib.Path(sys.argv[1])], {'gas': 'CH4'})\n"
        "print(sys.modules.keys() & {'rclpy', 'std_msgs', 'torch', 'pandas'})"
    )
    assert subprocess.check_output([sys.executable, "-c", script, bag.path]) == b"set()\n"


def test_the_region_from_the_untouched_empa_logs_holds_the_source(shared, capsys):
    logs = [shared / "raw_logs" / name for name in ("empa_flight.csv", "empa_wind.csv")]
    assert locate(*logs, "--pressure-kpa", 96.6, "--json") == 0
    result = json.loads(capsys.readouterr().out)
    miss = np.array(
        LocalFrame(result["latitude"], result["longitude"]).to_local(47.390561, 8.603447)
    )
    assert miss @ np.linalg.solve(np.array(result["covariance"])[:2, :2], miss) <= 4.605
