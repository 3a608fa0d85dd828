import os
import time

import pytest

from mailbox_vault.core.file_stamp import SETTLING_NS, file_stamp, settled_before
from tests.support import posix_only, put


def test_reading_a_file_leaves_its_stamp_as_it_was(tmp_path):
    file = put(tmp_path / "file", "text")
    before = file_stamp(str(file))
    file.read_text()
    assert file_stamp(str(file)) == before
    assert file_stamp(str(file)) in {before}


@posix_only("the time of a file's last change, which no program can set")
def test_an_edit_shows_even_if_it_keeps_the_size_and_the_time_of_writing(tmp_path):
    file = put(tmp_path / "file", "old")
    before = file_stamp(str(file))
    file.write_text("new")
    while file.stat().st_ctime_ns == before.changed_ns:  # wait for the clock's next tick
        file.write_text("new")
    os.utime(file, ns=(before.modified_ns, before.modified_ns))
    after = file_stamp(str(file))
    assert (after.size, after.modified_ns) == (before.size, before.modified_ns)
    assert after != before


@pytest.mark.parametrize("name", ["missing", "file/below", "nul\0"])
def test_what_cannot_be_reached_has_no_stamp(tmp_path, name):
    put(tmp_path / "file", "text")
    assert file_stamp(str(tmp_path / name)) is None


def test_a_file_settles_one_tick_after_it_changed(tmp_path, monkeypatch):
    changed = file_stamp(str(put(tmp_path / "file", "text"))).changed_ns
    monkeypatch.setattr(time, "time_ns", lambda: changed + SETTLING_NS - 1)
    assert changed > settled_before()
    monkeypatch.setattr(time, "time_ns", lambda: changed + SETTLING_NS + 1)
    assert changed < settled_before()
