"""Keeps a command's output from replacing a file of the user's."""

import os
import urllib.parse
from collections.abc import Hashable, Iterable

from etils import epath

from mt3_events.base.errors import InputError

_Path = str | os.PathLike[str]
_REMEDY = "name another output"


def check_output(path: _Path, inputs: Iterable[_Path], overwrite: bool) -> None:
    """Raises InputError unless a command may write the file `path`.

    Nothing is replaced without `--overwrite`, and an input or a folder never is.

    Args:
        path: Where the output is to go.
        inputs: The files that the command reads. A link to one counts as the file itself.
        overwrite: Whether the user gave `--overwrite`.
    """
    check_outputs([path], inputs, overwrite)


def check_outputs(paths: Iterable[_Path], inputs: Iterable[_Path], overwrite: bool) -> None:
    """Does `check_output` for many files, and looks at each input only once."""
    existing = [output for output in map(epath.Path, paths) if output.exists()]
    if not existing:
        return
    input_files = set(map(_identity, inputs))
    for output in existing:
        is_device = os.path.exists(output) and not os.path.isfile(output)
        if is_device or output.is_dir():
            raise InputError(f"{output} is not a file, so it is never replaced; {_REMEDY}")
        if _identity(output) in input_files:
            raise InputError(f"{output} is an input, so it is never replaced; {_REMEDY}")
    if not overwrite:
        raise InputError(f"{existing[0]} exists; {_REMEDY}, or pass --overwrite")


def safe_path(piece: str) -> str:
    """Returns a piece's id as a relative path, escaped if it could lead out of its folder."""
    if any(part in ("", ".", "..") for part in piece.split("/")):
        return urllib.parse.quote(piece, safe="")
    return piece


def _identity(path: _Path) -> Hashable:
    """Returns a value that is equal for all names of one file. On a bucket it has only one."""
    if not os.path.exists(path):
        return os.fspath(path)
    status = os.stat(path)
    return status.st_dev, status.st_ino
