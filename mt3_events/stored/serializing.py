"""Turns a record into the bytes of a `tf.train.Example`, and says where its arrays lie.

TFDS's `serialize_example` gives the same features. But it copies the audio many times, and orders
the features differently in every process. Here they have the order of `records.FIELDS`.
"""

import functools
import struct
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mt3_events.stored.records import FIELDS, Field

# The numbers of the protocol buffers' fields. Those of a `Feature` say which list it holds.
_FEATURES = 1
_ENTRY = 1
_ENTRY_NAME = 1
_ENTRY_FEATURE = 2
_BYTES_LIST = 1
_FLOAT_LIST = 2
_INT64_LIST = 3
_LIST_VALUES = 1
_LENGTH_DELIMITED = 2  # The wire type of all of them.


class Serialized(NamedTuple):
    """A record's bytes, and the offset and size of each value. An empty one has the offset 0."""

    data: bytes
    places: dict[str, tuple[int, int]]


def serialize(record: Mapping[str, Any]) -> Serialized:
    """Serializes a record. Each value is copied once, behind the headers that enclose it."""
    entries = {}
    for name, field in FIELDS.items():
        kind, value = _encoded(field, record[name])
        entries[name] = (_entry_header(name, kind, len(value)), value)
    entries_size = sum(len(header) + len(value) for header, value in entries.values())

    parts: list[bytes | memoryview] = [_header(_FEATURES, entries_size)]
    position = len(parts[0])
    places = {}
    for name, (header, value) in entries.items():
        position += len(header)
        places[name] = (position if len(value) else 0, len(value))
        position += len(value)
        parts += [header, value]
    return Serialized(b"".join(parts), places)


def _encoded(field: Field, value: Any) -> tuple[int, bytes | memoryview]:
    """Returns the kind of list that holds a value, and the value's bytes."""
    if field.row_size is not None:
        rows = np.ascontiguousarray(value, np.dtype(field.dtype).newbyteorder("<"))
        return _BYTES_LIST, rows.ravel().view(np.uint8).data
    if field.dtype is str:
        return _BYTES_LIST, value.encode()
    if field.dtype is np.float32:
        return _FLOAT_LIST, struct.pack("<f", value)
    return _INT64_LIST, _varint(int(value))


@functools.lru_cache(1024)  # Most values are numbers, which come in a few sizes.
def _entry_header(name: str, kind: int, value_size: int) -> bytes:
    """Returns all of a feature's entry that comes before its value, built from the inside out."""
    header = b""
    for number in (_LIST_VALUES, kind, _ENTRY_FEATURE):
        header = _header(number, len(header) + value_size) + header
    header = _header(_ENTRY_NAME, len(name)) + name.encode() + header
    return _header(_ENTRY, len(header) + value_size) + header


def _header(field_number: int, size: int) -> bytes:
    return bytes([field_number << 3 | _LENGTH_DELIMITED]) + _varint(size)


def _varint(number: int) -> bytes:
    """Encodes a number from 0 in groups of 7 bits. The eighth bit says that more follow."""
    groups = []
    while number >= 0x80:
        groups.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*groups, number])
