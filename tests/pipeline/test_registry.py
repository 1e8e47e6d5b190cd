import gin
import pytest
import seqio

import mt3_events as me
from mt3_events import tasks
from tests.support import building
from tests.support.building import LENGTHS


def test_names_and_splits(demo_data):
    tasks.register("small", demo_data)
    prefixes = [f"small_{e}{v}" for e in ("onsets", "notes", "notes_ties") for v in ("", "_vb1")]
    for prefix in prefixes:
        assert seqio.get_mixture_or_task(f"{prefix}_train").splits == ("train", "eval")
        assert seqio.get_mixture_or_task(f"{prefix}_test").splits == ("eval",)
        mixture = seqio.get_mixture_or_task(f"{prefix}_eval")
        assert [task.name for task in mixture.tasks] == [f"{prefix}_validation"]
    assert len(list(mixture.get_dataset(LENGTHS, "eval", num_epochs=1))) > 10
    assert "maestrov3_notes_train" in seqio.TaskRegistry.names()


def test_a_dataset_may_be_built_after_it_is_registered(tmp_path):
    tasks.register("late", tmp_path)
    task = seqio.get_mixture_or_task("late_notes_train")
    with pytest.raises(me.InputError, match="mt3-events build DIR --name late --data-dir"):
        task.get_dataset(LENGTHS)
    building.piece(tmp_path / "in", "a", 0)
    building.build(tmp_path / "in", tmp_path, "late")
    assert task.splits == ("train",)
    assert seqio.get_mixture_or_task("late_notes_eval").splits == ()
    with pytest.raises(me.InputError, match="no validation pieces"):
        task.get_dataset(LENGTHS, "eval")


@pytest.mark.parametrize("options", [{"grouping": "none"}, {"max_examples_per_mix": 0}])
def test_options_are_checked_at_once(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        tasks.register("a", **options)


def test_gin(demo_data):
    bindings = ["DATASET = 'small'", f"DATA_DIR = '{demo_data}'", "NUM_VELOCITY_BINS = 32"]
    bindings.append("PROGRAM_GROUPING = 'flat'")
    try:
        gin.parse_config_files_and_bindings(["mt3_events/gin/tasks.gin"], bindings)
        train, evaluation = (gin.config.parse_value(m) for m in ("%TRAIN_TASK", "%EVAL_TASK"))
        names = [macro.scoped_configurable_fn() for macro in (train, evaluation)]
    finally:
        gin.clear_config()
    assert names == ["small_notes_ties_vb32_train", "small_notes_ties_vb32_eval"]
    task = seqio.get_mixture_or_task(names[0])
    assert (task.options.token_format.grouping, task.splits) == ("flat", ("train", "eval"))


def test_a_format_gives_tasks_in_every_encoding():
    vocab_config = me.VocabularyConfig(num_velocity_bins=8)
    token_format = me.TokenFormat(vocab_config, encoding="onsets", grouping="flat")
    tasks.register("whole", token_format=token_format)

    task = seqio.get_mixture_or_task(tasks.task_name("whole", token_format=token_format))
    assert task.name == "whole_onsets_vb8_train"
    assert task.options.token_format == token_format
    options = seqio.get_mixture_or_task("whole_notes_vb1_test").options
    assert options.token_format == me.TokenFormat(encoding="notes", grouping="flat")


@pytest.mark.parametrize(
    ("function", "keyword", "value"),
    [
        (tasks.register, "grouping", "flat"),
        (tasks.task_name, "encoding", "notes"),
    ],
)
def test_a_keyword_may_not_contradict_the_format(function, keyword, value):
    token_format = me.TokenFormat(me.VocabularyConfig(num_velocity_bins=8))
    with pytest.raises(me.InputError, match=f"{keyword} differs"):
        function("whole", token_format=token_format, **{keyword: value})
