"""One recording in two splits is a leak, whatever its labels say."""

import dataclasses
import json
import shutil

import numpy as np
import pytest
import soundfile
import soxr

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.corpora import Source, synthetic
from mt3_events.curation import across_datasets
from mt3_events.curation.copies import same_recordings
from mt3_events.parallel.workers import Workers
from mt3_events.stored.piece_index import stored_pieces
from tests.support import building
from tests.support.disguises import tune

SOUND = synthetic.synthesise(synthetic.compose(0, bars=3), 16000)


def write(root, name, seed, samples=SOUND, suffix=".wav", rate=16000):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(root / f"{name}{suffix}", soxr.resample(samples, 16000, rate), rate)
    me.write_midi(tune(seed, 15), root / f"{name}.mid")


def same(root, *files):
    sources = [Source(file, root / file, root / file) for file in files]
    return same_recordings.find_same(sources, files, Workers())


@pytest.mark.parametrize(
    ("suffix", "rate", "gain"), [(".wav", 16000, 1), (".flac", 8000, 0.2), (".mp3", 44100, -1)]
)
def test_a_copy_in_any_format_is_a_leak(tmp_path, capsys, suffix, rate, gain):
    root = tmp_path / "in"
    write(root, "test/a", 0)
    write(root, "train/b", 1, SOUND * gain, suffix, rate)
    write(root, "train/c", 2, SOUND[::-1])
    (dropped,) = building.build(root, tmp_path).report().dropped
    assert (dropped["piece"], dropped["kind"], dropped["copy_of"]) == ("train/b", "leak", "test/a")
    assert "recording" in dropped["reason"]

    assert main(["audit", str(root), "--json", "--html", str(tmp_path / "a.html")]) == 0
    (pair,) = json.loads(capsys.readouterr().out)["pairs"]
    assert (pair["b"], pair["kind"], pair["same_recording"]) == ("train/b", "leak", True)
    assert "One recording" in (tmp_path / "a.html").read_text()


def test_a_manifest_that_lists_one_file_twice(tmp_path):
    write(tmp_path / "in", "a", 0)
    me.write_midi(me.Notes([], [], []), tmp_path / "in/b.mid")
    rows = "id,audio,labels,split\nx,a.wav,a.mid,test\ny,a.wav,b.mid,train\n"
    (tmp_path / "in/manifest.csv").write_text(rows)
    assert list(building.build(tmp_path / "in", tmp_path).splits) == ["test"]


def test_drawn_splits_keep_a_recording_together(tmp_path):
    for seed in range(8):
        write(tmp_path / "in", f"{seed}", seed)
    report = building.build(
        tmp_path / "in", tmp_path, validation_share=0.4, test_share=0.4
    ).report()
    assert [piece["split"] for piece in report.kept] == ["train"] * 8


def test_a_leak_across_datasets(tmp_path):
    write(tmp_path / "one", "train/a", 0)
    write(tmp_path / "two", "test/b", 1, SOUND / 2)
    names = ["one", "two"]
    corpora = {n: stored_pieces(building.build(tmp_path / n, tmp_path, n)) for n in names}
    assert across_datasets.leaks(corpora)["one", "train/a"].others == ("two/test/b",)


def test_silence_and_sounds_that_are_only_alike_are_not_one_recording(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, (2, len(SOUND)))
    other_ending = np.append(SOUND[:80000], SOUND[80000:][::-1])
    signals = [0 * SOUND, 0 * SOUND, *noise, SOUND, other_ending]
    for number, samples in enumerate(signals):
        soundfile.write(tmp_path / f"{number}.wav", samples, 16000)
    (tmp_path / "6.wav").write_text("no audio")
    shutil.copy(tmp_path / "2.wav", tmp_path / "7.wav")
    assert same(tmp_path, *(f"{number}.wav" for number in range(8))) == [(2, 7)]


@dataclasses.dataclass(frozen=True)
class Half(Source):
    def read_audio(self):
        return np.array_split(super().read_audio(), 2)[self.id == "second"]


def test_two_parts_of_one_file_are_not_one_recording(tmp_path):
    write(tmp_path, "a", 0)
    halves = [Half(name, tmp_path / "a.wav", tmp_path) for name in ("first", "second", "again")]
    assert same_recordings.find_same(halves, range(3), Workers()) == [(0, 2)]


def test_real_recordings(shared):
    root = shared / "data/recordings"
    files = sorted(
        str(f.relative_to(root)) for f in root.rglob("*") if f.suffix in (".wav", ".flac")
    )
    ((one, other),) = same(root, *files)
    assert (len(files), files[one][:-4], files[other][:-3]) == (
        8,
        *["madmom-piano/stereo_sample."] * 2,
    )
