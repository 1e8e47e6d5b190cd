"""Reading gin files for T5X's `train` outside T5X's own script."""

import gin
import pytest
import seqio

import mt3_events as me
from mt3_events.training import run_checks, run_plan
from mt3_events.training.settings import PRESETS

pytest.importorskip("t5x", reason="T5X is absent; see docs/training.md")

from mt3_events.training import launch

TINY = run_plan.find_config("tiny")
REQUIRED = ["DATASET='mine'", "MODEL_DIR='m'"]
USERS_FILE = """
from __gin__ import dynamic_registration
import __main__ as train_script
from mt3_events.training import runs
include 'mt3_events/gin/tiny.gin'
"""


def configure(file, bindings, **options):
    launch.configure(run_plan.plan_run(str(file), {}, bindings), **options)


def users_file(folder, *lines):
    file = folder / "own.gin"
    file.write_text(USERS_FILE + "\n".join(lines) + "\n")
    return file


@pytest.mark.parametrize("name", PRESETS)
def test_the_presets_are_the_gin_files(name):
    configure(run_plan.find_config(name), REQUIRED)
    assert gin.query_parameter("%SETTINGS").scoped_configurable_fn() == PRESETS[name]


def test_train_is_bound_and_recorded_as_under_t5xs_script(tmp_path):
    file = users_file(tmp_path, "train_script.train.stats_period = 7")
    configure(file, [*REQUIRED, "train.eval_steps=3"])
    recorded = gin.config_str().splitlines()
    assert "import __main__ as train_script" in recorded
    assert "train_script.train.stats_period = 7" in recorded
    assert "train_script.train.eval_steps = 3" in recorded


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train_script.train.stats_perio = 7", "stats_perio"),
        ("runs.Partitioner.num_partition = 1", "num_partition"),
        ("runs.Trainr.num_microbatches = 2", "Trainr"),
        ("run.Trainer.num_microbatches = 2", "'run' was not provided"),
        ("from mt3_events.training import rums", "rums"),
        ("BATCH_SIZE = = 2", "Unable to parse value"),
        ("BATCH_SIZE = [2", "EOF"),
    ],
)
def test_a_wrong_gin_file_is_one_line(tmp_path, line, message):
    with pytest.raises(me.InputError, match=f"^The gin settings are wrong: .*{message}") as raised:
        configure(users_file(tmp_path, line), REQUIRED)
    assert "\n" not in raised.value.message


def test_verbose_gives_gins_own_error():
    with pytest.raises(SyntaxError):
        configure(TINY, [*REQUIRED, "BATCH_SIZE = = 2"], verbose=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("EVAL_TASK = 'small_notes_vb1_eval'", "its encoding is 'notes'"),
        ("TRAIN_TASK = 'small_notes_ties_train'", "its num_velocity_bins is 127"),
        ("tasks.register.grouping = 'flat'", "its grouping is 'flat'"),
    ],
)
def test_a_task_that_the_users_file_names_is_checked(tmp_path, demo_data, line, message):
    file = users_file(tmp_path, "from mt3_events import tasks", line)
    configure(file, ["DATASET='small'", f"DATA_DIR='{demo_data}'", "MODEL_DIR='m'"])
    with pytest.raises(me.InputError, match=message):
        gin.query_parameter("%MODEL").scoped_configurable_fn()


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("PRESET=mt3", "with --config"),
        ("SPLIT=test", "training does not read this"),
        ("LEARNING_RAT=1", "names are LEARNING_RATE"),
    ],
)
def test_a_flag_for_a_macro_that_training_does_not_read_is_refused(typed, message):
    with pytest.raises(me.InputError, match=message):
        configure(TINY, [*REQUIRED, typed])


def test_a_preset_joins_the_other_macros(tmp_path, demo_data):
    data = ["DATASET='small'", f"DATA_DIR='{demo_data}'", "MODEL_DIR='m'"]
    configure(users_file(tmp_path, "AUGMENTATION = 'recording'\nGAIN_DB = 6"), data)
    task = seqio.get_mixture_or_task(gin.query_parameter("%TRAIN_TASK").scoped_configurable_fn())
    assert {"Gain", "Reverb"} <= {type(step).__name__ for step in task.options.steps}


@pytest.mark.parametrize(
    ("lines", "unread"),
    [
        ("", ""),
        ("LEARNING_RAT = 1", "LEARNING_RAT"),
        ("RATE = 1\nLEARNING_RATE = %RATE", ""),
        ("GAIN_DB = 6", ""),
        ("AUGMENTATION = 'recording'", ""),
    ],
)
def test_a_setting_of_a_file_that_nothing_reads_gets_a_warning(
    tmp_path, demo_data, monkeypatch, lines, unread
):
    warnings = []
    monkeypatch.setattr(run_checks, "warn_once", warnings.append)
    data = ["DATASET='small'", f"DATA_DIR='{demo_data}'", "MODEL_DIR='m'"]
    configure(users_file(tmp_path, lines), data)
    gin.query_parameter("%MODEL").scoped_configurable_fn()
    assert [unread in warning for warning in warnings] == ([True] if unread else [])
