"""Choose gas, position and wind among recordings, and join them in one local frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timezone

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.errors import InputError
from gsl_ros.logs.recording import Recording
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.join import Paired, in_time_order, interpolate_pose, join
from gsl_ros.settings import Settings

ON_THE_GROUND_M = 3.0
"""An altitude whose lowest value is this near zero is a height above ground."""
MAX_HEIGHT_M = 500.0
MAX_FIX_SCATTER_M = 4.0
SLOWEST_TRACK_S = 30.0


def choose(recordings: Sequence[Recording], needs_wind: bool) -> dict[str, Recording]:
    """The recording that gives each of gas, position and wind."""
    recordings = _with_parts_joined(recordings)

    def rank(kind: str, recording: Recording) -> int:
        """A file that was added for one quantity wins; a weather station's own place loses."""
        if kind == "gas" or len(recording.rows) == 1:
            return 0
        return 1 if ("gas" in recording.rows) == (kind == "position") else 2

    chosen = {}
    for kind in ("gas", "position", "wind"):
        offers = sorted((r for r in recordings if kind in r.rows), key=lambda r: rank(kind, r))
        if len(offers) > 1 and rank(kind, offers[0]) == rank(kind, offers[1]):
            raise InputError(
                f"{offers[0].name} and {offers[1].name} both hold the {kind}; give one"
            )
        if offers:
            chosen[kind] = offers[0]
    needed = {"gas": "gas reading", "position": "position"} | (
        {"wind": "wind"} if needs_wind else {}
    )
    if lacking := [kind for kind in needed if kind not in chosen]:
        reasons = [
            f"no {needed[kind]} ({max((r.lacks[kind] for r in recordings), key=len)})"
            for kind in lacking
        ]
        found = [f"{r.name} has {r.contents}" for r in recordings]
        losses = [warning for r in recordings for warning in r.warnings]
        raise InputError(". ".join([f"there is {' and '.join(reasons)}", *found, *losses]))
    if len(set(map(id, chosen.values()))) > 1:
        for recording in chosen.values():
            if not recording.timed:
                raise InputError(
                    f"{recording.name} has no times to join it by; set --time-column. "
                    f"It has {recording.contents}"
                )
    for kind, recording in chosen.items():
        _check_overlap(chosen["gas"].rows["gas"], kind, recording.rows[kind])
    return chosen


def _check_overlap(gas: Array, kind: str, rows: Array) -> None:
    lasts = _period(rows) if kind == "wind" else 0.0  # a mean wind stands for its whole period
    if gas[:, 0].max() < rows[:, 0].min() or gas[:, 0].min() > rows[:, 0].max() + lasts:
        raise InputError(
            f"the gas ({span(gas)}) and the {kind} ({span(rows)}) have no overlap in time; if "
            "their clocks or zones differ, set --clock-offsets-s for tables, or --stamps arrival "
            "for a bag"
        )


def _with_parts_joined(recordings: Sequence[Recording]) -> list[Recording]:
    """Files with the same columns are parts of one log."""
    groups: dict[object, list[Recording]] = {}
    for part in recordings:
        key = part.contents, part.timed, *part.rows, *part.declared.values()
        groups.setdefault(key, []).append(part)
    return [
        replace(
            first,
            name=" + ".join(part.name for part in (first, *rest)),
            rows={k: np.concatenate([p.rows[k] for p in (first, *rest)]) for k in first.rows},
        )
        if rest
        else first
        for first, *rest in groups.values()
    ]


def merge(
    chosen: dict[str, Recording], settings: Settings, inputs: InputSettings, counts: Counter[str]
) -> tuple[Paired, tuple[float, float] | None]:
    """The paired readings, and the latitude and longitude of x = y = 0 if they are known."""
    rows = {kind: in_time_order(recording.rows[kind]) for kind, recording in chosen.items()}
    gas, poses, winds = rows["gas"], rows["position"], rows.get("wind", np.empty((0, 3)))
    track = chosen["position"]
    origin = _localise(poses, track, settings.origin)
    slow = {
        "max_pose_gap_s": max(inputs.max_pose_gap_s, min(3 * _period(poses), SLOWEST_TRACK_S)),
        "max_wind_age_s": max(inputs.max_wind_age_s, 3 * _period(winds)),
    }
    changes = {name: slow[name] for name in slow.keys() - inputs.model_fields_set}
    changes["ground_level_m"] = _ground_level(poses, track, settings, inputs)
    if (inputs.wind_on_vehicle or any(inputs.inlet_offset_m[:2])) and np.isnan(poses[:, 4]).all():
        raise InputError(
            f"{track.name} has no heading, which wind_frame or inlet_offset_m needs; "
            f"it has {track.contents}"
        )
    paired = join(gas, poses, winds, inputs.model_copy(update=changes), counts)
    if not len(paired.times):
        raise InputError(
            "no reading has a position near it in time; the track's gaps are over max_pose_gap_s"
        )
    shares = {"position": len(paired.times) / len(gas), "wind": np.isfinite(paired.winds).mean()}
    for kind in shares:
        if kind in chosen and shares[kind] < 0.9:
            chosen[kind].warnings.append(
                f"only {shares[kind]:.0%} of the readings ({span(gas)}) have a {kind} "
                f"({span(rows[kind])})"
            )
    # Counted from the start and rounded, so that the epoch and its float error change no result.
    paired.times[:] = np.round(paired.times - paired.times[0], 5) if track.timed else np.nan
    return paired, origin


