import json
import shutil

import mido
import pytest

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.notes.midi.writer import write_transcription
from mt3_events.training import run_identity
from mt3_events.training.decoding.segment_decoder import SegmentDecoder
from tests.support import building, models


@pytest.fixture(autouse=True)
def _folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models.save(models.random_weights(), tmp_path / "model")
    for seed, name in enumerate(["one", "two"]):
        building.with_noise(tmp_path / name, "a", me.Notes([0.1], [0.5], [60 + seed]), 1.01)


def evaluated(capsys, flags, status=0):
    assert main(f"evaluate {flags}".split()) == status
    return capsys.readouterr()


def test_several_test_sets_are_kept_and_not_decoded_again(tmp_path, capsys, monkeypatch):
    flags = "one two --model-dir model --out kept --json"
    first = json.loads(evaluated(capsys, f"{flags} --save s.json --html p.html").out)
    assert list(first) == ["one", "two"]
    assert (tmp_path / "p.html").read_text().count("<h2 ") == 2
    assert main(["compare", "s.json"]) == 0
    assert "two (n=1), Onset F1" in capsys.readouterr().out

    decode = SegmentDecoder.decode
    decoded = []

    def noting(self, params, segments):
        for segment in decode(self, params, segments):
            decoded.append(segment)
            yield segment

    monkeypatch.setattr(SegmentDecoder, "decode", noting)
    assert json.loads(evaluated(capsys, flags).out) == first
    assert not decoded
    shutil.copy("one/a.wav", "two/a.wav")
    evaluated(capsys, flags)
    assert len(decoded) == 4

    models.save(models.random_weights(seed=1), tmp_path / "other")
    assert "--overwrite" in evaluated(capsys, "one two --model-dir other --out kept", 1).err
    assert "is an input" in evaluated(capsys, "one --model-dir model --out one --overwrite", 1).err


def test_a_transcription_has_named_tracks_and_ends_with_its_audio():
    assert main(["transcribe", "one/a.wav", "--model-dir", "model", "--out", "a.mid"]) == 0
    file = mido.MidiFile("a.mid")
    assert [track.name for track in file.tracks[1:]] == ["Drums"]
    assert file.length == pytest.approx(1.01)
    assert {message.velocity for message in file if message.type == "note_on"} == {100}

    band = me.Notes([0, 0, 0, 0, 3], [1, 1, 9, 1, 4], 60, program=[40, 33, 0, 0, 0])
    write_transcription(band, "b.mid", seconds=2)
    names = [track.name for track in mido.MidiFile("b.mid").tracks[1:]]
    assert names == ["Acoustic Grand Piano", "Electric Bass (finger)", "Violin"]
    assert sorted(me.read_midi("b.mid").end) == [1, 1, 2]


def test_runs_that_differ_only_in_their_seed_have_one_recipe(tmp_path):
    def described(name, seed, rate):
        (tmp_path / name).mkdir()
        lines = [f"MODEL_DIR = '{name}'", f"RANDOM_SEED = {seed}", f"LEARNING_RATE = {rate}"]
        (tmp_path / name / "config.gin").write_text("\n".join([*lines, "train.total_steps = 4"]))
        return run_identity.describe(tmp_path / name, 4)

    one, reseeded, faster = described("a", 0, 0.1), described("b", 1, 0.1), described("c", 0, 0.2)
    assert one["recipe"] == reseeded["recipe"] != faster["recipe"]
    assert one["seed"] == faster["seed"] != reseeded["seed"]
    assert run_identity.describe(tmp_path / "a", 8)["recipe"] != one["recipe"]
