"""Replaces a dataset's folder so that a killed build harms nothing."""

import contextlib
import os
import sys
from collections.abc import Iterator

import filelock
from etils import epath


def _beside(folder: epath.Path, prefix: str) -> epath.Path:
    # TFDS takes only folders that are named as versions for datasets.
    return folder.with_name(f"{prefix}.{folder.name}")


def current(folder: epath.Path) -> epath.Path:
    """Returns where the data is: set aside, if a build was killed between its two renames."""
    previous = _beside(folder, "previous")
    return previous if not folder.exists() and previous.exists() else folder


@contextlib.contextmanager
def exclusive(folder: epath.Path) -> Iterator[None]:
    """Waits for any other local build of this dataset, then clears up after a killed one."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        if "://" not in os.fspath(folder):
            lock = filelock.FileLock(os.fspath(folder.with_name(".lock")))
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except filelock.Timeout:
                print(f"Waiting for another build of {folder.parent}", file=sys.stderr)
                stack.enter_context(lock.acquire())
        if (found := current(folder)) != folder:
            found.rename(folder)
        for prefix in ("previous", "incomplete"):
            _beside(folder, prefix).rmtree(missing_ok=True)
        yield


@contextlib.contextmanager
def replacing(folder: epath.Path) -> Iterator[epath.Path]:
    """Yields an empty folder, which takes the place of `folder` if the block succeeds."""
    draft, previous = _beside(folder, "incomplete"), _beside(folder, "previous")
    draft.mkdir()
    try:
        yield draft
        if folder.exists():
            folder.rename(previous)
        draft.rename(folder)
        previous.rmtree(missing_ok=True)
    finally:
        draft.rmtree(missing_ok=True)
