"""The search over blocks: in memory if they fit, and otherwise through files.

Runs are dealt to partitions by their anchors, and each partition is searched alone. Through files,
a run takes its symbols along, so no worker needs more than one block or one partition.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from mt3_events.base import workers
from mt3_events.base.errors import InputError
from mt3_events.base.workers import Saved, Workers
from mt3_events.dedup import anchors
from mt3_events.dedup.anchors import PLACE_BITS, Block
from mt3_events.dedup.matching import Runs

DEFAULT_MEMORY = 3 * 2**30
_LEAST_MEMORY = 2**24
_BYTES_A_RUN = 28
_RUNS_IN_CACHE = 2**18
_NO_ROWS = np.empty((0, 2), np.int64)


class Rule(Protocol):
    """What to look for. Findings are int64 [rows, 2], whose first column is a place."""

    def thin(self, found: Runs) -> tuple[np.ndarray, Runs]:
        """Returns findings that hold whatever other runs exist, and the runs still to search."""

    def match(self, found: Runs, memory: int) -> Iterator[np.ndarray]:
        """Yields the findings among all the runs of some anchors."""

    def finish(self, rows: np.ndarray, length: int) -> np.ndarray:
        """Turns all the findings in one block into its result."""


class Search:
    """Takes blocks in order, and then searches them for windows of `length`."""

    def __init__(self, length: int, pool: Workers, memory: int = DEFAULT_MEMORY) -> None:
        if memory < _LEAST_MEMORY:
            raise InputError(f"The memory budget is {memory} bytes; give at least {_LEAST_MEMORY}")
        self._length, self._pool, self._memory = length, pool, memory
        self._blocks: list[Any] = []
        self._size = self._itemsize = 0
        self._runs_a_symbol = 2 / (anchors.most_windows(length) + 1)

    @property
    def block_size(self) -> int:
        return min(int(self._memory / (32 + 512 * self._runs_a_symbol)), 2**28)

    def add(self, block: Block) -> None:
        self.add_saved(block, len(block.symbols), block.symbols.itemsize)
        if not self._fits():
            held = [at for at, block in enumerate(self._blocks) if isinstance(block, Block)]
            for at in held:
                (self._blocks[at],) = workers.save(self._pool.folder, [self._blocks[at]])

    def add_saved(self, block: Block | Saved, size: int, itemsize: int) -> None:
        self._blocks.append(block)
        self._size, self._itemsize = self._size + size, max(self._itemsize, itemsize)

    def __len__(self) -> int:
        return len(self._blocks)

    def run(self, rule: Rule) -> list[np.ndarray]:
        """Returns each block's result, and uses the blocks up."""
        if not self._blocks:
            return []
        return self._in_memory(rule) if self._fits() else self._through_files(rule)

    def _fits(self) -> bool:
        needed = self._size * (self._itemsize + _BYTES_A_RUN * self._runs_a_symbol)
        return not self._pool.uses_beam and needed < self._memory * 0.7

    def _in_memory(self, rule: Rule) -> list[np.ndarray]:
        length, count = self._length, len(self._blocks)
        parts = int(self._size * self._runs_a_symbol / _RUNS_IN_CACHE) + 1
        text = np.zeros(self._size + length, f"u{self._itemsize}")
        origins, dealt = [0], []
        while self._blocks:
            block = workers.load(self._blocks.pop(0))
            text[origins[-1] : origins[-1] + len(block.symbols)] = block.symbols
            origins.append(origins[-1] + len(block.symbols))
            table = anchors.find_runs(block, length)
            dealt.append([table.take(rows) for rows in _deal(table, parts)])
        findings = []
        for _ in range(parts):
            table, number = _join([tables.pop() for tables in dealt])
            at = np.array(origins)[number] + table["start"]
            found = Runs(text, length, table, at, number << PLACE_BITS | table["start"])
            findings.append(_by_block(_search(rule, found, self._memory), count))
        del text, found
        return [rule.finish(np.concatenate(rows), length) for rows in zip(*findings, strict=True)]

    def _through_files(self, rule: Rule) -> list[np.ndarray]:
        pool, length, count = self._pool, self._length, len(self._blocks)
        a_run = 8 * _BYTES_A_RUN + 4 * length * self._itemsize
        parts = math.ceil(self._size * self._runs_a_symbol * a_run / (self._memory / 2)) + 1
        scatter = functools.partial(_scatter, rule, length, parts, pool.folder)
        early, *dealt = zip(*pool.map(scatter, list(enumerate(self._blocks))), strict=True)
        self._blocks = []
        gather = functools.partial(_gather, rule, length, self._memory, count, pool.folder)
        findings = list(zip(early, *pool.map(gather, dealt), strict=True))
        return list(pool.map(functools.partial(_finish, rule, length), findings))


def _scatter(
    rule: Rule, length: int, parts: int, folder: str, numbered: tuple[int, Saved]
) -> list[Saved]:
    """Saves a block's early findings, and then its share of each partition."""
    number, block = numbered[0], workers.load(numbered[1])
    table = anchors.find_runs(block, length)
    at = table["start"].astype(np.int64)
    text = np.pad(block.symbols, (0, length))
    early, found = rule.thin(Runs(text, length, table, at, number << PLACE_BITS | at))
    shares = ((found.table.take(rows), found.symbols(rows)) for rows in _deal(found.table, parts))
    return workers.save(folder, [early]) + workers.save(folder, shares)


def _gather(
    rule: Rule, length: int, memory: int, blocks: int, folder: str, shares: Sequence[Saved]
) -> list[Saved]:
    tables, texts = zip(*map(workers.load, shares), strict=True)
    table, number = _join(tables)
    text = np.concatenate([*texts, np.zeros(length, np.uint8)])
    del tables, texts
    at = np.arange(len(table)) * (length + anchors.most_windows(length) - 1)
    found = Runs(text, length, table, at, number << PLACE_BITS | table["start"])
    return workers.save(folder, _by_block(_search(rule, found, memory), blocks))


def _finish(rule: Rule, length: int, findings: Sequence[Saved]) -> np.ndarray:
    return rule.finish(np.concatenate([saved.load() for saved in findings]), length)


def _search(rule: Rule, found: Runs, memory: int) -> np.ndarray:
    early, found = rule.thin(found)
    return np.concatenate([_NO_ROWS, early, *rule.match(found, memory // 8)])


def _deal(table: np.ndarray, parts: int) -> list[np.ndarray]:
    part = (table["anchor"] >> 8).astype(np.uint32) % parts
    return _rows_of_each(part, parts)


def _join(tables: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the runs of all blocks as one table, and each run's block."""
    # NumPy joins records field by field, and bytes at once.
    joined = np.concatenate([table.view(np.uint8) for table in tables]).view(anchors.RUN)
    return joined, np.repeat(np.arange(len(tables)), [len(table) for table in tables])


def _by_block(rows: np.ndarray, blocks: int) -> list[np.ndarray]:
    return [rows.take(some, axis=0) for some in _rows_of_each(rows[:, 0] >> PLACE_BITS, blocks)]


def _rows_of_each(keys: np.ndarray, count: int) -> list[np.ndarray]:
    order = np.argsort(keys.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(keys, minlength=count))[:-1])
