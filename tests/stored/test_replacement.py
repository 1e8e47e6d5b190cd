import contextlib
import json
import os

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


class Killed(BaseException):
    pass


def write_dataset(folder, text):
    names = ["a.tfrecord", "notes.bin", "dataset_info.json", "features.json"]
    for name in names:
        (folder / name).write_text(text)
    metadata = {"files": ["notes.bin"], "splits": {"train": {"shards": ["a.tfrecord"]}}}
    (folder / "metadata.json").write_text(json.dumps(metadata))


def contents(folder):
    files = [file for file in folder.iterdir() if file.name != "metadata.json"]
    return [file.read_text() for file in files]


@contextlib.contextmanager
def on_a_bucket(patch, operations):
    """Lets so many objects be copied or deleted. After that, nothing is, as after a kill."""

    def counted(operation):
        def run(*arguments):
            if next(operations, None) is None:
                raise Killed
            return operation(*arguments)

        return run

    def rmtree(folder, missing_ok=False):
        for file in sorted(folder.iterdir()) if folder.exists() else ():
            file.unlink()
        if folder.exists():
            os.rmdir(folder)

    path_type = type(epath.Path("."))
    with patch.context() as context, contextlib.suppress(Killed):
        context.setattr(replacement, "is_remote", lambda _: True)
        context.setattr(path_type, "copy", counted(path_type.copy))
        context.setattr(
            path_type,
            "unlink",
            lambda file, **_: counted(os.remove)(file) if file.exists() else None,
        )
        context.setattr(path_type, "rmtree", rmtree)
        yield


@pytest.mark.parametrize("first_kill", range(26))
def test_on_a_bucket_one_whole_copy_outlives_any_two_kills(tmp_path, monkeypatch, first_kill):
    for second_kill in range(0, 21, 2):
        folder = epath.Path(tmp_path / f"{second_kill}/1.0.0")
        folder.mkdir(parents=True)
        write_dataset(folder, "old")
        with (
            on_a_bucket(monkeypatch, iter(range(first_kill))),
            replacement.exclusive(folder),
            replacement.replacing(folder) as draft,
        ):
            write_dataset(draft, "new")
        survivor = contents(replacement.current(folder))
        assert survivor in (["old"] * 4, ["new"] * 4)

        with on_a_bucket(monkeypatch, iter(range(second_kill))), replacement.exclusive(folder):
            pass
        assert contents(replacement.current(folder)) == survivor
        with replacement.exclusive(folder):
            assert contents(folder) == survivor
