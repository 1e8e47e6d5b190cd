"""Tokens and their lengths as text."""

from collections.abc import Iterable, Sequence

import numpy as np

from mt3_events.event_codec import Codec

_HEADROOM = 1.25


def spell(ids: Iterable[int], codec: Codec) -> str:
    """Spells ids as `type:value`, with a new line for each time."""
    lines: list[list[str]] = [[]]
    previous = None
    for event in map(codec.decode_event_index, ids):
        if lines[-1] and (previous == "tie" or (event.type == "shift" and previous != "shift")):
            lines.append([])
        lines[-1].append("tie" if event.type == "tie" else f"{event.type}:{event.value}")
        previous = event.type
    return "\n".join(" ".join(line) for line in lines)


def length_table(lengths: Sequence[int], limit: int) -> str:
    """Returns the percentiles and a histogram of target lengths."""
    values = np.asarray(lengths)
    marks = {"min": 0, "median": 50, "90%": 90, "99%": 99, "max": 100}
    found = np.percentile(values, list(marks.values()), method="higher")
    padding = 1 - np.minimum(values, limit).mean() / limit
    lines = [
        ", ".join(f"{name} {value}" for name, value in zip(marks, found, strict=True)),
        f"At {limit} tokens: {padding:.0%} padding, {(values > limit).sum()} too long",
        f"Recommended target length: {-(-int(values.max() * _HEADROOM) // 64) * 64}, which holds "
        "the longest with a quarter to spare",
    ]
    width = 1 << max(int(values.max() // 10).bit_length(), 1)
    counts = np.bincount(values // width)
    for index in range(values.min() // width, len(counts)):
        bar = "#" * int(np.ceil(40 * counts[index] / counts.max()))
        span = f"{index * width}-{(index + 1) * width - 1}"
        lines.append(f"{span:>11} {counts[index]:>6} {bar}".rstrip())
    return "\n".join(lines)
