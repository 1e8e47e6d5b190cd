"""MusicNet, and MusicNetEM's labels for the same recordings. Both have MT3's split."""

import dataclasses
from collections.abc import Iterator

from mt3_events.base import tables
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.notes.columns import DEFAULT_VELOCITY, Notes
from mt3_events.notes.note_tables import from_rows

LABELS = r"(?:train|test)_labels/(?P<id>\d{4})\.csv"
EM_LABELS = r"musicnet_em/(?P<id>\d{4})\.mid"
_RATE = 44100  # Of the labels, whatever the audio has been converted to.
_HELD_OUT = {
    "validation": "1733 1765 1790 1818 2160 2198 2289 2300 2308 2315 2336 2466 2477 2504 2611",
    "test": "1729 1776 1813 1893 2118 2186 2296 2431 2432 2487 2497 2501 2507 2537 2621",
}
_SPLITS = {name: split for split, names in _HELD_OUT.items() for name in names.split()}


@dataclasses.dataclass(frozen=True)
class _Recording(Source):
    def read_labels(self, sustain: bool) -> Notes:
        columns = ("start_time", "end_time", "note", "instrument")
        rows = (map(row.number, columns) for row in tables.read_table(self.labels, columns))
        notes = ((a / _RATE, b / _RATE, note, DEFAULT_VELOCITY, i - 1) for a, b, note, i in rows)
        return from_rows(self.labels, notes)


def read(listing: Listing) -> Iterator[Source]:
    return _pieces(listing, LABELS, _Recording)


def read_em(listing: Listing) -> Iterator[Source]:
    return _pieces(listing, EM_LABELS, Source)


def _pieces(listing: Listing, pattern: str, kind: type[Source]) -> Iterator[Source]:
    for path, match in listing.matching(pattern):
        yield kind(match["id"], listing.audio(match["id"]), path, _SPLITS.get(match["id"], "train"))
