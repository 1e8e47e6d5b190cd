"""Finds the spans of documents that lie in repeated windows.

A *window* is `min_length` consecutive symbols of one document. The documents are packed into
blocks, the search finds the windows that are equal, and the rule `Repeats` chooses which of them
count as repeated. Repeated windows that overlap or touch are joined into one span.
"""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from mt3_events.base import array_runs, spans
from mt3_events.base.errors import InputError, check_count
from mt3_events.dedup import documents as packing
from mt3_events.dedup import matching
from mt3_events.dedup.anchors import PLACE_BITS
from mt3_events.dedup.matching import Runs
from mt3_events.dedup.search import DEFAULT_MEMORY, Search
from mt3_events.parallel.workers import Workers

KEEP = ("first", "none")
_ALL_BLOCKS = 2**30  # More than any input has.


def find_repeats(
    documents: Iterable[Any],
    min_length: int,
    keep: str = "first",
    *,
    memory_budget: int = DEFAULT_MEMORY,
    pipeline_options: Any = None,
) -> list[packing.Spans]:
    """Finds the passages that occur more than once, in one document or in several.

    The search is exact: it misses no repeat of `min_length` symbols, and reports nothing else.

    Args:
        documents: Each is `bytes` or a vector of integers, such as token ids. They are read once,
            so a generator will do.
        min_length: The shortest repeat that counts, in symbols: bytes or integers. No repeat
            crosses from one document into the next.
        keep: With `first`, a passage's first occurrence is not reported, so cutting the spans
            leaves one copy. With `none`, all its occurrences are reported.
        memory_budget: The bytes that the search may use beside the documents and the result, at
            least 16 MiB. Past it, the search works through files in the temporary folder.
        pipeline_options: Apache Beam's `PipelineOptions`, or a list of its flags, to search on
            Beam. By default this process searches alone.

    Returns:
        For each document, a sorted list of `(start, stop)` in symbols, such that
        `document[start:stop]` is repeated. The spans neither overlap nor touch.

    Raises:
        InputError: `min_length` is no positive integer, `keep` is unknown, the budget is too small,
            or a remote Beam runner has no `temp_location`.
        TypeError: A document is a `str`, or is neither bytes nor a vector of integers.
        ValueError: A document holds an integer of 2**63 or more.

    Example:
        >>> from mt3_events.dedup import find_repeats
        >>> documents = [b"the cat sat", b"a cat sang"]
        >>> find_repeats(documents, min_length=5)
        [[], [(1, 8)]]
        >>> documents[1][1:8]
        b' cat sa'
        >>> find_repeats(documents, min_length=5, keep="none")
        [[(3, 10)], [(1, 8)]]
    """
    check_keep(keep)
    check_count("min_length", min_length)
    length = int(min_length)
    with Workers(pipeline_options) as pool:
        search = Search(length, pool, memory_budget)
        contents = _add_documents(search, documents, length)
        block_spans = search.run(Repeats(keep))
        return list(packing.unpack(contents, block_spans))


