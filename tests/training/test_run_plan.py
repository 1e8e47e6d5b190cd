"""What a resumed run keeps and records. Macros stand for all settings, so T5X is not needed."""

import gin
import pytest

import mt3_events as me
from mt3_events.training import gin_inputs, gin_text, run_history, run_plan

OWN_FILE = "LEARNING_RATE = 0.001\nBATCH_SIZE = 8\nEVAL_STEPS = 4\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gin_text, "script_of", lambda bindings: "train")
    (tmp_path / "own.gin").write_text(OWN_FILE)
    return tmp_path


def start(folder, *typed, datasets=("a",), config=None, **flags):
    """Starts a run in `m` as far as its first checkpoint, and returns its macros."""
    unset = dict.fromkeys(["data_dir", "steps", "batch_size", "checkpoint"])
    options = gin_inputs.option_bindings(datasets, model_dir=str(folder / "m"), **unset | flags)
    gin.clear_config()
    run_plan.plan_run(config, options, typed).parse()
    run_history.record(str(folder / "m"), gin.config_str(), step=4)
    (folder / "m/checkpoint_4/state").mkdir(parents=True, exist_ok=True)
    return gin_text.read_bindings(gin.config_str())


def recorded(folder):
    return sorted(file.name for file in folder.glob("m/*.gin"))


@pytest.mark.parametrize("config", [None, "own.gin"])
def test_a_resumed_run_keeps_its_flags(folder, config):
    first = start(folder, "LEARNING_RATE=0.5", config="own.gin", batch_size=2, data_dir="d")
    resumed = start(folder, config=config)
    for name in run_history.NOT_SETTINGS:
        first.pop(name, None)
        resumed.pop(name, None)
    assert resumed == first
    assert resumed["DATA_DIR"] == str(folder / "d")
    assert recorded(folder) == ["config.gin"]


def test_changes_are_shown_recorded_and_kept(folder, caplog):
    start(folder, config="own.gin", datasets=["a", "b"], batch_size=2)
    first_text = (folder / "m/config.gin").read_text()
    start(folder, "LEARNING_RATE=0.5")
    assert "LEARNING_RATE: 0.001 -> 0.5" in caplog.text
    assert "DATASETS: ['a', 'b'] -> None" in caplog.text

    (folder / "own.gin").write_text(OWN_FILE + "EVAL_STEPS = 9\n")
    macros = start(folder, config="own.gin")
    assert [macros[name] for name in ("LEARNING_RATE", "BATCH_SIZE", "EVAL_STEPS")] == [0.5, 2, 9]
    assert "DATASETS" not in macros
    assert recorded(folder) == ["config.2.gin", "config.3.gin", "config.gin"]
    assert (folder / "m/config.gin").read_text() == first_text
    assert "#   EVAL_STEPS: 4 -> 9\n" in (folder / "m/config.3.gin").read_text()


def test_a_run_with_no_record_of_its_flags_keeps_all_its_settings(folder, caplog):
    (folder / "m/checkpoint_4/state").mkdir(parents=True)
    (folder / "m/config.gin").write_text(OWN_FILE + "DATASET = 'a'\nLEARNING_RATE = 0.5\n")
    start(folder, batch_size=2)
    macros = start(folder, config="own.gin")
    assert (macros["LEARNING_RATE"], macros["BATCH_SIZE"]) == (0.5, 2)
    assert "LEARNING_RATE = 0.5, not 0.001" in caplog.text


def test_flags_that_are_not_used_are_named(folder, caplog):
    start(folder, "BATCH_SIZE=4", config="own.gin", batch_size=2, checkpoint="first")
    assert "--gin BATCH_SIZE=4 overrides" in caplog.text
    assert "is not used" not in caplog.text
    assert start(folder, checkpoint="second")["CHECKPOINT_PATH"] is None
    assert "second is not used" in caplog.text


def test_a_damaged_record_is_named(folder):
    start(folder, config="own.gin")
    (folder / "m/config.gin").write_text("BATCH_SIZE = [2")
    with pytest.raises(me.InputError, match=r"config\.gin cannot be read"):
        start(folder)
