"""Pairs the files of two kinds by their names: audio with labels, references with estimates."""

import collections
from collections.abc import Callable, Collection, Hashable

from mt3_events.base.splits import split_of


def pair_names(
    names: Collection[str], others: Collection[str], by_split: bool = True
) -> dict[str, str]:
    """Finds the partner among `others` of each name that has one.

    Equal names pair up. So do names in another letter case or in other folders, if no third name
    could be meant.

    Args:
        names: Relative paths without their extensions.
        others: Likewise.
        by_split: Whether names in the folders of different splits stay apart.

    Returns:
        The partner of each name that has one.
    """

    def without_folders(name: str) -> Hashable:
        split = split_of(name) if by_split else None
        return split, name.rpartition("/")[2].casefold()

    partners = {name: name for name in names if name in others}
    for key in (str.casefold, without_folders):
        name_by_key = _unique_by(key, names)
        other_by_key = _unique_by(key, others)
        for shared in name_by_key.keys() & other_by_key.keys():
            partners.setdefault(name_by_key[shared], other_by_key[shared])
    return partners


def _unique_by(key: Callable[[str], Hashable], names: Collection[str]) -> dict[Hashable, str]:
    """Returns the names whose key no other name has, by that key."""
    counts = collections.Counter(map(key, names))
    return {key(name): name for name in names if counts[key(name)] == 1}
