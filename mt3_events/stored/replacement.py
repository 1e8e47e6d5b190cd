"""Replaces a dataset's folder so that a killed build harms nothing."""

import contextlib
import logging
import os
from collections.abc import Iterator

import filelock
from etils import epath

from mt3_events.base import atomic

_logger = logging.getLogger(__name__)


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
                _logger.warning("Waiting for another build of %s", folder.parent)
                stack.enter_context(lock.acquire())
        if current(folder) != folder:
            current(folder).rename(folder)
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
        # Unlike a file, a folder cannot be renamed onto another.
        if folder.exists():
            folder.rename(previous)
        atomic.put_in_place(draft, folder)
        previous.rmtree(missing_ok=True)
