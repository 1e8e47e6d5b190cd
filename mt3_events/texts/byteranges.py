"""Reads the `.size` and `.byterange` files of google-research/deduplicate-text-datasets.

That program joins all documents into one string, each behind a header. The size file holds the
offset at which each header starts, and then the total. The byterange file holds a log, a line
`out`, and then the start and the end of one range of the joined string on each line.
"""

import os

import numpy as np

from mt3_events.base import spans
from mt3_events.base.errors import InputError
from mt3_events.texts import text_storage

_HEADER_BYTES = 6
_OFFSET_TYPE = np.dtype("<i8")
_MOST_DIGITS = 19  # Of a 64-bit offset.


def read(size_file: str, byterange_file: str, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reads the ranges, and cuts them at the edges of documents.

    Args:
        size_file: The path of the `.size` file.
        byterange_file: The path of the `.byterange` file.
        lengths: The bytes in each document, in the order in which they were joined.

    Returns:
        The document of each span, and the spans as [spans, 2], in bytes from the document's start.

    Raises:
        InputError: A file is malformed, or does not fit documents of these lengths.
    """
    edges = np.append(0, np.cumsum(lengths + _HEADER_BYTES))
    _check_sizes(size_file, edges)
    ranges = _read_ranges(byterange_file, total_bytes=int(edges[-1]))
    document, text_spans = spans.split(spans.union(ranges[:, 0], ranges[:, 1]), edges)
    text_spans = np.maximum(text_spans - _HEADER_BYTES, 0)
    reaches_text = text_spans[:, 1] > 0
    return document[reaches_text], text_spans[reaches_text]


def _check_sizes(size_file: str, edges: np.ndarray) -> None:
    """Raises InputError unless the size file holds exactly these offsets."""
    file_bytes = os.path.getsize(size_file)
    if file_bytes != len(edges) * _OFFSET_TYPE.itemsize:
        num_listed = file_bytes // _OFFSET_TYPE.itemsize - 1
        raise InputError(
            f"{size_file} belongs to other data: it lists {num_listed} "
            f"documents, and the training split has {len(edges) - 1}"
        )
    differs = np.fromfile(size_file, _OFFSET_TYPE) != edges
    if differs.any():
        raise InputError(
            f"{size_file} belongs to other data: document {max(differs.argmax(), 1)} has "
            "another length there"
        )


def _read_ranges(path: str, total_bytes: int) -> np.ndarray:
    """Returns the ranges of a byterange file, as [ranges, 2]."""
    numbered_lines = enumerate(text_storage.lines(path), 1)
    for _, line in numbered_lines:
        if line.strip() == "out":
            break
    else:
        raise InputError(f"{path} is no byterange file: it has no line `out`")

    ranges = []
    for number, line in numbered_lines:
        words = line.split()
        if not words:
            continue
        are_offsets = all(word.isdecimal() and len(word) <= _MOST_DIGITS for word in words)
        if len(words) != 2 or not are_offsets:
            raise InputError(f"{path}: line {number}: expected a start and an end")
        start, stop = map(int, words)
        if not start < stop <= total_bytes:
            raise InputError(
                f"{path} belongs to other data: line {number} is no range "
                f"within {total_bytes} bytes"
            )
        ranges.append((start, stop))
    return np.array(ranges, np.int64).reshape(-1, 2)
