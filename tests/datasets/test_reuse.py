"""A build reads only the pieces that have changed, and writes what a fresh build would."""

import dataclasses
import json
import logging
import os
import shutil

import numpy as np
import pytest
import soundfile
import tensorflow_datasets as tfds

import mt3_events as me
from mt3_events.audio import audio_files
from mt3_events.corpora import Source, layouts, sources
from mt3_events.corpora.sources import Ensemble
from mt3_events.curation import loading
from mt3_events.curation.adding import piece_keys, reuse_file
from mt3_events.datasets import CorpusConfig, Mt3Corpus
from mt3_events.notes import label_files
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.piece_index import stored_pieces
from tests.support import building
from tests.support.disguises import joined, tune
from tests.support.soundfonts import SOUNDFONT, needs_fluidsynth

PASSAGE = tune(1, 60)


class Music:
    """A corpus that is built again and again."""

    def __init__(self, folder, monkeypatch):
        self.root = folder / "in"
        self.data_dir = folder / "data"
        self.options = {}
        self.opened = set()

        def noting(file, mode):
            self.opened.add(os.path.relpath(file, self.root).removesuffix(".wav"))
            return open(file, mode)

        # Every reader of audio files opens them there.
        monkeypatch.setattr(audio_files, "open", noting, raising=False)

    def add(self, name, notes):
        building.with_noise(self.root, name, notes, notes.duration + 0.5)

    def copy(self, name, other, suffixes=(".mid", ".wav")):
        for suffix in suffixes:
            shutil.copy(self.root / f"{name}{suffix}", self.root / f"{other}{suffix}")

    def remove(self, name):
        for file in self.root.glob(f"{name}.*"):
            file.unlink()

    def build(self):
        self.dataset = building.build(self.root, self.data_dir, num_shards=2, **self.options)
        return self.dataset

    def build_again(self):
        """Returns the audio files that were opened, having compared all with a fresh build."""
        self.opened.clear()
        again = self.build()
        opened = set(self.opened)
        elsewhere = self.data_dir.with_name("fresh")
        shutil.rmtree(elsewhere, ignore_errors=True)
        fresh = building.build(self.root, elsewhere, num_shards=2, **self.options)
        assert content(again) == content(fresh)
        return opened


def content(dataset):
    """All but what is kept for the next build, and the metadata's entries on that."""
    files = {file.name: file.read_bytes() for file in dataset.folder.iterdir()}
    metadata = json.loads(files.pop("metadata.json"))
    del metadata["digest"]
    for by_name in (files, metadata["files"], metadata["checksums"]):
        del by_name[reuse_file.FILE]
    return files, metadata


def flip(file, position):
    data = bytearray(file.read_bytes())
    data[position] ^= 1
    file.write_bytes(data)


@pytest.fixture
def empty(tmp_path, monkeypatch):
    monkeypatch.setattr(layouts, "_LAYOUTS", dict(layouts._LAYOUTS))
    return Music(tmp_path, monkeypatch)


@pytest.fixture
def music(empty):
    """A built corpus with a masked piece, a duplicate and a leak."""
    empty.add("test/t", PASSAGE)
    empty.add("train/a", tune(2, 80))
    empty.add("train/masked", joined(tune(3, 40), PASSAGE, tune(4, 120)))
    empty.add("train/leak", PASSAGE)
    empty.copy("train/a", "train/copy")
    report = empty.build().report()
    assert [entry["piece"] for entry in report.masked] == ["train/masked"]
    assert [entry["kind"] for entry in report.dropped] == ["duplicate", "leak"]
    return empty


def test_only_new_pieces_are_read(music, caplog):
    caplog.set_level(logging.INFO)
    music.add("train/new", tune(5, 20))
    music.add("validation/new", tune(6, 21))
    assert music.build_again() == {"train/new", "validation/new"}
    assert "Reused 4 of 7 pieces" in caplog.text
    music.remove("train/new")
    assert music.build_again() == set()


