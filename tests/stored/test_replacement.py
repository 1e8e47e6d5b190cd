import pytest
from etils import epath

from mt3_events.stored import replacement
from tests.support.building import python

# Replaces the folder, and is killed at the given rename or, for 0, while it writes.
KILLED = """
import os, signal, sys
import importlib.util
spec = importlib.util.spec_from_file_location("replacement", sys.argv[1])
replacement = importlib.util.module_from_spec(spec)
spec.loader.exec_module(replacement)
folder, left = replacement.epath.Path(sys.argv[2]), int(sys.argv[3])

def tick():
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and written and tick())
written = False
with replacement.exclusive(folder), replacement.replacing(folder) as draft:
    tick()
    (draft / "data").write_text("new")
    written = True
"""


@pytest.mark.parametrize(("point", "left"), [(0, "old"), (1, "old"), (2, "old"), (3, "new")])
def test_a_kill_leaves_whole_data(tmp_path, point, left):
    folder = epath.Path(tmp_path / "1.0.0")
    folder.mkdir()
    (folder / "data").write_text("old")
    assert python("-c", KILLED, replacement.__file__, folder, point).returncode == -9
    assert (replacement.current(folder) / "data").read_text() == left
    with replacement.exclusive(folder):
        assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["1.0.0"]
        assert (folder / "data").read_text() == left
