"""Reads the `.size` and `.byterange` files of google-research/deduplicate-text-datasets.

That tool joins the documents, each behind a header, and its ranges are offsets into the whole.
"""

import os

import numpy as np

from mt3_events.base import spans, text_files
from mt3_events.base.errors import InputError

_HEADER = 6


def read(size_file: str, byterange_file: str, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the document of each range and its span there, for documents of these lengths."""
    edges = np.append(0, np.cumsum(lengths + _HEADER))
    if os.path.getsize(size_file) != edges.size * 8:
        raise InputError(
            f"{size_file} belongs to other data: it lists {os.path.getsize(size_file) // 8 - 1} "
            f"documents, and the training split has {len(lengths)}"
        )
    if (differs := np.fromfile(size_file, "<i8") != edges).any():
        raise InputError(
            f"{size_file} belongs to other data: document {max(differs.argmax(), 1)} has "
            "another length there"
        )
    ranges = _ranges(byterange_file, int(edges[-1]))
    document, parts = spans.split(spans.union(*ranges.T), edges)
    parts = np.maximum(parts - _HEADER, 0)
    return document[parts[:, 1] > 0], parts[parts[:, 1] > 0]


def _ranges(path: str, total: int) -> np.ndarray:
    lines = enumerate(text_files.lines(path), 1)
    if not any(line.strip() == "out" for _, line in lines):
        raise InputError(f"{path} is no byterange file: it has no line `out`")
    ranges = []
    for number, line in lines:
        if not (fields := line.split()):
            continue
        if len(fields) != 2 or not all(f.isdecimal() and len(f) < 20 for f in fields):
            raise InputError(f"{path}: line {number}: expected a start and an end")
        if not int(fields[0]) < int(fields[1]) <= total:
            raise InputError(
                f"{path} belongs to other data: line {number} is no range within {total} bytes"
            )
        ranges.append((int(fields[0]), int(fields[1])))
    return np.array(ranges, np.int64).reshape(-1, 2)
