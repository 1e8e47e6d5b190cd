"""Searches blocks for equal windows: in memory if they fit, and otherwise through files.

Equal windows have the same *anchor*, and a *run* is a stretch of windows that share one (see
`anchors`). So the search falls into three stages, whose tasks do not depend on each other:

1. Each block's runs are dealt to *partitions* by their anchors.
2. Each partition is searched alone. What a `Rule` reports there is called its *findings*.
3. Each block's findings, from all partitions, are turned into its result.

In memory, runs point into one array of all symbols. Through files, a run takes a copy of its
symbols along, so no worker needs more than one block or one partition.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.dedup import anchors
from mt3_events.dedup.anchors import PLACE_BITS, Block
from mt3_events.dedup.matching import Runs
from mt3_events.parallel import workers
from mt3_events.parallel.workers import Saved, Workers

DEFAULT_MEMORY = 3 * 2**30
NO_FINDINGS = np.empty((0, 2), np.int64)

_LEAST_MEMORY = 2**24
_LARGEST_BLOCK = 2**28  # In symbols.
_RUNS_IN_CACHE = 2**18  # A partition in memory is this small so as to fit the processor's cache.

# Estimates of the memory that is needed, in bytes.
_KEPT_BYTES_PER_RUN = 28
_BLOCK_BYTES_PER_SYMBOL = 32  # While a block is dealt.
_BLOCK_BYTES_PER_RUN = 512
_PARTITION_BYTES_PER_RUN = 8 * _KEPT_BYTES_PER_RUN  # While a partition is searched.
_PARTITION_WINDOWS_PER_RUN = 4  # A run's symbols are held twice then, at under two windows each.

# Shares of the budget.
_IN_MEMORY_SHARE = 0.7  # For all symbols and runs, in a search in memory.
_PARTITION_SHARE = 0.5  # For one partition, in a search through files.
_MATCHING_SHARE = 0.125  # For comparing single windows.


class Rule(Protocol):
    """What to look for. Findings are int64 [findings, 2], whose first column is a place."""

    def thin(self, runs: Runs) -> tuple[np.ndarray, Runs]:
        """Returns findings that hold whatever other runs exist, and the runs still to search."""

    def match(self, runs: Runs, memory: int) -> Iterator[np.ndarray]:
        """Yields the findings among all the runs of some anchors, within `memory` bytes."""

    def finish(self, findings: np.ndarray, length: int) -> np.ndarray:
        """Turns all the findings in one block into its result."""


class Search:
    """Takes blocks in order, and then searches them.

    Args:
        length: The length of a window, in symbols.
        pool: The workers, and their scratch folder. On Beam, the search always goes through files.
        memory: The bytes that the search may use.

    Raises:
        InputError: `memory` is too small.
    """

    def __init__(self, length: int, pool: Workers, memory: int = DEFAULT_MEMORY) -> None:
        if memory < _LEAST_MEMORY:
            raise InputError(f"The memory budget is {memory} bytes; give at least {_LEAST_MEMORY}")
        self._length = length
        self._pool = pool
        self._memory = memory
        self._blocks: list[Block | Saved] = []
        self._num_symbols = 0
        self._bytes_per_symbol = 0
        # On average, a run is about half as long as it can be.
        self._runs_per_symbol = 2 / (anchors.most_windows(length) + 1)

    @property
    def block_size(self) -> int:
        """The number of symbols that a block should have, to be dealt within the budget."""
        bytes_per_symbol = _BLOCK_BYTES_PER_SYMBOL + _BLOCK_BYTES_PER_RUN * self._runs_per_symbol
        return min(int(self._memory / bytes_per_symbol), _LARGEST_BLOCK)

    def add(self, block: Block) -> None:
        """Adds the next block. Once the blocks outgrow the budget, they all move to files."""
        self.add_saved(block, len(block.symbols), block.symbols.itemsize)
        if not self._fits_in_memory():
            for index, held in enumerate(self._blocks):
                if isinstance(held, Block):
                    (self._blocks[index],) = workers.save(self._pool.folder, [held])

    def add_saved(self, block: Block | Saved, num_symbols: int, bytes_per_symbol: int) -> None:
        """Adds the next block without loading or moving it."""
        self._blocks.append(block)
        self._num_symbols += num_symbols
        self._bytes_per_symbol = max(self._bytes_per_symbol, bytes_per_symbol)

    def run(self, rule: Rule) -> list[np.ndarray]:
        """Returns each block's result, and uses the blocks up."""
        if not self._blocks:
            return []
        if not self._fits_in_memory():
            return self._run_through_files(rule)
        findings_of_blocks = zip(*self._search_in_memory(rule), strict=True)
        return [rule.finish(np.concatenate(parts), self._length) for parts in findings_of_blocks]

    def _fits_in_memory(self) -> bool:
        run_bytes_per_symbol = _KEPT_BYTES_PER_RUN * self._runs_per_symbol
        needed = self._num_symbols * (self._bytes_per_symbol + run_bytes_per_symbol)
        return not self._pool.uses_beam and needed < self._memory * _IN_MEMORY_SHARE

    def _search_in_memory(self, rule: Rule) -> list[list[np.ndarray]]:
        """Returns each partition's findings, block by block."""
        num_blocks = len(self._blocks)
        num_partitions = int(self._num_symbols * self._runs_per_symbol / _RUNS_IN_CACHE) + 1
        text = np.zeros(self._num_symbols + self._length, f"u{self._bytes_per_symbol}")
        block_edges = np.zeros(num_blocks + 1, np.int64)

        # Blocks and shares are popped from their lists, so that each is freed once it is used.
        shares_of_blocks = []
        for number in range(num_blocks):
            block = workers.load(self._blocks.pop(0))
            block_edges[number + 1] = block_edges[number] + len(block.symbols)
            text[block_edges[number] : block_edges[number + 1]] = block.symbols
            table = anchors.find_runs(block, self._length)
            shares_of_blocks.append([table.take(share) for share in _deal(table, num_partitions)])

        findings = []
        for _ in range(num_partitions):
            table, block_of_run = _join([shares.pop() for shares in shares_of_blocks])
            offset = block_edges[block_of_run] + table["start"]
            runs = Runs(text, self._length, table, offset, _places(block_of_run, table))
            findings.append(_search_partition(rule, runs, self._memory, num_blocks))
        return findings

    def _run_through_files(self, rule: Rule) -> list[np.ndarray]:
        """Runs the three stages on the workers, and returns each block's result."""
        pool = self._pool
        length = self._length
        num_blocks = len(self._blocks)

        deal = functools.partial(_deal_block, rule, length, self._num_partitions(), pool.folder)
        dealt_blocks = list(pool.map(deal, list(enumerate(self._blocks))))
        self._blocks = []
        early_findings, shares_of_blocks = zip(*dealt_blocks, strict=True)

        partitions = list(zip(*shares_of_blocks, strict=True))
        search = functools.partial(
            _search_saved_partition, rule, length, self._memory, num_blocks, pool.folder
        )
        findings_of_blocks = list(zip(early_findings, *pool.map(search, partitions), strict=True))

        return list(pool.map(functools.partial(_finish_block, rule, length), findings_of_blocks))

    def _num_partitions(self) -> int:
        """Returns how many partitions a search through files needs to keep within the budget."""
        symbol_bytes_per_run = _PARTITION_WINDOWS_PER_RUN * self._length * self._bytes_per_symbol
        num_runs = self._num_symbols * self._runs_per_symbol
        needed = num_runs * (_PARTITION_BYTES_PER_RUN + symbol_bytes_per_run)
        return math.ceil(needed / (self._memory * _PARTITION_SHARE)) + 1


