"""Writes the TFRecord shards of one split.

TFDS's own writer keeps a gigabyte of records in memory, and writes the rest twice.
"""

import contextlib
import math
from collections.abc import Callable, Iterable

import tensorflow as tf
import tensorflow_datasets as tfds

from mt3_events.curation.pieces import Piece
from mt3_events.datasets import record_features
from mt3_events.stored.piece_index import Record
from mt3_events.stored.records import split_piece

_SHARD_SECONDS = 2000  # 64 MB
HEAD, TAIL = 12, 4  # The bytes around a record in a TFRecord file.
_MAX_SHARDS = 256  # All are open at once.


def num_shards(seconds: float) -> int:
    return min(max(math.ceil(seconds / _SHARD_SECONDS), 1), _MAX_SHARDS)


def write_split(
    pieces: Iterable[Piece],
    template: tfds.core.ShardedFileTemplate,
    most_shards: int,
    add_to_index: Callable[[Piece, list[Record]], None],
) -> tfds.core.SplitInfo:
    """Deals out training records one by one, so that every shard samples the whole corpus.

    An evaluation piece stays in one shard and in order, since it is read whole.
    """
    features = record_features.features()
    writers: list[tf.io.TFRecordWriter] = []
    lengths: list[int] = []
    ends: list[int] = []
    num_bytes = dealt = 0

    def draft(shard: int) -> str:
        return str(template.data_dir / f"{template.split}-{shard}")

    with contextlib.ExitStack() as stack:
        for index, piece in enumerate(pieces):
            places = []
            for record in split_piece(piece, index):
                shard = (dealt if template.split == "train" else index) % most_shards
                if shard == len(writers):
                    writers.append(stack.enter_context(tf.io.TFRecordWriter(draft(shard))))
                    lengths.append(0)
                    ends.append(0)
                data = features.serialize_example(record)
                writers[shard].write(data)
                offset, frames = (
                    ends[shard] + HEAD,
                    map(int, (record["first_frame"], record["num_frames"])),
                )
                audio_offset = offset + data.index(record["audio"].tobytes())
                places.append(Record._make([*frames, shard, offset, len(data), audio_offset]))
                ends[shard] = offset + len(data) + TAIL
                lengths[shard] += 1
                num_bytes += len(data)
                dealt += 1
            add_to_index(piece, places)
    # A shard's name holds the number of shards, which is known only now.
    for shard, path in enumerate(template.sharded_filepaths(len(lengths))):
        tf.io.gfile.rename(draft(shard), str(path))
    return tfds.core.SplitInfo(
        name=template.split, shard_lengths=lengths, num_bytes=num_bytes, filename_template=template
    )
