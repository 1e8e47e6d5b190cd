"""What a reader has to say about a file that it could read all the same.

On its own, a reader's warning is logged. A build collects the remarks on each piece for its report,
which also works where pieces are read in other threads or processes.
"""

import collections
import contextlib
import contextvars
import dataclasses
import logging
import os
from collections.abc import Iterator

from mt3_events.base.errors import printable

_logger = logging.getLogger(__name__)


@dataclasses.dataclass
class Remarks:
    """Warnings as (file, text), and counts by their name."""

    warnings: list[tuple[str, str]] = dataclasses.field(default_factory=list)
    counts: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)


_collected: contextvars.ContextVar[Remarks | None] = contextvars.ContextVar("remarks", default=None)


@contextlib.contextmanager
def collecting() -> Iterator[Remarks]:
    """Yields the remarks that this thread makes in the block. They are not logged."""
    remarks = Remarks()
    token = _collected.set(remarks)
    try:
        yield remarks
    finally:
        _collected.reset(token)


def warn(file: str | os.PathLike[str], text: str) -> None:
    """Warns of something in a file. A report names all files with one text in one line."""
    remarks = _collected.get()
    if remarks is None:
        _logger.warning(printable(f"{os.fspath(file)}: {text}"))
    else:
        remarks.warnings.append((os.fspath(file), text))


def count(name: str, number: int) -> None:
    """Adds to a count of the report. It is too common a thing to be logged for every file."""
    remarks = _collected.get()
    if remarks is not None:
        remarks.counts[name] += number
