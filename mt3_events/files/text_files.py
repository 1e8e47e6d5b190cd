"""Reads a small text file whole."""

import json
import os
import pathlib

from mt3_events.base.errors import InputError

MAX_LABEL_BYTES = 64 * 2**20
NOT_UTF8 = "is not UTF-8; save the file as UTF-8"


def read(path: str | os.PathLike[str], legacy: bool = False) -> str:
    """Returns a file's text, with line feeds for its line ends and with no byte-order mark.

    Args:
        path: A file in UTF-8, UTF-16 or UTF-32.
        legacy: Whether letters in another encoding become U+FFFD, for a caller that may not need
            them. Otherwise they are an error.

    Raises:
        InputError: The file is missing or is in another encoding.
    """
    try:
        data = pathlib.Path(path).read_bytes()
        text = data.decode(json.detect_encoding(data), "replace" if legacy else "strict")
    except OSError as error:
        raise unreadable(path, error.strerror) from None
    except UnicodeDecodeError as error:
        number = data.count(b"\n", 0, error.start) + 1
        raise unreadable(path, f"line {number} {NOT_UTF8}") from None
    if "\0" in text:
        raise unreadable(path, "it holds a NUL character")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\n\ufeff", "\n")  # Files that were joined have a mark each.


def check_size(path: str | os.PathLike[str], limit: int = MAX_LABEL_BYTES) -> None:
    """Raises InputError if a file has more than `limit` bytes."""
    if os.path.isfile(path) and os.path.getsize(path) > limit:
        raise InputError(f"{os.fspath(path)}: it is over the size limit of {limit:,} bytes")


def unreadable(path: str | os.PathLike[str], cause: object) -> InputError:
    """Returns the error for a file that cannot be read as text."""
    return InputError(f"{os.fspath(path)}: cannot be read as text: {cause}")
