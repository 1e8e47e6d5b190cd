"""The three splits, and the names that stand for them."""

import re

SPLITS = ("train", "validation", "test")

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
SPLIT_WORDS = SPLIT_NAMES | {"eval": "validation", "evaluation": "validation"}


def split_of(name: str) -> str | None:
    """Returns the split that the first split folder in a relative path stands for."""
    return next(filter(None, (SPLIT_NAMES.get(p.casefold()) for p in name.split("/")[:-1])), None)


def split_in(name: str) -> str | None:
    """Returns the split that a word in a name stands for, as in `c4-validation.00000`."""
    return next(filter(None, map(SPLIT_WORDS.get, re.findall("[a-z]+", name.casefold()))), None)
