"""The layout `groove`: the Groove MIDI Dataset, with the splits of its own table."""

import dataclasses
from collections.abc import Iterator

from mt3_events.base.errors import InputError
from mt3_events.corpora.layouts import manifest
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.notes.note_tables import DRUMS

LABELS = r"drummer\d+/(?:eval_session|session\d+)/\d+_[^/]+\.mid"


def read(listing: Listing) -> Iterator[Source]:
    """Yields the performances that `info.csv` lists."""
    tables = [path for path, _ in listing.matching(r"info\.csv")]
    if not tables:
        raise InputError(f"{listing.root} lacks Groove's info.csv; build the folder that holds it")
    for table in tables:
        for source, _ in manifest.read_rows(listing, table):
            yield dataclasses.replace(source, program=DRUMS)
