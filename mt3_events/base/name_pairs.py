"""Pairs the files of two kinds by their names."""

import collections
from collections.abc import Callable, Collection, Hashable

from mt3_events.base.splits import split_of


def pair_names(
    names: Collection[str], others: Collection[str], by_split: bool = True
) -> dict[str, str]:
    """Returns the partner among `others` of each name that has one."""
    partner = {name: name for name in names if name in others}
    # Files in other folders, or in another letter case, pair up if no third file could be meant.
    for key in (
        str.casefold,
        lambda name: (split_of(name) if by_split else 0, name.rpartition("/")[2].casefold()),
    ):
        mine, theirs = _unique_by(key, names), _unique_by(key, others)
        for shared in mine.keys() & theirs.keys():
            partner.setdefault(mine[shared], theirs[shared])
    return partner


def _unique_by(key: Callable[[str], Hashable], names: Collection[str]) -> dict[Hashable, str]:
    counts = collections.Counter(map(key, names))
    return {key(name): name for name in names if counts[key(name)] == 1}
