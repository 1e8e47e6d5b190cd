"""The three splits, and the names that stand for them."""

import re

SPLITS = ("train", "validation", "test")
# A folder of one of these names is called after its split in the ids of a plain folder's pieces.
SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
    "dev": "validation",
    "test": "test",
    "testing": "test",
}
SPLIT_WORDS = SPLIT_NAMES | {"eval": "validation", "evaluation": "validation"}
_SET_SUFFIX = re.compile(r"[-_ ]?(?:set|data|split)$")


def split_named(name: str) -> str | None:
    """Returns the split that a folder's name or a cell stands for, such as `Eval` or `test_set`."""
    return SPLIT_WORDS.get(_SET_SUFFIX.sub("", name.casefold()))


def split_of(path: str) -> str | None:
    """Returns the split that the first split folder in a relative path stands for."""
    *folders, _ = path.split("/")
    return next(filter(None, map(split_named, folders)), None)


def split_in(name: str) -> str | None:
    """Returns the split that a word in a name stands for, as in `c4-validation.00000`."""
    words = re.findall("[a-z]+", name.casefold())
    return next((SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS), None)
