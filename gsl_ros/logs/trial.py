"""A trial's readings and settings, from a bag, a journal or tables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gsl_ros.errors import InputError
from gsl_ros.logs.journal import is_journal, read_journal
from gsl_ros.logs.merge import choose, merge, span
from gsl_ros.logs.options import LogOptions
from gsl_ros.logs.recording import Recording
from gsl_ros.logs.storage import is_bag
from gsl_ros.logs.stored_settings import trusted_settings
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.join import Paired
from gsl_ros.sensing.samples import Samples
from gsl_ros.sensing.units import spell_gas, spell_unit
from gsl_ros.settings import Settings


@dataclass(frozen=True)
class Trial:
    settings: Settings
    """The user's, over those that the logs store or declare."""
    inputs: InputSettings
    readings: Paired
    """In `settings.unit`. Times are NaN throughout for a table that has none."""
    counts: Counter[str] = field(default_factory=Counter)
    """What was dropped on the way, by cause."""
    notes: tuple[str, ...] = ()
    """What was read from where."""
    warnings: tuple[str, ...] = ()
    """What was lost or assumed."""


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Make sure that an error names its file."""
    try:
        yield
    except InputError as error:
        raise error if str(path) in str(error) else InputError(f"{path}: {error}") from None


def read_trial(paths: Sequence[Path], values: Mapping[str, Any]) -> Trial:
    """Read and join the logs. `values` are the user's settings, of any groups."""
    options = LogOptions.pick(values)
    for path in paths:
        if not path.is_file() and not path.is_dir():
            raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("a log is given twice")
    if any(map(is_journal, paths)):
        if len(paths) > 1:
            raise InputError("a journal holds a whole search; give it alone")
        journal = read_journal(paths[0])
        stored = trusted_settings(journal.settings)
        return _from_samples(paths[0], journal.samples, stored, values, journal.warnings)

    bags = [path for path in paths if is_bag(path)]
    tables = [path for path in paths if path not in bags]
    recordings = []
    if bags:
        from gsl_ros.logs.bag_recording import read_bag
        from gsl_ros.logs.bags import Bag
        from gsl_ros.logs.recorded_search import recorded_search

        with _reading(bags[0]):
            bag = Bag(*bags)
            anew = (*InputSettings.model_fields, "sensor_delay_s")
            if not tables and not any(_changes(name, bag.settings, values) for name in anew):
                samples, stored, counts, warnings = recorded_search(bag)
                if len(samples):
                    trial = _from_samples(bags[0], samples, stored, values, warnings)
                    return replace(trial, counts=counts)
            values = bag.settings | dict(values)
            unit = spell_unit(str(values["unit"])) if values.get("unit") else None
            definitions = [Path(name) for name in options.msg_files]
            inputs = InputSettings.pick(values)
            recordings.append(read_bag(bag, bags[0].resolve().name, unit, inputs, definitions))
    if tables:
        recordings += _read_tables(tables, values, options, alone=len(paths) == 1)
    return _from_recordings(recordings, values)


def _changes(name: str, stored: Mapping[str, Any], values: Mapping[str, Any]) -> bool:
    """Whether the user's value of a setting differs from the stored one."""
    if name not in values:
        return False
    group = InputSettings if name in InputSettings.model_fields else Settings
    then = group.parse({name: stored[name]} if name in stored else {})
    return bool(getattr(group.parse({name: values[name]}), name) != getattr(then, name))


def _read_tables(
    paths: Sequence[Path], values: Mapping[str, Any], options: LogOptions, alone: bool
) -> list[Recording]:
    from gsl_ros.logs.table_recording import TableReader, asked_columns

    offsets = options.clock_offsets_s or (0.0,) * len(paths)
    if len(offsets) != len(paths):
        raise InputError(f"clock_offsets_s needs one value for each of the {len(paths)} tables")
    gas = spell_gas(str(values["gas"])) if values.get("gas") else None
    inputs, readers, recordings = InputSettings.pick(values), [], []
    for path in paths:
        with _reading(path):
            readers.append(TableReader(path, gas, inputs, options))
    for role, names in asked_columns(options).items():
        if not any(role in reader.named for reader in readers):
            found = ". ".join(
                f"{path.name} has {r.contents}" for path, r in zip(paths, readers, strict=True)
            )
            raise InputError(f"there is no column '{names[0]}'. {found}")
    for path, reader, offset in zip(paths, readers, offsets, strict=True):
        with _reading(path):
            recordings.append(reader.read(alone, offset))
    return recordings


def _from_recordings(recordings: list[Recording], values: Mapping[str, Any]) -> Trial:
    given = Settings.pick({name: values[name] for name in values if name != "unit"})
    chosen = choose(recordings, needs_wind=given.wind is None and not given.idealised)
    declared = chosen["gas"].declared
    settings, inputs = Settings.pick(declared | dict(values)), InputSettings.pick(values)
    for name, value in declared.items():
        if getattr(settings, name) != value:
            raise InputError(
                f"{chosen['gas'].name} gives the {name} of {chosen['gas'].sources['gas']} as "
                f"{value}, but {name} is set to {getattr(settings, name)}"
            )
    settings.unit_in_g_m3()
    counts = sum((recording.counts for recording in recordings), Counter[str]())
    readings, origin = merge(chosen, settings, inputs, counts)
    notes = [f"{kind}: {r.sources[kind]} in {r.name}" for kind, r in chosen.items()]
    if chosen["gas"].timed:
        notes[0] += f", from {span(chosen['gas'].rows['gas'])}"
    warnings = [warning for recording in recordings for warning in recording.warnings]
    used = {name for recording in chosen.values() for name in recording.name.split(" + ")}
    warnings += [
        f"nothing was used from {r.name}, which has {r.contents}"
        for r in recordings
        if r.name not in used
    ]
    if origin and not settings.origin:
        settings = Settings.parse(settings.given() | {"origin": origin})
        notes.append(f"x and y are east and north of {origin[0]:.7f}, {origin[1]:.7f}")
    return Trial(settings, inputs, readings, counts, tuple(notes), tuple(warnings))


def _from_samples(
    path: Path,
    samples: Samples,
    stored: Mapping[str, Any],
    values: Mapping[str, Any],
    warnings: Sequence[str],
) -> Trial:
    """Samples that a search has already paired, back in the sensor's unit."""
    if not len(samples):
        raise InputError(f"{path} holds no samples")
    merged = {**stored, **values, "sensor_delay_s": 0.0}  # the samples already allow for it
    if _changes("sensor_delay_s", stored, values):
        raise InputError(f"the samples in {path} are already paired; sensor_delay_s cannot change")
    if not stored.get("unit"):  # the sensor's messages declared it
        stored = {"unit": "g/m3"}
        merged |= {"unit": "g/m3", "saturation": None}
    concentrations = samples["concentration"] / Settings.pick(stored).unit_in_g_m3()
    readings = Paired(samples["time_s"], samples["position"], concentrations, samples["wind"])
    notes = (
        f"the {len(samples):,} samples of the search in {path.resolve().name}, as it paired them",
    )
    return Trial(
        Settings.pick(merged), InputSettings(), readings, Counter(), notes, tuple(warnings)
    )
