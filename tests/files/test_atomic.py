import pytest

import mt3_events as me
from mt3_events.files import atomic
from tests.support.disks import full_disk


def test_a_write_that_fails_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    atomic.write_text(tmp_path / "a.txt", "old")
    message = r"a\.txt: cannot be written: File too large"
    with full_disk(100), pytest.raises(me.InputError, match=message):
        atomic.write_text(tmp_path / "a.txt", "new" * 100)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}
