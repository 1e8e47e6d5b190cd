"""Lists the files below a folder."""

import os
import pathlib
from collections.abc import Iterator

from mt3_events.base.errors import InputError
from mt3_events.files.skipped import SkippedFiles


def list_files(root: pathlib.Path, skipped: SkippedFiles) -> list[pathlib.PurePath]:
    """Returns the sorted paths of the files below `root`, relative to it, without hidden ones.

    A folder that cannot be listed is added to `skipped`.
    """
    if not root.is_dir():
        state = "is a file" if root.exists() else "does not exist"
        raise InputError(f"{root} {state}; expected a folder")
    return sorted(_walk(root, skipped))


def _walk(root: pathlib.Path, skipped: SkippedFiles) -> Iterator[pathlib.PurePath]:
    """Yields relative paths. Links are followed, except into a folder that they are in."""

    def skip_folder(error: OSError) -> None:
        skipped.add(os.path.relpath(error.filename, root), f"cannot be listed: {error.strerror}")

    for name, subfolders, files in os.walk(root, onerror=skip_folder, followlinks=True):
        folder = pathlib.Path(name)
        enclosing = {path.resolve() for path in (folder, *folder.parents)}
        subfolders[:] = [
            subfolder
            for subfolder in filter(_is_visible, subfolders)
            if (folder / subfolder).resolve() not in enclosing
        ]
        for file in filter(_is_visible, files):
            yield folder.relative_to(root) / file


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"
