"""Keeps a command's output from replacing a file of the user's."""

import os
import pathlib
from collections.abc import Callable

from mt3_events.base.errors import InputError


def check_replaceable(
    path: pathlib.Path, is_own: Callable[[pathlib.Path], object], command: str
) -> None:
    """Raises InputError unless `path` is free, an empty file, or an earlier output.

    Args:
        path: Where an output is to go.
        is_own: Returns whether the command wrote a file. It may raise ValueError instead of no.
        command: The name of the command, for the message.
    """
    if not os.path.lexists(path):
        return
    try:
        if path.is_file() and (path.stat().st_size == 0 or is_own(path)):
            return
    except (ValueError, RecursionError):
        pass
    raise InputError(
        f"{path} exists, and is not as `{command}` wrote it; move it, or name another output"
    )
