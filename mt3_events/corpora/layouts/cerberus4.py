"""The layout `cerberus4`: every quartet of piano, guitar, bass and drums among Slakh's stems."""

import dataclasses
import itertools
from collections.abc import Iterator

from mt3_events.corpora.layouts import slakh
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Ensemble, Source
from mt3_events.notes.instrument_names import DRUMS

RELEASE = slakh.RELEASE._replace(contents="quartets of Slakh's stems")
_PROGRAMS = {"Piano": 0, "Guitar": 24, "Bass": 32, "Drums": DRUMS}


def read(listing: Listing) -> Iterator[Source]:
    """Yields the quartets. Those of one track are variants of each other."""
    for track in slakh.read_tracks(listing):
        choices = {name: _stems_of_class(listing, track, name) for name in _PROGRAMS}
        missing = [name.lower() for name, stems in choices.items() if not stems]
        if missing:
            listing.report.exclude(track.name, f"it has no {' or '.join(missing)} stem")
        for parts in itertools.product(*choices.values()):
            name = f"{track.name}/{'-'.join(part.labels.stem for part in parts)}"
            yield Ensemble(name, None, track.metadata, track.split, family=track.name, parts=parts)


def _stems_of_class(listing: Listing, track: slakh.Track, name: str) -> list[Source]:
    stems = [stem.source for stem in track.stems if stem.instrument_class == name]
    if listing.as_published:
        return stems
    return [dataclasses.replace(stem, program=_PROGRAMS[name]) for stem in stems]
