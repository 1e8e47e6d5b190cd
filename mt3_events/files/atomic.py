"""Writes a file or a folder so that readers find the old one or the whole new one."""

import contextlib
import os
import uuid
from collections.abc import Iterator

from etils import epath

from mt3_events.base.errors import InputError

_Path = str | os.PathLike[str]


@contextlib.contextmanager
def drafting(target: _Path, name: str | None = None) -> Iterator[epath.Path]:
    """Yields a path beside `target` for a draft. What is left of the draft is removed.

    Args:
        target: The file or folder that the draft is for. Its parent is made.
        name: The draft's name. By default it is hidden and unique.

    Yields:
        The path, at which nothing exists yet.
    """
    parent = epath.Path(target).parent
    parent.mkdir(parents=True, exist_ok=True)
    draft = parent / (name or f".mt3_events.{uuid.uuid4().hex}")
    try:
        yield draft
    finally:
        if draft.is_dir():
            draft.rmtree()
        else:
            draft.unlink(missing_ok=True)


def put_in_place(draft: _Path, target: _Path) -> None:
    """Renames a whole draft to `target`, replacing any file there."""
    epath.Path(target).parent.mkdir(parents=True, exist_ok=True)
    epath.Path(draft).replace(target)


@contextlib.contextmanager
def writing(target: _Path) -> Iterator[None]:
    """Turns an OSError into an InputError that names `target`. That of a full disk names none."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{os.fspath(target)}: cannot be written: {cause}") from None


def write_bytes(target: _Path, data: bytes) -> None:
    """Writes a file, which may be on a bucket.

    Raises:
        InputError: It cannot be written. An earlier file is then left as it was.
    """
    with writing(target), drafting(target) as draft:
        draft.write_bytes(data)
        put_in_place(draft, target)


def write_text(target: _Path, text: str) -> None:
    """Writes a file as UTF-8, in the way of `write_bytes`."""
    write_bytes(target, text.encode())
