"""Sound that train shares with validation or test is a leak, whatever its labels say."""

import json

import numpy as np
import pytest
import soundfile
import soxr

import mt3_events as me
from mt3_events import sampling
from mt3_events.audio.fingerprints import fingerprint
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.curation.recordings import landmarks, listening
from mt3_events.curation.recordings.matching import find_shared
from mt3_events.parallel.workers import Workers
from tests.support import building
from tests.support.disguises import tune


def music(seed, bars=14):
    return synthetic.synthesise(synthetic.compose(seed, bars=bars), 16000)


SOUND = music(0)
OTHER = music(1, bars=30)


def write(root, name, seed, samples=SOUND, suffix=".wav", rate=16000):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(root / f"{name}{suffix}", soxr.resample(samples, 16000, rate), rate)
    me.write_midi(tune(seed, 15), root / f"{name}.mid")


def same(*signals):
    with Workers() as pool:
        prints = [fingerprint(np.float32(samples)) for samples in signals]
        return find_shared(prints, range(len(prints)), [True] * len(prints), pool)


@pytest.mark.parametrize(
    ("suffix", "rate", "gain"), [(".wav", 16000, 1), (".flac", 8000, 0.2), (".mp3", 44100, -1)]
)
def test_a_copy_in_any_format_is_a_leak(tmp_path, capsys, suffix, rate, gain):
    root = tmp_path / "in"
    write(root, "test/a", 0)
    write(root, "train/b", 1, SOUND * gain, suffix, rate)
    write(root, "train/c", 2, OTHER)
    (dropped,) = building.build(root, tmp_path).report().dropped
    assert (dropped["piece"], dropped["kind"], dropped["copy_of"]) == ("train/b", "leak", "test/a")
    assert "sound" in dropped["reason"]

    assert main(["audit", str(root), "--json", "--html", str(tmp_path / "a.html")]) == 0
    (pair,) = json.loads(capsys.readouterr().out)["pairs"]
    assert (pair["b"], pair["kind"], pair["same_recording"]) == ("train/b", "leak", True)
    assert "One recording" in (tmp_path / "a.html").read_text()


CHANGES = {
    "excerpt": lambda: SOUND[100_123:][:160_000],
    "after silence": lambda: np.pad(SOUND, (24_000, 0)),
    "noise": lambda: SOUND + np.random.default_rng(0).normal(0, SOUND.std() / 10, len(SOUND)),
    "stem": lambda: synthetic.synthesise(first_track(synthetic.compose(0, bars=14)), 16000),
}


def first_track(notes):
    return notes[notes.track == 0]


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_is_found_throughout(change):
    copy = CHANGES[change]()
    ((one, other, _, heard),) = same(SOUND, OTHER, copy)
    assert (one, other) == (0, 2)
    assert np.diff(heard).sum() > 0.85 * len(copy) / 16000


def test_a_passage_is_masked_where_it_is_heard(tmp_path):
    write(tmp_path / "in", "test/a", 0)
    write(
        tmp_path / "in",
        "train/b",
        1,
        np.concatenate([OTHER[:480_000], SOUND[:192_000], OTHER[480_000:]]),
    )
    (masked,) = building.build(tmp_path / "in", tmp_path).report().masked
    ((first, stop),) = masked["spans"]
    assert 28 < first <= 30
    assert 42 <= stop < 44


def test_a_build_that_loses_all_of_train_fails(tmp_path):
    write(tmp_path / "in", "a", 0)
    me.write_midi(me.Notes([], [], []), tmp_path / "in/b.mid")
    rows = "id,audio,labels,split\nx,a.wav,a.mid,test\ny,a.wav,b.mid,train\n"
    (tmp_path / "in/manifest.csv").write_text(rows)
    with pytest.raises(me.InputError, match=r"Every training piece .* y: leak"):
        building.build(tmp_path / "in", tmp_path)


