"""Each fault ends in the right dataset or a clear error, and harms no earlier data or source."""

import concurrent.futures
import multiprocessing
import os
import resource
import signal
import sys

import pytest

import mt3_events as me
from mt3_events import sampling
from mt3_events.stored.built import BuiltDataset
from tests.support import building

# Children fork from a server that has imported TensorFlow but never run it.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["mt3_events.datasets"])


@pytest.fixture
def root(tmp_path):
    """A corpus that was built with two pieces, and now has a third."""
    for seed, name in enumerate(["test/a", "train/b", "train/c"]):
        if seed == 2:
            building.build(tmp_path / "in", tmp_path)
        building.piece(tmp_path / "in", name, seed)
    before = {path: path.read_bytes() for path in tmp_path.glob("in/*/*")}
    yield tmp_path / "in"
    assert {path: path.read_bytes() for path in tmp_path.glob("in/*/*")} == before


def training_pieces(root):
    segments = sampling.Segments("mine", root.parent)
    assert len(segments.lengths) == len(segments)
    return {segment["piece_id"] for segment in segments}


def assert_the_next_build_is_right(root):
    folder = building.build(root, root.parent).folder
    assert training_pieces(root) == {"train/b", "train/c"}
    assert [path.name for path in folder.parent.iterdir() if path.is_dir()] == ["1.0.0"]


def killed_build(root, point):
    def hook(event, arguments):
        if event in ("open", "os.rename") and point in str(arguments[0]):
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)
    building.build(root, root.parent)


@pytest.mark.parametrize("point", ["c.mid", "notes.bin", "pieces.json", "dataset_info.json"])
def test_a_killed_build(root, point):
    point = point if point.endswith(".mid") else f"incomplete.1.0.0/{point}"
    (child := PROCESSES.Process(target=killed_build, args=(root, point))).start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    assert training_pieces(root) == {"train/b"}
    assert_the_next_build_is_right(root)


def cramped_build(root):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    building.build(root, root.parent)


def test_a_disk_that_takes_no_more(root):
    with concurrent.futures.ProcessPoolExecutor(1, PROCESSES) as pool:
        error = pool.submit(cramped_build, root).exception()
    assert isinstance(error, me.InputError)
    assert str(error).startswith(f"Cannot write {root.parent}")
    assert training_pieces(root) == {"train/b"}
    assert_the_next_build_is_right(root)


def test_two_builds_at_once(root):
    with concurrent.futures.ProcessPoolExecutor(2, PROCESSES) as pool:
        first, second = pool.map(building.build, [root] * 2, [root.parent] * 2)
    assert first == second == BuiltDataset.find("mine", root.parent)
    assert_the_next_build_is_right(root)


def test_a_file_that_changes_during_a_build(root, monkeypatch):
    def read_and_touch(path):
        (root / "train/b.mid").touch()
        return me.read_audio(path)

    with monkeypatch.context() as patch:
        patch.setattr("mt3_events.corpora.sources.read_audio", read_and_touch)
        with pytest.raises(me.InputError, match=r"b\.mid changed during the build"):
            building.build(root, root.parent)
    assert training_pieces(root) == {"train/b"}
    assert_the_next_build_is_right(root)


@pytest.mark.parametrize("pattern", ["*train.tfrecord*", "notes.bin", "pieces.json"])
def test_a_cut_file(root, pattern):
    (file,) = building.build(root, root.parent).folder.glob(pattern)
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(me.InputError, match=f"{file.name}.*build the dataset again"):
        training_pieces(root)
    assert_the_next_build_is_right(root)
