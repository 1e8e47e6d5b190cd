"""Reads a file of documents line by line, in a way that can give its very bytes again."""

import codecs
import contextlib
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from mt3_events.files.text_files import NOT_UTF8, unreadable

BYTE_ORDER_MARK = "\ufeff"
_GZIP_MARK = b"\x1f\x8b"
_UTF16_OF_MARK = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# What `surrogateescape` makes of the bytes that are not UTF-8.
_UNDECODED = re.compile("[\udc80-\udcff]")


class Storage(NamedTuple):
    """How a file holds its text. The encoding leaves a byte-order mark in the text."""

    encoding: str
    is_gzipped: bool


def exact_lines(path: str | os.PathLike[str]) -> Iterator[str]:
    """Yields a file's lines with their own line ends, and with any byte-order mark.

    Raises:
        InputError: The file is missing or damaged, or is neither UTF-8 nor UTF-16 with its mark.
    """
    return _lines(path, newline="")


def lines(path: str | os.PathLike[str]) -> Iterator[str]:
    """Yields the `exact_lines` with line feeds for their ends, and with no byte-order mark."""
    for number, line in enumerate(_lines(path, newline=None), 1):
        yield line.removeprefix(BYTE_ORDER_MARK) if number == 1 else line


def storage(path: str | os.PathLike[str]) -> Storage:
    """Returns how to store a file's `exact_lines` so that they give its bytes again."""
    with _open(path) as (_, found):
        return found


@contextlib.contextmanager
def _open(path: str | os.PathLike[str]) -> Iterator[tuple[Any, Storage]]:
    """Yields a file's unpacked bytes, and how they are stored. Faults become an InputError."""
    try:
        with contextlib.ExitStack() as stack:
            file: Any = stack.enter_context(open(path, "rb"))
            is_gzipped = file.peek(2)[:2] == _GZIP_MARK
            if is_gzipped:
                file = stack.enter_context(gzip.open(file))
            yield file, Storage(_UTF16_OF_MARK.get(file.peek(2)[:2], "utf-8"), is_gzipped)
    except (OSError, UnicodeError, EOFError, zlib.error) as error:
        raise unreadable(path, getattr(error, "strerror", None) or error) from None


def _lines(path: str | os.PathLike[str], newline: str | None) -> Iterator[str]:
    with _open(path) as (file, found):
        decoded = io.TextIOWrapper(file, found.encoding, "surrogateescape", newline)
        for number, line in enumerate(decoded, 1):
            if "\0" in line or (not line.isascii() and _UNDECODED.search(line)):
                raise unreadable(path, f"line {number} {NOT_UTF8}")
            yield line
