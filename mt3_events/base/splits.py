"""The three splits, and the names that stand for them."""

import re

SPLITS = ("train", "validation", "test")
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


def split_of(path: str) -> str | None:
    """Returns the split that the first split folder in a relative path stands for."""
    *folders, _ = path.casefold().split("/")
    return next((SPLIT_NAMES[folder] for folder in folders if folder in SPLIT_NAMES), None)


def split_in(name: str) -> str | None:
    """Returns the split that a word in a name stands for, as in `c4-validation.00000`."""
    words = re.findall("[a-z]+", name.casefold())
    return next((SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS), None)
