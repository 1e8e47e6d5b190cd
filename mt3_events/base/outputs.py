"""Keeps a command's output from replacing a file of the user's."""

import os
import pathlib
from collections.abc import Callable, Iterable

from etils import epath

from mt3_events.base.errors import InputError

_Path = str | os.PathLike[str]


def check_output(path: _Path, inputs: Iterable[_Path], overwrite: bool) -> None:
    """Raises InputError unless a command may write the file `path`.

    Nothing is replaced without `--overwrite`, and an input or a folder never is.

    Args:
        path: Where the output is to go.
        inputs: The files that the command reads. A link to one counts as the file itself.
        overwrite: Whether the user gave `--overwrite`.
    """
    output = epath.Path(path)
    if not output.exists():
        return
    is_device = os.path.exists(output) and not os.path.isfile(output)
    if is_device or output.is_dir():
        raise InputError(f"{output} is not a file, so it is never replaced; name another output")
    if any(_is_same_file(output, source) for source in inputs):
        raise InputError(f"{output} is an input, so it is never replaced; name another output")
    if not overwrite:
        raise InputError(f"{output} exists; name another output, or pass --overwrite")


def _is_same_file(first: _Path, second: _Path) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return epath.Path(first) == epath.Path(second)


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
