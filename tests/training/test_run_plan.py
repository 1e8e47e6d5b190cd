"""What a resumed run keeps and records. Macros stand for all settings, so T5X is not needed."""

import gin
import pytest

import mt3_events as me
from mt3_events.training import gin_values, run_plan, saved_config

OWN_FILE = "LEARNING_RATE = 0.001\nBATCH_SIZE = 8\nEVAL_STEPS = 4\ntraining_loop.total_steps = 9\n"


@gin.configurable
def training_loop(total_steps):
    """Stands for T5X's `train`."""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.gin").write_text(OWN_FILE)
    return tmp_path


def start(folder, *typed, config=None, **options):
    """Starts a run in `m` as far as its first checkpoint, and returns its macros."""
    gin.clear_config()
    run_plan.plan_run(config, {"DATASET": "a", "MODEL_DIR": "m", **options}, typed).parse()
    saved_config.write("m", gin.config_str(), step=4)
    (folder / "m/checkpoint_4/state").mkdir(parents=True, exist_ok=True)
    return {name: gin_values.bound_value(f"%{name}") for name in gin_values.defined_macros()}


def recorded(folder):
    return sorted(str(file.relative_to(folder / "m")) for file in folder.glob("m/**/*.gin"))


@pytest.mark.parametrize("config", [None, "own.gin"])
def test_a_resumed_run_keeps_its_flags(folder, config):
    first = start(folder, "LEARNING_RATE=0.5", config="own.gin", BATCH_SIZE=2, DATA_DIR="d")
    resumed = start(folder, config=config)
    assert resumed == first | {"CHECKPOINT_PATH": None}
    assert resumed["DATA_DIR"] == str(folder / "d")
    assert recorded(folder) == ["config.gin"]


def test_changes_are_shown_recorded_and_kept(folder, caplog):
    start(folder, config="own.gin", DATASET="a_and_b", DATASETS=["a", "b"], BATCH_SIZE=2)
    first_text = (folder / "m/config.gin").read_text()
    start(folder, "LEARNING_RATE=0.5")
    assert "- LEARNING_RATE = 0.001\n  + LEARNING_RATE = 0.5" in caplog.text
    assert "+ DATASETS = None" in caplog.text

    (folder / "own.gin").write_text(OWN_FILE + "EVAL_STEPS = 9\n")
    macros = start(folder, config="own.gin")
    assert [macros[name] for name in ("LEARNING_RATE", "BATCH_SIZE", "EVAL_STEPS")] == [0.5, 2, 9]
    assert "DATASETS" not in macros
    assert recorded(folder) == ["config.gin", "earlier_configs/1.gin", "earlier_configs/2.gin"]
    assert (folder / "m/earlier_configs/1.gin").read_text() == first_text
    assert "# + EVAL_STEPS = 9\n" in (folder / "m/config.gin").read_text()


def test_a_change_in_a_value_of_several_lines_is_shown_with_its_name(folder, caplog):
    names = [f"dataset_number_{number}" for number in range(8)]
    start(folder, config="own.gin", DATASETS=names)
    start(folder, DATASETS=names[:-1])
    assert f"+ DATASETS = {names[:-1]}" in caplog.text


def test_a_run_with_no_record_of_its_flags_keeps_all_its_settings(folder, caplog):
    (folder / "m/checkpoint_4/state").mkdir(parents=True)
    (folder / "m/config.gin").write_text(OWN_FILE + "DATASET = 'a'\nLEARNING_RATE = 0.5\n")
    start(folder, BATCH_SIZE=2)
    macros = start(folder, config="own.gin")
    assert (macros["LEARNING_RATE"], macros["BATCH_SIZE"]) == (0.5, 2)
    assert "own.gin is not used" in caplog.text


def test_flags_that_are_not_used_are_named(folder, caplog):
    start(folder, "BATCH_SIZE=4", config="own.gin", BATCH_SIZE=2, CHECKPOINT_PATH="first")
    assert "--gin BATCH_SIZE=4 overrides" in caplog.text
    assert "is not used" not in caplog.text
    assert start(folder, CHECKPOINT_PATH="second")["CHECKPOINT_PATH"] is None
    assert "second is not used" in caplog.text


def test_a_damaged_record_is_named(folder):
    start(folder, config="own.gin")
    (folder / "m/config.gin").write_text(OWN_FILE + "BATCH_SIZE = [2")
    with pytest.raises(me.InputError, match=r"config\.gin cannot be read"):
        start(folder)
