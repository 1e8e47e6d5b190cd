import json
import logging
import os
import shutil

import numpy as np
import pytest
import tensorflow_datasets as tfds

import mt3_events as me
from mt3_events.datasets import CorpusConfig
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.piece_index import stored_pieces
from tests.support import building
from tests.support.building import build, piece
from tests.support.tokens import notes


@pytest.fixture
def root(tmp_path):
    piece(tmp_path / "in", "train/a", 0)
    return tmp_path / "in"


def test_tfds_loads_it(tmp_path):
    samples = building.with_noise(tmp_path / "in", "test/a", notes((1, 19, 60)), 20)
    build(tmp_path / "in", tmp_path)
    first, second = tfds.as_numpy(tfds.load("mt3_corpus/mine", split="test", data_dir=tmp_path))
    audio = np.concatenate([first["audio"], second["audio"]]).ravel() * first["audio_scale"]
    np.testing.assert_array_equal(audio, samples)
    assert (second["piece_id"], second["first_frame"], second["carried_notes"]) == (
        b"test/a",
        1250,
        1,
    )
    assert me.Notes.from_array(second["notes"]) == notes((1, 19, 60))


def test_the_tfds_command_gives_the_same_dataset(demo_corpus, demo_data, tmp_path):
    done = building.tfds_build(
        "mt3_corpus", demo_corpus, tmp_path, {"name": "mine", "labels": "warn"}
    )
    assert done.returncode == 0, done.stderr
    ours, theirs = BuiltDataset.find("small", demo_data), BuiltDataset.find("mine", tmp_path)
    per_process = {"files": None, "checksums": None, "digest": None}
    assert ours.metadata | per_process == theirs.metadata | per_process


def test_unchanged_files_are_not_built_again(root, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    shard = build(root, tmp_path).shards("train")[0]
    written = os.stat(shard).st_ctime_ns
    build(root, tmp_path)
    assert "up to date" in caplog.text
    assert os.stat(shard).st_ctime_ns == written


def test_an_edit_that_keeps_size_and_date_is_built(root, tmp_path):
    before = build(root, tmp_path).metadata["fingerprint"]
    path = root / "train/a.wav"
    status = path.stat()
    path.write_bytes(path.read_bytes()[:-2] + b"\x01\x01")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert build(root, tmp_path).metadata["fingerprint"] != before


def test_other_options_and_files_are_built(root, tmp_path):
    piece(root, "test/a", 0)
    with pytest.raises(me.InputError, match="Every training piece"):
        build(root, tmp_path)
    assert list(build(root, tmp_path, dedup="off").splits) == ["train", "test"]
    shutil.rmtree(root / "test")
    assert list(build(root, tmp_path, dedup="off").splits) == ["train"]


@pytest.mark.parametrize("file", ["*.tfrecord*", "metadata.json", "dataset_info.json"])
def test_a_damaged_dataset_is_built_again(root, tmp_path, file):
    (path,) = build(root, tmp_path).folder.glob(file)
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    build(root, tmp_path)
    assert len(path.read_bytes()) == len(whole)


def test_a_cut_shard_is_refused(root, tmp_path):
    dataset = build(root, tmp_path)
    os.truncate(dataset.shards("train")[0], 100)
    with pytest.raises(me.InputError, match=r"tfrecord.*build the dataset again"):
        dataset.shards("train")


def test_a_failed_build_keeps_the_old_data(root, tmp_path):
    before = build(root, tmp_path)
    (root / "train/a.wav").write_text("no audio")
    with pytest.raises(me.InputError, match="No piece"):
        build(root, tmp_path)
    assert BuiltDataset.find("mine", tmp_path).shards("train") == before.shards("train")
    assert [p.name for p in before.folder.parent.iterdir() if p.is_dir()] == ["1.0.0"]


def test_a_newer_format_is_refused(root, tmp_path):
    dataset = build(root, tmp_path)
    (dataset.folder / "metadata.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(me.InputError, match="version 99; upgrade"):
        BuiltDataset.find("mine", tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "my-data"}, "such as 'my_data'"),
        ({"name": "../a"}, "letters"),
        ({"name": "a", "dedup": "all"}, "choose from compositions"),
        ({"name": "a", "sustain": "no"}, "true or false"),
        ({"name": "a", "test_share": 0.9}, "less than 1"),
    ],
)
def test_the_config_checks_itself(options, message):
    with pytest.raises(me.InputError, match=message):
        CorpusConfig(**options)


def test_columns_are_followed_and_stored(tmp_path):
    root = tmp_path / "music"
    piece(root, "a", 0)
    (root / "a.txt").write_text("0.5 1 110")
    (root / "manifest.csv").write_text("audio,labels,split\na.wav,a.txt,train")

    def built(**options):
        dataset = build(root, tmp_path / "data", **options)
        (stored,) = stored_pieces(dataset)
        (pitch,) = stored.read_notes(True).pitch
        return pitch, dataset.metadata["options"]["columns"]

    assert built(columns="Start End Hz") == (45, "onset,offset,frequency")
    assert built() == (110, None)
    (root / "manifest.csv").write_text("audio,labels,split,columns\na.wav,a.txt,train,start end hz")
    assert built() == (45, None)
