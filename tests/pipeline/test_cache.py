"""seqio's own caching command, on the tasks."""

import os

import pytest
import seqio

import mt3_events as me
from mt3_events import tasks
from tests.support import building
from tests.support.building import LENGTHS
from tests.support.tokens import notes


def examples(name, split, use_cached):
    dataset = seqio.get_mixture_or_task(name).get_dataset(LENGTHS, split, use_cached, seed=0)
    return sorted(
        (ex["piece_id"], ex["first_frame"], ex["targets"].tolist(), ex["inputs"].sum())
        for ex in dataset.as_numpy_iterator()
    )


def test_a_cache_gives_the_same_examples_until_the_dataset_changes(tmp_path, request):
    root = tmp_path / "in"
    train = "cached_notes_ties_train"
    test = "cached_notes_ties_test"
    building.piece(root, "train/a", 0)
    building.with_noise(root, "test/b", notes((1, 19, 60), (12, 13, 62)), 20)
    building.build(root, tmp_path, "cached")
    (tmp_path / "my_tasks.py").write_text("import mt3_events.tasks as t\nt.register('cached')\n")
    done = building.python(
        *("-m", "seqio.scripts.cache_tasks_main", "--module_import=my_tasks"),
        *("--tasks=cached_notes_ties_[a-z]*", f"--tfds_data_dir={tmp_path}"),
        f"--output_cache_dir={tmp_path}/cache",
        # One worker in the command's own process, since each further one would load TensorFlow.
        "--pipeline_options=--runner=FnApiRunner,--direct_running_mode=in_memory",
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    assert done.returncode == 0, done.stderr[-3000:]

    seqio.set_global_cache_dirs([f"{tmp_path}/cache"])
    request.addfinalizer(lambda: seqio.set_global_cache_dirs([]))
    tasks.register("cached", tmp_path)
    for name, split in ((train, "train"), (test, "eval")):
        assert examples(name, split, True) == examples(name, split, False) != []

    building.piece(root, "train/a", 1)
    building.build(root, tmp_path, "cached")
    with pytest.raises(me.InputError, match="cache is stale"):
        examples(train, "train", True)
