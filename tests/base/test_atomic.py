import resource
import signal

import pytest

import mt3_events as me
from mt3_events.base import atomic


def test_a_write_that_fails_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    atomic.write_text(tmp_path / "a.txt", "old")
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(me.InputError, match=r"a\.txt: cannot be written: File too large"):
            atomic.write_text(tmp_path / "a.txt", "new" * 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}
