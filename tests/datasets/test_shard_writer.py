"""Records and shards hold what TFDS and TensorFlow would have written."""

import numpy as np
import pytest
import tensorflow as tf

from mt3_events.datasets import Mt3Corpus
from mt3_events.datasets.shard_writer import serialize
from mt3_events.files import tfrecords
from mt3_events.stored.record_maps import RecordMap, running_checksums


def record_of(num_frames, num_notes, num_stems):
    rng = np.random.default_rng(0)
    return {
        "piece_id": "Dvořák/" + "a" * num_notes,
        "piece_index": 0,
        "piece_frames": 2_700_000,
        "piece_records": 127,
        "first_frame": 128,
        "num_frames": num_frames,
        "audio": rng.integers(-(2**15), 2**15, (num_frames, 128), np.int16),
        "audio_scale": 2.0**-60,
        "notes": rng.random((num_notes, 7)),
        "carried_notes": 16384,
        "stems": rng.integers(-9, 9, (num_stems * num_frames, 128), np.int16),
    }


@pytest.mark.parametrize("sizes", [(0, 0, 0), (0, 2, 0), (1, 0, 2), (64, 3, 0), (2000, 300, 5)])
def test_a_record_is_what_tfds_serializes(tmp_path, sizes):
    record = record_of(*sizes)
    theirs = Mt3Corpus(data_dir=tmp_path).info.features.serialize_example(record)
    data, places = serialize(record)
    assert tf.train.Example.FromString(data) == tf.train.Example.FromString(theirs)
    assert len(data) == len(theirs)

    assert places["audio"] == (data.index(record["audio"].tobytes()), record["audio"].nbytes)
    record_map = RecordMap(*places["notes"], *places["stems"], running_checksums(data))
    assert record_map.to_bytes() == RecordMap.of(data).to_bytes()


def test_a_record_is_framed_as_tensorflow_frames_it(tmp_path):
    with tf.io.TFRecordWriter(str(tmp_path / "a")) as writer:
        writer.write(b"one" * 100)
    assert b"".join(tfrecords.framed(b"one" * 100)) == (tmp_path / "a").read_bytes()
