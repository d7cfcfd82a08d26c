import pytest

from gsl_ros import InputError
from gsl_ros.settings import Settings
from gsl_ros.settings_group import read_settings_file


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"altitud": 3}, "did you mean 'altitude'"),
        ({"unit": "furlongs"}, "unknown unit 'furlongs'"),
        ({"unit": "Ohms"}, "ohms are a raw sensor signal"),
        ({"unit": "ppm·m"}, "integrated along a path"),
        ({"unit": "ppm"}, "need the gas"),
        ({"gas": "aether"}, "unknown gas"),
        ({"area": (5, 5, 0, 40)}, "area is empty"),
        ({"area": (0, 1e6, 0, 40)}, "over the limit"),
        ({"area": (0, float("nan"), 0, 40)}, "bad area"),
        ({"wind": (1e9, 0)}, "bad wind"),
        ({"pressure_kpa": 1013}, "bad pressure_kpa"),
        ({"obukhov_length_m": 1}, "at least 5 m"),
        ({"fence": [0.0] * 5000}, "at most 500 vertices"),
    ],
)
def test_a_bad_setting_is_refused_in_one_line(values, words):
    with pytest.raises(InputError, match=words) as caught:
        Settings.parse(values)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "gas: NO\nmin_rate_g_s: 1e-2\naltitude: 3\nwind:\n",
        "/**:\n  ros__parameters:\n    gas: NO\n    min_rate_g_s: 0.01\n    altitude: 3.0\n",
    ],
)
def test_plain_and_ros_style_files_say_the_same(tmp_path, text):
    (tmp_path / "site.yaml").write_text(text)
    settings = Settings.parse(read_settings_file(tmp_path / "site.yaml"))
    assert settings.given() == {"gas": "NO", "min_rate_g_s": 0.01, "altitude": 3.0}


@pytest.mark.parametrize(
    ("text", "words"),
    [("seed: 1\nseed: 2\n", "set twice"), ("- 1\n", "name: value"), ("a: [1\n", "cannot read")],
)
def test_a_bad_file_is_refused(tmp_path, text, words):
    (tmp_path / "site.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        read_settings_file(tmp_path / "site.yaml")
