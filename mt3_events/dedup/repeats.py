"""The spans of documents that lie in repeated windows."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from mt3_events.base import array_runs, spans
from mt3_events.base.errors import InputError, check_count
from mt3_events.base.workers import Workers
from mt3_events.dedup import documents as packing
from mt3_events.dedup import matching
from mt3_events.dedup.anchors import PLACE_BITS
from mt3_events.dedup.matching import Runs
from mt3_events.dedup.search import DEFAULT_MEMORY, Search

KEEP = ("first", "none")


def find_repeats(
    documents: Iterable[Any],
    min_length: int,
    keep: str = "first",
    *,
    memory_budget: int = DEFAULT_MEMORY,
    pipeline_options: Any = None,
) -> list[packing.Spans]:
    """Returns, for each document, the sorted half-open spans that lie in repeated windows.

    Args:
        documents: Bytes or vectors of integers. They are read once, so a generator will do.
        min_length: The length of a window. No window crosses documents.
        keep: With `first`, a window is repeated if its content occurs earlier. With `none`, it is
            repeated if its content occurs anywhere else.
        memory_budget: Bytes to use, beside the documents and the result. Past it, files in the
            temporary folder are used.
        pipeline_options: Runs the search on Apache Beam, with these options or flags.
    """
    check_keep(keep)
    check_count("min_length", min_length)
    with Workers(pipeline_options) as pool:
        search = Search(int(min_length), pool, memory_budget)
        contents = _add(search, documents, int(min_length))
        return list(packing.unpack(contents, search.run(Repeats(keep))))


def find_overlap(
    documents: Iterable[Any],
    others: Iterable[Any],
    min_length: int,
    *,
    memory_budget: int = DEFAULT_MEMORY,
    pipeline_options: Any = None,
) -> list[packing.Spans]:
    """As `find_repeats`, for the windows of `documents` that occur in `others`."""
    check_count("min_length", min_length)
    with Workers(pipeline_options) as pool:
        search = Search(int(min_length), pool, memory_budget)
        before = len(_add(search, others, int(min_length)))
        contents = _add(search, documents, int(min_length))
        return list(packing.unpack(contents, search.run(Repeats(within=before))[before:]))


def check_keep(keep: str) -> None:
    if keep not in KEEP:
        raise InputError(f"keep is {keep!r}; choose from {', '.join(KEEP)}")


def _add(search: Search, documents: Iterable[Any], length: int) -> list[packing.Contents]:
    contents = []
    for block, held in packing.pack(documents, length, search.block_size):
        search.add(block)
        contents.append(held)
    return contents


@dataclasses.dataclass(frozen=True)
class Repeats:
    """The rule that gives each block's repeated spans. Its findings are a place and a count.

    With `within`, only windows that occur in that many first blocks count as repeated.
    """

    keep: str = "first"
    within: int = 2**30

    def thin(self, found: Runs) -> tuple[np.ndarray, Runs]:
        """A run that equals an earlier one is repeated throughout, and can tell nothing more."""
        later, earlier = matching.equal_runs(found)
        counted = found.place[earlier] >> PLACE_BITS < self.within
        marked = np.zeros(len(found.place), bool)
        marked[later[counted]] = True
        rest = found.take(np.flatnonzero(~marked))
        if self.keep == "none":
            marked[earlier] = True
        return np.stack([found.place[marked], found.count[marked]], axis=1), rest

    def match(self, found: Runs, memory: int) -> Iterator[np.ndarray]:
        for later, earlier in matching.equal_windows(found, memory):
            places = later[earlier >> PLACE_BITS < self.within]
            if self.keep == "none":
                places = np.append(places, earlier)
            first = np.flatnonzero(array_runs.opens_run(places - np.arange(len(places))))
            yield np.stack([places[first], np.diff(first, append=len(places))], axis=1)

    def finish(self, rows: np.ndarray, length: int) -> np.ndarray:
        first = rows[:, 0].astype(np.uint32)
        stop = first + (rows[:, 1] + length - 1).astype(np.uint32)
        return spans.union(first, stop).astype(np.int64)
