"""Transcribing and evaluating, which need no T5X."""

import dataclasses
import json
import os
import pathlib
import shutil
import threading

import numpy as np
import pytest
import soundfile

import mt3_events as me
from mt3_events import metrics
from mt3_events.cli.main import main
from mt3_events.metrics import results
from mt3_events.training import model_dir
from mt3_events.training.transcriber import Transcriber
from tests.support import building, models
from tests.support.tokens import ids


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return models.save(models.random_weights(), tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def transcriber(model):
    return Transcriber(model, decoding="grammar")


@pytest.fixture(scope="module")
def music(tmp_path_factory):
    root = tmp_path_factory.mktemp("music")
    for seed, name in enumerate(["test/a", "test/sub/b", "train/c"]):
        building.piece(root, name, seed)
    return root


def test_a_file_its_samples_and_a_shared_batch_give_the_same_notes(transcriber, music):
    files = sorted(music.rglob("*.wav"))
    alone = [transcriber(file) for file in files]
    assert min(map(len, alone)) > 5
    assert {(notes.invalid_events, notes.dropped_events) for notes in alone} == {(0, 0)}

    samples = me.read_audio(files[1])
    recordings = [files[0], music / "gone.wav", np.stack([samples] * 2, axis=1), files[2]]
    first, error, *rest = transcriber.transcribe_all(recordings)
    assert [first, *rest] == alone
    assert "gone.wav" in error.message


def test_an_array_at_another_rate_is_read_as_its_file_is(transcriber, tmp_path):
    samples = np.random.default_rng(0).normal(0, 0.1, 44100).astype(np.float32)
    soundfile.write(tmp_path / "a.wav", samples, 44100, "FLOAT")
    assert transcriber(samples, sample_rate=44100) == transcriber(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(100, np.int16), "give floats"),
        (np.zeros((2, 100)), r"\[samples, channels\]"),
        (np.zeros(0), "the shape"),
        (np.full(100, np.nan), "NaN"),
    ],
)
def test_an_array_that_is_no_audio_is_refused(transcriber, samples, cause):
    with pytest.raises(me.InputError, match=cause):
        transcriber(samples)


def test_a_notes_confidence_is_that_of_its_onset(transcriber, music):
    text = "tie shift:5 program:0 velocity:1 pitch:62 pitch:60 shift:9 drum:36 velocity:0 pitch:60"
    tokens = [2, *np.add(ids(text), 3), 1]  # The first is no event.
    notes = me.TokenFormat().decode_ids([tokens], probabilities=[np.arange(12) / 100])
    assert dict(zip(notes.pitch, notes.confidence, strict=True)) == {62: 0.05, 60: 0.06, 36: 0.08}

    notes = transcriber(music / "test/a.wav")
    assert notes.confidence.shape == (len(notes),)
    assert 0 < notes.confidence.min() < notes.confidence.max() <= 1


def test_mt3s_format_under_any_name_gives_the_same_notes(transcriber, music, tmp_path):
    models.save(models.random_weights(), tmp_path, use_orbax=False)
    published = (tmp_path / "checkpoint_1").rename(tmp_path / "mt3")
    model_dir.write_settings(published, models.SMALL)
    older = Transcriber(published, decoding="grammar")
    assert older(music / "test/a.wav") == transcriber(music / "test/a.wav")

    shutil.rmtree(published / "target.decoder.logits_dense.kernel")
    with pytest.raises(me.InputError, match="mt3 is damaged"):
        Transcriber(published)


@pytest.mark.parametrize("change", [{"mlp_dim": 9}, {"num_decoder_layers": 1}])
def test_weights_of_other_settings_are_refused(model, tmp_path, change):
    folder = shutil.copytree(model, tmp_path / "m")
    model_dir.write_settings(folder, dataclasses.replace(models.SMALL, **change))
    with pytest.raises(me.InputError, match="has other settings"):
        Transcriber(folder)


def test_a_folder_with_a_bad_file_and_no_tensorflow(model, transcriber, music, tmp_path):
    shutil.copytree(music / "test", tmp_path / "in")
    (tmp_path / "in/bad.mp3").write_text("no audio")
    command = f"transcribe in --model-dir {model} --decoding grammar".split()
    code = (
        "import sys; sys.modules.update(t5x=None, tensorflow=None, seqio=None)\n"
        f"from mt3_events.cli.main import main; sys.exit(main({command}))"
    )
    done = building.python("-c", code, cwd=tmp_path)
    assert done.returncode == 1
    assert "bad.mp3: cannot be read as audio" in done.stderr
    assert done.stderr.endswith("1 of 3 files could not be read\n")
    written = me.read_midi(tmp_path / "transcriptions/sub/b.mid")
    assert set(written.pitch) == set(transcriber(music / "test/sub/b.wav").pitch)