def test_a_new_copy_of_a_recording_is_compared_with_the_stored_sound(music):
    music.add("test/again", tune(5, 20))
    music.copy("train/a", "test/again", [".wav"])
    assert music.build_again() == {"test/again"}
    dropped = {entry["piece"] for entry in music.dataset.report().dropped}
    assert dropped == {"train/a", "train/copy", "train/leak"}

    # Their sound is no longer stored, but their fingerprints are.
    music.add("train/new", tune(6, 21))
    assert music.build_again() == {"train/new"}


def test_only_new_labels_are_parsed(empty, monkeypatch):
    def noting(path, sustain, events):
        parsed.append(path.stem)
        return me.read_midi(path, sustain, events)

    empty.add("train/a", tune(0, 20))
    empty.build()
    empty.add("train/b", tune(1, 21))
    parsed = []
    monkeypatch.setattr(label_files, "read_midi", noting)
    empty.build()
    assert parsed == ["b"]


def test_a_second_split_opens_no_earlier_file(empty):
    empty.add("train/a", tune(0, 20))
    empty.build()
    empty.add("test/b", tune(1, 21))
    assert empty.build_again() == {"test/b"}


@pytest.mark.parametrize("suffix", [".wav", ".mid"])
def test_a_changed_file(music, suffix):
    music.add("train/other", tune(5, 70))
    music.copy("train/other", "train/a", [suffix])
    music.remove("train/other")
    # The duplicate is one no longer, and was not stored.
    assert music.build_again() == {"train/a", "train/copy"}


def test_a_mask_that_grows_is_reused_and_one_that_shrinks_is_read(music):
    music.add("test/more", tune(3, 30))
    before = music.dataset.report().masked
    assert music.build_again() == {"test/more"}
    assert music.dataset.report().masked[0]["spans"] != before[0]["spans"]
    music.remove("test/more")
    assert music.build_again() == {"train/masked"}


def test_a_damaged_record_costs_only_its_piece(music):
    (piece,) = [piece for piece in stored_pieces(music.dataset) if piece.id == "train/a"]
    record = piece.records[-1]
    flip(music.dataset.folder / piece.shards[record.shard], record.audio_offset + 999)
    assert music.build_again() == {"train/a"}


@pytest.mark.parametrize("name", ["*test.tfrecord*", "notes.bin", "record_maps.bin", "reuse.json"])
def test_other_damage(empty, name):
    empty.add("test/a", tune(0, 20))
    before = content(empty.build())
    (file,) = empty.dataset.folder.glob(name)
    flip(file, 100)
    empty.opened.clear()
    assert content(empty.build()) == before
    assert empty.opened == {"test/a"}


def test_no_piece_gives_way_to_one_that_can_be_read_from_nowhere(music, monkeypatch):
    def without_a(path):
        if path.stem == "a":
            raise me.InputError(f"{path}: Input/output error")
        return me.read_audio(path)

    monkeypatch.setattr(sources, "read_audio", without_a)
    for shard in music.dataset.folder.glob("*train.tfrecord*"):
        shard.unlink()
    music.build()
    assert "train/copy" in [entry["piece"] for entry in music.dataset.report().kept]


def test_what_loading_depends_on(empty, monkeypatch):
    empty.add("train/a", tune(0, 20))
    empty.build()
    empty.options["dedup"] = "passages"
    assert empty.build_again() == set()
    empty.options["sustain"] = False
    assert empty.build_again() == {"train/a"}
    monkeypatch.setattr(piece_keys, "RECIPE", -1)
    assert empty.build_again() == {"train/a"}

    empty.opened.clear()
    mode = tfds.GenerateMode.REUSE_CACHE_IF_EXISTS
    config = tfds.download.DownloadConfig(manual_dir=empty.root, download_mode=mode)
    builder = Mt3Corpus(
        config=CorpusConfig(name="mine", labels="warn", **empty.options), data_dir=empty.data_dir
    )
    builder.download_and_prepare(download_config=config)
    assert empty.opened == {"train/a"}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Scaled(Source):
    gain: object = dataclasses.field(repr=False)

    def read_audio(self):
        return super().read_audio() * np.float32(self.gain() if callable(self.gain) else self.gain)


