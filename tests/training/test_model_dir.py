import dataclasses
import shutil
import sys

import pytest

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.training import model_dir
from mt3_events.training.settings import PRESETS
from tests.support import building

PIANO = PRESETS["ismir2021"]


@pytest.fixture
def trained(tmp_path):
    for name in ("checkpoint_9", "checkpoint_10", "checkpoint_11.orbax-checkpoint-tmp"):
        (tmp_path / name / "state").mkdir(parents=True)
    model_dir.write_settings(tmp_path, PIANO)
    return tmp_path


def test_the_latest_whole_checkpoint_and_its_settings(trained):
    assert model_dir.find_checkpoint(trained) == str(trained / "checkpoint_10")
    assert model_dir.find_checkpoint(trained / "checkpoint_9") == str(trained / "checkpoint_9")
    assert model_dir.read_settings(trained / "checkpoint_9") == PIANO


def test_a_checkpoint_without_its_commit_file_is_passed_over(trained):
    (trained / "checkpoint_9/commit_success.txt").touch()
    (trained / "checkpoint_12").mkdir()
    assert model_dir.find_checkpoint(trained) == str(trained / "checkpoint_9")
    for name in ("checkpoint_10", "checkpoint_11.orbax-checkpoint-tmp", "checkpoint_12"):
        with pytest.raises(me.InputError, match="is unfinished"):
            model_dir.find_checkpoint(trained / name)


def test_a_first_checkpoint_that_orbax_has_only_begun_is_passed_over(trained):
    (trained / "checkpoint_10/_CHECKPOINT_METADATA").write_text('{"commit_timestamp_nsecs": null}')
    assert list(model_dir.whole_checkpoints(trained)) == [9]


def test_on_a_bucket_only_the_older_format_needs_no_commit_file(trained, monkeypatch):
    monkeypatch.setattr(model_dir, "_is_on_bucket", lambda path: True)
    with pytest.raises(me.InputError, match="no checkpoint that is finished"):
        model_dir.find_checkpoint(trained)
    (trained / "checkpoint_9/checkpoint").touch()
    assert list(model_dir.whole_checkpoints(trained)) == [9]


def test_a_run_resumes_only_with_its_own_tokens(trained):
    with_raw_frames = dataclasses.replace(PIANO, log_mel_in_model=True)
    assert model_dir.claim(trained, with_raw_frames) == str(trained)
    with pytest.raises(me.InputError, match="encoding is 'notes', not 'onsets'"):
        model_dir.claim(trained, dataclasses.replace(PIANO, encoding="onsets"))


@pytest.mark.parametrize(
    ("text", "message"), [('{"format_version": 2}', "upgrade"), ('{"form', "cannot be read")]
)
def test_damaged_or_newer_settings_are_refused(trained, text, message):
    (trained / model_dir.SETTINGS_FILE).write_text(text)
    with pytest.raises(me.InputError, match=message):
        model_dir.read_settings(trained)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train mine --model-dir m", "needs t5x"),
        ("transcribe a.wav --model-dir .", ".[model]"),
        ("transcribe a.wav --model-dir . --out .", "a.mid is taken for the labels"),
        ("transcribe a.wav --model-dir . --out . --overwrite", "never replaced"),
        ("transcribe a.wav b/A.wav --model-dir .", "would both be written"),
        (
            "transcribe a.wav --model-dir . --preset mt3",
            "its encoding is 'notes', not 'notes_ties'",
        ),
        ("train mine --model-dir . --steps 9", "at step 10 already"),
        ("transcribe a.wav --model-dir m", "holds no checkpoint"),
        ("transcribe a.mid --model-dir .", "cannot be read as audio"),
        ("train mine --model-dir m --config huge", "expected tiny"),
        ("train mine --model-dir m --config finetune", "needs --checkpoint"),
    ],
)
def test_commands_say_what_is_missing(trained, monkeypatch, capsys, command, message):
    building.piece(trained, "a", 0)
    shutil.copytree(trained, trained / "b", ignore=shutil.ignore_patterns("b", "check*"))
    (trained / "b/a.wav").rename(trained / "b/A.wav")
    monkeypatch.chdir(trained)
    monkeypatch.setitem(sys.modules, "t5x", None)
    monkeypatch.setitem(sys.modules, "tensorstore", None)
    assert main(command.split()) == 1
    assert message in capsys.readouterr().err


def test_a_bucket_keeps_its_path_and_a_local_one_becomes_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert str(model_dir.absolute("gs://bucket/m")) == "gs://bucket/m"
    assert str(model_dir.absolute("./m")) == str(tmp_path / "m")
    with pytest.raises(me.InputError, match="to a local disk"):
        model_dir.numbered("gs://bucket/mt3")
