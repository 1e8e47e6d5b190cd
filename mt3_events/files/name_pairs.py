"""Pairs the files of two kinds by their names: audio with labels, references with estimates."""

import collections
import re
from collections.abc import Callable, Collection, Hashable

from mt3_events.base.splits import split_named, split_of

# A folder that says which kind of file it holds, and not which music.
_KIND = re.compile(
    "audio|wav|flac|mp3|record|sound|midi|mid$|label|score|annot|note|transcri|truth|estimat|predic"
)


def pair_names(
    names: Collection[str], others: Collection[str], by_split: bool = True
) -> dict[str, str]:
    """Finds the partner among `others` of each name that has one.

    Equal names pair up. So do names in another letter case or in other folders, if no third name
    could be meant and the folders do not tell them apart, as `bach/` and `chopin/` do.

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
    partners = _unique_pairs(str.casefold, names, others) | partners
    lie_together = bool(partners)
    own_folders = set().union(*map(_folders, names))
    other_folders = set().union(*map(_folders, others))
    for name, other in _unique_pairs(without_folders, names, others).items():
        only_here = _folders(name) - _folders(other)
        only_there = _folders(other) - _folders(name)
        # Two trees may differ by their roots, such as `takes/` and `sheets/`. A folder that both
        # trees have is no root, and there are no two trees where other pairs lie together.
        are_roots = not (lie_together or only_here & other_folders or only_there & own_folders)
        if are_roots or not (only_here and only_there):
            partners.setdefault(name, other)
    return partners


def _folders(name: str) -> set[str]:
    """Returns the folders of a path that may say which music it is."""
    *folders, _ = name.casefold().split("/")
    return {folder for folder in folders if not (_KIND.search(folder) or split_named(folder))}


def _unique_pairs(
    key: Callable[[str], Hashable], names: Collection[str], others: Collection[str]
) -> dict[str, str]:
    """Pairs the names and the others that are alone in having their key."""
    other_by_key = _unique_by(key, others)
    name_by_key = _unique_by(key, names)
    return {name: other_by_key[key] for key, name in name_by_key.items() if key in other_by_key}


def _unique_by(key: Callable[[str], Hashable], names: Collection[str]) -> dict[Hashable, str]:
    counts = collections.Counter(map(key, names))
    return {key(name): name for name in names if counts[key(name)] == 1}