def test_a_folder_a_manifest_and_a_dataset_are_scored_alike(
    model, transcriber, music, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mt3_events.cli.model_flags.load_model", lambda args: transcriber)
    building.build(music, "data")
    pathlib.Path("mine").mkdir()  # A folder does not hide the dataset of its name.
    rows = [f"{name},{music}/{name}.wav,{music}/{name}.mid" for name in ("test/a", "test/sub/b")]
    pathlib.Path("manifest.csv").write_text("\n".join(["id,audio,labels", *rows]))
    expected = {
        piece: metrics.score_notes(
            me.read_midi(music / f"{piece}.mid"), transcriber(music / f"{piece}.wav")
        )
        for piece in ("test/a", "test/sub/b")
    }
    assert metrics.mean_scores(expected.values())["Frame F1"] > 0
    for data in (music, "manifest.csv", "mine"):
        capsys.readouterr()
        flags = f"--model-dir {model} --data-dir data --json --save a.json --draw worst --overwrite"
        assert main(f"evaluate {data} {flags}".split()) == 0
        saved = results.load("a.json")
        assert [saved[piece].pop("Reference notes") > 20 for piece in saved] == [True, True]
        assert saved == expected
        printed = json.loads(capsys.readouterr().out)
        assert printed.pop("errors")["kinds_by_piece"].keys() == expected.keys()
        assert printed == metrics.mean_scores(expected.values())
    assert main(f"evaluate mine --model-dir {model} --data-dir data --split train".split()) == 1
    assert "give --split test" in capsys.readouterr().err
    for read in ("manifest.csv", music / "test/a.mid", model / "mt3_events.json"):
        flags = f"--model-dir {model} --overwrite --save {read}"
        assert main(f"evaluate manifest.csv {flags}".split()) == 1
        assert "is an input" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("labels", "message"), [("a.mid", "never replaced"), ("a.MIDI", "pass for")]
)
def test_labels_beside_a_linked_recording_are_spared(
    model, music, tmp_path, capsys, labels, message
):
    (tmp_path / "a.wav").symlink_to(music / "test/a.wav")
    shutil.copy(music / "test/a.mid", tmp_path / labels)
    command = f"transcribe {tmp_path} --out {tmp_path} --overwrite --model-dir {model}"
    assert main(command.split()) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("folder", ["midi", "Annotations", "listed"])
def test_labels_in_a_folder_of_their_own_are_spared(model, music, tmp_path, capsys, folder):
    for name, suffix in ("audio", "wav"), (folder, "mid"):
        (tmp_path / name).mkdir()
        shutil.copy(music / f"test/a.{suffix}", tmp_path / name)
    (tmp_path / "manifest.csv").write_text("audio,labels\naudio/a.wav,listed/a.mid")
    command = f"transcribe {tmp_path}/audio --out {tmp_path}/{folder} --model-dir {model}"
    assert main([*command.split(), "--overwrite"]) == 1
    assert "is taken for the labels" in capsys.readouterr().err


def test_a_transcription_is_replaced_only_with_overwrite(
    model, transcriber, music, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("mt3_events.cli.model_flags.load_model", lambda args: transcriber)
    monkeypatch.chdir(tmp_path)
    shutil.copy(music / "test/a.wav", ".")
    command = f"transcribe a.wav --model-dir {model}".split()
    assert main(command) == 0
    written = tmp_path / "transcriptions/a.mid"
    transcription = written.read_bytes()
    written.write_bytes(b"edited")
    assert main(command) == 1
    assert "pass --overwrite" in capsys.readouterr().err
    assert written.read_bytes() == b"edited"
    assert main([*command, "--overwrite"]) == 0
    assert written.read_bytes() == transcription


def test_a_pipe_is_read_once(model, transcriber, music, tmp_path, monkeypatch):
    monkeypatch.setattr("mt3_events.cli.model_flags.load_model", lambda args: transcriber)
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    audio = (music / "test/a.wav").read_bytes()
    threading.Thread(target=pipe.write_bytes, args=[audio], daemon=True).start()
    assert main(f"transcribe {pipe} --out {tmp_path}/a.mid --model-dir {model}".split()) == 0
    assert len(me.read_midi(tmp_path / "a.mid")) > 5
