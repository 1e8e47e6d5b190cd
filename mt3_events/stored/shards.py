"""Deals the records of one split out to its TFRecord shards.

TFDS's own writer keeps a gigabyte of records in memory, and writes the rest twice.
"""

import dataclasses
import math
from collections.abc import Callable, Iterable
from typing import IO

import google_crc32c

from mt3_events.base import tfrecords
from mt3_events.base.tfrecords import FOOTER_BYTES, HEADER_BYTES
from mt3_events.curation.pieces import Piece
from mt3_events.stored import record_maps, records
from mt3_events.stored.piece_index import AddToIndex, Record
from mt3_events.stored.record_maps import RecordMap
from mt3_events.stored.serializing import serialize

_SHARD_SECONDS = 2000  # 64 MB
_MAX_SHARDS = 256  # All are open at once.


@dataclasses.dataclass
class Shard:
    """A shard that is being written. Its `checksum` is the CRC-32C of the file so far."""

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
    most_shards: int,
    open_shard: Callable[[int], IO[bytes]],
    add_to_index: AddToIndex,
) -> list[Shard]:
    """Writes the pieces of one split.

    Training records are dealt out one by one, so that every shard samples the whole corpus. An
    evaluation piece stays in one shard and in order, since it is read whole.

    Args:
        pieces: The split's pieces.
        most_shards: There are fewer if the split has too little to deal out.
        open_shard: Takes a shard's number, and opens its file for writing.
        add_to_index: Is told where each piece's records lie.

    Returns:
        The shards, whose files the caller closes.
    """
    shards: list[Shard] = []
    num_dealt = 0
    for piece_number, piece in enumerate(pieces):
        places = []
        maps = []
        for record in records.split_piece(piece, piece_number):
            shard = (num_dealt if piece.split == "train" else piece_number) % most_shards
            if shard == len(shards):
                shards.append(Shard(open_shard(shard)))
            data, parts = serialize(record)
            offset = shards[shard].write(data)
            audio_start, _ = parts["audio"]
            frames = (record["first_frame"], record["num_frames"])
            places.append(Record(*frames, shard, offset, len(data), offset + audio_start))
            checksums = record_maps.running_checksums(data)
            maps.append(RecordMap(*parts["notes"], *parts["stems"], checksums))
            num_dealt += 1
        add_to_index(piece, places, maps)
    return shards
