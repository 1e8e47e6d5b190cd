import types

import pytest
import seqio
from etils import epath

import mt3_events as me
from mt3_events import tasks
from mt3_events.training import gin_values, model_dir, output_dirs
from mt3_events.training.settings import PRESETS

TASK = "claimed_notes_test"


@pytest.fixture(autouse=True)
def arguments(monkeypatch):
    """What gin would give to T5X's script."""
    tasks.register("claimed")
    task = seqio.get_mixture_or_task(TASK)
    given = {"dataset_cfg": types.SimpleNamespace(module=None, mixture_or_task_name=task)}
    monkeypatch.setattr(gin_values, "script_argument", given.get)
    return given


@pytest.mark.parametrize(
    ("name", "would_skip_work"),
    [
        ("config.gin", False),
        (f"inference_eval/{TASK}-pieces-4.json", False),
        (f"eval.{TASK}.ckpt", True),
        (f"{TASK}-predict.jsonl-00000-of-00001.COMPLETED", True),
        (f"tmp-{TASK}-00000-of-00001/chunk", True),
    ],
)
def test_earlier_results_need_overwrite(tmp_path, name, would_skip_work):
    (tmp_path / "notes.txt").touch()
    assert output_dirs.claim(str(tmp_path)) == str(tmp_path)
    earlier = tmp_path / name
    earlier.parent.mkdir(exist_ok=True)
    earlier.touch()
    with pytest.raises(me.InputError, match=r"exists; .*OVERWRITE=True"):
        output_dirs.claim(str(tmp_path))
    assert earlier.exists()
    output_dirs.claim(str(tmp_path), overwrite=True)
    assert earlier.exists() != would_skip_work
    assert (tmp_path / "notes.txt").exists()


def test_a_shard_leaves_the_results_of_another(tmp_path, arguments):
    mark = tmp_path / f"{TASK}-predict.jsonl-00000-of-00002.COMPLETED"
    mark.touch()
    (tmp_path / "config.gin").touch()
    arguments["shard_id"] = 1
    output_dirs.claim(str(tmp_path))
    assert mark.exists()


def test_a_model_directory_is_no_output(tmp_path):
    model_dir.write_settings(tmp_path, PRESETS["mt3"])
    with pytest.raises(me.InputError, match="holds a model"):
        output_dirs.claim(str(tmp_path), overwrite=True)


def test_a_midi_file_needs_overwrite(tmp_path):
    file = epath.Path(tmp_path / "a.mid")
    file.touch()
    with pytest.raises(me.InputError, match="OVERWRITE=True"):
        output_dirs.check_file(file, overwrite=False)
