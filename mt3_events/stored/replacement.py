"""Replaces a dataset's folder so that, whenever a build is killed, one whole copy remains.

The new data is written as `incomplete.VERSION`. The old then moves to `previous.VERSION`, the new
takes its place, and the old is deleted.
"""

import contextlib
import json
import logging
import os
from collections.abc import Iterator

import filelock
from etils import epath

from mt3_events.files import atomic
from mt3_events.stored.file_access import is_remote

METADATA_FILE = "metadata.json"
_logger = logging.getLogger(__name__)


def current(folder: epath.Path) -> epath.Path:
    """Returns where the data is: set aside, if a build was killed while it moved folders."""
    previous = _beside(folder, "previous")
    if not previous.exists():
        return folder
    # On a bucket, a folder is moved file by file, so either may be partly there.
    return next(filter(_is_whole, (folder, previous)), folder if folder.exists() else previous)


@contextlib.contextmanager
def exclusive(folder: epath.Path) -> Iterator[None]:
    """Waits for any other local build of this dataset, then clears up after a killed one."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        if not is_remote(folder):
            lock = filelock.FileLock(os.fspath(folder.with_name(".lock")))
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except filelock.Timeout:
                _logger.warning("Waiting for another build of %s", folder.parent)
                stack.enter_context(lock.acquire())
        whole = current(folder)
        if whole != folder:
            folder.rmtree(missing_ok=True)
            _move(whole, folder)
        for prefix in ("previous", "incomplete"):
            _beside(folder, prefix).rmtree(missing_ok=True)
        yield


@contextlib.contextmanager
def replacing(folder: epath.Path) -> Iterator[epath.Path]:
    """Yields an empty folder, which takes the place of `folder` if the block succeeds."""
    previous = _beside(folder, "previous")
    with atomic.drafting(folder, _beside(folder, "incomplete").name) as draft:
        draft.mkdir()
        yield draft
        if folder.exists():
            _move(folder, previous)
        _move(draft, folder)
        previous.rmtree(missing_ok=True)


def _beside(folder: epath.Path, prefix: str) -> epath.Path:
    # TFDS takes only folders that are named as versions for datasets.
    return folder.with_name(f"{prefix}.{folder.name}")


def _move(source: epath.Path, target: epath.Path) -> None:
    """Moves a folder so that at every moment one of the two is whole."""
    if not is_remote(source):
        atomic.put_in_place(source, target)
        return
    # A bucket would rename object by object. The metadata says that a folder is whole, so it
    # arrives last and goes first.
    target.mkdir(exist_ok=True)
    for file in sorted(source.iterdir(), key=lambda file: file.name == METADATA_FILE):
        file.copy(target / file.name)
    (source / METADATA_FILE).unlink(missing_ok=True)
    source.rmtree()


def _is_whole(folder: epath.Path) -> bool:
    """Returns whether a folder has its metadata, and every file that is listed there."""
    try:
        metadata = json.loads((folder / METADATA_FILE).read_text())
        shards = [name for split in metadata["splits"].values() for name in split["shards"]]
        names = [*metadata["files"], *shards, "dataset_info.json", "features.json"]
    except (OSError, ValueError, KeyError):
        return False
    return {file.name for file in folder.iterdir()}.issuperset(names)
