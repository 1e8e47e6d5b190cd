"""Reads parts of a dataset's files, on a disk or on a bucket.

Local files go round `epath`: making one of its paths takes as long as reading a record, and it
gives their times only in seconds.
"""

import functools
import os
from typing import IO

from etils import epath


@functools.lru_cache(2**14)
def is_remote(path: str | os.PathLike[str]) -> bool:
    """Returns whether a path lies on a bucket."""
    parsed = epath.Path(path)
    return parsed.is_absolute() and not parsed.as_uri().startswith("file:")


def open_file(path: str) -> IO[bytes]:
    """Opens a file. A local one gets no buffer, which would read more than is asked for."""
    return epath.Path(path).open("rb") if is_remote(path) else open(path, "rb", buffering=0)


def read_part(file: IO[bytes], offset: int, size: int) -> bytes:
    """Reads a part of a file. Raises ValueError if the file ends before it."""
    file.seek(offset)
    data = file.read(size)
    if len(data) != size:
        raise ValueError("it is cut short")
    return data


def stamp(path: str) -> object:
    """Returns a value that changes when the file is written again."""
    return epath.Path(path).stat().mtime if is_remote(path) else os.stat(path).st_mtime_ns