def find_overlap(
    documents: Iterable[Any],
    others: Iterable[Any],
    min_length: int,
    *,
    memory_budget: int = DEFAULT_MEMORY,
    pipeline_options: Any = None,
) -> list[packing.Spans]:
    """Finds the passages of some documents that occur in others, such as test text in train.

    The search is exact. A passage that is repeated only within `documents` is not reported.

    Args:
        documents: Those in which passages are reported. Each is `bytes` or a vector of integers,
            such as token ids. They are read once, so a generator will do.
        others: The documents to compare them with, in the same form.
        min_length: The shortest shared passage that counts, in symbols: bytes or integers. No
            passage crosses from one document into the next.
        memory_budget: The bytes that the search may use beside the documents and the result, at
            least 16 MiB. Past it, the search works through files in the temporary folder.
        pipeline_options: Apache Beam's `PipelineOptions`, or a list of its flags, to search on
            Beam. By default this process searches alone.

    Returns:
        For each of `documents`, a sorted list of `(start, stop)` in symbols, such that
        `document[start:stop]` is made of passages of `others`. The spans neither overlap nor touch.

    Raises:
        InputError: `min_length` is no positive integer, the budget is too small, or a remote Beam
            runner has no `temp_location`.
        TypeError: A document is a `str`, or is neither bytes nor a vector of integers.
        ValueError: A document holds an integer of 2**63 or more.

    Example:
        >>> from mt3_events.dedup import find_overlap
        >>> train = [[7, 1, 2, 3, 8], [5, 5, 5, 5, 5]]
        >>> test = [[1, 2, 3, 9]]
        >>> find_overlap(train, test, min_length=3)
        [[(1, 4)], []]
    """
    check_count("min_length", min_length)
    length = int(min_length)
    with Workers(pipeline_options) as pool:
        search = Search(length, pool, memory_budget)
        # With the others first, a window that occurs in them has its earliest occurrence there.
        num_other_blocks = len(_add_documents(search, others, length))
        contents = _add_documents(search, documents, length)
        block_spans = search.run(Repeats(within=num_other_blocks))[num_other_blocks:]
        return list(packing.unpack(contents, block_spans))


def check_keep(keep: str) -> None:
    """Raises InputError unless `keep` is one of `KEEP`."""
    if keep not in KEEP:
        raise InputError(f"keep is {keep!r}; choose from {', '.join(KEEP)}")


def _add_documents(search: Search, documents: Iterable[Any], length: int) -> list[packing.Contents]:
    """Adds documents to a search, and returns the contents of the blocks that they fill."""
    all_contents = []
    for block, contents in packing.pack(documents, length, search.block_size):
        search.add(block)
        all_contents.append(contents)
    return all_contents


@dataclasses.dataclass(frozen=True)
class Repeats:
    """The `search.Rule` that gives each block's repeated spans.

    A finding is a stretch of repeated windows: the place of the first, and their number.

    Attributes:
        keep: With `none`, the earliest of equal windows counts as repeated too.
        within: A window counts only if its earliest occurrence is in this many first blocks.
    """

    keep: str = "first"
    within: int = _ALL_BLOCKS

    def thin(self, runs: Runs) -> tuple[np.ndarray, Runs]:
        """Settles the runs that equal an earlier one. Returns their findings, and the other runs.

        Such a run is repeated throughout, and the earlier one stands in for it from here on.
        """
        later, earliest = matching.equal_runs(runs)
        is_within = self._is_within(runs.place[earliest])
        is_repeated = np.zeros(len(runs.place), bool)
        is_repeated[later[is_within]] = True
        unsettled = runs.take(np.flatnonzero(~is_repeated))
        if self.keep == "none":
            is_repeated[earliest] = True
        findings = np.stack([runs.place[is_repeated], runs.window_counts()[is_repeated]], axis=1)
        return findings, unsettled

    def match(self, runs: Runs, memory: int) -> Iterator[np.ndarray]:
        """Yields the findings among single windows."""
        for later, earliest in matching.equal_windows(runs, memory):
            places = later[self._is_within(earliest)]
            if self.keep == "none":
                places = np.append(places, earliest)
            # Along consecutive places, the place minus the index stays the same.
            firsts = np.flatnonzero(array_runs.opens_run(places - np.arange(len(places))))
            yield np.stack([places[firsts], np.diff(firsts, append=len(places))], axis=1)

    def finish(self, findings: np.ndarray, length: int) -> np.ndarray:
        """Returns the spans of a block's symbols that its findings cover, as [spans, 2]."""
        start = findings[:, 0].astype(np.uint32)  # A place's low bits are its position.
        stop = start + (findings[:, 1] + length - 1).astype(np.uint32)
        return spans.union(start, stop).astype(np.int64)

    def _is_within(self, places: np.ndarray) -> np.ndarray:
        return (places >> PLACE_BITS) < self.within
