"""The checksums by which damage to a dataset's files is noticed."""

import google_crc32c
from etils import epath

_BLOCK_BYTES = 2**22


def file_checksum(path: epath.Path) -> int:
    """Returns the CRC-32C of a whole file."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = google_crc32c.extend(checksum, block)
    return checksum
