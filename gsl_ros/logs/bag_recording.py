"""Gas, position and wind out of a bag's topics."""

from array import array
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.errors import InputError
from gsl_ros.logs.bags import Bag
from gsl_ros.logs.recording import Recording
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.messages import MessageReader, seconds
from gsl_ros.sensing.pairing import REWIND_S, StampClock
from gsl_ros.sensing.samples import MAX_SAMPLES

_WIDTHS = {"gas": 2, "pose": 5, "wind": 3, "fix": 4}
_TYPES = {
    "gas": ("GasSensor", "gas_sensor"),
    "pose": ("PoseStamped", "Odometry", "PoseWithCovarianceStamped"),
    "wind": ("Anemometer", "anemometer"),
    "fix": ("NavSatFix",),
}
_COMMANDS = ("setpoint", "goal", "waypoint", "target", "initial", "/gsl/")


def _topic(bag: Bag, kind: str, inputs: InputSettings) -> str | None:
    """The topic of that name in any namespace, or else the only one of a type that settles it."""
    setting = f"{kind}_topic"
    name = getattr(inputs, setting).strip("/")
    exact = [topic for topic in bag.topics if topic.strip("/") == name]
    found = exact or [topic for topic in bag.topics if topic.endswith(f"/{name}")]
    if not found and name != kind and name != bag.settings.get(setting, "").strip("/"):
        raise InputError(f"there is no topic '{name}'; it has {_contents(bag)}")
    found = found or [t.name for t in bag.topics.values() if t.type.endswith(_TYPES[kind])]
    if not exact:
        found = [topic for topic in found if not any(word in topic for word in _COMMANDS)]
    if len(found) > 1 and kind != "fix":
        raise InputError(f"{' and '.join(found)} could each be the {kind}; set --{kind}-topic")
    return found[0] if len(found) == 1 else None


def _contents(bag: Bag) -> str:
    listed = [f"{topic.name} ({topic.type})" for topic in bag.topics.values()]
    return f"topics {', '.join(listed[:60])}" if listed else "no topics"


def read_bag(
    bag: Bag, name: str, unit: str | None, inputs: InputSettings, definitions: Collection[Path]
) -> Recording:
    """Decode the input topics, and no others."""
    recording = Recording(name, _contents(bag))
    topics = {kind: topic for kind in _WIDTHS if (topic := _topic(bag, kind, inputs))}
    reader = MessageReader(inputs, unit)
    values = {kind: array("d") for kind in topics}
    arrivals = {kind: array("d") for kind in topics}
    handlers = {
        topic: (
            bag.decoder(topic, definitions),
            [
                (getattr(reader, kind), values[kind], arrivals[kind])
                for kind in topics
                if topics[kind] == topic
            ],
        )
        for topic in topics.values()
    }
    for topic, time_ns, data in bag.messages(handlers):
        decode, uses = handlers[topic]
        if (message := decode(data)) is None:
            recording.counts["damaged message, dropped"] += 1
            continue
        arrival_s = seconds(time_ns)
        for extract, numbers, arrived in uses:
            numbers.extend(extract(message, arrival_s))
            arrived.append(arrival_s)
            if len(arrived) > MAX_SAMPLES:
                raise InputError(f"{topic} is over the limit of {MAX_SAMPLES:,} messages")

    found: dict[str, Array] = {
        k: np.frombuffer(v).reshape(-1, _WIDTHS[k]) for k, v in values.items() if v
    }
    _share_a_clock(found, {kind: np.frombuffer(arrivals[kind]) for kind in found}, recording)
    _keep_one_pass(found, {kind: np.frombuffer(arrivals[kind]) for kind in found}, recording)
    for kind in found.keys() - {"gas"}:
        whole = np.isfinite(found[kind][:, : 4 if kind == "pose" else 3]).all(axis=1)
        recording.counts += Counter({f"{kind} not a number, dropped": int(np.sum(~whole))})
        found[kind] = found[kind][whole]
    found = {kind: rows for kind, rows in found.items() if len(rows)}
    if "pose" in found:
        recording.fixes = found.pop("fix", None)
    elif "fix" in found:
        found["fix"] = np.pad(found["fix"], ((0, 0), (0, 1)), constant_values=np.nan)
        recording.geographic = recording.absolute_altitude = True
    for kind, rows in found.items():
        part = "position" if kind in ("pose", "fix") else kind
        recording.rows[part], recording.sources[part] = rows, topics[kind]
    recording.lacks = {
        "gas": "set --gas-topic",
        "position": "set --pose-topic or --fix-topic",
        "wind": "set --wind-topic, add a wind file, or give the mean with --wind",
    }
    recording.declared = {"unit": reader.unit} if reader.unit and "gas" in found else {}
    recording.warnings += bag.losses
    return recording


def _share_a_clock(found: dict[str, Array], arrivals: dict[str, Array], into: Recording) -> None:
    """Move messages without stamps from the recorder's clock to the poses', if the two differ."""
    place = "pose" if "pose" in found else "fix"
    if place not in found:
        return
    skew = float(np.median(found[place][:, 0] - arrivals[place]))
    for kind, rows in found.items():
        unstamped = rows[:, 0] == arrivals[kind]
        if abs(skew) > 1 and unstamped.any():
            rows[unstamped, 0] += skew
            into.warnings.append(
                f"{kind} messages without stamps were moved by {skew:.1f} s, from the recorder's "
                "clock to that of the position"
            )


def _keep_one_pass(found: dict[str, Array], arrivals: dict[str, Array], into: Recording) -> None:
    """Where the clock rewinds, as in a recording of a looping bag, keep the longest pass."""
    passes = {kind: _passes(rows[:, 0]) for kind, rows in found.items()}
    lead = passes.get("gas", [])
    if len(lead) < 2 and all(len(parts) == 1 for parts in passes.values()):
        return
    if len(lead) < 2:
        rewound = next(kind for kind in passes if len(passes[kind]) > 1)
        raise InputError(f"the stamps of the {rewound} run backwards; try --stamps arrival")
    best = max(range(len(lead)), key=lambda number: lead[number].stop - lead[number].start)
    span = arrivals["gas"][lead[best]]
    into.counts["the clock rewound, dropped"] = len(found["gas"]) - len(span)
    into.warnings.append(f"the clock rewinds; only the longest of {len(lead)} passes was used")
    for kind, parts in passes.items():
        if len(parts) == len(lead):
            found[kind] = found[kind][parts[best]]
        else:
            during = (arrivals[kind] >= span.min()) & (arrivals[kind] <= span.max())
            found[kind] = found[kind][during]


def _passes(stamps: Array) -> list[slice]:
    starts, clock = [0], StampClock()
    if np.any(stamps < np.maximum.accumulate(stamps) - REWIND_S):
        for index, stamp in enumerate(stamps.tolist()):
            if clock.rewinds(stamp):
                recent = stamps[index - 4 : index + 1] < clock.now - REWIND_S
                starts.append(index - 4 + int(recent.argmax()))
                clock = StampClock()
    return [slice(*ends) for ends in zip(starts, [*starts[1:], len(stamps)], strict=True)]
