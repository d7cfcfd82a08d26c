"""The preflight check's judgement of the vehicle's place, its battery, the model and the disk."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import shapely

from gsl_ros.errors import InputError
from gsl_ros.flight.preflight import Finding, Heard
from gsl_ros.flight.settings import FlightSettings
from gsl_ros.flight.site_frame import SiteFrame
from gsl_ros.planning.fence import STRAY_M, Fence
from gsl_ros.settings import Settings

SPARE_BYTES = 100e6
JOURNAL_BYTES_S = 8e3  # at 100 readings a second
UNLIKELY_HEIGHT_M = 3.0


def judge_place(
    vehicle: str, settings: Settings, frame: SiteFrame, heard: Mapping[str, Heard]
) -> Iterator[Finding]:
    """`frame` has seen the poses and fixes in `heard`."""
    fix = heard["fix"]
    get_fix = f"wait for a fix on {fix.topic}, stamped like the pose, or set fix_topic"
    if not heard["pose"].rows:
        return
    if (offset := frame.offset) is None:
        fault, _, remedy = frame.fault.partition("; ")
        remedy = remedy or (get_fix if "fix" in fault else "connect MAVROS to the autopilot")
        yield Finding("FAIL", "frame", fault, remedy)
        return
    if frame.origin is not None:
        yield Finding("ok", "frame", "x = y = 0 is at {:.7f}, {:.7f}".format(*frame.origin))
    elif settings.fence_coordinates == "latlon":
        yield Finding("FAIL", "frame", "a fence in degrees needs a fix or an origin", get_fix)
        return
    else:
        text = "no fix: no latitude in reports, and no resuming from a new local origin"
        yield Finding("warn", "frame", text, get_fix)
    place = np.array(heard["pose"].rows[-1][1:4]) - offset
    if vehicle == "advisory" and not -0.5 <= place[2] <= UNLIKELY_HEIGHT_M:
        text = f"the pose puts the vehicle {place[2]:.1f} m above the ground"
        yield Finding("warn", "height", text, "if it is on the ground, set ground_level_m")
    yield from _judge_fence(settings.model_copy(update={"origin": frame.origin}), place)


def _judge_fence(settings: Settings, place: np.ndarray) -> Iterator[Finding]:
    try:
        fence = Fence(settings)
    except InputError as error:
        fault, _, fix = str(error).partition("; ")
        yield Finding("FAIL", "fence", fault, fix or "correct fence and keep_out")
        return
    text, outside_m = (
        f"the vehicle is at x {place[0]:.1f}, y {place[1]:.1f} m",
        fence.distance(place),
    )
    if outside_m:
        text += f", {outside_m:.1f} m outside the fence or into a keep-out's margin"
        fix = "move it inside, or correct area, fence, keep_out or origin"
        yield Finding("FAIL" if outside_m > STRAY_M else "warn", "fence", text, fix)
    else:
        yield Finding("ok", "fence", f"{text}, inside the fence")
    reachable = min(shapely.get_parts(fence.region), key=shapely.Point(place[:2]).distance)
    if (share := reachable.area / fence.region.area) < 0.9:
        text = f"keep-outs cut the vehicle off from {1 - share:.0%} of the fenced ground"
        yield Finding("warn", "fence", text, "leave a gap, or start on the other side")


def judge_battery(flight: FlightSettings, topic: str, charges: list[float]) -> Finding:
    if not (known := [charge for charge in charges if charge >= 0]):
        text = f"no charge level on {topic}, so a low battery will not hold the vehicle"
        return Finding("warn", "battery", text, "set up the vehicle's battery monitor")
    if min(known) < flight.min_battery:
        text = f"{min(known):.0%} is below min_battery"
        return Finding("FAIL", "battery", text, "charge or swap the battery")
    return Finding("ok", "battery", f"{min(known):.0%}")


def judge_model(settings: Settings) -> Finding:
    from gsl_ros.dispersion.loading import load_model

    fix = "remove model from the settings to use the shipped one, or reinstall gsl_ros"
    try:
        info = load_model(settings).info
    except (InputError, OSError, ImportError) as error:
        return Finding("FAIL", "model", str(error), fix)
    if info.idealised_area is not None:
        return Finding("FAIL", "model", f"{info.name} is a textbook problem, not real air", fix)
    return Finding("ok", "model", f"{info.name} {info.digest[:12]}".strip())


def judge_disk(settings: Settings, flight: FlightSettings) -> Finding:
    if not flight.journal:
        return Finding("warn", "disk", "no journal: a crash loses the search", "set journal: true")
    folder = Path(flight.journal_dir).expanduser().absolute()
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return Finding("FAIL", "disk", f"cannot write in {folder}", "set journal_dir")
    free, needed = (
        shutil.disk_usage(nearest).free,
        SPARE_BYTES + JOURNAL_BYTES_S * settings.max_time_s,
    )
    text = f"{free / 1e6:,.0f} MB free for {folder}"
    if free < needed:
        return Finding("FAIL", "disk", text, f"free {needed / 1e6:.0f} MB, or set journal_dir")
    return Finding("ok", "disk", text)
