import os
import resource
import signal
import time

import numpy as np
import pytest

from gsl_ros.errors import InputError
from gsl_ros.logs.journal import Journal, is_journal, read_journal
from gsl_ros.sensing.samples import SAMPLE
from gsl_ros.settings import Settings

SETTINGS = Settings.parse({"area": (0, 40, 0, 40), "gas": "CH4", "unit": "ppm", "model": "my.pt"})
FRAME = {"origin": [47.0, 8.0], "offset": [0.0, 0.0]}
VERSION_1 = bytes.fromhex(
    "67736c5f726f73206a6f75726e616c20310ac747534c480f000000bd6ad8277b22756e6974223a22672f6d33227d"
    "c747534c4611000000c04ce84a7b226f726967696e223a5b34372c385d7dc747534c5340000000a71a55ae000000"
    "0000000000000000000000f83f000000000000f03f00000000000000400000000000000840000000000000d03f00"
    "000000000010400000000000001440c747534c4500000000925ab4d4"
)


def samples(first, last):
    made = np.zeros(last - first, SAMPLE)
    made["number"] = made["time_s"] = made["concentration"] = np.arange(first, last)
    return made


def written(folder, count=10, ended=True, run="live-1"):
    journal = Journal.open(folder, run, SETTINGS)
    journal.note_frame(FRAME)
    for first in range(0, count, 2):
        journal.append(samples(first, first + 2))
    journal.close(ended)
    return journal.path


def test_it_holds_samples_settings_and_origin_but_never_a_models_path(tmp_path):
    contents = read_journal(written(tmp_path / "new" / "folder"))
    assert np.array_equal(contents.samples, samples(0, 10))
    assert (contents.settings["gas"], contents.origin, contents.warnings) == ("CH4", (47, 8), ())
    assert "model" not in contents.settings


def test_version_1_stays_readable(tmp_path):
    (path := tmp_path / "old").write_bytes(VERSION_1)
    contents = read_journal(path)
    assert contents.samples.tolist()[0][:2] == (0, 1.5)
    assert contents.samples["position"].tolist() == [[1, 2, 3]]
    assert contents.samples["concentration"].tolist() == [0.25]
    assert contents.samples["wind"].tolist() == [[4, 5]]
    assert (contents.settings["unit"], contents.origin, contents.ended) == ("g/m3", (47, 8), True)


@pytest.mark.parametrize("filling", [b"", bytes(4096)])
def test_a_cut_anywhere_loses_only_the_torn_record(tmp_path, filling):
    data = written(tmp_path, ended=False).read_bytes()
    record = 13 + 2 * SAMPLE.itemsize
    for cut in range(len(data) - 3 * record, len(data) - 32):
        (tmp_path / "cut").write_bytes(data[:cut] + filling)
        kept = read_journal(tmp_path / "cut").samples
        whole = 10 - 2 * -((cut - len(data)) // record)
        assert len(kept) in (whole, whole + 2 * bool(filling))  # zeros may complete a record
        assert np.array_equal(kept, samples(0, len(kept)))


def test_a_respawn_goes_on_after_a_torn_tail(tmp_path):
    path = written(tmp_path, ended=False)
    path.write_bytes(path.read_bytes()[:-20])
    journal = Journal.open(tmp_path, "live-1", SETTINGS)
    assert (journal.path, len(journal.previous), journal.frame) == (path, 8, FRAME)
    journal.append(samples(8, 12))
    journal.close()
    assert np.array_equal(read_journal(path).samples, samples(0, 12))
    assert "torn" in read_journal(path).warnings[0]


@pytest.mark.parametrize("why", ["ended", "another run", "long ago", "other settings", "in use"])
def test_an_old_journal_is_left_alone(tmp_path, why):
    path = written(
        tmp_path, ended=why == "ended", run="live-2" if why == "another run" else "live-1"
    )
    if why == "long ago":
        os.utime(path, (time.time() - 90,) * 2)
    holder = Journal.open(tmp_path, "live-1", SETTINGS) if why == "in use" else None
    before = path.read_bytes()
    settings = SETTINGS.model_copy(update={"seed": 1}) if why == "other settings" else SETTINGS
    journal = Journal.open(tmp_path, "live-1", settings)
    journal.append(samples(0, 2))
    journal.close()
    assert len(journal.previous) == 0
    assert path.read_bytes() == before
    if holder:
        holder.close()


def test_a_reset_begins_a_new_file_and_a_respawn_finds_that_one(tmp_path):
    first = Journal.open(tmp_path, "live-1", SETTINGS)
    first.append(samples(0, 4))
    second = first.next()
    second.append(samples(0, 1))
    second.close(ended=False)
    again = Journal.open(tmp_path, "live-1", SETTINGS)
    again.close()
    assert (again.path, len(again.previous)) == (second.path, 1)
    assert len(read_journal(first.path).samples) == 4


def test_a_resumed_search_is_a_copy_whose_offset_must_be_found_again(tmp_path):
    old = written(tmp_path)
    before = old.read_bytes()
    written(tmp_path, count=0, run="live-2")
    for resume in (old, "latest"):
        journal = Journal.open(tmp_path, "live-3", SETTINGS, resume)
        journal.close()
        assert np.array_equal(read_journal(journal.path).samples, samples(0, 10))
        assert journal.frame == {"origin": [47, 8], "offset": None}
    assert old.read_bytes() == before


def test_what_cannot_be_resumed_is_refused(tmp_path):
    with pytest.raises(InputError, match="no journal"):
        Journal.open(tmp_path, "live-1", SETTINGS, "latest")
    old = written(tmp_path)
    for change in ({"gas": "SO2"}, {"origin": (1.0, 2.0)}):
        with pytest.raises(InputError, match=f"its {next(iter(change))} is"):
            Journal.open(tmp_path, "live-1", SETTINGS.model_copy(update=change), old)
    for data, cause in ((b"time,x\n", "not a gsl_ros journal"), (b"gsl_ros journal 2\n", "newer")):
        old.write_bytes(data)
        with pytest.raises(InputError, match=cause):
            read_journal(old)
    assert not is_journal(tmp_path)


def test_a_disk_that_fills_is_reported_and_caught_up_with(tmp_path):
    journal = Journal.open(tmp_path, "live-1", SETTINGS)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (journal.path.stat().st_size + 100, limits[1]))
    try:
        journal.append(samples(0, 5))
        journal.append(samples(5, 9))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot write the journal" in journal.fault
    journal.append(samples(9, 10))
    assert not journal.fault
    journal.close()
    assert np.array_equal(read_journal(journal.path).samples, samples(0, 10))


def test_a_folder_that_cannot_be_made_is_a_fault_and_not_an_error(tmp_path):
    (tmp_path / "file").touch()
    journal = Journal.open(tmp_path / "file" / "journals", "live-1", SETTINGS)
    journal.append(samples(0, 1))
    journal.close()
    assert "Not a directory" in journal.fault
