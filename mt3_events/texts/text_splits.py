"""Tells a text file's split from its path, and warns where it cannot be told."""

import os
import pathlib
from collections.abc import Mapping

from mt3_events.base.errors import printable
from mt3_events.base.splits import SPLIT_WORDS, split_in, split_named, split_of

_MOST_NAMED = 10


def named_split(name: str, path: pathlib.Path, is_json: bool) -> str | None:
    """Returns the split that a file's folder names, or else its own name, if either does.

    Args:
        name: The file's path below the input.
        path: Where it is.
        is_json: Whether it holds JSON Lines.
    """
    folder = pathlib.Path(os.path.abspath(path)).parent.name
    return split_of(name) or split_named(folder) or _split_in_file_name(path.name, is_json)


def _split_in_file_name(file_name: str, is_json: bool) -> str | None:
    if is_json and split_in(file_name):
        return split_in(file_name)
    # A text file's name is a title, which may hold any word. So only all that stands between two
    # dots counts, as in `wiki.test.txt`.
    return next(filter(None, map(split_named, file_name.split("."))), None)


def doubtful_places(split_of_name: Mapping[str, str | None]) -> list[str]:
    """Returns the files and folders that count as training data, but may be meant as other.

    Args:
        split_of_name: Each file's `named_split`, by its path below the input.
    """
    has_splits = any(split_of_name.values())
    has_several_folders = len({name.rpartition("/")[0] for name in split_of_name}) > 1
    places = []
    for name, split in split_of_name.items():
        folder, _, file_name = name.rpartition("/")
        if split in (None, "train") and is_evaluation(file_name):
            places.append(name)
        elif split is None and (has_splits or has_several_folders or is_evaluation(folder)):
            places.append(f"{folder}/" if folder else name)
    return places


def cut_warnings(places: list[str]) -> list[str]:
    """Returns one warning that these files, folders or splits are cut, unless there are none."""
    distinct = list(dict.fromkeys(places))
    if not distinct:
        return []
    listed = ", ".join(map(printable, distinct[:_MOST_NAMED]))
    if len(distinct) > _MOST_NAMED:
        listed += f" and {len(distinct) - _MOST_NAMED:,} more"
    names = ", ".join(filter(is_evaluation, SPLIT_WORDS))
    return [f"Cut as training data: {listed}. Only splits with these names stay whole: {names}."]


def known_split(name: str) -> str | None:
    """Returns the split that a name such as `testset` or `validation_matched` stands for."""
    return split_in(name) or split_named(name)


def is_evaluation(name: str) -> bool:
    """Returns whether a name stands for validation or test."""
    return known_split(name) not in (None, "train")
