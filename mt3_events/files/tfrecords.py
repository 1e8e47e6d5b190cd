"""Reads and frames single records of a TFRecord file. TensorFlow's public readers cannot seek.

A record is its length in 8 bytes, a checksum of those, its data, and a checksum of the data.
"""

import struct
from typing import IO

import google_crc32c

HEADER_BYTES = 12
FOOTER_BYTES = 4


def read_length(file: IO[bytes], start: int) -> int:
    """Returns the size of the data of the record at byte `start`.

    Raises:
        ValueError: No record starts there.
    """
    file.seek(start)
    header = file.read(HEADER_BYTES)
    if len(header) < HEADER_BYTES:
        raise ValueError("it is cut short")
    if header[8:] != _checksum(header[:8]):
        raise ValueError("its length is damaged, or the file is compressed")
    return int.from_bytes(header[:8], "little")


def read_record(file: IO[bytes], start: int) -> bytes:
    """Returns the data of the record at byte `start`.

    Raises:
        ValueError: The record is cut short, or does not have its checksum.
    """
    length = read_length(file, start)
    data = file.read(length)
    footer = file.read(FOOTER_BYTES)
    if len(footer) < FOOTER_BYTES:
        raise ValueError("it is cut short")
    if footer != _checksum(data):
        raise ValueError("its checksum is wrong")
    return data


def framed(data: bytes) -> tuple[bytes, bytes, bytes]:
    """Returns a record's header, data and footer, which a file holds in that order."""
    length = len(data).to_bytes(8, "little")
    return length + _checksum(length), data, _checksum(data)


def _checksum(data: bytes) -> bytes:
    """Returns the CRC-32C, rotated and offset as the format has it."""
    crc = google_crc32c.value(data)
    rotated = crc >> 15 | crc << 17
    return struct.pack("<I", (rotated + 0xA282EAD8) % 2**32)
