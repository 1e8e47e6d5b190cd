"""Serializes the records of one split, and writes them to its TFRecord shards.

TFDS's own writer keeps a gigabyte of records in memory, and writes the rest twice.
"""

import contextlib
import dataclasses
import math
from collections.abc import Iterable, Mapping
from typing import IO, Any

import google_crc32c
import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
from etils import epath
from google.protobuf import wrappers_pb2

from mt3_events.files import tfrecords
from mt3_events.files.tfrecords import FOOTER_BYTES, HEADER_BYTES
from mt3_events.notes.timing import FRAMES_PER_SECOND
from mt3_events.stored import record_maps, records
from mt3_events.stored.piece_index import AddToIndex, Record
from mt3_events.stored.pieces import Piece
from mt3_events.stored.record_maps import RecordMap

_SHARD_SECONDS = 2000  # 64 MB
_MAX_SHARDS = 256  # All are open at once.


@dataclasses.dataclass
class _Shard:
    """A shard that is being written. Its `checksum` is the CRC-32C of the file so far."""

    path: epath.Path
    file: IO[bytes]
    num_records: int = 0
    data_bytes: int = 0
    checksum: int = 0

    def write(self, data: bytes) -> int:
        """Appends a record, and returns the byte of the file at which its data starts."""
        start = self.data_bytes + self.num_records * (HEADER_BYTES + FOOTER_BYTES)
        for part in tfrecords.framed(data):
            self.file.write(part)
            self.checksum = google_crc32c.extend(self.checksum, part)
        self.num_records += 1
        self.data_bytes += len(data)
        return start + HEADER_BYTES


def num_shards(seconds: float) -> int:
    """Returns how many shards a split of this length gets."""
    return min(max(math.ceil(seconds / _SHARD_SECONDS), 1), _MAX_SHARDS)


def write_split(
    pieces: Iterable[Piece],
    names: tfds.core.ShardedFileTemplate,
    most_shards: int,
    seconds: float,
    add_to_index: AddToIndex,
) -> tuple[tfds.core.SplitInfo, dict[str, int]]:
    """Writes the pieces of one split.

    A piece's records follow each other through the shards, so a slice of TFDS's cuts at most one
    piece. An evaluation piece stays in one shard.

    Args:
        pieces: The split's pieces.
        names: Names the shards.
        most_shards: There are fewer if the split has too little to share out.
        seconds: About how long the pieces are together.
        add_to_index: Is told where each piece's records lie.

    Returns:
        The split's description, and each shard's checksum by name.
    """
    shards: list[_Shard] = []
    frames_a_shard = max(seconds * FRAMES_PER_SECOND / most_shards, 1)
    num_frames = 0
    with contextlib.ExitStack() as files:
        for piece_number, piece in enumerate(pieces):
            places: list[Record] = []
            maps = []
            for record in records.split_piece(piece, piece_number):
                is_full = num_frames + record["num_frames"] / 2 >= frames_a_shard * len(shards)
                may_cut = piece.split == "train" or not places
                if is_full and may_cut and len(shards) < most_shards:
                    path = names.data_dir / f"{names.split}-{len(shards)}"
                    shards.append(_Shard(path, files.enter_context(path.open("wb"))))
                shard = len(shards) - 1
                data, arrays = serialize(record)
                offset = shards[shard].write(data)
                audio_start, _ = arrays["audio"]
                frames = (record["first_frame"], record["num_frames"])
                places.append(Record(*frames, shard, offset, len(data), offset + audio_start))
                checksums = record_maps.running_checksums(data)
                maps.append(RecordMap(*arrays["notes"], *arrays["stems"], checksums))
                num_frames += record["num_frames"]
            add_to_index(piece, places, maps)
    return _name_shards(shards, names)


def serialize(record: Mapping[str, Any]) -> tuple[bytes, dict[str, tuple[int, int]]]:
    """Returns a record as a `tf.train.Example`, and the offset and size of each of its arrays.

    The features are serialized one by one, which protobuf reads as one map. That fixes their order
    and puts each array at the end of its part. An empty array has the offset 0.
    """
    parts = {name: _serialize_feature(name, record[name]) for name in records.FIELDS}
    features = b"".join(parts.values())
    # An example wraps its features as this message wraps bytes, and they need not be parsed.
    data = wrappers_pb2.BytesValue(value=features).SerializeToString()

    arrays = {}
    part_end = len(data) - len(features)
    for name, field in records.FIELDS.items():
        part_end += len(parts[name])
        if field.row_size is not None:
            size = record[name].nbytes
            arrays[name] = (part_end - size if size else 0, size)
    return data, arrays


def _serialize_feature(name: str, value: Any) -> bytes:
    field = records.FIELDS[name]
    features = tf.train.Features()
    feature = features.feature[name]
    if field.row_size is not None:
        feature.bytes_list.value.append(value.tobytes())
    elif field.dtype is str:
        feature.bytes_list.value.append(value.encode())
    elif field.dtype is np.float32:
        feature.float_list.value.append(value)
    else:
        feature.int64_list.value.append(value)
    return features.SerializeToString()


def _name_shards(
    shards: list[_Shard], names: tfds.core.ShardedFileTemplate
) -> tuple[tfds.core.SplitInfo, dict[str, int]]:
    """Gives shards their final names, which hold their number and so are known only at the end."""
    checksums = {}
    for shard, path in zip(shards, names.sharded_filepaths(len(shards)), strict=True):
        shard.path.replace(path)
        checksums[path.name] = shard.checksum
    info = tfds.core.SplitInfo(
        name=names.split,
        shard_lengths=[shard.num_records for shard in shards],
        num_bytes=sum(shard.data_bytes for shard in shards),
        filename_template=names,
    )
    return info, checksums
