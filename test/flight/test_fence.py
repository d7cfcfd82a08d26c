import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from random_sites import assert_legal, random_site

from gsl_ros.errors import InputError
from gsl_ros.planning.fence import Fence
from gsl_ros.settings import Settings

AREA = (0, 40, 0, 40)
TANK = "15 10, 25 10, 25 30, 15 30"


def fence_of(**values):
    return Fence(Settings.parse({"area": AREA} | values))


def length(route):
    return np.linalg.norm(np.diff(route, axis=0), axis=1).sum()


@pytest.mark.parametrize("values", [{}, {"keep_out": [TANK]}, {"fence": "0 0, 40 0, 0 40"}])
def test_the_edge_is_inside(values):
    fence = fence_of(**values)
    assert fence.bounds == AREA
    assert fence.contains([(0, 0), (40, 0), (-0.01, 5), (np.nan, 1)]).tolist() == [1, 1, 0, 0]
    assert fence.allows((0, 0), [(4, 0), (0, 4), (0, 0), (-4, 0)]).tolist() == [1, 1, 1, 0]
    assert not fence.allows((np.nan, 0), (4, 0)).any()
    assert fence.allows((0, 0), np.empty((0, 2))).shape == (0,)


def test_a_leg_may_not_cut_a_corner_or_a_margin():
    assert not fence_of(fence="0 0, 40 0, 40 10, 10 10, 10 40, 0 40").allows((30, 5), (5, 30))[0]
    starts, ends = [(5, 20), (5, 8.1), (5, 7.9)], [(35, 20), (35, 8.1), (35, 7.9)]
    assert fence_of(keep_out=[TANK]).allows(starts, ends).tolist() == [False, False, True]


def test_a_route_is_taut():
    route = fence_of(keep_out=[TANK], keep_out_margin_m=0).route((5, 15), (35, 15))
    assert length(route) == pytest.approx(10 + 2 * np.hypot(10, 5), abs=0.01)


def test_a_route_ends_as_near_the_goal_as_it_can():
    assert fence_of(keep_out=[TANK]).route((5, 5), (24, 20))[-1] == pytest.approx((27, 20))
    wall = fence_of(keep_out=[(18, 22, -5, 45)])
    assert wall.route((5, 5), (35, 20))[-1] == pytest.approx((16, 20))


def test_a_stray_vehicle_may_come_back_but_not_go_deeper():
    fence = fence_of(keep_out=[TANK])
    assert fence.allows((13.5, 20), [(10, 20), (13, 24), (30, 20)]).tolist() == [True, True, False]
    assert fence.route((-0.2, 5), (5, 5)).tolist() == [[-0.2, 5], [5, 5]]
    assert fence.route((-9, 5), (5, 9)) == pytest.approx(np.array([[-9, 5], [0, 5], [5, 9]]))
    assert fence.step((-0.2, 0), (0, 40), 4) == pytest.approx((0, 4), abs=0.01)


def test_the_way_back_never_crosses_a_keep_out_beyond_the_fence():
    fence = fence_of(keep_out=[(-12, -8, 0, 40)])
    assert len(fence.route((-20, 20), (20, 20))) == 1


def test_finely_drawn_keep_outs_keep_their_whole_margin_and_jagged_ones_are_refused():
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    centres = [(10, 10), (30, 10), (20, 30)]
    fence = fence_of(keep_out=[4 * ring + centre for centre in centres])
    assert shapely.get_num_coordinates(fence.region) < 500
    assert not fence.contains(5.999 * ring + centres[0]).any()
    assert fence.contains(6.2 * ring + centres[0]).all()
    jagged = ring * (2 + 2 * (np.arange(400) % 2))[:, None]
    with pytest.raises(InputError, match="more simply"):
        fence_of(keep_out=[jagged + centre for centre in centres])


def test_latitude_and_longitude():
    fence = fence_of(
        fence_coordinates="latlon",
        origin=(60, 10),
        fence="60 10, 60 10.001, 60.001 10.001, 60.001 10",
        keep_out=[(60.0004, 60.0006, 10.0004, 10.0006)],
    )
    assert fence.bounds == pytest.approx((0, 55.8, 0, 111.4), abs=0.1)
    assert fence.contains([(28, 56), (10, 56)]).tolist() == [False, True]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"fence": "0 0, 9 9, 9 0, 0 9"}, "fence crosses"),
        ({"fence": "0 0, 9 9, 9"}, "fence has 5 numbers"),
        ({"fence": (9, 0, 0, 9)}, "empty box"),
        ({"keep_out": [TANK, "0 0, 1 1, 2 2"]}, "keep_out 2 encloses no area"),
        ({"keep_out": ["47 8, 47.001 8, 47 8.001"]}, "fence_coordinates: latlon"),
        ({"keep_out": [(1, 39, 1, 39)]}, "nowhere to fly"),
        ({"fence_coordinates": "latlon", "keep_out": [TANK]}, "needs origin"),
        (
            {"fence_coordinates": "latlon", "origin": (47, 8), "keep_out": [(8, 8.1, 47, 47.1)]},
            "latitude, then longitude",
        ),
        ({"area": None}, "needs an area"),
    ],
)
def test_bad_polygons_are_refused_by_name(values, cause):
    with pytest.raises(InputError, match=cause):
        fence_of(**values)


@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_routes_and_allowed_legs_are_legal_on_random_sites(seed):
    rng = np.random.default_rng(seed)
    site = random_site(rng)
    fence = Fence(site)
    starts, ends = rng.uniform(-3, 43, (2, 40, 2))
    allowed = fence.allows(starts, ends)
    for leg in zip(starts[allowed], ends[allowed], strict=True):
        assert_legal(site, leg)
    for start, goal in zip(fence.nearest(starts[:5]), ends[:5], strict=True):
        route = fence.route(start, goal)
        assert_legal(site, route)
        assert fence.allows(route[:-1], route[1:]).all()
        part = min(shapely.get_parts(fence.region), key=shapely.Point(start).distance)
        assert np.linalg.norm(route[-1] - goal) <= part.distance(shapely.Point(goal)) + 1e-6
