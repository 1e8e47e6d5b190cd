"""The program of a singer, and the form that MIR-ST500 and CMedia share.

Both are one JSON file that maps a song's number to its notes. Users download the audio themselves.
"""

import dataclasses
import functools
import json
import pathlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.base import remarks
from mt3_events.base.errors import InputError
from mt3_events.corpora.layouts import versions
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.files import text_files
from mt3_events.notes.columns import DEFAULT_VELOCITY, Notes
from mt3_events.notes.note_tables import from_rows

SINGING = 100  # As in YourMT3+. General MIDI has no program for a singer.
# The names that MIR-ST500's scripts and YourMT3 give, and a song's bare number.
_AUDIO = {
    "full_mix": r"(?P<song>\d+)(?:/(?:converted_)?Mixture)?\.\w+",
    "voice_only": r"(?P<song>\d+)/Vocals?\.\w+",
}


class SungNote(NamedTuple):
    """A note, in seconds and as a MIDI number."""

    onset: float
    offset: float
    pitch: float


@dataclasses.dataclass(frozen=True, kw_only=True)
class Song(Source):
    """One song of a label file.

    Attributes:
        number: Its key in the file.
    """

    number: str

    def sung_notes(self) -> list[SungNote]:
        """Reads the song's entry, in the order of the onsets."""
        entries = _entries(self.labels)
        try:
            return sorted(SungNote(*map(float, note)) for note in entries[self.number])
        except (KeyError, TypeError, ValueError, OverflowError):
            raise InputError(
                f"{self.labels}: song {self.number} is not a list of [onset, offset, pitch]"
            ) from None

    def read_labels(self, sustain: bool) -> Notes:
        """Reads the song's notes."""
        rows = [(*note, DEFAULT_VELOCITY, SINGING) for note in self.sung_notes()]
        if not rows:
            remarks.warn(self.labels, f"song {self.number} has no notes")
        return from_rows(f"{self.labels}: song {self.number}", rows)


def song_numbers(labels: pathlib.Path) -> list[str]:
    """Returns the numbers of the songs in a label file, as it spells them."""
    return list(_entries(labels))


def with_audio(listing: Listing, labels: pathlib.Path, songs: Sequence[Song]) -> list[Source]:
    """Returns each song as `full_mix/<number>`, and as `voice_only/<number>` if it is separated."""
    recordings = {version: _recordings(listing, labels, version) for version in _AUDIO}

    def find_audio(song: Source, version: str) -> pathlib.Path | None:
        return recordings[version].get(int(song.id))

    pieces = versions.in_versions(listing, songs, list(_AUDIO), find_audio)
    pieces = versions.labelled_only(pieces, str(SINGING))
    if not any(recordings.values()):
        return pieces
    # Links go dead, and the name of the label file would not say which songs are missing.
    for piece in pieces:
        if not piece.has_audio:
            listing.skip(labels, f"{piece.id} has no audio file")
    return [piece for piece in pieces if piece.has_audio]


def _recordings(listing: Listing, labels: pathlib.Path, version: str) -> dict[int, pathlib.Path]:
    """Returns the audio of a version by the song's number. A lossless format is preferred."""
    files = [
        (path, int(match["song"]))
        for path, match in listing.matching(_AUDIO[version])
        if path.suffix.lower() in AUDIO_SUFFIXES
    ]
    files.sort(key=lambda file: AUDIO_SUFFIXES.index(file[0].suffix.lower()))
    # Both corpora count from 1, so only the folder nearest to the labels that has audio is used.
    for folder in labels.parents:
        if near := [(path, number) for path, number in files if path.is_relative_to(folder)]:
            files = near
            break

    recordings: dict[int, pathlib.Path] = {}
    for path, number in files:
        used = recordings.setdefault(number, path)
        if used.parent != path.parent:
            raise InputError(f"{used} and {path} are both song {number}; move one of them away")
    return recordings


def _entries(labels: pathlib.Path) -> dict[str, Any]:
    """Returns the file's entries. It is parsed once for all its songs, and again if it changes."""
    try:
        status = labels.stat()
    except OSError as error:
        raise InputError(f"{labels}: cannot be read: {error.strerror}") from None
    return _parse(labels, (status.st_ino, status.st_size, status.st_mtime_ns))


@functools.lru_cache(maxsize=1)
def _parse(labels: pathlib.Path, _stamp: tuple[int, ...]) -> dict[str, Any]:
    text_files.check_size(labels)
    text = text_files.read(labels)
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{labels}: cannot be read as JSON: {error}") from None
    if not isinstance(entries, dict) or not all(key.isdecimal() for key in entries):
        raise InputError(f"{labels}: it does not map the numbers of songs to their notes")
    return entries
