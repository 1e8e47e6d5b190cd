"""Packs documents into blocks, and gives the spans in blocks back to their documents.

The search works on *blocks*: arrays of a bounded size that hold consecutive documents end to end.
A block lists where windows may start, so that none crosses from one document to the next. A
document that does not fit goes on in the next block. The two then overlap by one symbol less than
a window, so that each window lies in exactly one of them.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from mt3_events.base import array_runs, spans
from mt3_events.dedup.anchors import Block

Spans = list[tuple[int, int]]

# Each document takes this much room beside its symbols, for the array that holds it. Otherwise a
# block of tiny documents would outgrow the memory budget.
_ROOM_PER_DOCUMENT = 16


@dataclasses.dataclass(frozen=True)
class Contents:
    """Where the documents lie in a block.

    Attributes:
        skipped: The position in its document of the block's first symbol. It is 0 unless that
            document began in an earlier block.
        edges: Where each document starts in the block, and then where the last ends.
    """

    skipped: int
    edges: np.ndarray


def pack(documents: Iterable[Any], length: int, size: int) -> Iterator[tuple[Block, Contents]]:
    """Yields blocks of about `size` symbols, for windows of `length`, each with its contents."""
    size = max(size, 2 * length)
    overlap = length - 1
    pending: list[np.ndarray] = []
    filled = 0
    skipped = 0
    for number, document in enumerate(documents):
        symbols = _as_symbols(document, number)
        position = 0
        while len(symbols) - position > size - filled + overlap:
            next_position = position + size - filled
            yield _block([*pending, symbols[position : next_position + overlap]], length, skipped)
            position = next_position
            pending = []
            filled = 0
            skipped = position
        pending.append(symbols[position:])
        filled += len(symbols) - position + _ROOM_PER_DOCUMENT
        if filled >= size:
            yield _block(pending, length, skipped)
            pending = []
            filled = 0
            skipped = 0
    if pending:
        yield _block(pending, length, skipped)


def unpack(contents: Sequence[Contents], results: Sequence[np.ndarray]) -> Iterator[Spans]:
    """Yields the spans of each document in turn, from each block's contents and sorted spans."""
    # A block's last document is held back, since it may go on in the next block.
    held_back: Spans = []
    for index, (block, block_spans) in enumerate(zip(contents, results, strict=True)):
        by_document = _spans_by_document(block, block_spans)
        if block.skipped:
            _extend(held_back, by_document[0])
            by_document[0] = held_back
        elif index > 0:
            yield held_back
        held_back = by_document.pop()
        yield from by_document
    if contents:
        yield held_back


def _spans_by_document(block: Contents, block_spans: np.ndarray) -> list[Spans]:
    """Returns the spans of each document in a block, counted from the document's start."""
    document_of_span, document_spans = spans.split(block_spans, block.edges)
    document_spans[document_of_span == 0] += block.skipped
    span_tuples = list(zip(*document_spans.T.tolist(), strict=True))
    by_document: list[Spans] = [[] for _ in block.edges[1:]]
    for document, own_spans in zip(*array_runs.groups(document_of_span), strict=True):
        by_document[document] = span_tuples[own_spans]
    return by_document


def _extend(earlier: Spans, later: Spans) -> None:
    """Appends a document's spans in its next block, joining two that meet at the blocks' edge."""
    if earlier and later:
        last_start, last_stop = earlier[-1]
        next_start, next_stop = later[0]
        if next_start <= last_stop:
            earlier[-1] = (last_start, next_stop)
            later = later[1:]
    earlier.extend(later)


def _block(documents: list[np.ndarray], length: int, skipped: int) -> tuple[Block, Contents]:
    """Joins documents into a block, in the narrowest type that holds their symbols."""
    symbols = np.concatenate(documents)
    if symbols.itemsize > 1:
        symbols = symbols.astype(np.min_scalar_type(symbols.max(initial=0)), copy=False)
    edges = np.cumsum([0, *map(len, documents)])
    starts = np.stack([edges[:-1], edges[1:] - length + 1], axis=1)
    holds_a_window = starts[:, 0] < starts[:, 1]
    return Block(symbols, starts[holds_a_window]), Contents(skipped, edges)


def _as_symbols(document: Any, number: int) -> np.ndarray:
    """Returns a document as unsigned integers. `number` names it in errors."""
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
    # The upper half of uint64 stands for the negative values.
    if values.max() >= 2**63:
        raise ValueError(f"Document {number} holds {values.max()}; the limit is 2**63 - 1")
    if values.min() < 0:
        return values.astype(np.int64, copy=False).view(np.uint64)
    return values.astype(np.min_scalar_type(values.max()), copy=False)
