"""Tokens and their lengths as text."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base import terminal
from mt3_events.event_codec import Codec

_PERCENTILES = {"min": 0, "median": 50, "90%": 90, "99%": 99, "max": 100}
# The recommended length is this many times the longest, rounded up to a multiple.
_HEADROOM = 1.25
_LENGTH_MULTIPLE = 64
_MAX_BARS = 10
_LONGEST_BAR = 40


def spell(ids: Iterable[int], codec: Codec) -> str:
    """Spells event ids as `type:value`, with a line for the tie section and one for each time."""
    lines: list[list[str]] = [[]]
    previous_type = None
    for event in map(codec.decode_event_index, ids):
        begins_time = event.type == "shift" and previous_type != "shift"
        if lines[-1] and (begins_time or previous_type == "tie"):
            lines.append([])
        lines[-1].append("tie" if event.type == "tie" else f"{event.type}:{event.value}")
        previous_type = event.type
    return "\n".join(" ".join(line) for line in lines)


def length_table(lengths: ArrayLike, limit: int) -> str:
    """Describes target lengths: percentiles, their fit to `limit` tokens, and a histogram."""
    lengths = np.asarray(lengths)
    percentiles = [
        f"{name} {np.percentile(lengths, percent, method='higher')}"
        for name, percent in _PERCENTILES.items()
    ]
    padding = 1 - np.minimum(lengths, limit).mean() / limit
    num_too_long = (lengths > limit).sum()
    with_headroom = int(lengths.max() * _HEADROOM)
    recommended = math.ceil(with_headroom / _LENGTH_MULTIPLE) * _LENGTH_MULTIPLE
    lines = [
        ", ".join(percentiles),
        f"At {limit} tokens: {padding:.0%} padding, {num_too_long} too long",
        f"Recommended target length: {recommended}, which holds the longest with a quarter to "
        "spare",
        _histogram(lengths),
    ]
    return "\n".join(lines)


def _histogram(lengths: np.ndarray) -> str:
    """Returns a row for each range of lengths, with its count and a bar."""
    bin_width = 2
    while bin_width * _MAX_BARS <= lengths.max():
        bin_width *= 2
    counts = np.bincount(lengths // bin_width)
    rows = []
    for index in range(lengths.min() // bin_width, len(counts)):
        shortest = index * bin_width
        bar = "#" * math.ceil(_LONGEST_BAR * counts[index] / counts.max())
        rows.append([f"{shortest}-{shortest + bin_width - 1}", str(counts[index]), bar])
    return terminal.table(rows, align="rrl")
