"""Reads text files as users save them: gzipped or not, with any byte-order mark and line ends."""

import codecs
import contextlib
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from typing import Any

from mt3_events.base.errors import InputError

MAX_LABEL_BYTES = 64 * 2**20
_GZIP_MARK = b"\x1f\x8b"
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# What `surrogateescape` makes of the bytes that are not UTF-8.
_UNDECODED = re.compile("[\udc80-\udcff]")


def lines(path: str | os.PathLike[str], legacy: bool = False) -> Iterator[str]:
    """Reads a file line by line.

    Args:
        path: UTF-8, or UTF-16 with a byte-order mark.
        legacy: Whether a line that is not UTF-8 is read as Windows-1252, as spreadsheets save it.

    Yields:
        The lines, which end in a line feed however the file ends them.

    Raises:
        InputError: The file is missing, damaged or in another encoding.
    """
    try:
        with contextlib.ExitStack() as stack:
            file: Any = stack.enter_context(open(path, "rb"))
            if file.peek(2)[:2] == _GZIP_MARK:
                file = stack.enter_context(gzip.open(file))
            encoding = "utf-16" if file.peek(2)[:2] in _UTF16_MARKS else "utf-8-sig"
            for number, line in enumerate(io.TextIOWrapper(file, encoding, "surrogateescape"), 1):
                is_undecoded = not line.isascii() and _UNDECODED.search(line)
                if "\0" in line or (is_undecoded and not legacy):
                    raise ValueError(f"line {number} is not UTF-8; save the file as UTF-8")
                if is_undecoded:
                    line = line.encode(errors="surrogateescape").decode("cp1252")
                yield line
    except (OSError, ValueError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{os.fspath(path)}: cannot be read as text: {cause}") from None


def read(path: str | os.PathLike[str], legacy: bool = False) -> str:
    """Returns all of a file's `lines` as one string."""
    return "".join(lines(path, legacy))


def check_size(path: str | os.PathLike[str], limit: int = MAX_LABEL_BYTES) -> None:
    """Raises InputError if a file has more than `limit` bytes."""
    if os.path.isfile(path) and os.path.getsize(path) > limit:
        raise InputError(f"{os.fspath(path)}: it is over the size limit of {limit:,} bytes")
