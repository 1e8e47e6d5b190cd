"""The layout `maestro`: MAESTRO v1 to v3, with the splits of its own table."""

from collections.abc import Iterator

from mt3_events.corpora.layouts import manifest
from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source

RELEASE = Release(
    contents="piano, from competitions",
    address="https://magenta.tensorflow.org/datasets/maestro",
    licence="CC BY-NC-SA 4.0",
    citation="Hawthorne et al. Enabling Factorized Piano Music Modeling and Generation with the "
    "MAESTRO Dataset. ICLR 2019",
)
TABLE = r"maestro-v\d[.\d]*\.csv"


def read(listing: Listing) -> Iterator[Source]:
    """Yields the performances that the table lists."""
    for table, _ in listing.matching(TABLE):
        for source, _row in manifest.read_rows(listing, table):
            yield source