def test_a_plug_ins_source_is_reused_while_it_reads_the_same(empty, caplog):
    gains = {"same": 0.5, "changed": 0.5, "opaque": lambda: 0.5}

    def read(listing):
        for name, gain in gains.items():
            stem = listing.root / name
            yield Scaled(
                name, stem.with_suffix(".wav"), stem.with_suffix(".mid"), "train", gain=gain
            )

    layouts.register_layout("scaled", read)
    empty.options["layout"] = "scaled"
    for seed, name in enumerate([*gains, "new"]):
        empty.add(name, tune(seed, 10 + seed))
    empty.build()
    gains.update(changed=0.3, opaque=lambda: 0.25, new=1)
    caplog.set_level(logging.INFO)
    empty.build_again()
    assert "Reused 1 of 4 pieces" in caplog.text
    empty.build()
    assert "is up to date" in caplog.text


def test_stems(empty):
    def read(listing):
        for folder in sorted(listing.root.glob("*/*")):
            files = sorted(folder.glob("*.mid"))
            parts = tuple(Source(file.stem, file.with_suffix(".wav"), file) for file in files)
            yield Ensemble(folder.name, None, files[0], folder.parent.name, parts=parts)

    layouts.register_layout("bands", read)
    empty.options = {"layout": "bands", "stems": True}
    empty.add("test/t/0", PASSAGE)
    empty.add("train/a/0", joined(tune(3, 40), PASSAGE, tune(4, 80)))
    empty.add("train/a/1", tune(5, 30))
    report = empty.build().report()
    assert (report.kept[0]["stems"], len(report.masked)) == (2, 1)
    empty.add("train/b/0", tune(6, 20))
    assert empty.build_again() == {"train/b/0"}


def test_notes_alone(empty, monkeypatch):
    empty.root.mkdir()
    empty.options = {"validation_share": 0, "test_share": 0}
    me.write_midi(tune(0, 80), empty.root / "old.mid")
    empty.build()
    me.write_midi(tune(1, 80), empty.root / "new.mid")
    loaded = []
    load = loading.load
    monkeypatch.setattr(loading, "load", lambda o, piece: loaded.append(piece.id) or load(o, piece))
    empty.build_again()
    assert loaded[:-2] == ["new"]  # The last two are the fresh build's.


@needs_fluidsynth
def test_rendering(empty, tmp_path, monkeypatch):
    def noting(notes, *sound):
        rendered.append(len(notes))
        return render(notes, *sound)

    rendered = []
    render = loading.render_piece
    monkeypatch.setattr(loading, "render_piece", noting)
    soundfont = tmp_path / "a.sf2"
    shutil.copy(SOUNDFONT, soundfont)
    empty.options = {"soundfont": soundfont}
    (empty.root / "train").mkdir(parents=True)
    me.write_midi(tune(0, 5), empty.root / "train/a.mid")
    empty.build()
    me.write_midi(tune(1, 6), empty.root / "train/b.mid")
    empty.build_again()
    assert rendered[:-2] == [5, 6]  # The last two are the fresh build's.
    soundfont.touch()
    rendered.clear()
    empty.build()
    assert sorted(rendered) == [5, 6]


def test_warnings_name_their_files_from_any_working_directory(empty, tmp_path, monkeypatch):
    empty.add("train/a", tune(0, 20))
    samples, rate = soundfile.read(empty.root / "train/a.wav")
    soundfile.write(empty.root / "train/a.wav", np.stack([samples, -samples], axis=1), rate)
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        building.build("in", empty.data_dir)
    empty.add("train/b", tune(1, 21))
    assert empty.build_again() == {"train/b"}
    assert any(text.startswith("train/a.wav: ") for text in empty.dataset.report().warnings)


def test_on_beam(music):
    music.add("train/new", tune(5, 20))
    music.opened.clear()
    config = CorpusConfig(name="mine", labels="warn")
    Mt3Corpus.build(music.root, config, music.data_dir, ["--runner=FnApiRunner"])
    assert music.opened == {"train/new"}
    fresh = building.build(music.root, music.data_dir.with_name("fresh"))
    assert content(BuiltDataset.find("mine", music.data_dir)) == content(fresh)