def _deal_block(
    rule: Rule, length: int, num_partitions: int, folder: str, numbered: tuple[int, Block | Saved]
) -> tuple[Saved, list[Saved]]:
    """Saves the findings that a block gives by itself, and its share of each partition."""
    number, saved_block = numbered
    block = workers.load(saved_block)
    table = anchors.find_runs(block, length)
    text = np.pad(block.symbols, (0, length))
    offset = table["start"].astype(np.int64)
    findings, runs = rule.thin(Runs(text, length, table, offset, (number << PLACE_BITS) | offset))
    (saved_findings,) = workers.save(folder, [findings])
    shares = (
        (runs.table.take(share), runs.symbols(share)) for share in _deal(runs.table, num_partitions)
    )
    return saved_findings, workers.save(folder, shares)


def _search_saved_partition(
    rule: Rule, length: int, memory: int, num_blocks: int, folder: str, shares: Sequence[Saved]
) -> list[Saved]:
    """Searches the partition that these shares make up, and saves its findings in each block."""
    runs = _load_partition(shares, length)
    return workers.save(folder, _search_partition(rule, runs, memory, num_blocks))


def _load_partition(shares: Sequence[Saved], length: int) -> Runs:
    """Joins each block's share of a partition. Every run has its own stretch of the text."""
    tables, texts = zip(*map(workers.load, shares), strict=True)
    table, block_of_run = _join(tables)
    text = np.concatenate([*texts, np.zeros(length, np.uint8)])
    del tables, texts  # Frees them before more is allocated.
    offset = np.arange(len(table)) * anchors.most_symbols(length)
    return Runs(text, length, table, offset, _places(block_of_run, table))


def _finish_block(rule: Rule, length: int, findings: Sequence[Saved]) -> np.ndarray:
    return rule.finish(np.concatenate([saved.load() for saved in findings]), length)


def _search_partition(rule: Rule, runs: Runs, memory: int, num_blocks: int) -> list[np.ndarray]:
    """Returns a partition's findings, block by block."""
    findings = _apply_rule(rule, runs, int(memory * _MATCHING_SHARE))
    indices_of_blocks = _indices_by_key(findings[:, 0] >> PLACE_BITS, num_blocks)
    return [findings.take(indices, axis=0) for indices in indices_of_blocks]


def _apply_rule(rule: Rule, runs: Runs, matching_memory: int) -> np.ndarray:
    early_findings, unsettled = rule.thin(runs)
    return np.concatenate([NO_FINDINGS, early_findings, *rule.match(unsettled, matching_memory)])


def _deal(table: np.ndarray, num_partitions: int) -> list[np.ndarray]:
    """Returns the indices of the runs that go to each partition."""
    # These middle bits choose the partition, which leaves the high ones to sort by within it.
    partition = (table["anchor"] >> 8).astype(np.uint32) % num_partitions
    return _indices_by_key(partition, num_partitions)


def _join(tables: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the runs of all blocks as one table, and each run's block."""
    # NumPy joins records field by field, and bytes at once.
    joined = np.concatenate([table.view(np.uint8) for table in tables]).view(anchors.RUN)
    return joined, np.repeat(np.arange(len(tables)), [len(table) for table in tables])


def _places(block_of_run: np.ndarray, table: np.ndarray) -> np.ndarray:
    return (block_of_run << PLACE_BITS) | table["start"]


def _indices_by_key(keys: np.ndarray, num_keys: int) -> list[np.ndarray]:
    """Returns, for each key from 0, the ascending indices at which it stands."""
    # NumPy sorts narrow integers in linear time.
    order = np.argsort(keys.astype(np.min_scalar_type(num_keys)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(keys, minlength=num_keys))[:-1])
