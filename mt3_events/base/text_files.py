"""Reads text files as users save them: gzipped or not, with any byte-order mark and line ends."""

import codecs
import contextlib
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator

from mt3_events.base.errors import InputError

MAX_LABEL_BYTES = 64 * 2**20
_UNDECODED = re.compile("[\x00\udc80-\udcff]")


def lines(path: str | os.PathLike[str], legacy: bool = False) -> Iterator[str]:
    """Yields the lines with "\\n" as their end.

    Args:
        path: UTF-8, or UTF-16 with a byte-order mark.
        legacy: Whether a line that is not UTF-8 is read as Windows-1252, as spreadsheets save it.
    """
    try:
        with contextlib.ExitStack() as stack:
            file = stack.enter_context(open(path, "rb"))
            if file.peek(2)[:2] == b"\x1f\x8b":
                file = stack.enter_context(gzip.open(file))  # type: ignore[arg-type]
            wide = file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            text = io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", "surrogateescape")
            for number, line in enumerate(text, 1):
                if ("\0" in line or not line.isascii()) and _UNDECODED.search(line):
                    if not legacy or "\0" in line:
                        raise ValueError(f"line {number} is not UTF-8; save the file as UTF-8")
                    line = line.encode(errors="surrogateescape").decode("cp1252")
                yield line
    except (OSError, ValueError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{os.fspath(path)}: cannot be read as text: {cause}") from None


def read(path: str | os.PathLike[str], legacy: bool = False) -> str:
    return "".join(lines(path, legacy))


def check_size(path: str | os.PathLike[str], limit: int = MAX_LABEL_BYTES) -> None:
    if os.path.isfile(path) and os.path.getsize(path) > limit:
        raise InputError(f"{os.fspath(path)}: it is over the size limit of {limit:,} bytes")
