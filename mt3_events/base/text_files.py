"""Reads text files as users save them: gzipped or not, with any byte-order mark and line ends."""

import codecs
import contextlib
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from mt3_events.base.errors import InputError

MAX_LABEL_BYTES = 64 * 2**20
BYTE_ORDER_MARK = "\ufeff"
_GZIP_MARK = b"\x1f\x8b"
_UTF16_OF_MARK = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# What `surrogateescape` makes of the bytes that are not UTF-8.
_UNDECODED = re.compile("[\udc80-\udcff]")


class Storage(NamedTuple):
    """How a file holds its text. The encoding leaves a byte-order mark in the text."""

    encoding: str
    is_gzipped: bool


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
    for number, line in enumerate(_decoded_lines(path, newline=None), 1):
        if number == 1:
            line = line.removeprefix(BYTE_ORDER_MARK)
        if line:
            yield _checked(path, number, line, legacy)


def exact_lines(path: str | os.PathLike[str]) -> Iterator[str]:
    """Yields the `lines` of a file with their own line ends, and with any byte-order mark."""
    for number, line in enumerate(_decoded_lines(path, newline=""), 1):
        yield _checked(path, number, line, legacy=False)


def storage(path: str | os.PathLike[str]) -> Storage:
    """Returns how to store a file's `exact_lines` so that they give its bytes again."""
    with _open(path) as (_, found):
        return found


def read(path: str | os.PathLike[str], legacy: bool = False) -> str:
    """Returns all of a file's `lines` as one string."""
    return "".join(lines(path, legacy))


def check_size(path: str | os.PathLike[str], limit: int = MAX_LABEL_BYTES) -> None:
    """Raises InputError if a file has more than `limit` bytes."""
    if os.path.isfile(path) and os.path.getsize(path) > limit:
        raise InputError(f"{os.fspath(path)}: it is over the size limit of {limit:,} bytes")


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
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise _unreadable(path, getattr(error, "strerror", None) or error) from None


def _decoded_lines(path: str | os.PathLike[str], newline: str | None) -> Iterator[str]:
    with _open(path) as (file, found):
        yield from io.TextIOWrapper(file, found.encoding, "surrogateescape", newline)


def _checked(path: str | os.PathLike[str], number: int, line: str, legacy: bool) -> str:
    """Returns a line that is text, if need be as Windows-1252. Raises InputError for any other."""
    if "\0" not in line:
        if line.isascii() or not _UNDECODED.search(line):
            return line
        if legacy:
            with contextlib.suppress(UnicodeError):
                return line.encode(errors="surrogateescape").decode("cp1252")
    raise _unreadable(path, f"line {number} is not UTF-8; save the file as UTF-8")


def _unreadable(path: str | os.PathLike[str], cause: object) -> InputError:
    return InputError(f"{os.fspath(path)}: cannot be read as text: {cause}")
