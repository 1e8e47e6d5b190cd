"""Record maps, with which a part of a record can be found, read and checked without the rest.

A record's own checksum covers all its 16 seconds. Its map says where its notes and its stems lie,
and holds the CRC-32C of its first 0, 1, 2... blocks. Carrying one of those on over some blocks must
give a later one. The file has the maps end to end, in the order of the index. Each is little-endian
uint32: the notes' offset and size, the stems' offset and size, the running checksums, and last a
checksum of the map itself.
"""

from typing import Any, NamedTuple

import google_crc32c
import numpy as np
from google.protobuf import empty_pb2, unknown_fields

FILE = "record_maps.bin"
BLOCK_BYTES = 4096
_WORD = np.dtype("<u4")
_NUM_PLACE_WORDS = 4


class RecordMap(NamedTuple):
    """Where a record's parts lie, in bytes from its start, and its running checksums."""

    notes_offset: int
    notes_size: int
    stems_offset: int
    stems_size: int
    checksums: np.ndarray

    @classmethod
    def of(cls, record: bytes) -> "RecordMap":
        """Maps a serialized record."""
        notes, stems = _bytes_features(record, b"notes", b"stems")
        places = (record.index(notes), len(notes), record.index(stems), len(stems))
        return cls(*places, running_checksums(record))

    @classmethod
    def from_bytes(cls, data: bytes) -> "RecordMap":
        """Reads a stored map. Raises ValueError if it does not have its checksum."""
        words = np.frombuffer(data, _WORD)
        if google_crc32c.value(data[: -_WORD.itemsize]) != words[-1]:
            raise ValueError("its checksum is wrong")
        notes_offset, notes_size, stems_offset, stems_size = words[:_NUM_PLACE_WORDS].tolist()
        return cls(notes_offset, notes_size, stems_offset, stems_size, words[_NUM_PLACE_WORDS:-1])

    def to_bytes(self) -> bytes:
        """Returns the map as it is stored."""
        places = [self.notes_offset, self.notes_size, self.stems_offset, self.stems_size]
        data = np.array(places, _WORD).tobytes() + self.checksums.tobytes()
        return data + google_crc32c.value(data).to_bytes(_WORD.itemsize, "little")

    def holds(self, first_block: int, stop_block: int, data: bytes) -> bool:
        """Returns whether `data` is what these blocks held when they were written."""
        checksum = google_crc32c.extend(int(self.checksums[first_block]), data)
        return bool(checksum == self.checksums[stop_block])


def running_checksums(record: bytes) -> np.ndarray:
    """Returns the CRC-32C of a record's first 0, 1, 2... blocks."""
    checksums = [0]
    for start in range(0, len(record), BLOCK_BYTES):
        block = record[start : start + BLOCK_BYTES]
        checksums.append(google_crc32c.extend(checksums[-1], block))
    return np.array(checksums, _WORD)


def blocks_in(num_bytes: Any) -> Any:
    """Returns how many blocks start within so many bytes, an integer or an array."""
    return -(-num_bytes // BLOCK_BYTES)


def stored_size(record_size: Any) -> Any:
    """Returns the size of a record's stored map, in bytes."""
    num_checksums = blocks_in(record_size) + 1
    return (_NUM_PLACE_WORDS + num_checksums + 1) * _WORD.itemsize


def _bytes_features(record: bytes, *names: bytes) -> list[bytes]:
    """Returns features of a serialized `tf.train.Example`, without TensorFlow's message types."""
    (features,) = _fields(record)
    values = {}
    for entry in _fields(features):
        name, feature = _fields(entry)
        values[name] = feature
    # A feature wraps a list, which wraps its one value.
    lists = [_fields(values[name])[0] for name in names]
    return [_fields(one_list)[0] for one_list in lists]


def _fields(message: bytes) -> list[bytes]:
    """Returns the values of a protocol buffer's fields, in their order."""
    parsed = empty_pb2.Empty.FromString(message)
    return [field.data for field in unknown_fields.UnknownFieldSet(parsed)]
