import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from matplotlib.image import imread
from pyproj import Geod
from shapely.geometry import shape

from gsl_ros.analysis import analyse
from gsl_ros.errors import InputError
from gsl_ros.inference.estimate import Estimate
from gsl_ros.report import thinning
from gsl_ros.report.equipment import Item
from gsl_ros.report.files import write_report
from gsl_ros.report.picture import save_picture
from gsl_ros.report.style import figures
from gsl_ros.settings import Settings
from gsl_ros.simulation.settings import SimulationSettings
from gsl_ros.simulation.world import World

KML = {"": "http://www.opengis.net/kml/2.2"}
SOURCE = (12, 20, 1)
SITE = {"area": (0, 40, 0, 40), "unit": "ppm", "gas": "CH4", "origin": (47.39, 8.6)}


def survey(rate_g_s):
    settings = Settings.parse(SITE | {"keep_out": [(0, 4, 0, 4)]})
    given = {"sim_source": SOURCE, "sim_wind": (3, 0), "sim_rate_g_s": rate_g_s}
    world = World(settings, SimulationSettings.parse(given))
    corners = [(x, y, 2) for x in (30, 24, 18, 15, 9) for y in (8, 32)]
    readings = [reading for corner in corners for reading in world.fly_to(corner)]
    times, positions, gas, winds = map(np.array, zip(*readings, strict=True))
    gas[:3] = np.nan
    return analyse(settings, positions, gas, winds, times + 1.6e9)


@pytest.fixture(scope="module")
def leak():
    analysis = survey(2)
    assert analysis.estimate.status == "found"
    return analysis


def report(analysis, folder, title="Pad 7", **options):
    paths = write_report(analysis, folder, title=title, **options)
    return {path.suffix[1:]: path.read_text(encoding="utf-8") for path in paths}


@pytest.fixture(scope="module")
def files(leak, tmp_path_factory):
    listed = tmp_path_factory.mktemp("list") / "equipment.csv"
    listed.write_text("name,x,y\nTank,35,5\nSeparator,12,20\n")
    folder = tmp_path_factory.mktemp("report") / "new"
    return report(leak, folder, equipment=listed, true_position=SOURCE, notes=["Read as ppm."])


def test_the_json_holds_the_estimate_and_the_rate_in_each_unit(leak, files):
    summary = json.loads(files["json"])
    stored = Estimate.from_dict({name: summary[name] for name in leak.estimate.to_dict()})
    assert stored.to_dict() == leak.estimate.to_dict()
    assert summary["format_version"] == 1
    assert summary["rate_kg_h"] == pytest.approx(3.6 * stored.rate_g_s)
    # A standard cubic foot of methane weighs 19.2 g.
    assert summary["rate_interval_scfh"] == pytest.approx(
        np.array(stored.rate_interval_g_s) * 3600 / 19.2, rel=0.002
    )
    likely, unlikely = summary["equipment"]
    assert (likely["name"], unlikely["name"]) == ("Separator", "Tank")
    total = likely["probability"] + unlikely["probability"] + summary["probability_of_none"]
    assert total == pytest.approx(1)


def test_the_page_says_it_all_and_needs_nothing_else(leak, files):
    page, summary = files["html"], json.loads(files["json"])
    for text in [
        "Source found",
        f"{summary['latitude']:.6f}, {summary['longitude']:.6f}",
        f"{figures(summary['rate_kg_h'])} kg/h",
        f"{figures(summary['rate_scfh'])} SCFH",
        "2020-09-13 12:26",
        "Detection limit",
        "None of these",
        "Read as ppm.",
        "no claim of regulatory compliance",
        leak.model.digest,
        *leak.estimate.counts,
    ]:
        assert text in page
    assert re.findall(r'(?:src|href)="(\w+):', page) == ["data"] * 3
    assert "<script" not in page


def test_geojson_and_kml_put_the_source_at_the_same_right_place(leak, files):
    features = json.loads(files["geojson"])["features"]
    shapes = {feature["properties"]["name"]: shape(feature["geometry"]) for feature in features}
    source, region = shapes["Source"], shapes["90% region"]
    bearing, _, distance = Geod(ellps="WGS84").inv(8.6, 47.39, source.x, source.y)
    offset = distance * np.array([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))])
    assert offset == pytest.approx(leak.estimate.position[:2], abs=0.01)
    assert region.contains(source)
    assert all(one.exterior.is_ccw for one in shapes.values() if one.geom_type == "Polygon")
    marks = ElementTree.fromstring(files["kml"]).findall(".//Placemark", KML)
    assert [mark.findtext("name", "", KML) for mark in marks] == list(shapes)
    assert marks[0].findtext(".//coordinates", "", KML) == f"{source.x:.8f},{source.y:.8f}"


