"""The layout `guitarset`. Its third chord progression is for validation, as in MT3."""

import dataclasses
import pathlib
from collections.abc import Iterator

import numpy as np

from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.notes.columns import Notes
from mt3_events.notes.jams_files import read_jams

RELEASE = Release(
    contents="acoustic guitar",
    address="https://zenodo.org/record/3371780",
    licence="reported as MIT and as CC BY 4.0; not confirmed",
    citation="Xi, Bittner, Pauwels, Ye and Bello. GuitarSet: A Dataset for Guitar Transcription. "
    "ISMIR 2018",
)
LABELS = r"(?P<take>\d\d_[a-z]+(?P<progression>[123])-\d+-[^_/]+_(?:comp|solo))\.jams"
_PROGRAM = 24
# Known faults: the seconds by which a take's labels are late, and when a note is written twice.
_SECONDS_LATE = {"04_BN3-154-E_comp": 0.409, "04_Jazz1-200-B_comp": 0.309}
_DOUBLED_AT = {"02_Funk2-119-G_comp": 10.86}
_NEAR_SECONDS = 0.03


@dataclasses.dataclass(frozen=True)
class _Take(Source):
    seconds_late: float = 0
    doubled_at: float | None = None

    def read_labels(self, sustain: bool) -> Notes:
        notes = read_jams(self.labels, _PROGRAM)
        if self.doubled_at is not None:
            notes = _without_double(notes, self.doubled_at)
        return notes.replace(
            start=np.maximum(notes.start - self.seconds_late, 0),
            end=np.maximum(notes.end - self.seconds_late, 0),
        )


def read(listing: Listing) -> Iterator[Source]:
    """Yields a piece for each recording of each take."""
    for path, match in listing.matching(LABELS):
        name = match["take"]
        if listing.excludes(name):
            continue
        split = "validation" if match["progression"] == "3" else "train"
        take = _Take(name, None, path, split, family=name)
        if not listing.as_published:
            take = _corrected(take)
        recordings = _recordings(listing, name)
        if not recordings:
            yield take
        for audio in recordings:
            yield dataclasses.replace(take, id=audio.stem, audio=audio)


def _corrected(take: _Take) -> _Take:
    if take.id in _SECONDS_LATE:
        seconds = _SECONDS_LATE[take.id]
        why = f"its notes are moved {seconds} s earlier, to meet the audio"
        return dataclasses.replace(take, seconds_late=seconds, corrections=(why,))
    if take.id in _DOUBLED_AT:
        seconds = _DOUBLED_AT[take.id]
        why = f"the doubled note at {seconds} s is read once"
        return dataclasses.replace(take, doubled_at=seconds, corrections=(why,))
    return take


def _recordings(listing: Listing, take: str) -> list[pathlib.Path]:
    """Returns the two mono recordings. A six-channel one only stands in for them."""

    def existing(*kinds: str) -> list[pathlib.Path]:
        files = (listing.audio(f"{take}_{kind}") for kind in kinds)
        return [file for file in files if file]

    return existing("mic", "mix") or existing("hex_cln", "hex")[:1]


def _without_double(notes: Notes, seconds: float) -> Notes:
    """Keeps only the first note of each pitch that starts near a time."""
    near = np.flatnonzero(np.abs(notes.start - seconds) < _NEAR_SECONDS)
    _, first_of_pitch = np.unique(notes.pitch[near], return_index=True)
    doubles = np.delete(near, first_of_pitch)
    return notes[np.delete(np.arange(len(notes)), doubles)]
