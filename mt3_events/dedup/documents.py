"""Packs documents into blocks, and gives the spans in blocks back to their documents."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from mt3_events.base import array_runs, spans
from mt3_events.dedup.anchors import Block

Spans = list[tuple[int, int]]


@dataclasses.dataclass(frozen=True)
class Contents:
    """What a block holds: consecutive documents, of which the first may have begun earlier."""

    skipped: int
    edges: np.ndarray


def pack(documents: Iterable[Any], length: int, size: int) -> Iterator[tuple[Block, Contents]]:
    """Yields blocks of about `size`. A document that spans two overlaps so as to lose no window."""
    size = max(size, 2 * length)
    held: list[np.ndarray] = []
    skipped = filled = 0
    for number, document in enumerate(documents):
        symbols, done = _symbols(document, number), 0
        while len(symbols) - done > (room := size - filled + length - 1):
            yield _block([*held, symbols[done : done + room]], length, skipped)
            done += room - length + 1
            held, skipped, filled = [], done, 0
        held.append(symbols[done:])
        # An array's own bytes count, or a block of tiny documents would outgrow the budget.
        filled += len(held[-1]) + 16
        if filled >= size:
            yield _block(held, length, skipped)
            held, skipped, filled = [], 0, 0
    if held:
        yield _block(held, length, skipped)


def unpack(contents: Sequence[Contents], results: Sequence[np.ndarray]) -> Iterator[Spans]:
    """Yields the spans of each document in turn."""
    current: Spans = []
    for index, (block, result) in enumerate(zip(contents, results, strict=True)):
        document, parts = spans.split(result, block.edges)
        parts[document == 0] += block.skipped
        found: list[Spans] = [[] for _ in block.edges[1:]]
        pairs = list(zip(*parts.T.tolist(), strict=True))
        for number, rows in zip(*array_runs.groups(document), strict=True):
            found[number] = pairs[rows]
        if block.skipped:
            if current and found[0] and found[0][0][0] <= current[-1][1]:
                current[-1] = (current[-1][0], found[0].pop(0)[1])
            current += found[0]
            found[0] = current
        elif index:
            yield current
        *done, current = found
        yield from done
    if contents:
        yield current


def _block(held: list[np.ndarray], length: int, skipped: int) -> tuple[Block, Contents]:
    symbols = np.concatenate(held)
    if symbols.itemsize > 1:
        symbols = symbols.astype(np.min_scalar_type(symbols.max(initial=0)), copy=False)
    edges = np.cumsum([0, *map(len, held)])
    starts = np.stack([edges[:-1], edges[1:] - length + 1], axis=1)
    return Block(symbols, starts[starts[:, 0] < starts[:, 1]]), Contents(skipped, edges)


def _symbols(document: Any, number: int) -> np.ndarray:
    if isinstance(document, bytes | bytearray):
        return np.frombuffer(document, np.uint8)
    if isinstance(document, str):
        raise TypeError(f"Document {number} is a str; encode it, since spans count bytes")
    values = np.asarray(document)
    if values.ndim != 1 or (values.size and values.dtype.kind not in "iu"):
        raise TypeError(
            f"Document {number} is {values.dtype} of shape {values.shape}; "
            "expected bytes or a vector of integers"
        )
    if not values.size:
        return np.empty(0, np.uint8)
    if values.max() >= 2**63:
        raise ValueError(f"Document {number} holds {values.max()}; the limit is 2**63 - 1")
    if values.min() < 0:
        return values.astype(np.int64, copy=False).view(np.uint64)
    return values.astype(np.min_scalar_type(values.max()), copy=False)
