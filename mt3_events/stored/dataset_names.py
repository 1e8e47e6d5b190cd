"""The rule for datasets' names."""

import re

from mt3_events.base.errors import InputError

# What seqio's task names, TFDS's config names and file systems all accept.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_]*(\.[A-Za-z0-9_]+)*")
_MAX_LENGTH = 100


def check_name(name: str) -> None:
    """Raises InputError, with a name that would do, unless a dataset can have this one."""
    if not isinstance(name, str) or not _NAME.fullmatch(name) or len(name) > _MAX_LENGTH:
        example = re.sub(r"[^A-Za-z0-9]+", "_", str(name))[:_MAX_LENGTH].strip("_") or "mine"
        raise InputError(
            f"The dataset name {name!r} cannot be part of a seqio task's name. Use up to "
            f"{_MAX_LENGTH} letters, digits and underscores, such as {example!r}"
        )
