"""Cuts the planned spans out of one part's documents, and counts what goes."""

import collections
import dataclasses
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.dedup import documents as packing
from mt3_events.dedup.documents import Contents, Spans
from mt3_events.texts import search_units
from mt3_events.texts.text_counts import Counts
from mt3_events.texts.text_options import TextOptions
from mt3_events.texts.text_parts import Part

_END_OF_DOCUMENT = b"\xff"  # No UTF-8 text holds this byte.


class _Cut(NamedTuple):
    """A document's new text and old record. `kept` is None unless it has spans to lose."""

    text: bytes
    record: Any
    kept: Spans | None
    is_left_out: bool


@dataclasses.dataclass
class CutJob:
    """A part of the input, and the spans that it loses.

    Attributes:
        part: The documents.
        options: How they are cut.
        checksum: Of the texts as they were searched. The spans fit no other texts.
        contents: Where the documents lie in each of the part's blocks.
        results: The spans to remove from each block, as [spans, 2].
        counts: What was read and removed. It is complete once `documents` or `edits` has ended.
    """

    part: Part
    options: TextOptions
    checksum: int = 0
    contents: list[Contents] = dataclasses.field(default_factory=list)
    results: list[np.ndarray] = dataclasses.field(default_factory=list)
    counts: Counts = dataclasses.field(default_factory=collections.Counter)

    def spans(self) -> Iterator[Spans]:
        """Yields the spans that each document loses, or nothing if the part is left whole."""
        return packing.unpack(self.contents, self.results)

    def documents(self) -> Iterator[tuple[bytes, Any]]:
        """Reads the part again, and yields each document's new text with its old record.

        Raises:
            InputError: The texts are not those that were searched.
        """
        return ((cut.text, cut.record) for cut in self._cuts() if not cut.is_left_out)

    def edits(self) -> dict[int, Spans | None]:
        """Reads the part again, and returns what becomes of the documents that change.

        Returns:
            By a document's number, the spans of its characters that stay, or None if it goes.

        Raises:
            InputError: The texts are not those that were searched.
        """
        return {
            number: None if cut.is_left_out else cut.kept
            for number, cut in enumerate(self._cuts())
            if cut.kept is not None
        }

    def _cuts(self) -> Iterator[_Cut]:
        spans_of_documents = self.spans()
        checksum = 0
        for text, record in self.part.documents():
            checksum = extend_checksum(checksum, text)
            spans = next(spans_of_documents, [])
            kept = None
            new_text = text
            if spans:
                kept = search_units.kept_characters(text, spans, self.options.tokenizer)
                characters = text.decode()
                new_text = "".join(characters[start:stop] for start, stop in kept).encode()
            is_emptied = bool(text) and not new_text

            self.counts["documents"] += 1
            self.counts["bytes"] += len(text)
            self.counts["repeated"] += sum(stop - start for start, stop in spans)
            self.counts["removed"] += len(text) - len(new_text)
            if new_text != text:
                self.counts["changed"] += 1
            if is_emptied:
                self.counts["emptied"] += 1

            yield _Cut(new_text, record, kept, is_emptied and self.options.drop_empty)
        if checksum != self.checksum:
            raise InputError(f"{self.part.name} changed while it was read; run this again")


def extend_checksum(checksum: int, text: bytes) -> int:
    """Returns the checksum of the documents so far, with one more."""
    return zlib.crc32(_END_OF_DOCUMENT, zlib.crc32(text, checksum))