def test_a_short_overlap_of_two_excerpts_is_masked(tmp_path):
    write(tmp_path / "in", "a", 0, OTHER)
    me.write_midi(tune(0, 200), tmp_path / "in/a.mid")
    rows = (
        "audio,labels,split,audio_start,audio_end\na.wav,a.mid,test,0,12\na.wav,a.mid,train,10,50"
    )
    (tmp_path / "in/manifest.csv").write_text(rows)
    (masked,) = building.build(tmp_path / "in", tmp_path).report().masked
    assert masked["spans"] == [[0, pytest.approx(2, abs=0.1)]]


def test_the_audit_takes_audio_without_labels(tmp_path, capsys):
    for name, samples in {"a": SOUND, "b": OTHER, "c": CHANGES["excerpt"]()}.items():
        soundfile.write(tmp_path / f"{name}.wav", samples, 16000)
    (tmp_path / "d.wav").write_text("no audio")
    assert main(["audit", str(tmp_path), "--json", "--html", str(tmp_path / "a.html")]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [(pair["a"], pair["b"]) for pair in found["pairs"]] == [("a", "c")]
    assert [entry["file"] for entry in found["skipped"]] == ["d.wav"]


def test_an_added_piece_is_compared_without_the_old_audio(tmp_path, monkeypatch):
    write(tmp_path / "in", "test/a", 0)
    write(tmp_path / "in", "train/b", 1, OTHER)
    building.build(tmp_path / "in", tmp_path)
    write(tmp_path / "in", "train/c", 2, CHANGES["excerpt"]())
    lengths = []
    monkeypatch.setattr(
        listening, "fingerprint", lambda x: lengths.append(len(x)) or fingerprint(x)
    )
    (dropped,) = building.build(tmp_path / "in", tmp_path).report().dropped
    assert (dropped["piece"], lengths) == ("train/c", [160_000])


def test_drawn_splits_keep_a_recording_together(tmp_path):
    for seed in range(8):
        write(tmp_path / "in", f"{seed}", seed)
    report = building.build(
        tmp_path / "in", tmp_path, validation_share=0.4, test_share=0.4
    ).report()
    assert [piece["split"] for piece in report.kept] == ["train"] * 8


@pytest.mark.parametrize("dedup", ["compositions", "off"])
def test_a_mixture_does_not_train_on_another_datasets_test_sound(tmp_path, dedup):
    write(tmp_path / "one", "train/a", 0, CHANGES["excerpt"]())
    write(tmp_path / "one", "train/c", 2, OTHER)
    write(tmp_path / "two", "test/b", 1, SOUND / 2)
    for name in "one", "two":
        building.build(tmp_path / name, tmp_path, name, dedup=dedup)
    examples = sampling.Examples("both_onsets_train", tmp_path, datasets=["one", "two"])
    assert {example["piece"] for example in examples} == {"train/c"}


def test_silence_and_sounds_that_are_only_alike_are_not_one_recording():
    noise = np.random.default_rng(0).normal(0, 0.1, (2, 40_000))
    signals = [0 * SOUND, 0 * SOUND, *noise, SOUND, OTHER, noise[0] / 2, SOUND[:1]]
    assert [pair[:2] for pair in same(*signals)] == [(2, 6)]


def test_the_result_does_not_depend_on_how_the_work_is_divided(monkeypatch):
    signals = [SOUND, OTHER, CHANGES["excerpt"](), OTHER[200_001:500_000], CHANGES["noise"]()]
    whole = same(*signals)
    assert [pair[:2] for pair in whole] == [(0, 2), (0, 4), (1, 3), (2, 4)]
    monkeypatch.setattr(landmarks, "_BATCH_FRAMES", 1000)
    assert repr(same(*signals)) == repr(whole)


def test_real_recordings(shared):
    files = sorted(
        f for f in (shared / "data/recordings").rglob("*") if f.suffix in (".wav", ".flac")
    )
    pairs = [
        (files[one].name, files[other].name) for one, other, *_ in same(*map(me.read_audio, files))
    ]
    assert pairs == [
        ("stereo_sample.flac", "stereo_sample.wav"),
        ("MusicDelta_Rock_Drum.wav", "MusicDelta_Rock_MIX.wav"),
    ]
