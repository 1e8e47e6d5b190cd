"""Counts what de-duplication removed from each split, and lays the counts out as a table."""

import collections
from collections.abc import Sequence

from mt3_events.base import terminal

# Documents: all, those that lost text, and those that lost all of it. Then the bytes that were
# read, the bytes (or tokens, with a tokenizer) in repeats, and the bytes that were removed.
COUNT_NAMES = ("documents", "changed", "emptied", "bytes", "repeated", "removed")

Counts = collections.Counter[str]
CountsBySplit = dict[str, dict[str, int]]


def totals(part_counts: Sequence[tuple[str, Counts]]) -> CountsBySplit:
    """Adds up the counts of each split, from each part's split and counts."""
    sums: dict[str, Counts] = collections.defaultdict(collections.Counter)
    for split, counts in part_counts:
        sums[split].update(counts)
    return {split: {name: counts[name] for name in COUNT_NAMES} for split, counts in sums.items()}


def table(splits: CountsBySplit) -> str:
    """Returns a table for the terminal, with a line for each split."""
    lines = [
        [split, *(f"{counts[name]:,}" for name in COUNT_NAMES)] for split, counts in splits.items()
    ]
    return terminal.table(lines, ["split", *COUNT_NAMES])
