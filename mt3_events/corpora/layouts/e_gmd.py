"""The layout `e-gmd`: Groove's performances on 43 drum kits, with the splits of its own table."""

import dataclasses
import re
from collections.abc import Iterator

from mt3_events.corpora.layouts import groove, manifest
from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source

RELEASE = Release(
    contents="electronic drums, on 43 kits",
    address="https://magenta.tensorflow.org/datasets/e-gmd",
    licence="reported as CC BY 4.0; not confirmed",
    citation="Callender, Hawthorne and Engel. Improving Perceptual Quality of Drum Transcription "
    "with the Expanded Groove MIDI Dataset. arXiv:2004.00188, 2020",
)
TABLE = r"e-gmd-v\d[.\d]*\.csv"
MIDI = r"drummer\d+/[^/]+/[^/]+\.midi"
_KIT_NUMBER = re.compile(r"_\d+$")


def read(listing: Listing) -> Iterator[Source]:
    """Yields the recordings that the table lists. Those of one performance are a family."""
    for table, _ in listing.matching(TABLE):
        for source, _row in manifest.read_rows(listing, table):
            source = dataclasses.replace(source, family=_KIT_NUMBER.sub("", source.id))
            yield groove.as_drums(listing, source)
