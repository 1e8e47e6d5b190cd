"""Paths that may be on a bucket."""

import os


def absolute(path: str | os.PathLike[str]) -> str:
    """Returns a path that holds in any working directory, such as a remote worker's."""
    text = os.fspath(path)
    return text if is_on_bucket(text) else os.path.join(os.getcwd(), text)


def is_on_bucket(path: str) -> bool:
    """Returns whether a path has a scheme, such as `gs://`."""
    return "://" in path
