"""Tells a text file's split from its path, and refuses where it cannot be told."""

import os
import pathlib
import re
from collections.abc import Collection, Mapping

from mt3_events.base.errors import InputError, printable
from mt3_events.base.splits import split_in, split_named, split_of

_MOST_NAMED = 10
_HELD_OUT = re.compile(r"(?<![a-z])(h[eo]ld.?out|benchmarks?|unseen)(?![a-z])", re.IGNORECASE)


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


def check_placed(split_of_name: Mapping[str, str | None]) -> None:
    """Raises InputError if a file names no split, though others do or it looks held out.

    Args:
        split_of_name: Each file's `named_split`, by its path below the input.
    """
    has_splits = any(split_of_name.values())
    places = []
    for name, split in split_of_name.items():
        folder, _, file_name = name.rpartition("/")
        looks_held_out = is_evaluation(folder) or _HELD_OUT.search(name)
        if split in (None, "train") and is_evaluation(file_name):
            places.append(name)
        elif split is None and (has_splits or looks_held_out):
            places.append(f"{folder}/" if folder else name)
    distinct = list(dict.fromkeys(places))
    if distinct:
        listed = ", ".join(map(printable, distinct[:_MOST_NAMED]))
        more = f" and {len(distinct) - _MOST_NAMED:,} more" if len(distinct) > _MOST_NAMED else ""
        raise InputError(
            f"The split of {listed}{more} is in doubt. Put what may be cut into a folder train/, "
            "and what must stay whole into validation/ or test/"
        )


def whole_splits(splits: Collection[str]) -> set[str]:
    """Returns the splits that are not cut: validation, test and any unknown one beside train."""
    has_train = "train" in map(known_split, splits)
    return {name for name in splits if is_evaluation(name) or (has_train and not known_split(name))}


def known_split(name: str) -> str | None:
    """Returns the split that a name such as `testset` or `validation_matched` stands for."""
    return split_in(name) or split_named(name)


def is_evaluation(name: str) -> bool:
    """Returns whether a name stands for validation or test."""
    return known_split(name) not in (None, "train")
