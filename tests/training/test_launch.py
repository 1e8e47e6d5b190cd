"""Reading gin files for T5X's `train` outside T5X's own script."""

import gin
import pytest

import mt3_events as me
from mt3_events.training import gin_inputs
from mt3_events.training.settings import PRESETS

pytest.importorskip("t5x", reason="T5X is absent; see docs/training.md")

from mt3_events.training import launch

TINY = gin_inputs.find_config("tiny", None)
REQUIRED = ["DATASET='mine'", "MODEL_DIR='m'"]
USERS_FILE = """
from __gin__ import dynamic_registration
import __main__ as train_script
from mt3_events.training import runs
include 'mt3_events/gin/tiny.gin'
"""


@pytest.fixture(autouse=True)
def forget_the_configuration():
    yield
    gin.clear_config()


def users_file(folder, *lines):
    file = folder / "own.gin"
    file.write_text(USERS_FILE + "\n".join(lines) + "\n")
    return file


@pytest.mark.parametrize("name", PRESETS)
def test_the_presets_are_the_gin_files(name):
    launch.configure(gin_inputs.find_config(name, None), REQUIRED)
    assert gin.query_parameter("%SETTINGS").scoped_configurable_fn() == PRESETS[name]


def test_train_is_bound_and_recorded_as_under_t5xs_script(tmp_path):
    file = users_file(tmp_path, "train_script.train.stats_period = 7")
    launch.configure(file, [*REQUIRED, "train.eval_steps=3"])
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
        launch.configure(users_file(tmp_path, line), REQUIRED)
    assert "\n" not in raised.value.message


def test_verbose_gives_gins_own_error():
    with pytest.raises(SyntaxError):
        launch.configure(TINY, [*REQUIRED, "BATCH_SIZE = = 2"], verbose=True)