def _period(rows: Array) -> float:
    steps = np.diff(np.unique(rows[:, 0]))
    return float(np.median(steps)) if len(steps) else 0.0


def span(rows: Array) -> str:
    """The first and last time of some rows, in words."""
    first, last = rows[:, 0].min(), rows[:, 0].max()
    if not 1e8 < first <= last < 1e10:
        return f"{first:.1f} to {last:.1f} s"
    moments = (datetime.fromtimestamp(time, timezone.utc) for time in (first, last))
    return " to ".join(f"{moment:%Y-%m-%d %H:%M:%S}" for moment in moments)


def _localise(
    poses: Array, track: Recording, origin: tuple[float, float] | None
) -> tuple[float, float] | None:
    """Turn latitude and longitude in `poses` into x and y, or find the origin from fixes."""
    if not track.geographic and (origin or track.fixes is None):
        return origin
    from gsl_ros.logs.geodesy import LocalFrame

    if track.geographic:
        known = poses[np.isfinite(poses[:, 1:3]).all(axis=1), 1:3]
        # The first fix, unless it is a stale one from another site.
        first = known[np.argmax((np.abs(known - np.median(known, axis=0)) < 0.05).all(axis=1))]
        frame = LocalFrame(*(origin or (first[0], (first[1] + 180) % 360 - 180)))
        poses[:, 1], poses[:, 2] = frame.to_local(poses[:, 1], poses[:, 2])
        return frame.origin
    assert track.fixes is not None
    fixes = in_time_order(track.fixes[np.isfinite(track.fixes[:, :3]).all(axis=1)])
    places = interpolate_pose(fixes[:, 0], poses, 2.0)[:, :2]
    pairs = np.column_stack([fixes[:, 1:3], places])[(np.abs(places) < 1e4).all(axis=1)]
    origins = [LocalFrame.through(*pair).origin for pair in pairs[:: len(pairs) // 15 + 1]]
    if not origins:
        return None
    latitude, longitude = np.median(origins, axis=0).tolist()
    scatter = np.hypot(*LocalFrame(latitude, longitude).to_local(*np.transpose(origins)))
    if np.median(scatter) > MAX_FIX_SCATTER_M:
        track.warnings.append(
            f"the fixes and the local positions in {track.name} disagree by "
            f"{np.median(scatter):.0f} m, so no latitude and longitude are given; check that x "
            "points east and y north"
        )
        return None
    return latitude, longitude


def _ground_level(
    poses: Array, track: Recording, settings: Settings, inputs: InputSettings
) -> float:
    """What z reads on the ground. A track without heights is given the `altitude` setting."""
    heights = poses[np.isfinite(poses[:, 3]), 3]
    if settings.idealised or not len(heights):
        if not settings.idealised and "altitude" not in settings.model_fields_set:
            raise InputError(
                f"{track.name} has no height; give a constant one with --altitude, or set "
                f"--z-column or --altitude-column. It has {track.contents}"
            )
        poses[:, 3] = settings.altitude
        return 0.0
    lowest, usual = np.percentile(heights, [0, 50])
    ground = inputs.ground_level_m
    unsettled = ground is None and track.absolute_altitude and abs(lowest) > ON_THE_GROUND_M
    if unsettled or not -ON_THE_GROUND_M < usual - (ground or 0.0) < MAX_HEIGHT_M:
        raise InputError(
            f"the altitudes in {track.name} run from {lowest:.1f} to {heights.max():.1f} m; set "
            "--ground-level-m to what they read on the ground (0 if they are above ground)"
        )
    return ground or 0.0
