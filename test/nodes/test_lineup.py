import pytest

from gsl_ros.errors import InputError
from gsl_ros.nodes.lineup import line_up
from gsl_ros.nodes.settings import gather

SITE = """area: [0, 50, 0, 50]
altitude: 3
gas: NO
unit: ppm
keep_out: [[[1, 1], [5, 1], [5, 5.5]]]
"""


@pytest.fixture
def plan(tmp_path):
    def plan(text=SITE, **arguments):
        (tmp_path / "site.yaml").write_text(text)
        return line_up({"params_file": tmp_path / "site.yaml", **arguments}, tmp_path)

    return plan


def nodes(lineup):
    return {name for process in lineup.processes for name in process}


def test_no_file_can_turn_a_simulation_into_a_flight_or_touch_its_journals(plan, tmp_path):
    lineup = plan(SITE + "vehicle: mavros\njournal_dir: ~/flights\nresume: latest\n")
    assert "simulator" in nodes(lineup) and "setpoint_streamer" not in nodes(lineup)
    assert lineup.values["journal_dir"] == str(tmp_path) and "resume" not in lineup.values
    assert lineup.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"


def test_each_run_has_its_own_id_and_its_nodes_read_the_same_settings(plan):
    first = plan(vehicle="mavros").values["run_id"]
    lineup = plan(vehicle="mavros", one_process="true")
    assert lineup.values["run_id"] != first
    assert ("setpoint_streamer",) in lineup.processes and len(lineup.processes) == 3
    for file in lineup.processes.values():
        values = gather({"params_file": str(file)})
        assert (values["gas"], values["keep_out"]) == (
            "NO",
            [["1.0", "1.0", "5.0", "1.0", "5.0", "5.5"]],
        )


def test_two_hosts_share_the_nodes_out(plan):
    onboard, ground = (
        nodes(plan(vehicle="mavros", host=h, run_id=7)) for h in ("vehicle", "ground")
    )
    assert onboard == {"sensor_ingest", "setpoint_streamer"}
    assert ground == {"surrogate_inference", "localizer", "planner"}


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("area: [0, 9, 0, 9]\nunit: g/m3", {"vehicle": "advisory"}, "needs altitude"),
        ("altitude: 3", {"vehicle": "nav2"}, "needs area and unit"),
        (SITE, {"vehicle": "mavros", "bag": "trial"}, "cannot be replayed with vehicle mavros"),
        (SITE, {"bag": "nowhere"}, "nowhere does not exist"),
        (SITE, {"vehicle": "mavros", "host": "ground"}, "same run_id"),
        (SITE, {"record": "."}, "already holds something"),
        ("model: nowhere.pt", {}, "nowhere.pt"),
        ("altitud: 3", {}, "did you mean 'altitude'"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(plan, text, arguments, cause):
    with pytest.raises(InputError, match=cause):
        plan(text, **arguments)
