import io
import json
import pathlib
import shutil

import numpy as np
import pytest
import tensorflow as tf

import mt3_events as me
from mt3_events.stored import file_access, record_maps
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.split_reader import SplitReader

# Frames 1500 to 1756 of train/a, the second piece, whose first record ends at frame 1640.
WINDOW = (1, 1500 * 128, 1756 * 128)


@pytest.fixture(params=["with maps", "without maps or checksums"])
def dataset(corpus, tmp_path, request):
    copy = BuiltDataset.find("crowded", shutil.copytree(corpus.data_dir, tmp_path / "data"))
    if request.param != "with maps":
        (copy.folder / record_maps.FILE).unlink()
        del copy.metadata["files"][record_maps.FILE], copy.metadata["checksums"]
        del copy.metadata["digest"]
        (copy.folder / "metadata.json").write_text(json.dumps(copy.metadata))
    return copy


def flip(path, position):
    data = bytearray(pathlib.Path(path).read_bytes())
    data[position] ^= 1
    pathlib.Path(path).write_bytes(data)


def test_a_window_reads_little_more_than_its_own_bytes(corpus, dataset, monkeypatch):
    sizes = []

    class Counting(io.FileIO):
        def read(self, size):
            sizes.append(size)
            return super().read(size)

    reader = SplitReader(dataset, "train")
    reader.read(*WINDOW)  # Without maps, a record is read whole the first time.
    monkeypatch.setattr(file_access, "open_file", Counting)
    window = reader.read(*WINDOW)
    np.testing.assert_array_equal(window.audio, corpus.pieces["train/a"][0][slice(*WINDOW[1:])])
    assert 256 * 256 < sum(sizes) < 1.6 * 256 * 256


@pytest.mark.parametrize("part", ["audio", "notes"])
def test_a_flipped_bit_names_the_shard(dataset, part):
    reader = SplitReader(dataset, "train")
    record = reader.record(2)
    notes_offset = record.offset + record_maps.RecordMap.of(reader.read_record(2)).notes_offset
    path = reader.shards[record.shard]
    flip(path, {"audio": record.audio_offset + 116 * 256 - 1, "notes": notes_offset}[part])
    with pytest.raises(me.InputError, match=f"{path} is damaged.*mt3-events build"):
        SplitReader(dataset, "train").read(*WINDOW)
    with pytest.raises(me.InputError, match="has changed since it was opened"):
        reader.read(*WINDOW)


def test_a_damaged_map_names_its_file(corpus, tmp_path):
    dataset = BuiltDataset.find("crowded", shutil.copytree(corpus.data_dir, tmp_path / "data"))
    flip(dataset.folder / record_maps.FILE, -20)
    with pytest.raises(me.InputError, match=f"{record_maps.FILE} is missing or damaged"):
        SplitReader(dataset, "train").read(1, 6000 * 128, 6001 * 128)


def test_a_map_finds_what_tensorflows_parser_does(corpus):
    data = SplitReader(BuiltDataset.find("crowded", corpus.data_dir), "train").read_record(0)
    features = tf.train.Example.FromString(data).features.feature
    record_map = record_maps.RecordMap.of(data)
    notes = data[record_map.notes_offset :][: record_map.notes_size]
    assert [notes] == features["notes"].bytes_list.value
    assert len(record_map.to_bytes()) == record_maps.stored_size(len(data))


@pytest.mark.parametrize(
    ("path", "is_remote"),
    [("gs://bucket/a", True), ("s3://bucket/a", True), ("/data/a", False), ("gs/a", False)],
)
def test_only_a_bucket_is_remote(path, is_remote):
    assert file_access.is_remote(path) == is_remote
