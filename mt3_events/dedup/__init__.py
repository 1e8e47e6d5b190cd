"""Finds repeated passages exactly, in text or any other integers. No TensorFlow.

A *symbol* is a byte or an integer, and a *window* is `min_length` consecutive symbols of one
document. A passage is repeated if it is made of windows that also occur elsewhere. Hashes suggest
which windows are equal, and every suggestion is checked against the symbols.

The modules, in the order in which to read them:

- `repeats`: the public functions, and the rule that says which occurrences count.
- `documents`: packs documents into *blocks*, the arrays that are searched.
- `anchors`: groups neighbouring windows into *runs*, so that most work is done once for a run.
- `search`: deals the runs into *partitions* that are searched one by one, in memory or in files.
- `matching`: finds the equal runs and the equal windows in one partition.
- `hashing`: hashes windows, and groups equal items by their hashes.
"""

from mt3_events.dedup.repeats import find_overlap, find_repeats

__all__ = ["find_overlap", "find_repeats"]
