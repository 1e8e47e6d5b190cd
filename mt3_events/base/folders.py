"""Lists the files below a folder."""

import os
import pathlib
from collections.abc import Iterator

from mt3_events.base.errors import InputError
from mt3_events.base.skipped import SkippedFiles


def list_files(root: pathlib.Path, skipped: SkippedFiles) -> list[pathlib.PurePath]:
    if not root.is_dir():
        state = "is a file" if root.exists() else "does not exist"
        raise InputError(f"{root} {state}; expected a folder")
    return sorted(_walk(root, skipped))


def _walk(root: pathlib.Path, skipped: SkippedFiles) -> Iterator[pathlib.PurePath]:
    """Yields relative paths. Follows links, except into a folder that they are in."""

    def unreadable(error: OSError) -> None:
        skipped.add(os.path.relpath(error.filename, root), f"cannot be listed: {error.strerror}")

    for folder, folders, names in os.walk(root, onerror=unreadable, followlinks=True):
        here = pathlib.Path(folder)
        above = {path.resolve() for path in (here, *here.parents)}
        folders[:] = [f for f in folders if _visible(f) and (here / f).resolve() not in above]
        yield from (here.relative_to(root) / name for name in names if _visible(name))


def _visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"
