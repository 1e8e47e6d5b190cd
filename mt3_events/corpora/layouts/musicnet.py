"""The layouts `musicnet` and `musicnet_em`: two sets of labels for one set of recordings.

Both have MT3's split.
"""

import dataclasses
from collections.abc import Iterator

from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.files import tables
from mt3_events.notes.columns import DEFAULT_VELOCITY, Notes
from mt3_events.notes.note_tables import from_rows

RELEASE = Release(
    contents="classical solo and chamber music",
    address="https://zenodo.org/record/5120004",
    licence="reported as CC BY 4.0; not confirmed",
    citation="Thickstun, Harchaoui and Kakade. Learning Features of Music from Scratch. ICLR 2017",
)
EM_RELEASE = Release(
    contents="realigned labels for MusicNet",
    address="https://github.com/benadar293/benadar293.github.io",
    licence="CC BY-NC-SA 4.0",
    citation="Maman and Bermano. Unaligned Supervision for Automatic Music Transcription in the "
    "Wild. ICML 2022",
)
LABELS = r"(?:train|test)_labels/(?P<id>\d{4})\.csv"
EM_LABELS = r"musicnet_em/(?P<id>\d{4})\.mid"
_LABEL_RATE = 44100  # Labels count samples at this rate, whatever the audio has been converted to.
_HELD_OUT = {
    "validation": "1733 1765 1790 1818 2160 2198 2289 2300 2308 2315 2336 2466 2477 2504 2611",
    "test": "1729 1776 1813 1893 2118 2186 2296 2431 2432 2487 2497 2501 2507 2537 2621",
}
_SPLITS = {name: split for split, names in _HELD_OUT.items() for name in names.split()}


@dataclasses.dataclass(frozen=True)
class _Recording(Source):
    def read_labels(self, sustain: bool) -> Notes:
        rows = tables.read_table(self.labels, ("start_time", "end_time", "note", "instrument"))
        return from_rows(self.labels, map(_note, rows))


def read(listing: Listing) -> Iterator[Source]:
    """Yields the recordings with MusicNet's own labels."""
    return _pieces(listing, LABELS, _Recording)


def read_em(listing: Listing) -> Iterator[Source]:
    """Yields the recordings with MusicNetEM's labels."""
    return _pieces(listing, EM_LABELS, Source)


def _pieces(listing: Listing, pattern: str, source_type: type[Source]) -> Iterator[Source]:
    for path, match in listing.matching(pattern):
        name = match["id"]
        yield source_type(name, listing.audio(name), path, _SPLITS.get(name, "train"))


def _note(row: tables.Row) -> tuple[float, ...]:
    start = row.number("start_time") / _LABEL_RATE
    end = row.number("end_time") / _LABEL_RATE
    program = row.number("instrument") - 1  # MusicNet counts from 1.
    return start, end, row.number("note"), DEFAULT_VELOCITY, program
