import json

import numpy as np
import pytest
import shapely

from gsl_ros.errors import InputError
from gsl_ros.inference.estimate import Estimate
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.report.equipment import Item, gaussian_mass, rank_equipment
from gsl_ros.report.equipment_list import MAX_ITEMS, read_equipment

ORIGIN = (47.39, 8.6)
COVARIANCE = np.array([[4.0, 1.5, 0], [1.5, 2.0, 0], [0, 0, 1]])


def estimate(source_probability=1.0):
    return Estimate(
        status="found",
        position=np.array([20.0, 20, 1]),
        covariance=COVARIANCE,
        rate_g_s=1,
        rate_interval_g_s=(0.5, 2),
        reason="",
        source_probability=source_probability,
        detection_limit_g_s=1,
        detection_map_g_s=np.ones((2, 2)),
        area=(0, 40, 0, 40),
        sample_count=1,
    )


def disc(name, x, y):
    return Item(name, shapely.Point(x, y).buffer(1))


def chances(items, **given):
    return {item.name: chance for item, chance in rank_equipment(items, estimate(**given))}


def degrees(x, y):
    return LocalFrame(*ORIGIN).to_geographic(x, y)


def read(tmp_path, text, name="list.csv", origin=ORIGIN):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_equipment(tmp_path / name, origin)


def places(items):
    return {item.name: tuple(np.round(item.footprint.centroid.coords[0], 1)) for item in items}


def test_the_published_region_holds_ninety_percent():
    region = np.array([shapely.Polygon(estimate().region(2000))])
    assert gaussian_mass(region, [20, 20], COVARIANCE[:2, :2]) == pytest.approx([0.9], abs=1e-4)


def test_masses_agree_with_sampling():
    shapes = np.array(
        [
            shapely.box(20, 20, 23, 22),
            shapely.box(15, 15, 25, 25).difference(shapely.box(19, 18, 22, 21)),
            shapely.box(16, 16, 19, 19).union(shapely.box(21, 19, 24, 30).reverse()),
            shapely.box(-1e4, -1e4, 1e4, 1e4),
            shapely.box(100, 100, 101, 101),
        ]
    )
    draws = np.random.default_rng(0).multivariate_normal([20, 20], COVARIANCE[:2, :2], 100_000)
    sampled = [shapely.contains_xy(shape, draws).mean() for shape in shapes]
    assert gaussian_mass(shapes, [20, 20], COVARIANCE[:2, :2]) == pytest.approx(sampled, abs=0.005)


def test_probabilities_follow_the_covariance_and_share_out_that_of_a_source():
    items = [disc("across", 22, 18), disc("along", 22, 22), disc("opposite", 18, 18)]
    sure, unsure = chances(items), chances(items, source_probability=0.2)
    assert list(sure)[-1] == "across"
    assert sure["along"] == pytest.approx(sure["opposite"])
    assert sure["along"] > 5 * sure["across"]
    assert 0.99 < sum(sure.values()) < 1
    assert unsure == pytest.approx({name: 0.2 * chance for name, chance in sure.items()})


def test_a_leak_far_from_all_equipment_is_blamed_on_none():
    assert sum(chances([disc("a", 35, 10), disc("b", 5, 30)]).values()) < 1e-6


def test_equipment_on_other_sites_changes_nothing():
    here, elsewhere = [disc("a", 25, 20)], [disc(str(n), 1000 + n, 0) for n in range(50)]
    assert chances(here + elsewhere)["a"] == pytest.approx(chances(here)["a"])


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\nItem 1,1.5,2\n007,3,4\nSüd,5,6\nTank,7,8\n",
        "Site list\n\nItem;X (m);Y (m);Note\nItem 1;1,5;2;old\n\n007;3;4;\nSüd;5;6;\nTank;7;8;\n",
        "\ufeffy_m\tx_m\tTAG\r\n2\t1.5\tItem 1\r\n4\t3\t007\r\n6\t5\tSüd\r\n8\t7\t Tank \r\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    expected = {"Item 1": (1.5, 2), "007": (3, 4), "Süd": (5, 6), "Tank": (7, 8)}
    assert places(read(tmp_path, text)) == expected


def test_names_may_be_numbers_or_begin_with_a_hash(tmp_path):
    assert list(places(read(tmp_path, "id,x,y\n01,1,2\n1.10,3,4\n"))) == ["01", "1.10"]
    assert list(places(read(tmp_path, "name,x,y\n#3 tank,1,2\n#4,3,4\n"))) == ["#3 tank", "#4"]


def test_a_table_in_degrees_with_radii(tmp_path):
    latitude, longitude = degrees(10, 30)
    rows = f"Tank,{latitude},{longitude},10\nValve,{latitude},{longitude},\n"
    tank, valve = read(tmp_path, "name,lat,lon,radius (ft)\n" + rows)
    assert places([tank]) == {"Tank": (10, 30)}
    assert [item.footprint.bounds[2] - 10 for item in (tank, valve)] == pytest.approx([3.048, 1])


def collection(*geometries):
    features = [
        {"type": "Feature", "properties": {"Name": f"n{number}"}, "geometry": geometry}
        for number, geometry in enumerate(geometries)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def test_geojson_points_lines_and_polygons(tmp_path):
    ring = [degrees(*at)[::-1] for at in [(0, 0), (6, 0), (6, 4), (0, 4), (0, 0)]]
    text = collection(
        {"type": "Point", "coordinates": [*ring[2], 400]},
        {"type": "LineString", "coordinates": ring[:2]},
        {"type": "Polygon", "coordinates": [ring]},
    )
    items = read(tmp_path, text, "list.GeoJSON")
    assert places(items) == {"n0": (6, 4), "n1": (3, 0), "n2": (3, 2)}
    assert [item.footprint.area for item in items] == pytest.approx([3.1, 15.1, 24], abs=0.1)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "name,left,up\nTank,1,2\n", "it has name, left, up"),
        ("a.csv", "name,x,y\nTank,1,2\nValve,3,\nPump,4,5\n", "line 3 has no position"),
        ("a.csv", "name,x,y,radius\nTank,1,2,-1\n", "radius of 'Tank'"),
        ("a.csv", "name,lat,lon\nTank,8.6,47.39\n", "not within 20 km"),
        pytest.param("a.csv", "name,x,y\n" + "a,1,2\n" * (MAX_ITEMS + 1), "10,001", id="long"),
        ("a.json", "{", "not JSON"),
        ("a.json", "[]", "not a GeoJSON"),
        ("a.json", collection(), "0 items"),
        ("a.json", collection(None), "feature 1"),
        ("a.json", collection({"type": "Point", "coordinates": []}), "feature 1"),
        ("a.json", collection({"type": "Point", "coordinates": [2683000, 1248000]}), "WGS 84"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(tmp_path, text, name)


def test_degrees_need_an_origin(tmp_path):
    with pytest.raises(InputError, match="origin"):
        read(tmp_path, "name,lat,lon\nTank,47.39,8.6\n", origin=None)
