"""The layout `cmedia`: the sung notes of 100 pop songs, all of them for training."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator

from mt3_events.base.errors import InputError
from mt3_events.corpora.layouts import singing
from mt3_events.corpora.layouts.releases import NOT_CONFIRMED, Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source

RELEASE = Release(
    contents="singing in pop songs, with links in place of audio",
    address="https://www.music-ir.org/mirex/wiki/2020:Singing_Transcription_from_Polyphonic_Music",
    licence=NOT_CONFIRMED,
    citation="The MIREX 2020 task Singing Transcription from Polyphonic Music",
)
LABELS = r"Cmedia_train_gt\.json"
# A known fault: a few notes that are sung up to the next one are labelled with almost no length.
_SHORTEST_SECONDS = 0.01
_LONGEST_GAP_SECONDS = 0.5  # A longer one is a rest, as in YourMT3.


@dataclasses.dataclass(frozen=True, kw_only=True)
class _LengthenedSong(singing.Song):
    def sung_notes(self) -> list[singing.SungNote]:
        notes = super().sung_notes()
        for index in _cut_short(notes):
            notes[index] = notes[index]._replace(offset=notes[index + 1].onset)
        return notes


def read(listing: Listing) -> Iterator[Source]:
    """Yields each song as `full_mix/<number>`, and as `voice_only/<number>` if it is separated."""
    for labels, _ in listing.matching(LABELS):
        songs = []
        for number in singing.song_numbers(labels):
            song = singing.Song(number, None, labels, "train", number=number)
            songs.append(song if listing.as_published else _corrected(song))
        yield from singing.with_audio(listing, labels, songs)


def _corrected(song: singing.Song) -> singing.Song:
    # A song that cannot be read is listed later, when the build reads its notes.
    with contextlib.suppress(InputError):
        if count := len(_cut_short(song.sung_notes())):
            why = f"notes under 10 ms are lengthened to the next onset: {count}"
            song = dataclasses.replace(song, corrections=(why,))
            return _LengthenedSong(**vars(song))
    return song


def _cut_short(notes: list[singing.SungNote]) -> list[int]:
    """Returns the indices of the notes that have almost no length, and soon a next note."""
    return [
        index
        for index, (note, following) in enumerate(itertools.pairwise(notes))
        if note.offset - note.onset < _SHORTEST_SECONDS
        and 0 < following.onset - note.offset < _LONGEST_GAP_SECONDS
    ]