def test_text_stays_text(leak, tmp_path):
    text = 'Tank <b>3</b> & "{{ 7*7 }}" $x^$ Süd'
    sheds = shapely.box(10, 18, 14, 22).difference(shapely.box(11, 19, 12, 20))
    item = Item(text, sheds.union(shapely.box(30, 30, 31, 31)))
    files = report(leak, tmp_path, text + "\x0b", equipment=[item], notes=[text])
    assert "Tank <b>" not in files["html"]
    assert files["html"].count("Tank &lt;b&gt;3&lt;/b&gt; &amp; &#34;{{ 7*7 }}") == 4
    mark = ElementTree.fromstring(files["kml"]).findall(".//Placemark", KML)[-1]
    assert mark.findtext("name", "", KML) == text
    assert len(mark.findall("MultiGeometry/Polygon/innerBoundaryIs", KML)) == 1


def test_a_blank_marks_no_place_and_gives_no_rate(tmp_path):
    blank = survey(0)
    files = report(blank, tmp_path)
    kinds = [feature["properties"]["kind"] for feature in json.loads(files["geojson"])["features"]]
    assert kinds == ["area", "track"]
    assert "<h2>Detection limit" in files["html"]
    assert "<h2>Position" not in files["html"] and "<h2>Rate" not in files["html"]
    save_picture(blank, tmp_path / "blank.svg")
    assert "Detection limit" in (tmp_path / "blank.svg").read_text(encoding="utf-8")


def test_no_times_no_origin_and_no_gas(leak, tmp_path):
    samples = leak.samples.copy()
    samples["time_s"] = np.nan
    settings = Settings.parse({"area": SITE["area"], "unit": "mg/m3"})
    files = report(replace(leak, samples=samples, settings=settings), tmp_path)
    assert list(files) == ["html", "json"]
    assert "without times" in files["html"] and "SCFH needs the gas" in files["html"]
    assert not {"latitude", "rate_scfh"} & set(json.loads(files["json"]))


def test_the_square_kilometre_has_no_rate_or_detection_limit(tmp_path):
    from gsl_ros.dispersion.interface import Receptors
    from gsl_ros.dispersion.loading import load_model

    settings = Settings.parse({"model": "square_km"})
    x, y = 500 + 250 * np.array([np.cos(np.arange(60)), np.sin(np.arange(60))])
    model = load_model(settings)
    source = [[450, 550, *(parameter.low for parameter in model.info.parameters)]]
    readings = model.predict(Receptors(x, y, 0 * x, 0 * x, 0 * x), np.array(source))[0]
    page = report(analyse(settings, np.column_stack([x, y]), readings), tmp_path)["html"]
    assert "450.0 m, 550.0 m" in page
    assert "g/s</b>" not in page and "Detection limit" not in page


def test_a_huge_log_gives_small_files(leak, tmp_path):
    samples = np.tile(leak.samples, 1000)
    samples["time_s"] = np.arange(len(samples)) / 100
    files = report(
        replace(leak, samples=samples, predicted=np.tile(leak.predicted, 1000)), tmp_path
    )
    assert f"{len(samples):,} readings" in files["html"]
    assert "Track" in files["kml"]
    assert sum(map(len, files.values())) < 2_000_000


def test_thinning_keeps_a_lone_peak(leak):
    samples = np.tile(leak.samples, 100)
    samples["concentration"][12_345] = 99
    assert thinning.peaks(samples, np.array([[0, 0], [40, 40]]))[-1] == samples[12_345]
    _, line = thinning.envelope(samples["time_s"], samples["concentration"], 100)
    assert (len(line), line.max()) == (200, 99)


@pytest.mark.parametrize("together", [1, 4])
def test_fixed_sensors_are_not_joined_by_a_track(leak, tmp_path, together):
    samples = leak.samples[:400].copy()
    samples["position"] = np.tile([(5, 5, 2), (35, 5, 2), (35, 35, 2), (5, 35, 2)], (100, 1))
    samples["time_s"] = np.arange(400) // together * 60
    files = report(replace(leak, samples=samples, predicted=leak.predicted[:400]), tmp_path)
    kinds = [feature["properties"]["kind"] for feature in json.loads(files["geojson"])["features"]]
    assert kinds[3:] == ["sensor"] * 4


def test_the_picture_shows_the_true_source_only_when_given(leak, tmp_path):
    def green_pixels(name, *truth):
        save_picture(leak, tmp_path / name, *truth)
        pixels = (255 * imread(tmp_path / name)[..., :3]).round()
        return (pixels == (0x0A, 0x87, 0x54)).all(axis=-1).sum()

    assert green_pixels("with.png", SOURCE) > 50
    assert green_pixels("without.png") == 0


def test_nothing_is_overwritten(leak, tmp_path):
    for name in ("report.kml", "search.png"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=r"report\.kml exists"):
        report(leak, tmp_path)
    with pytest.raises(InputError, match=r"search\.png exists"):
        save_picture(leak, tmp_path / "search.png")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"] * 2
