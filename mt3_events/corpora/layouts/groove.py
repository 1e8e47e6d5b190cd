"""The layout `groove`: the Groove MIDI Dataset, with the splits of its own table."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.corpora.layouts import manifest
from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.notes.columns import Notes
from mt3_events.notes.instrument_names import DRUMS

RELEASE = Release(
    contents="electronic drums",
    address="https://magenta.tensorflow.org/datasets/groove",
    licence="CC BY 4.0",
    citation="Gillick, Roberts, Engel, Eck and Bamman. Learning to Groove with Inverse Sequence "
    "Transformations. ICML 2019",
)
LABELS = r"drummer\d+/(?:eval_session|session\d+)/\d+_[^/]+\.mid"
# Roland's own pitches for the edge of the hi-hat and the rim of the floor tom, which General MIDI
# lacks or gives to another instrument.
_GENERAL_MIDI = {22: 42, 26: 46, 58: 43}
_CORRECTION = "its drums 22, 26 and 58 become General MIDI's 42, 46 and 43"


@dataclasses.dataclass(frozen=True)
class _Performance(Source):
    def read_labels(self, sustain: bool) -> Notes:
        notes = super().read_labels(sustain)
        pitches = np.array([_GENERAL_MIDI.get(pitch, pitch) for pitch in range(128)])
        return notes.replace(pitch=pitches[notes.pitch]).sorted()


def read(listing: Listing) -> Iterator[Source]:
    """Yields the performances that `info.csv` lists."""
    tables = [path for path, _ in listing.matching(r"info\.csv")]
    if not tables:
        raise InputError(f"{listing.root} lacks Groove's info.csv; build the folder that holds it")
    for table in tables:
        for source, _ in manifest.read_rows(listing, table):
            yield as_drums(listing, source)


def as_drums(listing: Listing, source: Source) -> Source:
    """Returns a performance on a Roland kit as drum hits, by default at General MIDI's pitches."""
    source = dataclasses.replace(source, program=DRUMS)
    if listing.as_published:
        return source
    return _Performance(**vars(dataclasses.replace(source, corrections=(_CORRECTION,))))
