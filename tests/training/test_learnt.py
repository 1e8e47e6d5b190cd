"""A model is not scored on what it has learnt from, and hears a file as it heard its examples."""

import dataclasses
import json
import shutil

import numpy as np
import pytest
import soundfile

import mt3_events as me
from mt3_events import sampling
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.curation.learnt_music import known_pieces
from mt3_events.training import learnt
from mt3_events.training.transcriber import Transcriber
from tests.support import building, models
from tests.support.disguises import joined, tune
from tests.support.manual import ROOT

MUSIC = [synthetic.compose(seed, bars=6) for seed in range(4)]


@pytest.fixture
def run(tmp_path):
    """A model directory that has learnt from piece 0 of a dataset, which is then deleted."""
    synthetic.write_piece(tmp_path / "old/train/a", MUSIC[0], 16000)
    dataset = building.build(tmp_path / "old", tmp_path / "gone")
    folder = models.save(models.random_weights(), tmp_path / "model")
    learnt.add_dataset(folder, dataset, np.ones(dataset.splits["train"]["records"], bool))
    shutil.rmtree(tmp_path / "gone")
    return folder


@pytest.mark.parametrize("is_built", [False, True])
def test_leaks_by_notes_or_sound_are_left_out_and_wrong_labels_set_apart(
    run, tmp_path, capsys, is_built
):
    root = tmp_path / "new/test"
    synthetic.write_piece(root / "clean", MUSIC[1], 16000)
    for name, heard, labels in [("notes", 2, 0), ("sound", 0, 2), ("wrong", 3, 1)]:
        synthetic.write_piece(root / name, MUSIC[heard], 16000)
        me.write_midi(MUSIC[labels], root / f"{name}.mid")
    building.build(root.parent, tmp_path)
    command = f"evaluate {'mine' if is_built else root.parent} --data-dir {tmp_path} --json"

    def evaluate(flags=""):
        capsys.readouterr()
        assert main(f"{command} --model-dir {run} {flags}".split()) == 0
        printed = capsys.readouterr()
        return json.loads(printed.out), printed.err

    scores, said = evaluate()
    assert (scores["Pieces left out"], scores["Pieces flagged"]) == (2, 1)
    assert "test/notes, for mine/train/a" in said
    assert "test/sound, for mine/train/a" in said
    assert "Onset F1 (without flagged pieces)" in scores
    assert "Pieces left out" not in evaluate("--score-leaks")[0]


def test_the_training_folder_is_not_scored(run, tmp_path, capsys):
    assert main(["evaluate", str(tmp_path / "old"), "--model-dir", str(run)]) == 1
    assert "learnt from every piece" in capsys.readouterr().err


def test_what_a_build_masked_was_not_learnt(tmp_path):
    passage = tune(1, 60)
    for name, notes in {"train/a": joined(tune(0, 150), passage), "test/b": passage}.items():
        building.with_noise(tmp_path / "in", name, notes, notes.duration + 1)
    learnt.add_dataset(tmp_path / "m", building.build(tmp_path / "in", tmp_path), None)
    pieces = {"masked": passage, "kept": tune(0, 150)}
    assert known_pieces(learnt.read(tmp_path / "m"), pieces, {}) == {"kept": "mine/train/a"}


def test_a_new_run_brings_along_its_checkpoints_and_its_merges_music(run, tmp_path):
    (tmp_path / "midi/train").mkdir(parents=True)
    me.write_midi(MUSIC[1], tmp_path / "midi/train/b.mid")
    assert main(f"vocab learn {tmp_path}/midi --out {tmp_path}/m.json".split()) == 0
    learnt.start(tmp_path / "next", False, run, tmp_path / "m.json")
    shutil.rmtree(run)
    pieces = {str(number): notes for number, notes in enumerate(MUSIC)}
    assert known_pieces(learnt.read(tmp_path / "next"), pieces, {}).keys() == {"0", "1"}


def test_a_run_without_a_record_has_learnt_the_dataset_that_it_names(demo_data, tmp_path):
    text = (ROOT / "tests/formats/573d966/run/config.2.gin").read_text()
    lines = [line for line in text.splitlines() if not line.startswith("DATA_DIR")]
    (tmp_path / "config.gin").write_text("\n".join([f"DATA_DIR = \\\n  '{demo_data}'", *lines]))
    (music,) = learnt.read(tmp_path)
    assert music.notes.keys() == music.fingerprints.keys() != set()


@pytest.mark.parametrize(
    ("options", "level"),
    [({}, None), ({"max_examples_per_mix": 2}, "peak"), ({"augmentation": "recording"}, -27.5)],
)
def test_a_file_gives_the_inputs_of_the_test_task(tmp_path, options, level):
    synthetic.write_piece(tmp_path / "in/test/a", MUSIC[0], 16000)
    file = tmp_path / "in/test/a.wav"
    soundfile.write(file, synthetic.synthesise(MUSIC[0], 44100) * 0.07, 44100, "FLOAT")
    building.build(tmp_path / "in", tmp_path)
    settings = dataclasses.replace(models.SMALL, level=level)
    transcriber = Transcriber(models.save(models.random_weights(), tmp_path / "model", settings))
    heard = transcriber._segments(0, transcriber._blocks(file, 16000))
    frames = settings.lengths["inputs"]
    examples = sampling.Examples("mine_onsets_test", tmp_path, 0, frames, None, True, **options)
    for segment, example in zip(heard, examples, strict=True):
        np.testing.assert_array_equal(segment.frames, example["inputs"][:, :-1])


def test_no_note_starts_after_the_audio(run, monkeypatch):
    transcriber = Transcriber(run)
    late = me.DecodedNotes(me.Notes([0.1, 47], [50, 48], [60, 61]), 0, 0)
    monkeypatch.setattr(transcriber, "_notes_of", lambda segments: late)
    notes = transcriber(np.sin(np.arange(2720) / 5))
    assert (notes.start.tolist(), notes.dropped_events) == ([0.1], 1)
    assert notes.end[0] < 0.2
