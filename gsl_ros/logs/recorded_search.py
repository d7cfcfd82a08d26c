"""The search in a bag that gsl_ros recorded: the very samples that it used.

They hold what the raw topics do not: the ground level found at take-off, the moments at which
the vehicle was searching, and the flights that a resumed search went on from.
"""

import json
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from gsl_ros.logs.bags import Bag
from gsl_ros.sensing.samples import SAMPLE, Samples

SAMPLES_TOPIC = "/gsl/samples"
REPORT_TOPIC = "/gsl/state/sensor_ingest"


class RecordedSearch(NamedTuple):
    samples: Samples
    """Empty for a bag that gsl_ros did not record."""
    settings: dict[str, Any]
    counts: Counter[str]
    warnings: list[str]


def recorded_search(bag: Bag) -> RecordedSearch:
    """The longest search in the bag."""
    topics = bag.topics.keys() & {SAMPLES_TOPIC, REPORT_TOPIC} if bag.settings else set()
    decoders = {topic: bag.decoder(topic) for topic in topics}
    searches, reports, latest = [bytearray()], [b""], -1
    for topic, _, data in bag.messages(topics):
        if topic == REPORT_TOPIC:
            reports[-1] = data
            continue
        samples = _samples(decoders[topic](data))
        # After a respawn the same samples come again; after a reset, others do.
        begins = len(samples) and samples["number"][0] == 0 and latest >= 0
        if begins and not searches[-1].startswith(samples[:1].tobytes()):
            searches.append(bytearray())
            reports.append(reports[-1])
            latest = -1
        if len(samples := samples[samples["number"] > latest]):
            searches[-1] += samples.tobytes()
            latest = int(samples["number"][-1])

    search, report = max(zip(searches, reports, strict=True), key=lambda pair: len(pair[0]))
    found = RecordedSearch(np.frombuffer(search, SAMPLE), dict(bag.settings), Counter(), bag.losses)
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        values = {pair.key: pair.value for pair in decoders[REPORT_TOPIC](report).status[0].values}
        found.settings.update(
            {"origin": origin} if (origin := json.loads(values["origin"])) else {}
        )
        counts = json.loads(values["counts"])
        found.counts.update({cause: int(counts[cause]) for cause in counts if "dropped" in cause})
    if len(searches) > 1:
        found.warnings.append(f"the bag holds {len(searches)} searches; only the longest was used")
    if search and (absent := found.samples["number"][-1] + 1 - len(found.samples)):
        found.warnings.append(f"{absent:,} samples of the search are not in the bag")
    return found


def _samples(cloud: Any) -> Samples:
    """The samples in a point cloud whose fields are float64, and named as theirs are."""
    try:
        offsets = {field.name: field.offset for field in cloud.fields}
        names = list(SAMPLE.names or ())
        layout: Any = {
            "names": names,
            "formats": [("<f8", SAMPLE[name].shape) for name in names],
            "offsets": [offsets[name] for name in names],
            "itemsize": cloud.point_step,
        }
        return np.frombuffer(cloud.data, np.dtype(layout)).astype(SAMPLE)
    except (AttributeError, KeyError, ValueError):
        return np.empty(0, SAMPLE)
