"""Random fences and keep-outs, and a judge of paths that does not use the Fence under test."""

import numpy as np
import shapely

from gsl_ros.settings import Settings


def star(rng, centre, smallest, largest):
    count = rng.integers(4, 12)
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(0, 0.9, count)) / count
    radii = rng.uniform(smallest, largest, (count, 1))
    return (centre + radii * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()


def random_site(rng, **values):
    site = {
        "area": (0, 40, 0, 40),
        "altitude": 2,
        "unit": "mg/m3",
        "fence": star(rng, (20, 20), 12, 24),
        "keep_out": [star(rng, rng.uniform(5, 35, 2), 1, 5) for _ in range(rng.integers(0, 5))],
        "keep_out_margin_m": rng.choice([0, 0.5, 2]),
    }
    return Settings.parse(site | values)


def assert_legal(site, path, points=100, tolerance=1e-4):
    """No point of a leg is outside the fence or in a margin, or further so than the leg's start."""
    outline, *keep_outs = (
        shapely.Polygon(np.reshape(numbers, (-1, 2))) for numbers in (site.fence, *site.keep_out)
    )
    path = np.asarray(path)[:, :2]
    legs = shapely.points(np.linspace(path[:-1], path[1:], points))  # [point, leg]
    outside, room = shapely.distance(outline, legs), np.full(legs.shape, np.inf)
    for keep_out in keep_outs:
        sign = np.where(shapely.contains(keep_out, legs), -1, 1)
        room = np.minimum(room, sign * shapely.distance(keep_out.exterior, legs))
    margin = site.keep_out_margin_m
    off_keep_outs = room[0] >= 0
    assert (room >= np.minimum(room[0], margin) - tolerance)[:, off_keep_outs].all()
    assert (outside <= outside[0] + tolerance).all()
