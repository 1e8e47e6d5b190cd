import io

import pytest
import tensorflow as tf

from mt3_events.files import tfrecords

RECORDS = [b"first", b"", bytes(range(256))]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "a.tfrecord"
    with tf.io.TFRecordWriter(str(path)) as writer:
        for record in RECORDS:
            writer.write(record)
    return path.read_bytes()


def read_all(data):
    file = io.BytesIO(data)
    return [tfrecords.read_record(file, file.tell()) for _ in RECORDS]


def test_it_reads_what_tensorflow_wrote(written):
    assert read_all(written) == RECORDS


def test_any_flipped_or_missing_byte_is_noticed(written):
    for place in range(len(written)):
        flipped = written[:place] + bytes([written[place] ^ 1]) + written[place + 1 :]
        for damaged in flipped, written[:place]:
            with pytest.raises(ValueError, match=r"checksum|damaged|cut short"):
                read_all(damaged)
